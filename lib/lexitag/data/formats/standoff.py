"""Spans that are listed apart from their text: brat, i2b2's XML, PubTator and BioC."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from lexitag.data.formats.files import whole_text
from lexitag.data.formats.offsets import cuts_cased_word, in_code_points, is_quoted
from lexitag.data.formats.reading import GAPPED_SPANS, Reading
from lexitag.data.formats.records import read_records
from lexitag.data.formats.span_search import Found, entity_of
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_BRAT_SPAN = re.compile(r"T\S*\s+(\S+) ((?:[0-9]{1,12} [0-9]{1,12};?)+)(?:\s(.*))?")
_I2B2_SHAPE = 'XML is read in the shape <A><TEXT>Ada left</TEXT><TAGS><PER start="0" end="3" text="Ada"/></TAGS></A>.'
PUBTATOR_PASSAGE = re.compile(r"([^\s|]+)\|([a-z])\|(.*)")
_PUBTATOR_SPAN = re.compile(r"([^\t]+)\t([0-9]{1,9})\t([0-9]{1,9})\t([^\t]*)\t([^\t]+).*")
_PUBTATOR_RELATION = re.compile(r"[^\t]+\t[^\t0-9][^\t]*\t[^\t]+\t.+")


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


def read_pubtator(reading: Reading) -> list[Sentence]:
    """Read `id|t|title` and `id|a|abstract` rows, and the rows of spans after them. Relations are left out."""
    passages: list[tuple[int, dict[str, Any]]] = []
    document: list[tuple[int, dict[str, Any]]] = []  # its passages, each with its offset
    for line, row in enumerate(reading.lines(), 1):
        if passage := PUBTATOR_PASSAGE.fullmatch(row):
            if passage[2] == "t" or not document or document[-1][1]["document"] != passage[1]:
                document = []
            offset = document[-1][0] + len(document[-1][1]["text"]) + 1 if document else 0
            document.append((offset, {"text": passage[3], "document": passage[1], "entities": []}))
            passages.append((line, document[-1][1]))
        elif span := _PUBTATOR_SPAN.fullmatch(row):
            if not document or document[0][1]["document"] != span[1]:
                raise reading.error(f"this span belongs to {span[1]}, whose title does not come before it.", line)
            offset, record = next(each for each in reversed(document) if each[0] <= int(span[2]))
            start, end = int(span[2]) - offset, int(span[3]) - offset
            record["entities"].append({"start": start, "end": end, "text": span[4], "label": span[5]})
        elif row.strip() and not _PUBTATOR_RELATION.fullmatch(row):
            message = "a row of PubTator is id|t|title, id|a|abstract, or id, start, end, text and type between tabs."
            raise reading.error(message, line)
    return read_records(passages, reading)


def read_bioc(reading: Reading) -> list[Sentence]:
    """Read BioC's XML. Its JSON goes through the JSON reader."""
    records = (
        (line, each) for line, document in _bioc_documents(reading) for each in bioc_records(document, line, reading)
    )
    return read_records(records, reading)


def bioc_records(document: dict[str, Any], line: int, reading: Reading) -> Iterator[dict[str, Any]]:
    """Yield a record of text and spans for each passage, or sentence, of a document in BioC's JSON form."""
    try:
        parts = [part for each in document["passages"] for part in (each, *(each.get("sentences") or []))]
        texts = sorted(((int(part["offset"]), part["text"]) for part in parts if part.get("text")), key=lambda t: t[0])
        spans: list[list[dict[str, Any]]] = [[] for _ in texts]
        for annotation in (each for part in (document, *parts) for each in part.get("annotations") or []):
            places = [(int(each["offset"]), int(each["length"])) for each in annotation["locations"]]
            if not places:
                reading.count("annotations without a location, left out", line)
                continue
            if len(places) > 1:
                reading.count(GAPPED_SPANS, line)
            start, end = min(places)[0], max(map(sum, places))
            place = max(at for at, (offset, _) in enumerate(texts) if offset <= start)
            span = {
                "start": start - texts[place][0],
                "end": end - texts[place][0],
                "label": annotation["infons"]["type"],
            }
            spans[place].append(span | {"text": annotation.get("text") if len(places) == 1 else None})
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise reading.error(
            "in BioC, each passage has an offset and a text, and each annotation a location and an infon `type`.", line
        ) from error
    for (_, text), entities in zip(texts, spans, strict=True):
        yield {"text": text, "entities": entities, "document": (line, document.get("id"))}


def _bioc_documents(reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each `<document>` in BioC's JSON form, with the line at which it starts."""
    for line, element in reading.xml_elements():
        if element.tag == "document":
            passages = [_part(each) for each in element.findall("passage")]
            yield line, _part(element) | {"id": element.findtext("id"), "passages": passages}
            element.clear()


def _part(element: ElementTree.Element) -> dict[str, Any]:
    """Turn a document, passage or sentence of BioC's XML into its JSON form."""
    annotations = [
        {
            "infons": {infon.get("key"): infon.text for infon in each.findall("infon")},
            "locations": [location.attrib for location in each.findall("location")],
            "text": each.findtext("text"),
        }
        for each in element.findall("annotation")
    ]
    sentences = [_part(each) for each in element.findall("sentence")] if element.tag == "passage" else []
    offset, text = element.findtext("offset"), element.findtext("text")
    return {"offset": offset, "text": text, "annotations": annotations, "sentences": sentences}
