"""Column files: a token a row, and an empty row after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.formats.reading import LABEL_NAMES, TOKEN_NAMES, Reading, ReadOptions
from lexitag.text.labels import OUTSIDE, split_label
from lexitag.text.sentence import Sentence

_SAMPLE_LINES = 5000
_METADATA = re.compile(r"#\s*(?:newdoc\b|newpar\b|[\w.]+ = )")
_LANGUAGE_PREFIX = re.compile(r"[a-z][a-z-]{1,11}:(?=.)")
_SPACES = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"((?:[^"\t]|"")*+)"')
_DOCUMENT_START = "-DOCSTART-"


@dataclass
class Block:
    """The rows of one sentence, and every line as it came since the sentence before."""

    raw: list[str] = field(default_factory=list)
    first_line: int = 1
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    tokenless: list[int] = field(default_factory=list)
    text: str | None = None
    document: int = 0


@dataclass(frozen=True)
class Layout:
    """What a file's first rows show about all of them."""

    tabbed: bool
    width: int = 1
    numbered: bool = False
    header: tuple[str, ...] = ()
    token: int = 0
    label: int = 0
    prefix: str = ""
    """WikiANN's, which stands before every token."""
    quoted: bool = False
    """Whether every value stands in quotation marks, as R and some spreadsheets write them."""

    def split(self, line: str) -> list[str]:
        if not self.tabbed:
            return _SPACES.split(line.strip(" \t"))
        fields = line.rstrip(" \t").split("\t")
        if " " in line:
            fields = [value.strip(" ") for value in fields]
        return fields if len(fields) <= self.width else [value for value in fields if value]

    def sentence(self, block: Block, further: Sequence[int], labelled: bool) -> Sentence:
        columns = list(zip(*block.rows, strict=True))
        tokens = [token.removeprefix(self.prefix) for token in columns[self.token]]
        labels = columns[self.label] if labelled else ()
        return Sentence(tokens, labels, [columns[place] for place in further], block.lines, block.text, block.document)


def read_blocks(lines: Iterable[str], path: str, options: ReadOptions) -> tuple[Layout, Iterator[Block]]:
    """Streams the file. Only the last block can be without rows."""
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    quoted = _all_quoted(sample)
    layout = replace(_layout(list(map(_unquoted, sample)) if quoted else sample, path, options), quoted=quoted)
    return layout, _blocks(chain(sample, lines), layout, path)


def read_columns(reading: Reading) -> list[Sentence]:
    layout, blocks = read_blocks(reading.lines(), reading.path, reading.options)
    first = next(blocks)
    if first.rows and layout.label == layout.token:
        raise reading.error(
            "this row has no label. Write a token and its label on each row, with a tab between them.", first.lines[0]
        )
    further = range(layout.token + 1, layout.label)
    if layout.header:
        reading.notes.append(f"the first row was read as a header: {' '.join(layout.header)}")
    if layout.prefix:
        reading.notes.append(f"the prefix {layout.prefix} was taken off every token")
    if layout.width > max(layout.token, layout.label) + 1:
        reading.notes.append(f"labels were read from column {layout.label}, counting from 0; later ones were left out")
    sentences = []
    for block in chain([first], blocks):
        for line in block.tokenless:
            reading.count("rows with a label but no token, left out", line)
        if block.rows:
            sentences.append(layout.sentence(block, further, True))
    return sentences


def column_number(choice: str, names: Sequence[str], width: int, path: str) -> int:
    """The place of a column that the user gave by its name, or its number from 0 or from -1 for the last."""
    if choice.casefold() in names:
        return names.index(choice.casefold())
    if re.fullmatch(r"-?[0-9]{1,4}", choice) and -width <= int(choice) < width:
        return int(choice) % width
    named = f", named {', '.join(names)}" if names else ""
    raise LexitagError(f"there is no column {choice}. This file has columns 0 to {width - 1}{named}.", path)


def _all_quoted(sample: list[str]) -> bool:
    filled = [line for line in sample if line.strip()]
    return len(filled) > 1 and all(_QUOTED.search(line) and not _QUOTED.sub("", line).strip() for line in filled)


def _unquoted(line: str) -> str:
    return _QUOTED.sub(lambda value: value[1].replace('""', '"'), line)


def _layout(sample: list[str], path: str, options: ReadOptions) -> Layout:
    filled = [line for line in sample if line.strip() and not _METADATA.match(line)]
    filled = [line for line in filled if not line.startswith(("#", _DOCUMENT_START))] or filled
    if not filled:
        return Layout(True)
    layout = Layout(2 * sum("\t" in line.strip(" \t") for line in filled) > len(filled), limits.LINE_CHARACTERS)
    rows = list(map(layout.split, filled))
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if width > limits.COLUMNS:
        raise LexitagError(f"these rows have {width:,} columns, and the limit is {limits.COLUMNS}.", path)
    rows = [row for row in rows if len(row) == width]
    names = tuple(value.casefold() for value in rows[0])
    is_header = len(rows) > 1 and not set(names).isdisjoint(TOKEN_NAMES) and not set(names).isdisjoint(LABEL_NAMES)
    header = names if is_header else ()
    rows = rows[is_header:]
    numbers = [int(row[0]) for row in rows if row[0].isdecimal() and len(row[0]) < 10]
    counts_up = sum(now == before + 1 for before, now in pairwise(numbers))
    numbered = width > 1 and len(numbers) >= 0.9 * len(rows) and 2 * counts_up >= len(rows) and numbers[0] <= 1
    token = int(numbered) or next((place for place, value in enumerate(rows[0]) if value), 0)
    if options.token_column is not None:
        token = column_number(options.token_column, header, width, path)
    label = width - 1
    if options.label_column is not None:
        label = column_number(options.label_column, header, width, path)
    elif numbered:
        label = next((place for place in range(token + 1, width) if _holds_spans(rows, place)), label)
    start = _LANGUAGE_PREFIX.match(rows[0][token])
    shared = start and len(rows) > 2 and all(row[token].startswith(start[0]) for row in rows)
    prefix = start[0] if start and shared else ""
    return replace(
        layout,
        tabbed=layout.tabbed or width == 1,
        width=width,
        numbered=numbered,
        header=header,
        token=token,
        label=label,
        prefix=prefix,
    )


def _holds_spans(rows: list[list[str]], place: int) -> bool:
    return sum(row[place] == OUTSIDE or bool(split_label(row[place])[0]) for row in rows) >= 0.9 * len(rows)


def _blocks(lines: Iterable[str], layout: Layout, path: str) -> Iterator[Block]:
    block = Block()
    header = layout.header
    for number, line in enumerate(lines, 1):
        block.raw.append(line)
        line = _unquoted(line) if layout.quoted else line
        row = layout.split(line) if line.strip() else []
        if not row or row[0].startswith(_DOCUMENT_START):
            if block.rows:
                yield block
                block = Block(first_line=number + 1, document=block.document)
            block.document += bool(row)
        elif line[0] == "#" and (layout.numbered or len(row) != layout.width or _METADATA.match(line)):
            key, _, value = line[1:].partition("=")
            block.document += key.strip().startswith("newdoc")
            block.text = value.strip() if key.strip() == "text" else block.text
        elif header and tuple(value.casefold() for value in row) == header:
            header = ()
        elif len(row) == layout.width and not row[layout.token]:
            block.tokenless.append(number)
        else:
            if len(row) != layout.width or len(block.rows) == limits.SENTENCE_TOKENS:
                raise LexitagError(_fault(row, layout, is_first=block.first_line == 1 and not block.rows), path, number)
            block.rows.append(row)
            block.lines.append(number)
    yield block


def _fault(row: list[str], layout: Layout, is_first: bool) -> str:
    if len(row) == layout.width:
        return f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens. End each with an empty row."
    if is_first:
        advice = "If it is a title, delete it or start it with #."
    elif layout.tabbed:
        advice = "Give every row the same columns, with a tab between them."
    else:
        advice = "If tokens contain spaces, separate columns with tabs."
    return f"this row has {len(row)} column{'s' * (len(row) != 1)}, the other rows have {layout.width}. {advice}"
