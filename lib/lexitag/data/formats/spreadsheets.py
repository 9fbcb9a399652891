"""CSV as programs and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from lexitag import limits
from lexitag.data.formats.column_choice import SENTENCE_NAME
from lexitag.data.formats.reading import TITLE_ROWS, TOKEN_NAMES, Reading
from lexitag.data.formats.tables import Row, has_header_names, holds_records, holds_texts, read_table
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

Rows = Iterator[Row]

_SEPARATORS = ",;\t|"
_HEADLESS_ROW = re.compile(r"\S{1,200}[,;](?:O|[BI]-\w+)")
_HEAD_CHARACTERS = 1_000_000
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def table(text: str, path: str, is_header: Callable[[list[str]], bool]) -> tuple[list[str], Rows] | None:
    """Return the header in lower case and the numbered rows after it, or None if no separator reveals a header."""
    for separator in _SEPARATORS:
        try:
            rows = _rows(text, separator, path)
            for _, row in islice(rows, TITLE_ROWS):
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


def holds_table(head: str, reading: Reading) -> bool:
    """Whether the start of a file has a header, or labels after commas, and so is no column file."""

    def has_sentence_column(names: list[str]) -> bool:
        return any(map(SENTENCE_NAME.fullmatch, names)) and not set(names).isdisjoint(TOKEN_NAMES)

    if table(head[:2000], reading.path, has_sentence_column):
        return True
    separator = _header_separator(head, reading)
    if separator is None:
        lines = [line for line in head[:20_000].splitlines()[:200] if line.strip(",; ")]
        return 2 * sum(bool(_HEADLESS_ROW.fullmatch(line.strip())) for line in lines) > len(lines)
    if separator != "\t":
        return True
    rows = _first_rows(head, separator, 200)
    start = next(place for place, (_, row) in enumerate(rows) if has_header_names(row, reading))
    return holds_records(rows[1:]) or holds_texts(rows[start][1], rows[start + 1 :], reading)


def read_csv(reading: Reading) -> list[Sentence]:
    """Read CSV, with the separator that reveals a header, or else the one that splits the first rows most evenly."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row) for _, row in _first_rows(reading.text, separator, 200) if len(row) > 1)
        return max(widths.values(), default=0)

    separator = _header_separator(reading.text, reading) or max(_SEPARATORS, key=evenness)
    rows = _rows(reading.text, separator, reading.path)
    return read_table([(line, list(map(_unescape_formula, row))) for line, row in rows], reading)


def has_separators(head: str) -> bool:
    """Whether most lines have a comma, a semicolon or a bar, or the first has a name that a header would."""
    lines = [line for line in head.splitlines()[:200] if line.strip()]
    is_separated = 2 * sum(bool(re.search("[,;|]", line)) and "\t" not in line for line in lines) > len(lines)
    return is_separated or bool(
        table(head, "", lambda names: len(names) > 1 and not set(names).isdisjoint(TOKEN_NAMES))
    )


def _header_separator(text: str, reading: Reading) -> str | None:
    for separator in _SEPARATORS:
        rows = _first_rows(text, separator, TITLE_ROWS)
        for place, (_, row) in enumerate(rows):
            if has_header_names(row, reading) and any(len(later) >= len(row) for _, later in rows[place + 1 :] or rows):
                return separator
    return None


def _first_rows(text: str, separator: str, count: int) -> list[Row]:
    """Return up to `count` of the first rows, and stop at one that is not valid CSV."""
    rows: list[Row] = []
    with suppress(LexitagError):
        for row in islice(_rows(text[:_HEAD_CHARACTERS], separator, ""), count):
            rows.append(row)
    return rows


def write_csv(out: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Write CSV. A value that a spreadsheet would run as a formula gets an apostrophe, which `read_csv` removes."""
    guarded = ([f"'{value}" if _FORMULA.match(str(value)) else value for value in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows(guarded)


def _unescape_formula(value: str) -> str:
    return value[1:] if value[:1] == "'" and _FORMULA.match(value) else value
