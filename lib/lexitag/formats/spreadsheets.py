"""CSV as programs and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.formats.columns import column_number
from lexitag.formats.reading import LABEL_NAMES, TOKEN_NAMES, Reading
from lexitag.text.sentence import Sentence

Rows = Iterator[tuple[int, list[str]]]

_TITLE_ROWS = 20
_SENTENCE_COLUMN = re.compile(r"sent(ence)?[\W_]*(#|id|idx|index|no|nr|num|number)?\.?")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def table(text: str, path: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Rows] | None:
    """The header in lower case, and the rows after it with their lines. The separator is the one that shows a
    header."""
    for separator in ",;\t|":
        try:
            rows = _rows(text, separator, path)
            for _, row in islice(rows, _TITLE_ROWS):
                names = [value.strip().casefold() for value in row]
                if is_header(names):
                    return names, rows
        except LexitagError:
            continue
    return None


def _rows(text: str, separator: str, path: str) -> Rows:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    # Between tabs, a quotation mark is more often a token than the start of a quoted one.
    literal = separator == "\t" and re.search(r'(?m)(^|\t)"(\t|\r?$)', text)
    quoting: Any = csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, quoting=quoting, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise LexitagError(f'this row is not valid CSV ({error}). Write the token " as """".', path, line) from error


def has_sentence_column(names: Sequence[str]) -> bool:
    return any(map(_SENTENCE_COLUMN.fullmatch, names)) and not set(names).isdisjoint(TOKEN_NAMES)


def read_csv(reading: Reading) -> list[Sentence]:
    """A token a row. A new number in the sentence column starts a sentence; without that column, an empty row does."""
    options = reading.options
    chosen = [choice for choice in (options.token_column, options.label_column) if choice]
    named = {choice.casefold() for choice in chosen if not choice.lstrip("-").isdecimal()}
    known = named or {*TOKEN_NAMES}
    found = table(reading.text, reading.path, lambda names: len(names) > 1 and not known.isdisjoint(names))
    if found is None:
        raise reading.error(
            "no header row names a column word or token. Add a header such as sentence,word,label, "
            "or name the columns with --token-column and --label-column."
        )
    names, rows = found
    width = max(place for place, name in enumerate(names) if name) + 1
    token, label = (
        column_number(
            choice or next((name for name in usual if name in names), str(width - 1)), names, width, reading.path
        )
        for choice, usual in ((options.token_column, TOKEN_NAMES), (options.label_column, LABEL_NAMES))
    )
    if token == label:
        raise reading.error("this file has no label column. Name it with --label-column.")
    numbering = next((place for place, name in enumerate(names) if _SENTENCE_COLUMN.fullmatch(name)), None)
    further = [place for place in range(token + 1, label) if place != numbering and names[place]]
    if unused := [
        name for place, name in enumerate(names) if name and place not in (token, label, numbering, *further)
    ]:
        reading.notes.append(
            f"only columns between the token and the label are features; left out: {', '.join(unused)}"
        )
    groups: list[list[tuple[int, list[str]]]] = [[]]
    current = None
    for line, row in rows:
        row = [_unguarded(value.strip(" \t")) for value in row]
        if not any(row):
            groups += [[]] * (numbering is None)
            continue
        if len(row) < width or any(row[width:]):
            raise reading.error(f'this row has {len(row)} columns, the header has {width}. Quote a comma: ",".', line)
        if not row[token] or not row[label]:
            raise reading.error(f"this row has no {'label' if row[token] else 'token'}.", line)
        if numbering is not None and row[numbering] not in ("", current):
            current = row[numbering]
            groups.append([])
        groups[-1].append((line, row))
    sentences = []
    for group in filter(None, groups):
        columns = list(zip(*(row for _, row in group), strict=False))
        lines = [line for line, _ in group]
        sentences.append(Sentence(columns[token], columns[label], [columns[place] for place in further], lines))
    return sentences


def write_csv(out: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """A value that a spreadsheet would run as a formula gets an apostrophe, which `read_csv` takes off again."""
    guarded = ([f"'{value}" if _FORMULA.match(str(value)) else value for value in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows(guarded)


def _unguarded(value: str) -> str:
    return value[1:] if value[:1] == "'" and _FORMULA.match(value) else value
