"""spaCy's DocBin, which only spaCy can decode."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lexitag import limits
from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.reading import CROSSING_SPANS, UNLABELLED_RECORDS, Reading
from lexitag.data.text.labels import OUTSIDE, Span, labels_of
from lexitag.data.text.nesting import layers_of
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
    sentences = []
    for number, document in enumerate(documents, 1):
        labels = _labels(document, chosen[0], number, reading)
        if set(labels) <= {UNLABELLED}:
            reading.count(UNLABELLED_RECORDS, number)
            continue
        for part in _parts(document, labels):
            if words := [token for token in part if token.text.strip()]:
                tokens, own = [word.text for word in words], [labels[word.i] for word in words]
                sentences.append(Sentence(tokens, own, (), [number] * len(words), part.text.strip(), number))
    return sentences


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


def _labels(document: Any, source: str, number: int, reading: Reading) -> list[str]:
    if source == "ents":
        return [
            f"{token.ent_iob_}-{token.ent_type_}"
            if token.ent_type_
            else OUTSIDE
            if token.ent_iob_ == "O"
            else UNLABELLED
            for token in document
        ]
    if source in _ATTRIBUTES:
        return [getattr(token, f"{source}_") or UNLABELLED for token in document]
    if source not in document.spans:
        return []
    spans = [Span(span.start, span.end, span.label_) for span in document.spans[source] if len(span)]
    layers = layers_of(spans)
    if crossing := len(set(spans)) - sum(map(len, layers)):
        reading.count(CROSSING_SPANS, number, crossing)
    stacks = zip(*(labels_of(layer, len(document)) for layer in layers or [[]]), strict=True)
    return ["|".join(label for label in stack if label != OUTSIDE) or OUTSIDE for stack in stacks]


def _parts(document: Any, labels: list[str]) -> Iterator[Any]:
    """Yield a spaCy document's sentences, and join those that a span crosses."""
    starts = [token.i for token in document[1:] if token.is_sent_start and not labels[token.i].startswith("I-")]
    for start, end in zip([0, *starts], [*starts, len(document)], strict=True):
        yield document[start:end]
