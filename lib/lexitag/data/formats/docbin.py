"""spaCy's DocBin, which only spaCy can decode."""

import zlib
from pathlib import Path
from typing import Any

from lexitag import limits
from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.reading import UNLABELLED_RECORDS, Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_ATTRIBUTES = {"ents": "ENT_IOB", "tag": "TAG", "pos": "POS"}


def read_docbin(reading: Reading) -> list[Sentence]:
    """Read entities, unless `tag`, `pos` or a span group's key is named. Messages give document numbers as lines."""
    documents = _documents(reading)
    present = [name for name, attribute in _ATTRIBUTES.items() if any(d.has_annotation(attribute) for d in documents)]
    groups = sorted({key for document in documents for key, group in document.spans.items() if group})
    has_entities = any(document.ents for document in documents)
    usual = ["ents"] if has_entities else groups or [name for name in present if name != "ents"][:1] or present
    chosen = [reading.options.label_column] if reading.options.label_column else usual
    if len(chosen) != 1 or chosen[0] not in present + groups:
        have = ", ".join(present + groups) or "no labels"
        raise reading.error(f"these documents have {have}. Name what to read with --label-column.")
    reading.choices["labels"] = f"{chosen[0]}, among {', '.join(present + groups)}"
    records = []
    for number, document in enumerate(documents, 1):
        source = chosen[0]
        if document.has_annotation(_ATTRIBUTES[source]) if source in _ATTRIBUTES else source in document.spans:
            spans = _spans(document, source)
            records.append(Record(document.text, number, spans, document=number, tokens=_token_offsets(document)))
        else:
            reading.count(UNLABELLED_RECORDS, number)
    return sentences_of(records, reading, are_tags=chosen[0] in ("tag", "pos"))


def _documents(reading: Reading) -> list[Any]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError as error:
        raise reading.error("only spaCy can decode a DocBin. Install it beside lexitag: pip install spacy.") from error
    content = Path(reading.path).read_bytes()
    try:
        if len(zlib.decompressobj().decompress(content, limits.LABELLED_CHARACTERS)) == limits.LABELLED_CHARACTERS:
            raise reading.error(f"this file unpacks to over the limit of {limits.LABELLED_CHARACTERS:,} characters.")
        return list(DocBin().from_bytes(content).get_docs(Vocab()))
    except (zlib.error, LookupError, TypeError, ValueError) as error:
        raise reading.error("this is not a DocBin of spaCy's, or it is damaged.") from error


def _spans(document: Any, source: str) -> list[Span]:
    """Return a document's entities, tags or group of spans. A token that nobody labelled gets a span that says so."""
    words = [token for token in document if token.text.strip()]
    if source in ("tag", "pos"):
        return [Span(word.idx, word.idx + len(word), getattr(word, f"{source}_") or UNLABELLED) for word in words]
    unknown = [Span(word.idx, word.idx + len(word), UNLABELLED) for word in words if not word.ent_iob_]
    spans = document.ents if source == "ents" else document.spans[source]
    known = [Span(span.start_char, span.end_char, span.label_) for span in spans]
    return known + unknown if source == "ents" else known


def _token_offsets(document: Any) -> list[list[tuple[int, int]]]:
    sentences = document.sents if document.has_annotation("SENT_START") else [document]
    return [[(word.idx, word.idx + len(word)) for word in sentence if word.text.strip()] for sentence in sentences]
