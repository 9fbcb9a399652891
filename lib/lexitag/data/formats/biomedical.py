"""PubTator and BioC, whose offsets count from the start of a document of several passages."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from lexitag.data.formats.reading import GAPPED_SPANS, Reading
from lexitag.data.formats.records import read_records
from lexitag.data.text.sentence import Sentence

PUBTATOR_PASSAGE = re.compile(r"([^\s|]+)\|([a-z])\|(.*)")
_PUBTATOR_SPAN = re.compile(r"([^\t]+)\t([0-9]{1,9})\t([0-9]{1,9})\t([^\t]*)\t([^\t]+).*")
_PUBTATOR_RELATION = re.compile(r"[^\t]+\t[^\t0-9][^\t]*\t[^\t]+\t.+")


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
    records = ((line, each) for line, document in _documents(reading) for each in bioc_records(document, line, reading))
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


def _documents(reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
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
