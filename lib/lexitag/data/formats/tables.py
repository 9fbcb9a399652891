"""The rows of a spreadsheet: a token a row, or a record a row with lists in its cells."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from lexitag import limits
from lexitag.data.formats.column_choice import (
    DOCUMENT_NAME,
    SENTENCE_NAME,
    column_title,
    id_form,
    is_header,
    is_run_of_ids,
    label_column,
    named,
    token_column,
)
from lexitag.data.formats.label_spelling import holds_spans, is_span_label
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.reading import TEXT_NAMES, TITLE_ROWS, TOKEN_NAMES, Reading
from lexitag.data.formats.records import read_records
from lexitag.data.formats.span_records import holds_entities
from lexitag.data.formats.tasks import Numbered, labelled_tasks
from lexitag.data.text.sentence import Sentence

Row = tuple[int, list[str]]
"""A line and its cells."""

_SAMPLE_ROWS = 5000
_PROSE = re.compile(r"\S\s+\S|[\u0e00-\u0eff\u3040-\u9fff]{6}")
"""Two words, or a long run of a script without spaces."""
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9]++""")
_FLAT_LIST = re.compile(rf"\[(?:[\s,]*+(?:{_ITEM.pattern}))*+[\s,]*+\]")
_LIST = re.compile(r"""\[\s*+(?:["'{(\[].*|-?[0-9]+[\s,].*)?\]""", re.DOTALL)


def has_header_names(row: Sequence[str], reading: Reading) -> bool:
    """Whether a row names a column of tokens or of text, or one that the user named."""
    chosen = (choice.casefold() for choice in (reading.options.token_column, reading.options.label_column) if choice)
    given = {choice for choice in chosen if not choice.lstrip("-").isdecimal()}
    names = [value.strip().casefold() for value in row]
    is_known = not (given or {*TOKEN_NAMES, *TEXT_NAMES, "annotation_id"}).isdisjoint(names)
    return is_known and sum(map(bool, names)) > 1 and not any(map(is_span_label, row))


def holds_records(rows: Sequence[Row]) -> bool:
    """Whether some column of these first rows holds lists, or several labels in a cell."""
    filled = [row for _, row in rows if any(row)]
    for column in zip(*(row for row in filled if len(row) == len(filled[-1])), strict=True):
        lists = [cell for cell in column if _LIST.fullmatch(cell.strip())]
        if any(len(cell) > 4 for cell in lists) and 2 * len(lists) >= sum(map(bool, column)):
            return True
        labels = [re.split(r"[\s,]+", cell.strip()) for cell in column]
        if 2 * sum(len(each) > 2 and all(map(is_span_label, each)) for each in labels) >= len(labels):
            return True
    return False


def read_table(rows: Sequence[Row], reading: Reading) -> list[Sentence]:
    """Read a table, skipping titles. Without a header, some column must hold span labels or be given by number."""
    start = next((place for place, (_, row) in enumerate(rows[:TITLE_ROWS]) if has_header_names(row, reading)), None)
    filled = [(line, row) for line, row in rows[start or 0 :][:_SAMPLE_ROWS] if any(row)]
    if not filled:
        return []
    width = max(place for place, value in enumerate(filled[0][1]) if value) + 1
    if width > limits.COLUMNS:
        raise reading.error(f"these rows have {width:,} columns, and the limit is {limits.COLUMNS}.", filled[0][0])
    sample = [[value.strip() for value in row[:width]] for _, row in filled if len(row) >= width]
    if start is None and not is_header(sample) and not holds_records(filled[1:200]):
        if reading.options.label_column or any(holds_spans(Counter(column)) for column in zip(*sample, strict=True)):
            return _token_rows(_check_row_widths(rows, width, reading), [], reading)
        raise reading.error(
            "no header row names a column word or token. Add a header such as sentence,word,label, "
            "or name the columns with --token-column and --label-column."
        )
    names = [value.casefold() for value in sample[0]]
    body = _check_row_widths([row for row in rows if row[0] > filled[0][0]], width, reading)
    if holds_records(body[:200]) or "annotation_id" in names or holds_texts(sample[0], body, reading):
        return read_records(_records(sample[0], body), reading)
    return _token_rows(body, names, reading)


def holds_texts(header: Sequence[str], body: Sequence[Row], reading: Reading) -> bool:
    """Whether each row is a whole text with entities in its other cells, as offsets or as words."""
    names = [name.strip().casefold() for name in header]
    rows = [(line, row) for line, row in body[:200] if len(row) == len(names) and any(row)]
    text = named(names, [(reading.options.token_column or "text").casefold(), *TEXT_NAMES])
    if text is None or 2 * sum(bool(_PROSE.search(row[text])) for _, row in rows) <= len(rows):
        return False
    has_tags = any(holds_spans(Counter(column)) for column in zip(*(row for _, row in rows), strict=True))
    if has_tags or (named(names, TOKEN_NAMES) is not None and not any("start" in name for name in names)):
        return False
    trial = Reading(reading.path, reading.options)
    return holds_entities(labelled_tasks(_records(header, rows), trial), trial)


def _records(header: Sequence[str], body: Sequence[Row]) -> Numbered:
    names = [name.strip() for name in header]
    rows = ((line, row) for line, row in body if any(row) and [cell.strip() for cell in row] != names)
    return ((line, dict(zip(names, map(_cell_value, row), strict=True))) for line, row in rows)


def _check_row_widths(rows: Sequence[Row], width: int, reading: Reading) -> list[Row]:
    for line, row in rows:
        if "".join(row).strip() and (len(row) < width or "".join(row[width:]).strip()):
            raise reading.error(f'this row has {len(row)} columns, the first has {width}. Quote a comma: ",".', line)
    return [(line, row[:width] if "".join(row).strip() else []) for line, row in rows]


def _cell_value(cell: str) -> Any:
    """Parse a cell that holds a list as JSON, Python or NumPy (without commas) writes it. Anything else stays text."""
    if text := _LIST.fullmatch(cell.strip()) or _FLAT_LIST.fullmatch(cell.strip()):
        with suppress(ValueError, RecursionError):
            return json.loads(text[0])
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(
                f"[{','.join(_ITEM.findall(text[0]))}]" if _FLAT_LIST.fullmatch(text[0]) else text[0]
            )
    return cell


def _token_rows(rows: list[Row], names: list[str], reading: Reading) -> list[Sentence]:
    """Read a token from each row. A new value in the sentence column, or else an empty row, starts a sentence."""
    rows = [(line, row) for line, row in rows if not row or [value.strip().casefold() for value in row] != names]
    lines = [line for line, row in rows if row]
    if not lines:
        return []
    columns = [
        [value.strip(" \t") for value in column] for column in zip(*(row for _, row in rows if row), strict=True)
    ]
    choice = reading.options.token_column
    if choice is None and named(names, TOKEN_NAMES) is None and "text" in names:
        token, reason = names.index("text"), "by its name"
    else:
        token, reason = token_column([column[:_SAMPLE_ROWS] for column in columns], names, choice, reading.path)
    reading.choices["tokens"] = f"{column_title(token, names)}, {reason}"
    label, layers = label_column(columns, names, token, lines, reading)
    if "" in columns[token]:
        raise reading.error("this row has no token.", lines[columns[token].index("")])
    others = [place for place in range(len(columns)) if place not in (token, label, *layers)]
    documents = [place for place in others if names and DOCUMENT_NAME.fullmatch(names[place])][:1]
    numbering = [place for place in others if names and SENTENCE_NAME.fullmatch(names[place])][:1]
    after_empty = {line for (_, before), (line, row) in pairwise(rows) if row and not before}
    if not numbering and not after_empty - {lines[0]}:
        numbering = [place for place in others if place < token and is_run_of_ids(columns[place])]
    further = [place for place in others if token < place < label and place not in numbering + documents]
    further = [place for place in further if not names or names[place]]
    if unused := [
        names[place] for place in others if names and names[place] and place not in numbering + documents + further
    ]:
        reading.notes.append(
            f"only columns between the token and the label are features; left out: {', '.join(unused)}"
        )
    new_documents = _changes([columns[place] for place in documents])
    starts = _changes([columns[place] for place in numbering]) | new_documents | {0}
    starts |= set() if numbering else {place for place, line in enumerate(lines) if line in after_empty}
    sentences, document = [], 0
    for start, end in zip(sorted(starts), [*sorted(starts)[1:], len(lines)], strict=True):
        document += start in new_documents
        tokens, labels, *features = (columns[place][start:end] for place in (token, label, *further))
        sentences.append(Sentence(tokens, labels, features, lines[start:end], None, document))
    add_layers(sentences, list(layers.values()))
    return sentences


def _changes(columns: Sequence[Sequence[str]]) -> set[int]:
    """The rows in which any column takes a new value. An empty cell keeps the one above it."""
    places = set()
    for column in columns:
        current = ""
        for place, value in enumerate(map(id_form, column)):
            if value not in ("", current):
                places.add(place)
                current = value
    return places
