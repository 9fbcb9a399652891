"""Records of any file, which hold lists of tokens and tags or else text and spans; and Parquet."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lexitag.data.formats.column_choice import label_column
from lexitag.data.formats.label_spelling import UNLABELLED, holds_spans
from lexitag.data.formats.layers import add_layers
from lexitag.data.formats.reading import LABEL_NAMES, TEXT_NAMES, TOKEN_NAMES, UNLABELLED_RECORDS, Reading
from lexitag.data.formats.shards import parquet_shards
from lexitag.data.formats.span_records import read_span_records, span_fields
from lexitag.data.formats.tasks import Numbered, Task, labelled_tasks
from lexitag.data.text.sentence import Sentence

_BETWEEN_LABELS = re.compile(r"[\s,]+")


def read_records(records: Numbered, reading: Reading, tag_names: Mapping[str, Any] | None = None) -> list[Sentence]:
    """Read records as sentences. `tag_names` maps a field of numbered tags to the list of their names."""
    tasks = labelled_tasks(records, reading)
    if not tasks:
        return []
    fields = list(dict.fromkeys(name for task in tasks for name in task.values))
    lists = [name for name in fields if any(_is_plain_list(task.values.get(name)) for task in tasks)]
    choice, spans = reading.options.token_column, span_fields(tasks, reading)
    wanted = [choice.casefold()] if choice else [*TOKEN_NAMES, *TEXT_NAMES]
    token = next((name for name in wanted if name in lists), next((name for name in wanted if name in fields), None))
    has_text = any(isinstance(tasks[0].values.get(name), str) for name in TEXT_NAMES)
    labels = [name for name in fields if name != token and (name in lists or _holds_joined_labels(tasks, name))]
    if label_choice := reading.options.label_column:
        name = label_choice.casefold()
        has_lists = name.split(".")[-1] not in spans and (token in lists or name in labels)
    elif token in lists:
        has_tags = not has_text and any(holds_spans(_counts(tasks, name)) for name in labels)
        has_lists = not spans or has_tags or not set(labels).isdisjoint(LABEL_NAMES[:5])
    else:
        has_lists = not spans and any(holds_spans(_counts(tasks, name)) or name in LABEL_NAMES for name in labels)
    if token and has_lists:
        return _token_lists(tasks, token, labels, reading, tag_names or {})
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
    features = metadata.get("info", {}).get("features", {})
    names = {key.casefold(): value["feature"].get("names") for key, value in features.items() if "feature" in value}
    return read_records(enumerate((row for table in tables for row in table.to_pylist()), 1), reading, names)


def _is_plain_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str | int | None) for item in value)


def _labels(value: Any) -> list[Any]:
    """Return a field's labels, given as a list or as one string with spaces or commas between them."""
    return _BETWEEN_LABELS.split(value.strip()) if isinstance(value, str) else value if _is_plain_list(value) else []


def _counts(tasks: Sequence[Task], name: str) -> Counter[str]:
    return Counter(str(label) for task in tasks[:1000] for label in _labels(task.values.get(name)))


def _holds_joined_labels(tasks: Sequence[Task], name: str) -> bool:
    return isinstance(tasks[0].values.get(name), str) and holds_spans(_counts(tasks, name))


def _token_lists(
    tasks: Sequence[Task], token: str, fields: list[str], reading: Reading, tag_names: Mapping[str, Any]
) -> list[Sentence]:
    rows = []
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
            rows.append((task, list(map(str, tokens))))
    if not rows:
        return []
    label, layers = _label_field(rows, token, fields, reading, tag_names)
    sentences = []
    for task, tokens in rows:
        field = label if label in task.values else next((name for name in LABEL_NAMES if name in task.values), label)
        if not isinstance(task.values.get(field), str | list):
            raise _missing_list_error("label", task, reading)
        labels = _name_labels(task, field, tag_names)
        if len(tokens) != len(labels):
            raise reading.error(f"this record has {len(tokens)} tokens and {len(labels)} labels.", task.line)
        if not reading.options.label_map and any(isinstance(each, int) for each in labels):
            raise reading.error(
                "these labels are numbers. Name them with a label map: --map 0=O --map 1=B-PER, and so on.", task.line
            )
        sentences.append(Sentence(tokens, list(map(str, labels)), (), [task.line] * len(tokens), None, task.document))
    add_layers(sentences, layers)
    return sentences


def _label_field(
    rows: list[tuple[Task, list[str]]], token: str, fields: list[str], reading: Reading, tag_names: Mapping[str, Any]
) -> tuple[str, list[Sequence[str]]]:
    """Choose the label field, and any further layers, as a table's are, among lists with an item for each token."""
    first, words = rows[0]
    wanted = [*LABEL_NAMES, (reading.options.label_column or "").casefold()]
    fields = [name for name in fields if name in wanted or len(_labels(first.values.get(name))) == len(words)]
    if not fields:
        raise _missing_list_error("label", first, reading)
    columns: list[list[str]] = [[word for _, tokens in rows for word in tokens]]
    for name in fields:
        padded = ((_name_labels(task, name, tag_names) + [""] * len(tokens))[: len(tokens)] for task, tokens in rows)
        columns.append([str(label) for labels in padded for label in labels])
    reading.choices["tokens"] = f"field {token}"
    lines = [task.line for task, tokens in rows for _ in tokens]
    label, layers = label_column(columns, [token, *fields], 0, lines, reading)
    return fields[label - 1], list(layers.values())


def _name_labels(task: Task, field: str, tag_names: Mapping[str, Any]) -> list[str | int]:
    names = tag_names.get(field) or ()
    return [
        UNLABELLED if label is None else names[label] if isinstance(label, int) and 0 <= label < len(names) else label
        for label in _labels(task.values.get(field))
    ]


def _missing_list_error(what: str, task: Task, reading: Reading) -> Exception:
    message = f"this record has no list of {what}s among {', '.join(task.values)}. Name it with --{what}-column."
    return reading.error(message, task.line)
