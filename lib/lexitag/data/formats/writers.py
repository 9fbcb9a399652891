"""Writes labelled sentences in the forms that other tools read."""

import html
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TextIO

from lexitag.data.formats.columns import DOCUMENT_START
from lexitag.data.formats.files import Source, extension
from lexitag.data.formats.label_repair import labelled_parts
from lexitag.data.formats.label_spelling import MISSING
from lexitag.data.formats.offsets import counted_offsets
from lexitag.data.formats.outputs import output as output
from lexitag.data.formats.spreadsheets import write_csv
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, convert, labels_of, runs_of, spans_of
from lexitag.data.text.nesting import in_order, pieces_of
from lexitag.data.text.normalise import dehyphenated
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import CorpusSentence, Dataset, Sentence
from lexitag.errors import LexitagError, suggest

Writer = Callable[[TextIO, Sequence[Sentence], Scheme], None]


def json_line(values: Any) -> str:
    """Return JSON on one line. U+0085, U+2028 and U+2029 are escaped too, since some readers end a line at them."""
    text = json.dumps(values, ensure_ascii=False)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def _documents(sentences: Sequence[Sentence], marks_open: bool = False) -> list[list[Sentence]]:
    """Group the sentences by document. Unless the output `marks_open` tokens, sentences are cut at those."""
    parts = sentences if marks_open else [part for sentence in sentences for part in labelled_parts(sentence)]
    return [list(run) for _, run in groupby(parts, lambda sentence: sentence.document)]


def _can_mark_open(sentences: Sequence[Sentence], scheme: Scheme) -> bool:
    """Whether `-` would be read back as an open token. Among plain tags it is a tag, and without `O` it is outside."""
    return scheme is not Scheme.PLAIN and any(OUTSIDE in _row_labels(sentence, scheme) for sentence in sentences)


def _row_labels(sentence: Sentence, scheme: Scheme) -> list[str]:
    """The sentence's labels in that scheme, with `-` for each open token."""
    labels = convert(sentence.labels, scheme)
    for place in sentence.open_tokens:
        labels[place] = MISSING
    return labels


def _label_columns(sentence: Sentence, scheme: Scheme, depth: int) -> list[list[str]]:
    """The sentence's `_row_labels`, and a column for each further layer down to `depth`."""
    inner: list[list[Span]] = [*(sentence.layers[1:] if sentence.inner else ()), *[[]] * depth][: depth - 1]
    return [_row_labels(sentence, scheme), *(labels_of(layer, len(sentence), scheme) for layer in inner)]


def write_columns(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    """Write a token a row. If there are several documents, each starts with a -DOCSTART- row."""
    documents, depth = _documents(sentences, _can_mark_open(sentences, scheme)), Dataset(list(sentences), scheme).depth
    for document in documents:
        if len(documents) > 1:
            out.write("\t".join([DOCUMENT_START, *["-X-"] * len(document[0].columns), *[OUTSIDE] * depth]) + "\n\n")
        for sentence in document:
            for row in zip(sentence.tokens, *sentence.columns, *_label_columns(sentence, scheme, depth), strict=True):
                out.write("\t".join(map(_one_line, row)) + "\n")
            out.write("\n")


def _one_line(value: str) -> str:
    return value if value.isprintable() and value.strip() else " ".join(dehyphenated(value).split()) or "_"


def _write_csv(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    further = [f"column{number}" for number in range(1, len(sentences[0].columns) + 1)] if sentences else []
    documents = _documents(sentences, _can_mark_open(sentences, scheme))
    is_marked, depth = len(documents) > 1, Dataset(list(sentences), scheme).depth
    inner = [f"label{number}" for number in range(2, depth + 1)]
    write_csv(out, [["sentence", "token", *further, "label", *inner, *["document"] * is_marked]])
    numbered = ((document, sentence) for document, each in enumerate(documents, 1) for sentence in each)
    for number, (document, sentence) in enumerate(numbered, 1):
        rows = zip(sentence.tokens, *sentence.columns, *_label_columns(sentence, scheme, depth), strict=True)
        write_csv(out, ([number, *row, *[document] * is_marked] for row in rows))


def _records(sentences: Sequence[Sentence], scheme: Scheme) -> Iterator[tuple[dict[str, Any], list[Span]]]:
    """Each sentence's fields and spans. `document` is a field unless every sentence is a document of its own."""
    documents = _documents(sentences)
    is_marked = any(len(document) > 1 for document in documents)
    for number, document in enumerate(documents, 1):
        for sentence in document:
            text, spans = _text_spans(sentence, scheme)
            named = {"document_id": sentence.document_id} if isinstance(sentence, CorpusSentence) else {}
            yield {"text": text} | named | ({"document": number} if is_marked else {}), spans


def _text_spans(sentence: Sentence, scheme: Scheme) -> tuple[str, list[Span]]:
    text, offsets = printed(sentence, spaced=True)
    spans = in_order([*(runs_of if scheme is Scheme.PLAIN else spans_of)(sentence.labels), *sentence.inner])
    return text, [Span(offsets[start][0], offsets[end - 1][1], label or "SPAN") for start, end, label in spans]


def _write_doccano(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    """Write doccano's JSON Lines, whose offsets count UTF-16 units."""
    for fields, spans in _records(sentences, scheme):
        units = counted_offsets(fields["text"], "utf16")
        out.write(
            json_line(fields | {"label": [[units[start], units[end], name] for start, end, name in spans]}) + "\n"
        )


def _write_label_studio(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme, annotated: bool = False) -> None:
    """Write Label Studio tasks with predictions for a person to review and, if `annotated`, with annotations too."""
    tasks = []
    for fields, spans in _records(sentences, scheme):
        text = fields["text"]
        values = [{"start": start, "end": end, "text": text[start:end], "labels": [name]} for start, end, name in spans]
        result = [{"from_name": "label", "to_name": "text", "type": "labels", "value": value} for value in values]
        kinds = ["predictions", "annotations"] if annotated else ["predictions"]
        tasks.append(json_line({"data": fields} | {kind: [{"result": result}] for kind in kinds}))
    out.write("[\n" + ",\n".join(tasks) + "\n]\n")


def label_studio_config(labels: Sequence[str]) -> str:
    """The XML for a Label Studio project that shows the tasks written here, with these types."""
    choices = "".join(f'    <Label value="{html.escape(label or "SPAN")}"/>\n' for label in labels)
    return (
        f'<View>\n  <Labels name="label" toName="text">\n{choices}  </Labels>\n'
        '  <Text name="text" value="$text"/>\n</View>\n'
    )


def _write_muc(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    documents = _documents(sentences)
    for document in documents:
        lines = "".join(_mark_up_sentence(sentence, scheme) + "\n" for sentence in document)
        out.write(f"<DOC>\n{lines}</DOC>\n" if len(documents) > 1 else lines)


def _mark_up_sentence(sentence: Sentence, scheme: Scheme) -> str:
    elements = {"DATE": "TIMEX", "TIME": "TIMEX", "MONEY": "NUMEX", "PERCENT": "NUMEX"}
    line = ""
    for words, label, opens in pieces_of(*_text_spans(sentence, scheme)):
        line += html.escape(words, quote=False)
        if label is not None:
            element = elements.get(label.upper(), "ENAMEX")
            line += f'<{element} TYPE="{html.escape(label)}">' if opens else f"</{element}>"
    return " ".join(dehyphenated(line).split())


WRITERS: dict[str, Writer] = {
    "columns": write_columns,
    "csv": _write_csv,
    "jsonl": _write_doccano,
    "doccano": _write_doccano,
    "label-studio": _write_label_studio,
    "muc": _write_muc,
}
_BY_EXTENSION = {".csv": "csv", ".jsonl": "jsonl", ".json": "label-studio", ".sgml": "muc", ".muc": "muc"}
_ONLY_READ = (".xlsx", ".parquet", ".spacy", ".ann")


def writer_for(name: str | None, path: Source | None, annotated: bool = False) -> Writer:
    """The named format, or else the one that the file's extension suggests, or else columns.

    `annotated` says that the labels are a person's and not a model's, for a format that tells them apart.
    """
    if name is None and extension(path or "") in _ONLY_READ:
        raise LexitagError(f"this format is read but not written. Choose from: {', '.join(WRITERS)}.", path)
    name = (name or _BY_EXTENSION.get(extension(path or ""), "columns")).lower()
    if name not in WRITERS:
        raise LexitagError(f"unknown output format {name}. {suggest(name, WRITERS)}")
    return partial(_write_label_studio, annotated=annotated) if name == "label-studio" else WRITERS[name]
