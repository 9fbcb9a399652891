"""WebAnno TSV 3, which INCEpTION exports too."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.offsets import in_code_points
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

_ROW = re.compile(r"([0-9]{1,9})-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t([^\t]*)\t?(.*)")
_ANNOTATION = re.compile(r"((?:\\.|[^\\|\[])++)(?:\[([0-9]+)\])?")
_ESCAPED = re.compile(r"\\(.)")
_NO_SPANS = ("lemma", "morphologicalfeatures", "pos", "surfaceform", "stem")


class _Row(NamedTuple):
    line: int
    sentence: str
    is_part: bool
    """Whether it is a part of the token above it."""
    start: int
    end: int
    token: str
    values: list[str]


def read_webanno(reading: Reading) -> list[Sentence]:
    """Read a WebAnno file as one document, and keep its own tokens and sentences."""
    features: list[tuple[str, str]] = []
    rows = []
    for number, line in enumerate(reading.lines(), 1):
        if line.startswith("#T_SP="):
            layer, *names = line.strip().split("|")
            features += [(re.split("[.=]", layer)[-1], name) for name in list(filter(None, names)) or [""]]
        elif found := _ROW.fullmatch(line):
            values = [value.strip() for value in found[6].split("\t")]
            if len(values) < len(features):
                raise reading.error(f"this row has {len(values)} values, and the layers have {len(features)}.", number)
            rows.append(_Row(number, found[1], bool(found[2]), int(found[3]), int(found[4]), found[5], values))
        elif line.strip() and line[0] != "#":
            raise reading.error("a row of WebAnno TSV 3 reads: 1-1, a tab, start-end, a tab, the token.", number)
    if not rows:
        return []
    place = _label_place(features, rows, reading)
    layer, feature = features[place]
    is_unnamed = all(set(re.sub(r"\[[0-9]+\]", "", row.values[place])) <= {*"_*|"} for row in rows)
    record = _record(rows, place, layer if is_unnamed else UNLABELLED)
    reading.choices.setdefault("labels", f"{layer}.{feature}".rstrip(".") + ", the layer of spans")
    return sentences_of([record], reading, are_tags=layer.casefold() in _NO_SPANS)


def _label_place(features: Sequence[tuple[str, str]], rows: Sequence[_Row], reading: Reading) -> int:
    """Choose the layer feature with the labels: the one named, or the named entities' value, or the only one used."""
    titles = [f"{layer}.{feature}".rstrip(".") for layer, feature in features]
    places = list(range(len(features)))
    if choice := reading.options.label_column:
        names = [{name.casefold() for name in (titles[place], *features[place], str(place + 3))} for place in places]
        places = [place for place in places if choice.casefold() in names[place]]
    for is_likelier in (
        lambda place: any(row.values[place] != "_" for row in rows),
        lambda place: features[place][0].casefold() not in _NO_SPANS,
        lambda place: any(row.values[place][:1] not in "_*" for row in rows),
        lambda place: features[place][1] not in ("identifier", "coarseValue"),
        lambda place: features[place][0] in ("NamedEntity", "POS"),
    ):
        places = list(filter(is_likelier, places)) or places
    if len(places) != 1:
        have = ", ".join(titles) or "no layer of spans"
        raise reading.error(f"this file has {have}. Name the labels' layer and feature with --label-column.")
    if others := {features[place][0] for place in range(len(features))} - {features[places[0]][0]}:
        reading.notes.append(f"labels were read from {titles[places[0]]}; left out: {', '.join(sorted(others))}")
    return places[0]


def _record(rows: Sequence[_Row], place: int, unnamed: str) -> Record:
    """Build a record, with its text joined from the tokens. The rows of one span share a number in brackets."""
    pieces: list[str] = []
    sentences: list[list[tuple[int, int]]] = []
    spans: dict[object, Span] = {}
    size, whole, lines = 0, None, {}
    for row in rows:
        token = _ESCAPED.sub(lambda found: " " if found[1] in "tnr" else found[1], row.token)
        if row.is_part and whole:
            part = in_code_points(pieces[-1], Span(row.start - whole.start, row.end - whole.start, ""), "utf16")
            start, end = (sentences[-1][-1][0] + min(max(offset, 0), len(pieces[-1])) for offset in part[:2])
        elif token.strip():
            is_first = not whole or row.sentence != whole.sentence
            gap = " " if whole and (is_first or row.start != whole.end) else ""
            pieces += [gap, token.strip()]
            start, end = size + len(gap), size + len(gap) + len(pieces[-1])
            sentences += [[]] * is_first
            sentences[-1].append((start, end))
            size, whole, lines[start] = end, row, row.line
        else:
            continue
        for stacked, (label, number) in enumerate(_ANNOTATION.findall(row.values[place])):
            if label != "_":
                name = unnamed if label == "*" else _ESCAPED.sub(r"\1", label)
                known = spans.setdefault(number or (row.line, stacked), Span(start, end, name))
                spans[number or (row.line, stacked)] = Span(min(known.start, start), max(known.end, end), name)
    return Record("".join(pieces), rows[0].line, list(spans.values()), tokens=sentences, lines=lines)
