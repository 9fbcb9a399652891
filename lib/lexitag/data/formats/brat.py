"""brat's stand-off: an `.ann` file of spans beside a `.txt`."""

import re
from pathlib import Path

from lexitag.data.formats.files import text_lines, whole_text
from lexitag.data.formats.offsets import Offsets
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_SPAN = re.compile(r"T\S*\s+(\S+) ((?:[0-9]{1,12} [0-9]{1,12};?)+)(?:\s(.*))?")


def read_brat(reading: Reading) -> list[Sentence]:
    """Read a pair of files, named by either one, or a folder of such pairs. Each pair is a document.

    brat needs an empty `.ann` beside every text, so one that is still empty counts as not labelled.
    """
    path = Path(reading.path)
    files = sorted(path.rglob("*.[aA][nN][nN]")) if path.is_dir() else [_find_paired_file(path, ".ann")]
    files = [file for file in files if not file.name.startswith("._") or file == path]  # macOS adds these to archives
    empty = [file for file in files if not whole_text(file, reading.options.encoding).strip()]
    if empty:
        reading.notes.append(f"texts whose .ann is empty, left out as not labelled: {len(empty):,} (first {empty[0]})")
    filled = sorted(set(files).difference(empty))
    return sentences_of([_record(file, document, reading) for document, file in enumerate(filled)], reading)


def _find_paired_file(file: Path, suffix: str) -> Path:
    """The pair's file with this extension, in either letter case."""
    upper = file.with_suffix(suffix.upper())
    return upper if upper.is_file() else file.with_suffix(suffix)


def _record(file: Path, document: int, reading: Reading) -> Record:
    annotations = Reading(str(file), reading.options)
    if not _find_paired_file(file, ".txt").is_file():
        raise annotations.error(f"brat keeps the text in {file.with_suffix('.txt').name}, which is not beside this.")
    quoted = []
    for number, line in enumerate(text_lines(file, reading.options.encoding), 1):
        if line.startswith("T"):
            found = _SPAN.fullmatch(line.rstrip())
            if not found:
                raise annotations.error("a span in brat reads: T1, a tab, type start end, a tab, its text.", number)
            edges = list(map(int, re.findall("[0-9]+", found[2])))
            if len(edges) > 2:
                reading.count("spans with gaps, read from their start to their end", number)
            quoted.append((number, Span(min(edges), max(edges), found[1]), found[3] if len(edges) == 2 else None))
    # The quotes show whether offsets count a byte-order mark or UTF-16 units, and whether line ends have changed.
    written = whole_text(_find_paired_file(file, ".txt"), reading.options.encoding)
    unix = written.replace("\r\n", "\n")
    misfits = []
    for text in (mark + each for each in (written, unix, unix.replace("\n", "\r\n")) for mark in ("", " ")):
        offsets = Offsets(text)
        for spans in ([span for _, span, _ in quoted], [offsets.from_utf16(span) for _, span, _ in quoted]):
            wrong = [
                number
                for (number, _, quote), span in zip(quoted, spans, strict=True)
                if span.end > len(text) or (quote is not None and not offsets.quotes(span, quote))
            ]
            if not wrong:
                return Record(text, 1, spans, counts_lines=True, document=document)
            misfits.append(wrong)
    message = "the text at this span's offsets is not what it quotes. Was the text edited?"
    raise annotations.error(message, min(misfits, key=len)[0])
