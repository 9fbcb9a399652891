"""Infers the layout of a table with a token a row from its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from lexitag import limits
from lexitag.data.formats.column_choice import (
    DOCUMENT_NAME,
    SENTENCE_NAME,
    is_header,
    is_numbering,
    is_run_of_ids,
    named,
    token_column,
)
from lexitag.data.formats.label_spelling import is_span_label
from lexitag.data.formats.reading import LABEL_NAMES, TITLE_ROWS, TOKEN_NAMES, ReadOptions
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

METADATA = re.compile(r"#\s*(?:newdoc\b|newpar\b|[\w.:]+ = )")
DOCUMENT_START = "-DOCSTART-"
_COLUMN_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")
_LANGUAGE_PREFIX = re.compile(r"[a-z][a-z-]{1,11}:(?=.)")
_SPACES = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"((?:[^"\t]|"")*+)"')


@dataclass
class Block:
    """The rows of one sentence, with every raw line since the sentence before."""

    raw: list[str] = field(default_factory=list)
    first_line: int = 1
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    left_out: list[tuple[str, int]] = field(default_factory=list)
    """The description and line number of each thing that was left out, for a warning."""
    text: str | None = None
    document: int = 0


@dataclass(frozen=True)
class TableLayout:
    """How the rows of a table with a token a row are split, and what its columns are for."""

    tabbed: bool
    width: int = 1
    numbered: bool = False
    """Whether the first column numbers the tokens."""
    header: tuple[str, ...] = ()
    header_line: int = 0
    """The header's line number if title rows stand above it, or else 0."""
    token: int = 0
    token_reason: str = "the first"
    prefix: str = ""
    """A language prefix on every token, such as WikiANN's `en:`, which is taken off."""
    quoted: bool = False
    """Whether every value stands in quotation marks, as R and some spreadsheets write them."""
    optional: int = 0
    """How many of the last columns, which a header names after the label, a row may leave out."""
    sentence_ids: tuple[int, ...] = ()
    """The columns in which a new value starts a sentence."""
    document_id: int | None = None

    def split(self, line: str) -> list[str]:
        """Return the values of a line, or none if it is blank."""
        line = _unquoted(line) if self.quoted else line
        if not line.strip():
            return []
        if not self.tabbed:
            return _SPACES.split(line.strip(" \t"))
        fields = line.rstrip(" \t").split("\t")
        if " " in line:
            fields = [value.strip(" ") for value in fields]
        if len(fields) > self.width:
            return [value for value in fields if value]
        return fields + [""] * missing if 0 < (missing := self.width - len(fields)) <= self.optional else fields

    def sentence(self, block: Block, further: Sequence[int], labelled: bool) -> Sentence:
        """Turn a block into a sentence with the `further` columns. If `labelled`, the last column is its labels."""
        columns = list(zip(*block.rows, strict=True))
        tokens = [token.removeprefix(self.prefix) for token in columns[self.token]]
        labels = columns[-1] if labelled else ()
        return Sentence(tokens, labels, [columns[place] for place in further], block.lines, block.text, block.document)


def has_inner_labels(row: list[str], width: int) -> bool:
    """Whether a row is longer only because it has a label for each of its nested spans."""
    return len(row) > width > 1 and all(is_span_label(value) and len(value) > 2 for value in row[width - 1 :])


def layout_of(sample: list[str], path: str, options: ReadOptions) -> TableLayout:
    """Infer the layout of a column file from its first lines."""
    quoted = _all_quoted(sample)
    sample = list(map(_unquoted, sample)) if quoted else sample
    header_line = _header_line(sample)
    sample = sample[max(header_line - 1, 0) :]
    filled = [line for line in sample if line.strip() and not METADATA.match(line)]
    filled = [line for line in filled if not line.startswith(("#", DOCUMENT_START))] or filled
    if not filled:
        return TableLayout(True)
    layout = TableLayout(2 * sum("\t" in line.strip(" \t") for line in filled) > len(filled), limits.LINE_CHARACTERS)
    layout = _with_width(layout, list(map(layout.split, filled)), path)
    rows = [row[: layout.width] if has_inner_labels(row, layout.width) else row for row in map(layout.split, filled)]
    rows = [row for row in rows if len(row) == layout.width]
    header = tuple(value.casefold() for value in rows.pop(0)) if is_header(rows) else _declared_names(sample)
    layout = replace(
        layout,
        tabbed=layout.tabbed or layout.width == 1,
        header=header if len(header) == layout.width else (),
        header_line=header_line,
        quoted=quoted,
    )
    has_empty_rows = any(not line.strip() for line in "\n".join(sample).strip().split("\n"))
    return with_roles(layout, rows, has_empty_rows, path, options)


def with_roles(
    layout: TableLayout, rows: Sequence[Sequence[str]], has_empty_rows: bool, path: str, options: ReadOptions
) -> TableLayout:
    """Find, from a table's first rows, which columns hold the tokens and the ids of sentences and documents."""
    columns = list(zip(*rows, strict=True))
    token, reason = token_column(columns, layout.header, options.token_column, path)
    start = _LANGUAGE_PREFIX.match(columns[token][0])
    is_prefixed = start and len(rows) > 2 and all(value.startswith(start[0]) for value in columns[token])
    names = [(place, name) for place, name in enumerate(layout.header) if place != token]
    ids = [place for place, name in names if SENTENCE_NAME.fullmatch(name)]
    ids = ids or [place for place in range(token) if not has_empty_rows and is_run_of_ids(columns[place])]
    return replace(
        layout,
        numbered=layout.width > 1 and is_numbering(columns[0]),
        token=token,
        token_reason=reason,
        prefix=start[0] if start and is_prefixed else "",
        sentence_ids=tuple(ids),
        document_id=next((place for place, name in names if DOCUMENT_NAME.fullmatch(name)), None),
    )


def _unquoted(line: str) -> str:
    return _QUOTED.sub(lambda value: value[1].replace('""', '"'), line)


def _header_line(sample: list[str]) -> int:
    """Return the line number of a tab-separated header that has only narrower title rows above it, or else 0."""
    widest = 0
    for number, line in enumerate(sample[:TITLE_ROWS], 1):
        names = line.strip().casefold().split("\t")
        if None not in (named(names, TOKEN_NAMES), named(names, LABEL_NAMES)):
            return number if 0 < widest < len(names) else 0
        widest = max(widest, sum(map(bool, names)) * (not line.startswith(("#", DOCUMENT_START))))
    return 0


def _with_width(layout: TableLayout, rows: list[list[str]], path: str) -> TableLayout:
    widths = Counter(map(len, rows))
    width = widths.most_common(1)[0][0]
    if max(width, len(rows[0])) > limits.COLUMNS:
        raise LexitagError(f"these rows have {max(widths):,} columns, and the limit is {limits.COLUMNS}.", path)
    names = [value.casefold() for value in rows[0]]
    token, label = named(names, TOKEN_NAMES), named(names, LABEL_NAMES)
    if layout.tabbed and token is not None and label is not None and len(names) >= width:
        return replace(layout, width=len(names), optional=len(names) - max(token, label) - 1)
    least = min(widths)
    if all(is_span_label(row[-1]) if len(row) == least else has_inner_labels(row, least) for row in rows):
        width = least
    return replace(layout, width=width)


def _declared_names(sample: list[str]) -> tuple[str, ...]:
    """Return the column names that the first line of a CoNLL-U Plus file declares, if any."""
    declared = _COLUMN_NAMES.match(sample[0])
    return tuple(declared[1].casefold().split()) if declared else ()


def _all_quoted(sample: list[str]) -> bool:
    filled = [line for line in sample if line.strip()]
    return len(filled) > 1 and all(_QUOTED.search(line) and not _QUOTED.sub("", line).strip() for line in filled)
