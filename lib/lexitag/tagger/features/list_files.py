"""Reads a list of names as people save it: as text, CSV or a workbook, with or without a title and a header."""

import logging
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from lexitag.data.formats.files import extension, whole_text
from lexitag.data.formats.reading import TITLE_ROWS, Reading, ReadOptions
from lexitag.data.formats.spreadsheets import csv_rows, read_sheets
from lexitag.errors import LexitagError

log = logging.getLogger(__name__)

Rows = list[list[str]]

_NAME_HEADING = re.compile(r"(\w+[ _])?(name|phrase|term|entity|entitie|text|word|mention|synonym|alias|pattern)s?")
_TYPE_HEADING = re.compile(r"(\w+[ _])?(type|label|category|class|tag|kind)")
_ID_HEADING = re.compile(r"(\w+[ _])?id")
_PLAIN_HEADINGS = ("name", "names", "phrase", "phrases", "term", "terms", "entity", "entities", "text", "word", "words")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_TYPE_AFTER_A_SPACE = re.compile(r" +(?:[A-Z_]{3,}|[a-z_]+)")
_MOST = 0.8
"""The share of the rows that must have a shape, for it to be the file's."""


def list_rows(path: Path) -> Rows:
    """The file's rows of cells, without its title, header and empty rows. The names come first, and then any types."""
    if extension(path) == ".xlsx":
        sheets = read_sheets(Reading(str(path), ReadOptions()))
        if len(sheets) > 1:
            _say_once(f"{path}: only the first sheet, {next(iter(sheets))}, was read")
        rows = [row for _, row in next(iter(sheets.values()), [])]
    else:
        rows = _text_rows(whole_text(path), path)
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    used = [
        place for place in range(max(map(len, rows), default=0)) if any("".join(r[place : place + 1]) for r in rows)
    ]
    rows = [[row[place] if place < len(row) else "" for place in used] for row in rows]
    start = _title_length(rows)
    if skipped := [" ".join(row).strip() for row in rows[:start] if any(row)]:
        _say_once(f"{path}: {skipped[0]!r} is taken for a title")
    rows = [row for row in rows[start:] if any(row)]
    return [row for row in _names_first(rows, path) if row[0]] if rows else []


@cache
def _say_once(message: str) -> None:
    """One run reads a list several times."""
    log.warning("%s", message)


def _text_rows(text: str, path: Path) -> Rows:
    """Split the lines at tabs, or else at a separator that the file confirms. Otherwise each line is one name."""
    lines = text.splitlines()
    filled = [line for line in lines if line.strip(" \t,;|")]
    if any("\t" in line.strip() for line in filled):
        return [list(map(_unquoted, line.split("\t"))) for line in lines]
    for separator in ";|,":
        with suppress(LexitagError):  # quotation marks that CSV does not allow
            spaced = re.sub(rf'{re.escape(separator)} +"', f'{separator}"', text)
            rows = [row for _, row in csv_rows(spaced, separator, str(path))]
            if len(filled) == 1 and max(map(len, rows)) > 3:
                return [[cell] for row in rows for cell in row]
            if _is_table([row for row in rows if "".join(row).strip()], extension(path) == ".csv"):
                width = Counter(len(row) for row in rows if len(row) > 1).most_common(1)[0][0]
                # Cells too many are parts of a name that holds the separator, as in `Smith, John,PER`.
                cuts = (max(len(row) - width, 0) + 1 for row in rows)
                return [[separator.join(row[:cut]), *row[cut:]] for row, cut in zip(rows, cuts, strict=True)]
    return [[_unquoted(line.strip().rstrip(",;"))] for line in lines]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def _is_table(rows: Rows, is_named_csv: bool) -> bool:
    """Whether the separator parts columns, and is not punctuation as in `Okoro, Ada` or `1,2-dioxin`."""
    first = next((place for place, row in enumerate(rows[:TITLE_ROWS]) if len(row) > 1), None)
    if first is None:
        return False
    split = [row for row in rows if len(row) > 1]
    if any(_is_header(row) for row in split[:2]):
        return True
    if len(split) < _MOST * (len(rows) - min(first, 2)):
        return False
    tight = sum(not row[-1][:1].isspace() and (is_named_csv or not row[-1][:1].isdigit()) for row in split)
    typed = sum(bool(_TYPE_AFTER_A_SPACE.fullmatch(row[-1])) for row in split)
    is_repeated = len({row[-1] for row in split}) <= max(len(split) / 2, 3)
    return tight + (typed if is_repeated else 0) >= _MOST * len(split)


def _is_header(row: list[str]) -> bool:
    cells = [cell.strip().casefold() for cell in row]
    return (len(cells) > 1 and any(map(_TYPE_HEADING.fullmatch, cells))) or cells[0] in ("id", *_PLAIN_HEADINGS)


def _title_length(rows: Rows) -> int:
    """The number of rows above the header or the first name."""
    sizes = [sum(map(bool, row)) for row in rows]
    start = next((place for place, size in enumerate(sizes) if size), 0)
    table = next((place for place, size in enumerate(sizes[:TITLE_ROWS]) if size > 1), None)
    if table is not None:
        later = [size for size in sizes[table:] if size]
        return table if _is_header(rows[table]) or (1 not in later and len(later) > 2 * sum(sizes[:table])) else start
    while start < len(rows) and (not sizes[start] or re.fullmatch(r"#+ .*|.*:", rows[start][0])):
        start += 1
    is_set_apart = sizes[start + 1 : start + 2] == [0] and sizes[start + 2 : start + 6] == [1] * 4
    return start + 1 if is_set_apart else start


def _names_first(rows: Rows, path: Path) -> Rows:
    """Drop the header, and move the names and the types to the front. Without a header, types are what repeats."""
    first, *body = rows
    headings = [cell.casefold() for cell in first]
    columns = list(zip(*body, strict=True))
    repeats = [len(set(column)) <= len(body) / 3 for column in columns]
    # A header in another language: its cell stands above types, and is neither one of them nor in their letter case.
    is_foreign = any(
        does_repeat
        and cell
        and cell.casefold() not in map(str.casefold, column)
        and _case(cell) not in map(_case, column)
        for cell, column, does_repeat in zip(first, columns, repeats, strict=False)
    )
    is_repeated = any(row[1:] == first[1:] and row[0] != first[0] for row in body) and any(first[1:])
    has_header = is_foreign or (_is_header(first) and not is_repeated)
    if has_header:
        _say_once(f"{path}: {', '.join(first)!r} is taken for a header")
    types = [place for place, cell in enumerate(headings) if has_header and _TYPE_HEADING.fullmatch(cell)]
    names = [place for place, cell in enumerate(headings) if has_header and _NAME_HEADING.fullmatch(cell)]
    if not names and not types:
        order = [1, 0] if repeats[:2] == [True, False] else list(range(len(first)))
    else:
        others = [
            place for place, cell in enumerate(headings) if place not in types and not _ID_HEADING.fullmatch(cell)
        ]
        name = (names or others or [0])[0]
        # Under a heading that is not known, types are values that repeat or are in capitals.
        kinds = (place for place in others if place != name and body and _may_be_types(columns[place]))
        order = [name, *(types or list(kinds))[:1]]
    return [[row[place] for place in order] for row in (body if has_header else rows)]


def _may_be_types(column: tuple[str, ...]) -> bool:
    filled = list(filter(None, column))
    return len(set(filled)) < len(filled) or all(map(str.isupper, filled))


def _case(word: str) -> tuple[bool, bool]:
    return word.isupper(), word.islower()
