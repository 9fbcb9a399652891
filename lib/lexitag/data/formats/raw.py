"""The [corpus] section, and the records of a raw text file."""

import codecs
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import IO, Any, Literal

from pydantic import Field, field_validator

from lexitag import limits
from lexitag.data.formats.files import COMPRESSIONS, decoded, extension, split_lines
from lexitag.data.formats.spreadsheets import csv_rows, find_header
from lexitag.data.text.markup import MARKUP_EXTENSIONS, MARKUPS, Markup, without_markup
from lexitag.errors import LexitagError
from lexitag.settings import Settings

RawFormat = Literal["text", "leipzig", "jsonl", "csv", "parquet", "html", "markdown"]

FAULTS = ("undecodable", "not a JSON object with text", "no text column", "too long")
"""The reasons for dropping a line that count towards `max_bad_share`."""
HEAD_BYTES = 1 << 20
"""Enough for the first block of any compressed file."""
_BY_EXTENSION: dict[str, RawFormat] = {".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".parquet": "parquet"}
_NUMBERED = re.compile(r"[0-9]+\t")
_SHORT_ROW = "\0"


class CorpusSettings(Settings):
    paths: list[str] = Field(
        [],
        description="Raw text: files, folders, globs and Delta tables, by path or URI, and catalog tables as "
        "`table:NAME`. With none, there is no lexicon.",
    )
    format: RawFormat | None = Field(
        None,
        description="By default by extension. In `text` and `leipzig`, a line's leading number and tab are left out.",
    )
    markup: Markup | None = Field(
        None, description="The markup inside each line, field or row, where those hold HTML or Markdown."
    )
    text_column: str = Field(
        "text", description="The column or field that holds the text in tables, Parquet, CSV and JSON Lines."
    )
    encoding: str = Field("utf-8", description="The encoding of files that have no byte-order mark.")
    sample: float = Field(1.0, gt=0, le=1, description="The share of lines to use, chosen by a hash of each.")
    max_bad_share: float = Field(
        0.05, ge=0, le=1, description="Stop if more than this share of the lines cannot be read; fewer are skipped."
    )

    @field_validator("paths", mode="before")
    @classmethod
    def _one_or_many(cls, paths: Any) -> Any:
        return [paths] if isinstance(paths, str) else paths

    def format_of(self, location: str) -> RawFormat:
        """Return the format of the file at that path or URI."""
        ending = extension(location)
        return self.format or MARKUP_EXTENSIONS.get(ending) or _BY_EXTENSION.get(ending, "text")


def is_utf16(head: bytes, path: str) -> bool:
    """Whether a file whose first bytes are `head`, perhaps compressed, starts with UTF-16's byte-order mark."""
    unpack, file = COMPRESSIONS.get(PurePath(path).suffix.lower()), io.BytesIO(head)
    with suppress(EOFError, OSError, zlib.error):  # damage is reported when the file is read
        return (unpack(file) if unpack else file).read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return False


def file_records(file: IO[bytes], path: str, settings: CorpusSettings) -> Iterator[bytes]:
    """Yield each line, each CSV row's text, or a whole page of markup, as UTF-8. Bytes that did not decode stay."""
    pieces = decoded(file, path, settings.encoding, "surrogateescape")
    records: Iterable[str]
    if settings.format_of(path) == "csv":
        records = _column_texts("".join(pieces), settings.text_column.casefold(), path)
    elif settings.format_of(path) in MARKUPS:
        records = ["".join(pieces)]
    else:
        records = split_lines(pieces, path, refuse_long=False)
    return (record.encode(errors="surrogateescape") for record in records)


def _column_texts(text: str, name: str, path: str) -> Iterator[str]:
    """The cells of the CSV column with this name. A row that stops short of it gives a mark, to be counted."""
    names, rows = csv_table(text, name, path)
    place = names.index(name)
    return (row[place] if len(row) > place else _SHORT_ROW * any(row) for row in rows)


def csv_table(text: str, name: str, path: str) -> tuple[list[str], Iterator[list[str]]]:
    """The header that has this column, in lower case, and the rows after it."""
    found = find_header(text, lambda row: name in (value.strip().casefold() for value in row))
    if found is None:
        raise LexitagError(f"no header row has a column {name}. Name the right one as corpus.text_column.", path)
    separator, ((header_line, header), *_) = found
    rows = (row for line, row in csv_rows(text, separator, path) if line > header_line)
    return [value.strip().casefold() for value in header], rows


def texts_of(
    records: Iterable[bytes], kind: RawFormat, settings: CorpusSettings, dropped: Counter[str]
) -> Iterator[str]:
    """Yield the records' usable texts, without markup. The others are counted in `dropped`, by reason."""
    if kind in MARKUPS:
        lines = (line for page in records for line in _lines_of_page(page, kind))
        return _usable_texts(lines, kind, settings, dropped)
    texts, markup = _usable_texts(records, kind, settings, dropped), settings.markup
    return (without_markup(text, markup).text for text in texts) if markup else texts


def _lines_of_page(page: bytes, markup: Markup) -> Iterator[bytes]:
    """Yield the lines of a page's text, so that a fault or the sample drops one of them and not the page."""
    text = without_markup(page.decode(errors="surrogateescape").lstrip("\ufeff"), markup).text
    return (line.encode(errors="surrogateescape") for line in text.split("\n") if line.strip())


def _usable_texts(
    records: Iterable[bytes], kind: RawFormat, settings: CorpusSettings, dropped: Counter[str]
) -> Iterator[str]:
    """Decode each record and yield its text, unless it is faulty, empty or outside the sample."""
    bound = settings.sample * 2**32
    for record in records:
        try:
            text = record.decode().lstrip("\ufeff")
        except UnicodeDecodeError:
            dropped["undecodable"] += 1
            continue
        if len(text) > limits.LINE_CHARACTERS:
            dropped["too long"] += 1
        elif "\0" in text:
            dropped["no text column" if text == _SHORT_ROW else "undecodable"] += 1
        elif not text.strip():
            dropped["empty"] += 1
        elif settings.sample < 1 and zlib.crc32(record) >= bound:
            dropped["not sampled"] += 1
        elif kind != "jsonl":
            yield text[number.end() :] if (number := _NUMBERED.match(text)) else text
        elif isinstance(field := _json_field(text, settings.text_column), str):
            yield field
        else:
            dropped["not a JSON object with text"] += 1


def _json_field(line: str, name: str) -> Any:
    try:
        return json.loads(line)[name]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
