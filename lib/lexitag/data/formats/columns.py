"""Tables with a token a row, whether column files or spreadsheets: their layout, sentences and documents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from lexitag import limits
from lexitag.data.formats.column_choice import (
    DOCUMENT_NAME,
    SENTENCE_NAME,
    column_title,
    is_header,
    is_numbering,
    is_run_of_ids,
    label_column,
    named,
    token_column,
)
from lexitag.data.formats.label_spelling import is_span_label
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.reading import HIPE_LABELS, LABEL_NAMES, TITLE_ROWS, TOKEN_NAMES, Reading, ReadOptions
from lexitag.data.formats.tag_names import name_numbers
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

METADATA = re.compile(r"#\s*(?:newdoc\b|newpar\b|[\w.:]+ = )")
DOCUMENT_START = "-DOCSTART-"
_COLUMN_NAMES = re.compile(r"#\s*global\.columns\s*=(.*)")
_LANGUAGE_PREFIX = re.compile(r"[a-z][a-z-]{1,11}:(?=.)")
_SPACES = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"((?:[^"\t]|"")*+)"')
SAMPLE_ROWS = 5000
"""A table's layout is inferred from this many rows."""
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")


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
    if not (columns := list(zip(*rows, strict=True))):
        return layout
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
    """Set the number of columns: the commonest, unless a header or rows with nested labels show another."""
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
    filled = [line for line in sample if line.strip() and line[0] != "#"]
    return len(filled) > 1 and all(_QUOTED.search(line) and not _QUOTED.sub("", line).strip() for line in filled)


def read_blocks(lines: Iterable[str], path: str, options: ReadOptions) -> tuple[TableLayout, Iterator[Block]]:
    """Return a column file's layout and a stream of its blocks. Only the last block can be without rows."""
    lines = iter(lines)
    sample = list(islice(lines, SAMPLE_ROWS))
    layout = layout_of(sample, path, options)
    rows = ((number, line, layout.split(line)) for number, line in enumerate(chain(sample, lines), 1))
    return layout, blocks_of(rows, layout, path)


def read_columns(reading: Reading) -> list[Sentence]:
    layout, blocks = read_blocks(reading.lines(), reading.path, reading.options)
    if layout.header:
        reading.notes.append(f"the first row was read as a header: {' '.join(layout.header)}")
    return labelled_sentences(blocks, layout, reading)


def labelled_sentences(
    stream: Iterable[Block], layout: TableLayout, reading: Reading, not_features: Collection[int | None] = ()
) -> list[Sentence]:
    """Choose the labels' column, and make a sentence of each block. Columns between token and label are features."""
    blocks = list(filled_blocks(stream, reading))
    if not blocks:
        return []
    columns = [[row[place] for block in blocks for row in block.rows] for place in range(layout.width)]
    lines = [line for block in blocks for line in block.lines]
    reading.choices["tokens"] = f"{column_title(layout.token, layout.header)}, {layout.token_reason}"
    label, layers = label_column(columns, layout.header, layout.token, lines, reading)
    between = () if HIPE_LABELS in layout.header else range(layout.token + 1, label)
    features = [place for place in between if place not in not_features]
    used = {layout.token, label, *layers, *features, *layout.sentence_ids, layout.document_id}
    others = [name for place, name in enumerate(layout.header) if name and place not in used]
    if others:
        reading.notes.append(f"these columns are neither labels nor features, and were left out: {', '.join(others)}")
    elif not layout.header and layout.width > max(layout.token, label, *layers) + 1:
        reading.notes.append(f"labels were read from column {label}, counting from 0; later ones were left out")
    if layout.prefix:
        reading.notes.append(f"the prefix {layout.prefix} was taken off every token")
    sentences = [layout.sentence(block, features, False) for block in blocks]
    remaining = iter(name_numbers(columns[label], layout.header[label] if layout.header else "", reading))
    for sentence in sentences:
        sentence.labels = list(islice(remaining, len(sentence)))
    add_layers(sentences, list(layers.values()))
    return sentences


def filled_blocks(blocks: Iterable[Block], reading: Reading) -> Iterator[Block]:
    """Yield the blocks that have rows, and count what any block left out."""
    for block in blocks:
        for what, line in block.left_out:
            reading.count(what, line)
        block.raw.clear()
        if block.rows:
            yield block


def blocks_of(rows: Iterable[tuple[int, str, list[str]]], layout: TableLayout, path: str) -> Iterator[Block]:
    """Group rows into sentences. Each row comes as its line number, its line as written, and its values."""
    block = Block()
    ids = {place: "" for place in (*layout.sentence_ids, layout.document_id) if place is not None}
    flags = layout.header.index("misc") if "misc" in layout.header else None
    document = 0
    document_name = ""
    for number, line, row in rows:
        block.raw.append(line)
        line = _unquoted(line) if layout.quoted else line
        if number < layout.header_line and row:
            block.left_out.append(("rows above the header, left out", number))
        elif not row or row[0].startswith(DOCUMENT_START):
            if block.rows:
                yield block
                block = Block(first_line=number + 1)
            document += bool(row)
        elif line.startswith("#") and _is_comment(line, row, layout):
            key, _, value = map(str.strip, line[1:].partition("="))
            document += key.startswith(("newdoc", "begin document"))
            if DOCUMENT_NAME.fullmatch(key.rpartition(":")[2].casefold()):
                document += value != document_name
                document_name = value
            block.text = value if key == "text" else block.text
        elif layout.header and tuple(value.casefold() for value in row) == layout.header:
            continue  # also where files were joined end to end
        elif layout.numbered and _NO_WORD.fullmatch(row[0]):
            block.left_out.append(("rows of multiword tokens and empty nodes, left out", number))
        else:
            if len(row) != layout.width and has_inner_labels(row, layout.width):
                row = [*row[: layout.width - 1], "|".join(row[layout.width - 1 :])]
            if len(row) != layout.width or len(block.rows) == limits.SENTENCE_TOKENS:
                raise LexitagError(_fault(row, layout, is_first=block.first_line == 1 and not block.rows), path, number)
            changed = _new_ids(row, ids) if ids else {}
            ids |= changed
            document += layout.document_id in changed
            if block.rows and (changed or document != block.document or _follows_an_end(row, block.rows[-1], flags)):
                following = Block([block.raw.pop()], number)
                yield block
                block = following
            block.document = document
            if row[layout.token]:
                block.rows.append(row)
                block.lines.append(number)
            else:
                block.left_out.append(("rows with a label but no token, left out", number))
    yield block


def _new_ids(row: list[str], current: dict[int, str]) -> dict[int, str]:
    """Return the ids of a row that differ from the current ones, by column. An empty cell keeps the id above it."""
    own = {place: unicodedata.normalize("NFKC", row[place]) for place in current}
    return {place: value for place, value in own.items() if value not in ("", current[place])}


def _follows_an_end(row: list[str], above: list[str], flags: int | None) -> bool:
    """Whether the row above has HIPE's flag for a sentence's end. A program set those, and some stand inside a name."""
    return flags is not None and "EndOfSentence" in above[flags] and not any(each.startswith("I-") for each in row)


def _is_comment(line: str, row: list[str], layout: TableLayout) -> bool:
    is_row = len(row) == layout.width or has_inner_labels(row, layout.width)
    return layout.numbered or not is_row or bool(METADATA.match(line))


def _fault(row: list[str], layout: TableLayout, is_first: bool) -> str:
    """Explain why a row cannot join its sentence, and how to mend that."""
    if len(row) == layout.width:
        return f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens. End each with an empty row."
    if is_first:
        advice = "If it is a title, delete it or start it with #."
    elif layout.tabbed:
        advice = "Give every row the same columns, with a tab between them."
    else:
        advice = "If tokens contain spaces, separate columns with tabs."
    return f"this row has {len(row)} column{'s' * (len(row) != 1)}, the other rows have {layout.width}. {advice}"
