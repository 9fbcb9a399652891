"""The records of an export that somebody has labelled, each as one flat set of fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lexitag.data.formats.column_choice import DOCUMENT_NAME
from lexitag.data.formats.reading import UNLABELLED_RECORDS, Reading

Numbered = Iterable[tuple[int, dict[str, Any]]]
"""Records as a file has them, each with its line."""


@dataclass
class Task:
    """One record. `values` has its fields and those one level down, by their names in lower case."""

    name: str
    line: int
    values: dict[str, Any]
    record: dict[str, Any]
    """The fields as the file nests and spells them."""
    document: int
    is_done: bool
    """Whether the tool says that it was labelled, so that having no spans means having no entities."""


def first_value(values: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((values[name] for name in names if values.get(name) is not None), None)


def labelled_tasks(records: Numbered, reading: Reading) -> list[Task]:
    """Return the records that were labelled. Each is a document, unless a field such as `doc_id` groups them."""
    tasks: list[Task] = []
    document, current = -1, None
    for number, (line, record) in enumerate(records, 1):
        values = _flatten(record)
        name = f"record {number}" + (f" (id {values['id']})" if "id" in values else "")
        given = next((value for field, value in values.items() if DOCUMENT_NAME.fullmatch(field)), None)
        document, current = document + (given in (None, "") or given != current), given
        is_done = _answer(values) == "accept" or values.get("annotation_id") not in (None, "")
        if _is_label_studio(record):
            try:
                values["label"], is_done = _results(record, line, reading), True
            except (AttributeError, LookupError, TypeError) as error:
                raise reading.error(f"the annotations of {name} are not as Label Studio writes them.", line) from error
            values["predictions"] = values["label"] if reading.options.label_column == "predictions" else []
        if reason := _why_left_out(values, is_done):
            reading.count(reason, line)
            continue
        if "annotation_id" in values and tasks and tasks[-1].values.get("id", ()) == values.get("id"):
            reading.count("tasks with several annotations, of which the last was read", line)
            tasks.pop()
        tasks.append(Task(name, line, values, _simplify_record(record, values), document, is_done))
    return tasks


def _simplify_record(record: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """The record, with Label Studio's chosen results and DataTurks' points as plain lists of spans."""
    if _is_label_studio(record):
        return {"label": values["label"], "predictions": values["predictions"]}
    match record.get("annotation"):
        case [{"points": list()}, *_] as items:
            return record | {"annotation": [span for item in items for span in _dataturks_spans(item)]}
    return record


def _dataturks_spans(item: Any) -> list[Any]:
    """Return the spans of a DataTurks annotation, with its inclusive ends made exclusive."""
    try:
        return [point | {"end": point["end"] + 1, "labels": item["label"]} for point in item["points"]]
    except (LookupError, TypeError):
        return [None]


def _answer(values: Mapping[str, Any]) -> str:
    """Prodigy's verdict on a record: accept, reject or ignore."""
    return str(values.get("answer")).strip().casefold()


def _flatten(record: dict[str, Any]) -> dict[str, Any]:
    """The record's own fields, and those of its objects, such as Label Studio's `data`."""
    inner = [pair for value in record.values() if isinstance(value, dict) for pair in value.items()]
    own = [(name, value) for name, value in record.items() if not isinstance(value, dict)]
    return {str(name).casefold(): value for name, value in inner + own}


def _is_label_studio(record: dict[str, Any]) -> bool:
    """Whether it is a task of the full JSON export."""
    annotations = first_value(record, ("annotations", "completions", "predictions")) or []
    has_results = isinstance(annotations, list) and all(
        isinstance(each, dict) and "result" in each for each in annotations
    )
    fields = {"data", "annotations", "completions", "predictions"} & record.keys()
    is_bare = fields == {"data"} and not any(isinstance(value, list) and value for value in _flatten(record).values())
    return isinstance(record.get("data"), dict) and has_results and (len(fields) > 1 or is_bare)


def _results(record: dict[str, Any], line: int, reading: Reading) -> list[Any] | None:
    """The spans of a task's last annotation, or None if it has none."""
    fields = ["predictions"] if reading.options.label_column == "predictions" else ["annotations", "completions"]
    done = [
        each for each in first_value(record, fields) or [] if not (each.get("was_cancelled") or each.get("skipped"))
    ]
    if len(done) > 1:
        reading.count("tasks with several annotations, of which the last was read", line)
    if not done:
        if record.get("predictions"):
            reading.count("tasks with only predictions, which --label-column predictions reads", line)
        return None
    return [result["value"] for result in done[-1]["result"] if "labels" in result.get("value", {})]


def _why_left_out(values: dict[str, Any], is_done: bool) -> str | None:
    if _answer(values) in ("reject", "ignore"):
        return "records that were rejected or ignored, left out"
    if values.get("_view_id") == "ner":
        return "yes-or-no answers on one span, which leave the other tokens unlabelled, left out"
    is_skipped = values.get("was_cancelled") in (True, "True", "true", "TRUE") or values.get("status") == "skipped"
    is_unopened = ("annotation_id" in values and not is_done) or (
        "predictions" in values and values.get("label", 0) is None
    )
    return UNLABELLED_RECORDS if is_skipped or is_unopened else None
