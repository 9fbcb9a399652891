"""Excel workbooks."""

import datetime
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from lexitag import limits
from lexitag.data.formats.reading import TITLE_ROWS, Reading
from lexitag.data.formats.spreadsheets import Row, has_header_names, read_table
from lexitag.data.text.sentence import Sentence


def read_xlsx(reading: Reading) -> list[Sentence]:
    """Read the first sheet with a header, or else the first that is not empty. Messages give row numbers as lines."""
    try:
        sheets = _sheets(reading)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise reading.error(f"this is not a readable .xlsx workbook ({error}). Save it again, or as CSV.") from error
    headed = (
        name for name, rows in sheets.items() if any(has_header_names(row, reading) for _, row in rows[:TITLE_ROWS])
    )
    chosen = next(headed, next(iter(sheets), ""))
    if others := [name for name in sheets if name != chosen]:
        reading.notes.append(f"only the sheet {chosen} was read; left out: {', '.join(others)}")
    return read_table(sheets.get(chosen, []), reading)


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
