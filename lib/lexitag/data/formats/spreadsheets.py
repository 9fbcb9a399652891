"""CSV and Excel workbooks, with a token a row or a record a row."""

import csv
import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TextIO

from lexitag import limits
from lexitag.data.formats.column_choice import SENTENCE_NAME, is_header, named
from lexitag.data.formats.columns import METADATA, SAMPLE_ROWS, TableLayout, blocks_of, labelled_sentences, with_roles
from lexitag.data.formats.files import extension
from lexitag.data.formats.label_spelling import holds_spans, is_span_label
from lexitag.data.formats.reading import PLAIN_SHAPE, TEXT_NAMES, TITLE_ROWS, TOKEN_NAMES, Reading
from lexitag.data.formats.records import read_records
from lexitag.data.formats.span_records import PROSE, holds_entities
from lexitag.data.formats.span_search import parsed
from lexitag.data.formats.tasks import Numbered, labelled_tasks
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

Row = tuple[int, list[str]]
"""A row's line number and its cells."""

_SEPARATORS = ",;\t|"
_HEADLESS_ROW = re.compile(r"\S{1,200}[,;](?:O|[BI]-\w+)")
_SEPARATED_ROW = re.compile(r"[^\t,;|]*[,;|][^\t]*")
_HEAD_CHARACTERS = 1_000_000
_HEAD_ROWS = 200
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def csv_rows(text: str, separator: str, path: str) -> Iterator[Row]:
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


def find_header(text: str, names_columns: Callable[[list[str]], bool]) -> tuple[str, list[Row]] | None:
    """Find a separator by which one of the first rows is a header. Return it, and the first rows from that one on."""
    for separator in _SEPARATORS:
        rows = _first_rows(text, separator)
        for place, (_, row) in enumerate(rows[:TITLE_ROWS]):
            if names_columns(row) and any(len(later) >= len(row) for _, later in rows[place + 1 :] or rows):
                return separator, rows[place:]
    return None


def has_header_names(row: Sequence[str], reading: Reading) -> bool:
    """Whether a row names a column of tokens or of text, or one that the user named."""
    chosen = (choice.casefold() for choice in (reading.options.token_column, reading.options.label_column) if choice)
    given = {choice for choice in chosen if not choice.lstrip("-").isdecimal()}
    names = [value.strip().casefold() for value in row]
    is_known = not (given or {*TOKEN_NAMES, *TEXT_NAMES, "annotation_id"}).isdisjoint(names)
    return is_known and sum(map(bool, names)) > 1 and not any(map(is_span_label, row))


def holds_table(reading: Reading) -> bool:
    """Whether a file is CSV, as opposed to a column file with tabs or spaces."""
    is_named_csv = extension(reading.path) == ".csv"
    if found := find_header(reading.text, lambda row: has_header_names(row, reading)):
        separator, ((_, header), *body) = found
        has_sentence_column = any(SENTENCE_NAME.fullmatch(name.strip().casefold()) for name in header)
        return is_named_csv or separator != "\t" or has_sentence_column or _holds_records(header, body, reading)
    lines = [line.strip() for line in reading.text[:50_000].splitlines()[:_HEAD_ROWS] if line.strip(",; ")]
    pattern = _SEPARATED_ROW if is_named_csv else _HEADLESS_ROW
    return 2 * sum(bool(pattern.fullmatch(line)) for line in lines) > len(lines)


def read_csv(reading: Reading) -> list[Sentence]:
    """Read CSV, with the separator that reveals a header, or else the one that splits the first rows most evenly."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row) for _, row in _first_rows(reading.text, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    found = find_header(reading.text, lambda row: has_header_names(row, reading))
    rows = csv_rows(reading.text, found[0] if found else max(_SEPARATORS, key=evenness), reading.path)
    return read_table([(line, list(map(_unescape_formula, row))) for line, row in rows], reading)


def read_table(rows: Sequence[Row], reading: Reading) -> list[Sentence]:
    """Read a table, skipping titles. Without a header, some column must hold span labels or be given by number."""
    start = next((place for place, (_, row) in enumerate(rows[:TITLE_ROWS]) if has_header_names(row, reading)), None)
    rows = [(line, row if "".join(row).strip() else []) for line, row in rows[start or 0 :]]
    line, first = next(((line, row) for line, row in rows if row), (0, []))
    if not first:
        return []
    width = max(place for place, value in enumerate(first) if value) + 1
    if width > limits.COLUMNS:
        raise reading.error(f"these rows have {width:,} columns, and the limit is {limits.COLUMNS}.", line)
    header = [value.strip() for value in first[:width]]
    sample = [[value.strip() for value in row[:width]] for _, row in rows[:SAMPLE_ROWS] if len(row) >= width]
    body = [(number, row) for number, row in rows if number > line]
    has_records = _holds_records(header, body[:_HEAD_ROWS], reading)
    if start is not None or has_records or is_header(sample):
        body = _check_row_widths(body, width, reading)
        return read_records(_records(header, body), reading) if has_records else _token_rows(header, body, reading)
    if reading.options.label_column or any(holds_spans(Counter(column)) for column in zip(*sample, strict=True)):
        return _token_rows([], _check_row_widths(rows, width, reading), reading)
    raise reading.error(
        "no header row names a column word, token or text. Add a header such as sentence,word,label or "
        f"text,start,end,label, or name the columns with --token-column and --label-column. {PLAIN_SHAPE}"
    )


def _holds_records(header: Sequence[str], body: Sequence[Row], reading: Reading) -> bool:
    """Whether each of a table's first rows is a whole text, with lists in its cells or with entities beside it."""
    names = [name.strip().casefold() for name in header]
    rows = [(line, row[: len(names)]) for line, row in body if len(row) >= len(names) and any(row)]
    columns = list(zip(*(row for _, row in rows), strict=True))
    if "annotation_id" in names or any(map(_holds_lists, columns)):
        return True
    text = named(names, [(reading.options.token_column or "text").casefold(), *TEXT_NAMES])
    if text is None or 2 * sum(bool(PROSE.search(row[text])) for _, row in rows) <= len(rows):
        return False
    has_tags = any(holds_spans(Counter(column)) for column in columns)
    if has_tags or (named(names, TOKEN_NAMES) is not None and not any("start" in name for name in names)):
        return False
    return holds_entities(labelled_tasks(_records(header, rows), reading.trial()), reading)


def _holds_lists(column: Sequence[str]) -> bool:
    """Whether most cells of a column hold a list, or several span labels with spaces or commas between them."""
    lists = [cell for cell in column if isinstance(_cell_value(cell), list)]
    if any(len(cell) > 4 for cell in lists) and 2 * len(lists) >= sum(map(bool, column)):
        return True
    labels = [re.split(r"[\s,]+", cell.strip()) for cell in column]
    return 2 * sum(len(each) > 2 and all(map(is_span_label, each)) for each in labels) >= len(labels)


def _cell_value(cell: str) -> Any:
    return parsed(cell) if cell.lstrip().startswith("[") else cell


def _records(header: Sequence[str], body: Sequence[Row]) -> Numbered:
    names = [name.strip() for name in header]
    rows = ((line, row) for line, row in body if any(row) and [cell.strip() for cell in row] != names)
    return ((line, dict(zip(names, map(_cell_value, row), strict=False))) for line, row in rows)


def _check_row_widths(rows: Sequence[Row], width: int, reading: Reading) -> list[Row]:
    """Refuse a row with too few or too many values, and return the rows without their empty cells past the width."""
    for line, row in rows:
        if row and not _comment(row) and (len(row) < width or "".join(row[width:]).strip()):
            raise reading.error(
                f'the first row has {width} columns, and this has {len(row)}. Quote a comma: ",".', line
            )
    return [(line, row[:width]) for line, row in rows]


def _comment(row: Sequence[str]) -> str:
    """Return the text of a row that holds nothing but a comment such as `# newdoc`, or else an empty string."""
    return row[0] if row and METADATA.match(row[0]) and not any(row[1:]) else ""


def _token_rows(header: Sequence[str], rows: Sequence[Row], reading: Reading) -> list[Sentence]:
    """Read a token from each row. A new value in the sentence column, or else an empty row, starts a sentence."""
    rows = [(line, [value.strip(" \t") for value in row]) for line, row in rows]
    filled = [(line, row) for line, row in rows if row and not _comment(row)]
    if not filled:
        return []
    layout = TableLayout(True, len(filled[0][1]), header=tuple(name.casefold() for name in header))
    has_empty_rows = any(later - earlier > 1 for (earlier, _), (later, _) in pairwise(filled))
    layout = with_roles(layout, [row for _, row in filled[:SAMPLE_ROWS]], has_empty_rows, reading.path, reading.options)
    kept = ((line, _comment(row), row) for line, row in rows if row or not layout.sentence_ids)
    blocks = blocks_of(kept, layout, reading.path)
    unnamed = [place for place, name in enumerate(header) if not name]
    return labelled_sentences(blocks, layout, reading, [*layout.sentence_ids, layout.document_id, *unnamed])


def _first_rows(text: str, separator: str) -> list[Row]:
    """Return the first rows of a text as CSV, and stop at one that is not valid."""
    rows: list[Row] = []
    with suppress(LexitagError):
        for row in islice(csv_rows(text[:_HEAD_CHARACTERS], separator, ""), _HEAD_ROWS):
            rows.append(row)
    return rows


def write_csv(out: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Write CSV. A value that a spreadsheet would run as a formula gets an apostrophe, which `read_csv` removes."""
    guarded = ([f"'{value}" if _FORMULA.match(str(value)) else value for value in row] for row in rows)
    csv.writer(out, lineterminator="\n").writerows(guarded)


def _unescape_formula(value: str) -> str:
    return value[1:] if value[:1] == "'" and _FORMULA.match(value) else value


def read_xlsx(reading: Reading) -> list[Sentence]:
    """Read the first sheet with a header, or else the first that is not empty. Messages give row numbers as lines."""
    sheets = read_sheets(reading)
    headed = (
        name for name, rows in sheets.items() if any(has_header_names(row, reading) for _, row in rows[:TITLE_ROWS])
    )
    chosen = next(headed, next(iter(sheets), ""))
    if others := [name for name in sheets if name != chosen]:
        reading.notes.append(f"only the sheet {chosen} was read; left out: {', '.join(others)}")
    return read_table(sheets.get(chosen, []), reading)


def read_sheets(reading: Reading) -> dict[str, list[Row]]:
    """Return the rows of each sheet that is not empty, by the sheet's name."""
    try:
        return _sheets(reading)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise reading.error(f"this is not a readable .xlsx workbook ({error}). Save it again, or as CSV.") from error


def _sheets(reading: Reading) -> dict[str, list[Row]]:
    import openpyxl

    with zipfile.ZipFile(reading.path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.LABELLED_CHARACTERS:
            raise reading.error(f"this file unpacks to over the limit of {limits.LABELLED_CHARACTERS:,} characters.")
    sheets = {}
    with warnings.catch_warnings(), Path(reading.path).open("rb") as file:
        warnings.simplefilter("ignore")  # of styles and extensions that the library does not know
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                cells = enumerate(sheet.iter_rows(values_only=True), 1)
                rows = [(line, _texts(row, line, reading)) for line, row in cells]
                if width := max((len(row) for _, row in rows), default=0):
                    sheets[sheet.title] = [(line, row and row + [""] * (width - len(row))) for line, row in rows]
    return sheets


def _texts(row: tuple[Any, ...], line: int, reading: Reading) -> list[str]:
    """Return a row's cells as strings, up to the last one that is not empty."""
    texts = []
    for value in row:
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta | bool):
            reading.count("cells that Excel holds as dates, times or truth values, not as they were typed", line)
        is_whole = isinstance(value, float) and value.is_integer()
        texts.append("" if value is None else str(int(value) if is_whole else value).removesuffix(" 00:00:00"))
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) > limits.COLUMNS:
        raise reading.error(f"this row has {len(texts):,} columns, and the limit is {limits.COLUMNS}.", line)
    return texts
