"""Tables with a token a row, whether column files or spreadsheets, divided into sentences and documents."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice

from lexitag import limits
from lexitag.data.formats.column_choice import DOCUMENT_NAME, column_title, label_column
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.layout import DOCUMENT_START, METADATA, Block, TableLayout, has_inner_labels, layout_of
from lexitag.data.formats.reading import HIPE_LABELS, Reading, ReadOptions
from lexitag.data.formats.tag_names import name_numbers
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

SAMPLE_ROWS = 5000
"""A table's layout is inferred from this many rows."""
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")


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
    if len(row) == layout.width:
        return f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens. End each with an empty row."
    if is_first:
        advice = "If it is a title, delete it or start it with #."
    elif layout.tabbed:
        advice = "Give every row the same columns, with a tab between them."
    else:
        advice = "If tokens contain spaces, separate columns with tabs."
    return f"this row has {len(row)} column{'s' * (len(row) != 1)}, the other rows have {layout.width}. {advice}"
