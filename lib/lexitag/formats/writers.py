"""Writes labelled sentences in the forms that other tools read."""

import html
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from lexitag.errors import LexitagError, suggest
from lexitag.formats.files import COMPRESSIONS, STANDARD_STREAM, Source, extension
from lexitag.formats.spreadsheets import write_csv
from lexitag.text.labels import Scheme, Span, convert, runs_of, spans_of
from lexitag.text.printing import printed
from lexitag.text.sentence import Sentence

Writer = Callable[[TextIO, Sequence[Sentence], Scheme], None]


@contextmanager
def output(path: Source | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only once it is whole; so it may be the input too."""
    if path is None or str(path) == STANDARD_STREAM:
        yield sys.stdout
        return
    target = Path(path)
    in_place = target.exists() and not target.is_file()  # a pipe or a device
    draft = target if in_place else target.resolve().with_name(f".{target.name}.{os.getpid()}")
    if not draft.parent.is_dir():
        raise LexitagError("the folder for this file does not exist.", path)
    opener = COMPRESSIONS.get(target.suffix.lower(), open)
    try:
        with opener(draft, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        if not in_place:
            draft.replace(target.resolve())
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def json_line(values: Any) -> str:
    """One line to any reader: some end a line at U+0085, U+2028 and U+2029, which JSON leaves as they are."""
    text = json.dumps(values, ensure_ascii=False)
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def write_columns(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    for sentence in sentences:
        for row in zip(sentence.tokens, *sentence.columns, convert(sentence.labels, scheme), strict=True):
            out.write(
                "\t".join(value if value.isprintable() else " ".join(value.split()) or "_" for value in row) + "\n"
            )
        out.write("\n")


def _write_csv(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    further = [f"column{number}" for number in range(1, len(sentences[0].columns) + 1)] if sentences else []
    write_csv(out, [["sentence", "token", *further, "label"]])
    for number, sentence in enumerate(sentences, 1):
        rows = zip(sentence.tokens, *sentence.columns, convert(sentence.labels, scheme), strict=True)
        write_csv(out, ([number, *row] for row in rows))


def _text_spans(sentence: Sentence, scheme: Scheme) -> tuple[str, list[Span]]:
    text, offsets = printed(sentence, spaced=True)
    spans = (runs_of if scheme is Scheme.PLAIN else spans_of)(sentence.labels)
    return text, [Span(offsets[start][0], offsets[end - 1][1], label or "SPAN") for start, end, label in spans]


def _write_doccano(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    for sentence in sentences:
        text, spans = _text_spans(sentence, scheme)
        out.write(json_line({"text": text, "label": spans}) + "\n")


def _write_label_studio(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    """As predictions, which Label Studio shows for a person to accept or mend."""
    tasks = []
    for sentence in sentences:
        text, spans = _text_spans(sentence, scheme)
        values = [{"start": start, "end": end, "text": text[start:end], "labels": [name]} for start, end, name in spans]
        result = [{"from_name": "label", "to_name": "text", "type": "labels", "value": value} for value in values]
        tasks.append(json_line({"data": {"text": text}, "predictions": [{"result": result}]}))
    out.write("[\n" + ",\n".join(tasks) + "\n]\n")


def _write_muc(out: TextIO, sentences: Sequence[Sentence], scheme: Scheme) -> None:
    elements = {"DATE": "TIMEX", "TIME": "TIMEX", "MONEY": "NUMEX", "PERCENT": "NUMEX"}
    for sentence in sentences:
        text, spans = _text_spans(sentence, scheme)
        line, position = "", 0
        for start, end, label in spans:
            element = elements.get(label.upper(), "ENAMEX")
            before, inside = (html.escape(part, quote=False) for part in (text[position:start], text[start:end]))
            line += f'{before}<{element} TYPE="{html.escape(label)}">{inside}</{element}>'
            position = end
        out.write(" ".join((line + html.escape(text[position:], quote=False)).split()) + "\n")


WRITERS: dict[str, Writer] = {
    "columns": write_columns,
    "csv": _write_csv,
    "jsonl": _write_doccano,
    "doccano": _write_doccano,
    "label-studio": _write_label_studio,
    "muc": _write_muc,
}
_BY_EXTENSION = {".csv": "csv", ".jsonl": "jsonl", ".json": "label-studio", ".sgml": "muc", ".muc": "muc"}


def writer_for(name: str | None, path: Source | None) -> Writer:
    """The named format, or else the one that the file's extension suggests, or else columns."""
    name = (name or _BY_EXTENSION.get(extension(path or ""), "columns")).lower()
    if name not in WRITERS:
        raise LexitagError(f"unknown output format {name}. {suggest(name, WRITERS)}")
    return WRITERS[name]
