"""Input to be tagged: telling a column file from text, and giving its rows back with labels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import TextIO

from lexitag.data.formats.columns import Block, read_blocks
from lexitag.data.formats.files import STANDARD_STREAM, Source, extension, text_lines, text_pieces
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.text.labels import OUTSIDE, split_label
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError, suggest

_FORMATS = {"columns": "columns", "conll": "columns", "text": "text", "lines": "lines"}
_COLUMN_EXTENSIONS = (".conll", ".conllu", ".tsv", ".iob", ".iob2", ".bio")
_TO_CONVERT = (".json", ".jsonl", ".csv", ".parquet", ".ssf", ".ann", ".xlsx", ".spacy")
_BATCH_TOKENS = 100_000
_PARAGRAPH_LINES = 1000


def input_format(path: Source, named: str | None, encoding: str) -> str:
    """Return `columns`, `text` or `lines`. If the extension does not tell, short rows of one width mean columns."""
    if named is not None:
        if named.lower() not in _FORMATS:
            raise LexitagError(f"unknown format {named}. {suggest(named, _FORMATS)}")
        return _FORMATS[named.lower()]
    if extension(path) in _COLUMN_EXTENSIONS:
        return "columns"
    if extension(path) in _TO_CONVERT:
        raise LexitagError("give a column file or plain text. `lexitag convert` makes columns of labelled data.", path)
    if str(path) == STANDARD_STREAM or not Path(path).is_file():
        return "text"  # a stream can be read only once
    lines = "".join(islice(text_pieces(path, encoding), 1)).splitlines()[:200]
    rows = [line.split("\t") if "\t" in line else line.split() for line in lines if line.strip() and line[0] != "#"]
    rows = [row for row in rows if row[0] != "-DOCSTART-"]
    width = len(rows[0]) if rows else 0
    alike = sum(len(row) == width and len(row[min(1, width - 1)].split()) < 4 for row in rows) >= 0.95 * len(rows)
    marked = all("\t" in line for line in lines if line.strip() and line[0] not in "#-") or all(
        row[-1] == OUTSIDE or split_label(row[-1])[0] for row in rows
    )
    return "columns" if width > 1 and alike and (marked or (len(rows) >= 20 and width <= 4)) else "text"


def read_untagged(
    path: Source, options: ReadOptions, column_count: int
) -> Iterator[tuple[list[Block], list[Sentence]]]:
    """Streams batches of blocks, with a sentence for each that has rows. Columns past the needed ones are ignored."""
    layout, blocks = read_blocks(text_lines(path, options.encoding), str(path), options)
    further = range(layout.token + 1, layout.token + 1 + column_count)
    for batch in _batches(blocks):
        filled = [block for block in batch if block.rows]
        if filled and further.stop > layout.width:
            message = f"the model needs {column_count} more column(s) after the token, as its training file had."
            raise LexitagError(message, path, filled[0].lines[0])
        yield batch, [layout.sentence(block, further, False) for block in filled]


def text_sentences(lines: Iterable[str], tokeniser: Tokeniser, by_line: bool = False) -> Iterator[Sentence]:
    """Yield sentences, each with its original text. Unless `by_line`, a sentence may run over a line break."""
    remaining = iter(lines)
    while held := list(islice(remaining, 1 if by_line else _PARAGRAPH_LINES)):
        held += islice(takewhile(str.strip, remaining), 0 if by_line else _PARAGRAPH_LINES)
        text = "\n".join(held)
        for places in tokeniser.offsets(text):
            yield Sentence([text[start:end] for start, end in places], text=text[places[0][0] : places[-1][1]])


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch: list[Block] = []
    size = 0
    for block in blocks:
        batch.append(block)
        size += len(block.raw)
        if size >= _BATCH_TOKENS:
            yield batch
            batch, size = [], 0
    yield batch


def write_tagged(out: TextIO, blocks: Iterable[Block], layers: Iterable[Sequence[Sequence[str]]]) -> None:
    """Write the input's lines unchanged, and append each layer's label to a token's row with that row's separator."""
    remaining = iter(layers)
    for block in blocks:
        lines = list(block.raw)
        for number, row, *labels in zip(block.lines, block.rows, *(next(remaining) if block.rows else ()), strict=True):
            line = lines[number - block.first_line].rstrip(" \t")
            separator = " " if len(row) > 1 and "\t" not in line else "\t"
            lines[number - block.first_line] = separator.join([line, *labels])
        out.writelines(f"{line}\n" for line in lines)
