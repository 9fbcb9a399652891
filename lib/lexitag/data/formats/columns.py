"""Column files: a token a row, and an empty row after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lexitag import limits
from lexitag.data.formats.column_choice import column_title, id_form, label_column
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.layout import (
    DOCUMENT_START,
    METADATA,
    Block,
    TableLayout,
    has_inner_labels,
    layout_of,
    unquoted,
)
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

_SAMPLE_LINES = 5000
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")


def read_blocks(lines: Iterable[str], path: str, options: ReadOptions) -> tuple[TableLayout, Iterator[Block]]:
    """Return a column file's layout and a stream of its blocks. Only the last block can be without rows."""
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    layout = layout_of(sample, path, options)
    return layout, _blocks(chain(sample, lines), layout, path)


def read_columns(reading: Reading) -> list[Sentence]:
    layout, stream = read_blocks(reading.lines(), reading.path, reading.options)
    blocks = []
    for block in stream:
        for what, line in block.left_out:
            reading.count(what, line)
        block.raw.clear()
        blocks += [block] * bool(block.rows)
    if not blocks:
        return []
    columns = [[row[place] for block in blocks for row in block.rows] for place in range(layout.width)]
    lines = [line for block in blocks for line in block.lines]
    reading.choices["tokens"] = f"{column_title(layout.token, layout.header)}, {layout.token_reason}"
    label, layers = label_column(columns, layout.header, layout.token, lines, reading)
    if layout.header:
        reading.notes.append(f"the first row was read as a header: {' '.join(layout.header)}")
    if layout.prefix:
        reading.notes.append(f"the prefix {layout.prefix} was taken off every token")
    if layout.width > max(layout.token, label, *layers) + 1:
        reading.notes.append(f"labels were read from column {label}, counting from 0; later ones were left out")
    sentences = [layout.sentence(block, range(layout.token + 1, label), False) for block in blocks]
    remaining = iter(columns[label])
    for sentence in sentences:
        sentence.labels = list(islice(remaining, len(sentence)))
    add_layers(sentences, list(layers.values()))
    return sentences


def _blocks(lines: Iterable[str], layout: TableLayout, path: str) -> Iterator[Block]:
    block = Block()
    ids = dict.fromkeys([*layout.sentence_ids, *([] if layout.document_id is None else [layout.document_id])], "")
    for number, line in enumerate(lines, 1):
        block.raw.append(line)
        line = unquoted(line) if layout.quoted else line
        row = layout.split(line) if line.strip() else []
        if number < layout.header_line and row:
            block.left_out.append(("rows above the header, left out", number))
        elif not row or row[0].startswith(DOCUMENT_START):
            if block.rows:
                yield block
                block = Block(first_line=number + 1, document=block.document)
            block.document += bool(row)
        elif line[0] == "#" and _is_comment(line, row, layout):
            key, _, value = line[1:].partition("=")
            block.document += key.strip().startswith(("newdoc", "begin document"))
            block.text = value.strip() if key.strip() == "text" else block.text
        elif layout.header and tuple(value.casefold() for value in row) == layout.header:
            continue  # also where files were joined end to end
        elif layout.numbered and _NO_WORD.fullmatch(row[0]):
            block.left_out.append(("rows of multiword tokens and empty nodes, left out", number))
        elif len(row) == layout.width and not row[layout.token]:
            block.left_out.append(("rows with a label but no token, left out", number))
        else:
            if len(row) != layout.width and has_inner_labels(row, layout.width):
                row = [*row[: layout.width - 1], "|".join(row[layout.width - 1 :])]
            if len(row) != layout.width or len(block.rows) == limits.SENTENCE_TOKENS:
                raise LexitagError(_fault(row, layout, is_first=block.first_line == 1 and not block.rows), path, number)
            if ids and (changed := {at: id_form(row[at]) for at in ids if id_form(row[at]) not in ("", ids[at])}):
                ids |= changed
                if block.rows:
                    following = Block([block.raw.pop()], number, document=block.document)
                    yield block
                    block = following
                block.document += layout.document_id in changed
            block.rows.append(row)
            block.lines.append(number)
    yield block


def _is_comment(line: str, row: list[str], layout: TableLayout) -> bool:
    is_row = len(row) == layout.width or has_inner_labels(row, layout.width)
    return layout.numbered or not is_row or bool(METADATA.match(line))


def _fault(row: list[str], layout: TableLayout, is_first: bool) -> str:
    if len(row) == layout.width:
        return f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens. End each with an empty row."
    if is_first:
        advice = "If it is a title, delete it or start it with #."
    elif layout.tabbed:
        advice = "Give every row the same columns, with a tab between them."
    else:
        advice = "If tokens contain spaces, separate columns with tabs."
    return f"this row has {len(row)} column{'s' * (len(row) != 1)}, the other rows have {layout.width}. {advice}"
