"""Spans that are listed apart from their text, a document a file: brat's pairs and i2b2's XML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lexitag.data.formats.files import whole_text
from lexitag.data.formats.offsets import cuts_cased_word, in_code_points, is_quoted
from lexitag.data.formats.reading import GAPPED_SPANS, Reading
from lexitag.data.formats.span_search import Found, entity_of
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_BRAT_SPAN = re.compile(r"T\S*\s+(\S+) ((?:[0-9]{1,12} [0-9]{1,12};?)+)(?:\s(.*))?")
_I2B2_SHAPE = 'XML is read in the shape <A><TEXT>Ada left</TEXT><TAGS><PER start="0" end="3" text="Ada"/></TAGS></A>.'


class _Listed(NamedTuple):
    line: int
    span: Span
    quote: str | None


def read_brat(reading: Reading) -> list[Sentence]:
    """Read a pair of files, named by either one, or a folder of such pairs. Each pair is a document.

    brat needs an empty `.ann` beside every text, so one that is still empty counts as not labelled.
    """
    path = Path(reading.path)
    files = files_in(path, ".ann") if path.is_dir() else [_find_paired_file(path, ".ann")]
    empty = [file for file in files if not whole_text(file, reading.options.encoding).strip()]
    if empty:
        reading.notes.append(f"texts whose .ann is empty, left out as not labelled: {len(empty):,} (first {empty[0]})")
    return _documents([_brat_record(file, reading) for file in sorted(set(files).difference(empty))], reading)


def read_i2b2(reading: Reading) -> list[Sentence]:
    """Read XML with a <TEXT> and elements that give offsets into it, or a folder of such files."""
    path = Path(reading.path)
    files = [Reading(str(file), reading.options) for file in files_in(path, ".xml")] if path.is_dir() else [reading]
    return _documents([record for file in files for record in _i2b2_records(file, reading)], reading)


def files_in(folder: Path, suffix: str) -> list[Path]:
    """List the files under a folder that have this extension, without those that macOS adds to archives."""
    return sorted(
        file for file in folder.rglob("*") if file.suffix.lower() == suffix and not file.name.startswith("._")
    )


def _documents(records: list[Record], reading: Reading) -> list[Sentence]:
    for number, record in enumerate(records):
        record.document = number
    return sentences_of(records, reading)


def _find_paired_file(file: Path, suffix: str) -> Path:
    """The pair's file with this extension, in either letter case."""
    upper = file.with_suffix(suffix.upper())
    return upper if upper.is_file() else file.with_suffix(suffix)


def _brat_record(file: Path, reading: Reading) -> Record:
    annotations = Reading(str(file), reading.options)
    text_file = _find_paired_file(file, ".txt")
    if not text_file.is_file():
        raise annotations.error(f"brat keeps the text in {text_file.name}, which is not beside this.")
    listed = []
    for number, line in enumerate(annotations.lines(), 1):
        if line.startswith("T"):
            found = _BRAT_SPAN.fullmatch(line.rstrip())
            if not found:
                raise annotations.error("a span in brat reads: T1, a tab, type start end, a tab, its text.", number)
            edges = list(map(int, re.findall("[0-9]+", found[2])))
            if len(edges) > 2:
                reading.count(GAPPED_SPANS, number)
            listed.append(
                _Listed(number, Span(min(edges), max(edges), found[1]), found[3] if len(edges) == 2 else None)
            )
    return _aligned(whole_text(text_file, reading.options.encoding), 1, listed, annotations)


def _i2b2_records(file: Reading, reading: Reading) -> Iterator[Record]:
    """Yield a record for each element that holds a <TEXT>. A tag's type is its attribute TYPE, or else its name."""
    lines = {element: line for line, element in file.xml_elements()}
    entities = {element: found for element in lines if (found := _xml_entity(element))}
    notes = [(note, each) for note in lines if note not in entities for each in note if each.tag.lower() == "text"]
    if not notes:
        raise file.error(f"this XML has no <TEXT> for its offsets to count in. {_I2B2_SHAPE}")
    for note, text in notes:
        listed = []
        for element in filter(entities.__contains__, note.iter()):
            found = entities[element]
            if found.start is None or found.end is None:
                raise file.error(f"<{element.tag}> needs a start and an end. {_I2B2_SHAPE}", lines[element])
            quote = found.quote if found.is_quote_exact else None
            listed.append(_Listed(lines[element], Span(found.start, found.end, found.labels[0]), quote))
        lists = [each for each in note if each.tag.lower() == "tags"]
        others = [each for tags in lists for each in tags if entities.keys().isdisjoint(each.iter())]
        if not listed and (others or not lists):
            raise file.error(f"no tag beside this text has a start and an end. {_I2B2_SHAPE}", lines[text])
        if others:
            reading.count("tags without offsets, such as links, left out", lines[others[0]], len(others))
        yield _aligned("".join(text.itertext()), lines[text], listed, file)


def _xml_entity(element: Element) -> Found | None:
    """Return the entity that an element's attributes or children describe, or None if they give no offsets."""
    values = {child.tag: child.text for child in element} | element.attrib
    if edges := re.findall("-?[0-9]+", element.get("spans", "")):  # as MAE, the tool behind this shape, now writes them
        values |= {"start": edges[0], "end": edges[-1]} | ({"text": None} if len(edges) > 2 else {})
    found = entity_of(values, (element.tag,), [element.tag])
    if found and found.start is not None:
        return found if found.start >= 0 else None
    return Found((), "unreadable") if "start" in values or "end" in values else None


def _aligned(written: str, line: int, listed: list[_Listed], file: Reading) -> Record:
    """Make a record of a text that starts at `line`, with offsets counted in the way that fits all its quotes.

    The quotes show whether offsets count a byte-order mark or UTF-16 units, and whether line ends have changed.
    """
    unix = written.replace("\r\n", "\n")
    misfits = []
    for text in (mark + each for each in (written, unix, unix.replace("\n", "\r\n")) for mark in ("", " ")):
        for counting in ("characters", "utf16"):
            spans = [in_code_points(text, each.span, counting) for each in listed]
            pairs = list(zip(listed, spans, strict=True))
            wrong = [
                each.line
                for each, span in pairs
                if span.end > len(text) or (each.quote is not None and not is_quoted(text, span, each.quote))
            ]
            cutting = [
                each.line
                for each, span in pairs
                if each.quote is None and any(cuts_cased_word(text, at) for at in span[:2])
            ]
            wrong += cutting if 2 * len(cutting) > len(pairs) else []
            if not wrong:
                return Record(text, line, spans, counts_lines=True)
            misfits.append(wrong)
    raise file.error(
        "the text at this span's offsets is not what it quotes, or cuts a word. Was the text edited?",
        min(misfits, key=len)[0],
    )
