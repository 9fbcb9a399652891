"""Records of any file, which hold lists of tokens and tags or else text and spans; and Parquet."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from lexitag.data.formats.column_choice import label_column
from lexitag.data.formats.label_spelling import UNLABELLED, holds_spans
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.reading import (
    ENTITY_LABEL_NAMES,
    LABEL_NAMES,
    PLAIN_SHAPE,
    TEXT_NAMES,
    TOKEN_NAMES,
    UNLABELLED_RECORDS,
    Reading,
)
from lexitag.data.formats.shards import parquet_shards
from lexitag.data.formats.span_records import read_span_records, span_fields
from lexitag.data.formats.span_search import whole_number
from lexitag.data.formats.tag_names import name_numbers, names_in
from lexitag.data.formats.tasks import Numbered, Task, labelled_tasks
from lexitag.data.text.sentence import Sentence

_BETWEEN_LABELS = re.compile(r"[\s,]+")


def read_records(records: Numbered, reading: Reading) -> list[Sentence]:
    """Read records as sentences: by their lists of tokens and tags if they have those, or else by their entities."""
    tasks = labelled_tasks(records, reading)
    if not tasks:
        return []
    fields = list(dict.fromkeys(name for task in tasks for name in task.values))
    lists = [name for name in fields if any(_is_plain_list(task.values.get(name)) for task in tasks)]
    choice = reading.options.token_column
    spans = span_fields(tasks, reading)
    wanted = [choice.casefold()] if choice else [*TOKEN_NAMES, *TEXT_NAMES]
    token = next((name for name in wanted if name in lists), next((name for name in wanted if name in fields), None))
    has_text = any(isinstance(tasks[0].values.get(name), str) for name in TEXT_NAMES)
    labels = [name for name in fields if name != token and (name in lists or _holds_joined_labels(tasks, name))]
    if label_choice := reading.options.label_column:
        name = label_choice.casefold()
        has_lists = name.split(".")[-1] not in spans and (token in lists or name in labels)
    elif token in lists:
        has_tags = not has_text and any(holds_spans(_counts(tasks, name)) for name in labels)
        has_lists = not spans or has_tags or not set(labels).isdisjoint(ENTITY_LABEL_NAMES)
    else:
        has_lists = not spans and any(holds_spans(_counts(tasks, name)) or name in LABEL_NAMES for name in labels)
    if token and has_lists:
        return _token_lists(tasks, token, labels, reading)
    return read_span_records(tasks, reading)


def read_parquet(reading: Reading) -> list[Sentence]:
    """Read Parquet, and name numbered tags from Hugging Face's metadata. Messages give row numbers as lines."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = Path(reading.path)
    try:
        files = parquet_shards(path, reading.options.split) if path.is_dir() else [path]
        tables = [pq.ParquetFile(file).read() for file in files]
        metadata = json.loads(((tables and tables[0].schema.metadata) or {}).get(b"huggingface", "{}"))
    except (pa.ArrowException, ValueError) as error:
        raise reading.error(f"this is not a readable Parquet file ({error}).") from error
    rows = [row for table in tables for row in table.to_pylist()]
    for field in rows[0] if rows else ():
        names = names_in(metadata, field.casefold())
        for row in rows if names else ():
            if isinstance(row.get(field), list):
                row[field] = [names.get(str(tag), tag) for tag in row[field]]
    return read_records(enumerate(rows, 1), reading)


def _is_plain_list(value: Any) -> bool:
    """Whether a value is a list of strings or whole numbers, as tokens and tags are."""
    items = value if isinstance(value, list) else []
    return bool(items) and all(isinstance(each, str | int | None) or whole_number(each) is not None for each in items)


def _labels(value: Any) -> list[Any]:
    """Return a field's labels, given as a list or as one string with spaces or commas between them."""
    if isinstance(value, str):
        return _BETWEEN_LABELS.split(value.strip())
    labels = value if _is_plain_list(value) else []
    return [UNLABELLED if each is None else int(each) if isinstance(each, float) else each for each in labels]


def _counts(tasks: Sequence[Task], name: str) -> Counter[str]:
    return Counter(str(label) for task in tasks[:1000] for label in _labels(task.values.get(name)))


def _holds_joined_labels(tasks: Sequence[Task], name: str) -> bool:
    return isinstance(tasks[0].values.get(name), str) and holds_spans(_counts(tasks, name))


def _token_lists(tasks: Sequence[Task], token: str, fields: list[str], reading: Reading) -> list[Sentence]:
    """Read records that have a list of tokens in the field `token`, and their labels in one of `fields`."""
    labelled = []
    sentences = []
    for task in tasks:
        tokens = task.values.get(token)
        tokens = tokens.split() if isinstance(tokens, str) else tokens
        if tokens == []:
            reading.count("records without tokens, left out", task.line)
        elif not isinstance(tokens, list) or not all(isinstance(each, str | int) for each in tokens):
            raise _missing_list_error("token", task, reading)
        elif fields and all(task.values.get(name, 0) in (None, "") for name in fields):
            reading.count(UNLABELLED_RECORDS, task.line)
        else:
            labelled.append(task)
            sentences.append(Sentence(list(map(str, tokens)), (), (), [task.line] * len(tokens), None, task.document))
    if not sentences:
        return []
    pairs = list(zip(labelled, sentences, strict=True))
    field, layers = _label_field(pairs, token, fields, reading)
    written = []
    for task, sentence in pairs:
        own = next((name for name in (field, *LABEL_NAMES) if name in task.values), field)
        if not isinstance(task.values.get(own), str | list):
            raise _missing_list_error("label", task, reading)
        labels = _labels(task.values[own])
        if len(sentence) != len(labels):
            raise reading.error(f"this record has {len(sentence)} tokens and {len(labels)} labels.", task.line)
        written += labels
    reading.wrappers.append({name: value for name, value in labelled[0].values.items() if name not in (token, field)})
    named = name_numbers(list(map(str, written)), field, reading)
    if not reading.options.label_map and any(str(old) == new != old for old, new in zip(written, named, strict=True)):
        raise reading.error(
            'these labels are numbers. Put their names beside this file, in a label.json such as {"O": 0, "B-PER": 1}, '
            "or give a label map: --map 0=O --map 1=B-PER, and so on.",
            labelled[0].line,
        )
    remaining = iter(named)
    for sentence in sentences:
        sentence.labels = list(islice(remaining, len(sentence)))
    add_layers(sentences, layers)
    return sentences


def _label_field(
    pairs: list[tuple[Task, Sentence]], token: str, fields: list[str], reading: Reading
) -> tuple[str, list[Sequence[str]]]:
    """Choose the label field, and any further layers, as a table's are, among lists with an item for each token."""
    first, words = pairs[0]
    wanted = [*LABEL_NAMES, (reading.options.label_column or "").casefold()]
    fields = [name for name in fields if name in wanted or len(_labels(first.values.get(name))) == len(words)]
    if not fields:
        raise _missing_list_error("label", first, reading)
    columns = [[word for _, sentence in pairs for word in sentence.tokens]]
    for name in fields:
        padded = ((_labels(task.values.get(name)) + [""] * len(own))[: len(own)] for task, own in pairs)
        columns.append([str(label) for labels in padded for label in labels])
    reading.choices["tokens"] = f"field {token}"
    lines = [line for _, sentence in pairs for line in sentence.lines]
    label, layers = label_column(columns, [token, *fields], 0, lines, reading)
    return fields[label - 1], list(layers.values())


def _missing_list_error(what: str, task: Task, reading: Reading) -> Exception:
    message = f"this record has no list of {what}s among {', '.join(task.values)}. Name it with --{what}-column."
    return reading.error(f"{message} {PLAIN_SHAPE}", task.line)
