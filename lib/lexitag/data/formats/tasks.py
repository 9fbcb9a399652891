"""The records of an export that somebody has labelled, freed from the wrapping of the tool that wrote them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any

from lexitag.data.formats.column_choice import DOCUMENT_NAME
from lexitag.data.formats.reading import TEXT_NAMES, UNLABELLED_RECORDS, Reading
from lexitag.data.formats.span_search import parsed

Numbered = Iterable[tuple[int, dict[str, Any]]]
"""Records as a file has them, each with its line."""

_SEVERAL_ANNOTATIONS = "tasks with several annotations, of which the ground truth or else the last was read"
CHAT_FIELDS = ("messages", "conversations", "conversation", "contents")


@dataclass
class Task:
    """One record, with what messages call it and where it stands."""

    name: str
    line: int
    record: dict[str, Any]
    document: int = 0
    is_done: bool = False
    """Whether the tool says that it was labelled, so that having no spans means having no entities."""

    @cached_property
    def values(self) -> dict[str, Any]:
        """The record's fields and those one level down, by their names in lower case."""
        inner = [pair for value in self.record.values() if isinstance(value, dict) for pair in value.items()]
        own = [(name, value) for name, value in self.record.items() if not isinstance(value, dict)]
        return {str(name).casefold(): value for name, value in inner + own}


def labelled_tasks(records: Numbered, reading: Reading) -> list[Task]:
    """Return the records that were labelled. Each is a document, unless a field such as `doc_id` groups them."""
    tasks: list[Task] = []
    for task in _from_chats(_from_label_studio(list(_numbered_tasks(records)), reading), reading):
        if reason := _why_left_out(task):
            reading.count(reason, task.line)
            continue
        if "annotation_id" in task.values and tasks and tasks[-1].values.get("id", ()) == task.values.get("id"):
            reading.count(_SEVERAL_ANNOTATIONS, task.line)
            if _is_true(tasks[-1].values.get("ground_truth")):
                continue
            tasks.pop()
        tasks.append(task)
    return tasks


def _numbered_tasks(records: Numbered) -> Iterator[Task]:
    document = -1
    current = None
    for number, (line, record) in enumerate(records, 1):
        match record.get("annotation"):
            case [{"points": list()}, *_] as items:
                record = record | {"annotation": [span for item in items for span in _dataturks_spans(item)]}
        task = Task(f"record {number}", line, record)
        task.name += f" (id {task.values['id']})" if "id" in task.values else ""
        given = next((value for field, value in task.values.items() if DOCUMENT_NAME.fullmatch(field)), None)
        document += given in (None, "") or given != current
        current = given
        task.document = document
        task.is_done = _answer(task) == "accept" or task.values.get("annotation_id") not in (None, "")
        yield task


def _dataturks_spans(item: Any) -> list[Any]:
    """Return the spans of a DataTurks annotation, with its inclusive ends made exclusive."""
    try:
        return [point | {"end": point["end"] + 1, "labels": item["label"]} for point in item["points"]]
    except (LookupError, TypeError):
        return [None]


def _answer(task: Task) -> str:
    """Prodigy's verdict on a record: accept, reject or ignore."""
    return str(task.values.get("answer")).strip().casefold()


def _is_true(value: Any) -> bool:
    return str(value).casefold() == "true"


def _why_left_out(task: Task) -> str | None:
    if _answer(task) in ("reject", "ignore"):
        return "records that were rejected or ignored, left out"
    if task.values.get("_view_id") == "ner":
        return "yes-or-no answers on one span, which leave the other tokens unlabelled, left out"
    is_skipped = _is_true(task.values.get("was_cancelled")) or task.values.get("status") == "skipped"
    return UNLABELLED_RECORDS if is_skipped or ("annotation_id" in task.values and not task.is_done) else None


def _from_label_studio(tasks: list[Task], reading: Reading) -> list[Task]:
    """Turn the tasks of Label Studio's full export into plain records, one for each field of text that has spans."""
    if not any(map(_has_results, tasks)):
        return tasks
    done = []
    for task in tasks:
        try:
            if (regions := _regions(task, reading)) is not None:
                done.append((task, regions))
        except (AttributeError, LookupError, TypeError) as error:
            raise reading.error(f"{task.name} is not a task as Label Studio writes them.", task.line) from error
    by_name: dict[str, list[tuple[Task, dict[str, Any]]]] = defaultdict(list)
    for task, regions in done:
        for region in regions:
            by_name[str(region.get("to_name"))].append((task, region["value"]))
    by_name = by_name or {"text": [(task, {}) for task, _ in done]}
    fields = {name: _labelled_field(name, spans, reading) for name, spans in by_name.items() if spans}
    text_key = (reading.options.token_column or "text").casefold()
    label_key = "predictions" if reading.options.label_column == "predictions" else "label"
    wanted = [text_key] if reading.options.token_column else list(dict.fromkeys(fields.values()))
    reading.choices["tokens"] = f"field {' and '.join(wanted)}"
    plain = []
    for task, regions in done:
        for field in wanted:
            spans = [region["value"] for region in regions if fields[str(region.get("to_name"))] == field]
            plain.append(replace(task, record={text_key: _texts(task).get(field), label_key: spans}, is_done=True))
    return plain


def _has_results(task: Task) -> bool:
    """Whether a record is a task of Label Studio's full export that has a list of annotations or predictions."""
    lists = [task.record[name] for name in ("annotations", "completions", "predictions") if name in task.record]
    are_results = all(
        isinstance(each, dict) and "result" in each for own in lists if isinstance(own, list) for each in own
    )
    return isinstance(task.record.get("data"), dict) and are_results and any(isinstance(own, list) for own in lists)


def _regions(task: Task, reading: Reading) -> list[dict[str, Any]] | None:
    """Return the results that mark spans in a task's ground truth or last annotation. None if it has no annotation."""
    record = task.record
    given = record.get("annotations") or record.get("completions")
    given = record.get("predictions") if reading.options.label_column == "predictions" else given
    done = [each for each in given or [] if not (each.get("was_cancelled") or each.get("skipped"))]
    if len(done) > 1:
        reading.count(_SEVERAL_ANNOTATIONS, task.line)
    if not done:
        reading.count(UNLABELLED_RECORDS, task.line)
        if record.get("predictions"):
            reading.count("tasks with only predictions, which --label-column predictions reads", task.line)
        return None
    chosen = max(reversed(done), key=lambda each: bool(each.get("ground_truth")))
    results = [each for each in chosen["result"] if not {"start", "labels"}.isdisjoint(each.get("value", {}).keys())]
    typed = [each for each in results if "labels" in each["value"] or "taxonomy" in each["value"]]
    # A region's further results, such as a choice or a comment, share its id and its offsets.
    labelled = {each.get("id") for each in results if each["value"].get("labels")} - {None}
    known = {each.get("id") for each in typed} - {None}
    return [
        each
        for each in results
        if "labels" in each["value"] or each.get("id") not in (labelled if each in typed else known)
    ]


def _texts(task: Task) -> dict[str, str]:
    data = task.record.get("data")
    return (
        {name.casefold(): value for name, value in data.items() if isinstance(value, str)}
        if isinstance(data, dict)
        else {}
    )


def _labelled_field(to_name: str, spans: list[tuple[Task, dict[str, Any]]], reading: Reading) -> str:
    """Find the field of `data` that these spans mark: the one that has their quotes, or else that has their name."""

    def evidence(field: str) -> tuple[int, ...]:
        texts = [(_texts(task).get(field, ""), span) for task, span in spans]
        quoted = [(text, span) for text, span in texts if isinstance(span.get("text"), str) and span["text"] in text]
        placed = sum(
            type(span.get("start")) is int and text.startswith(span["text"], span["start"]) for text, span in quoted
        )
        names = (to_name.casefold(), (reading.options.token_column or "").casefold(), *TEXT_NAMES)
        return len(quoted), placed, *(field == name for name in names), any(" " in text for text, _ in texts)

    fields = {field: evidence(field) for field in _texts(spans[0][0])}
    best = [field for field, own in fields.items() if own == max(fields.values())]
    if len(best) != 1:
        have = f"{' and '.join(best)} fit alike. Name one with --token-column" if best else "its data holds no text"
        raise reading.error(f"nothing shows which text {spans[0][0].name} labels: {have}.", spans[0][0].line)
    return best[0]


def _from_chats(tasks: list[Task], reading: Reading) -> list[Task]:
    """Turn chats into records, one for each answer, with the user's message before it as the text."""
    chats = [_turns(task) for task in tasks]
    if not any(role == "user" for chat in chats for role, _ in chat) or any("text" in task.record for task in tasks):
        return tasks
    exchanges: dict[tuple[str, str | None], Task] = {}  # an example that every chat starts with counts once
    for task, chat in zip(tasks, chats, strict=True):
        for (role, text), (next_role, answer) in pairwise([*chat, ("", "")]):
            if role == "user":
                exchanges.setdefault((text, answer if next_role == "assistant" else None), task)
        if all(role != "user" for role, _ in chat):
            reading.count("records without a message of the user's, left out", task.line)
    before, after = _instructions({text for text, _ in exchanges})
    if before or after:
        reading.notes.append(f"what every user's message repeats was taken off: {before + '...' + after!r}")
    reading.choices["tokens"] = "the user's messages"
    return [
        replace(task, record={"text": text.removeprefix(before).removesuffix(after), "output": answer})
        for (text, answer), task in exchanges.items()
    ]


def _turns(task: Task) -> list[tuple[str, str]]:
    """Return the role and text of each message in a record, in the forms of OpenAI, Anthropic, Gemini and ShareGPT."""
    lists = (parsed(task.values.get(name)) for name in CHAT_FIELDS)
    turns = []
    for message in next((each for each in lists if isinstance(each, list)), []):
        if isinstance(message, dict):
            role = str(message.get("role") or message.get("from")).casefold()
            role = {"human": "user", "gpt": "assistant", "model": "assistant"}.get(role, role)
            turns.append((role, _message_text(message)))
    return turns


def _message_text(value: Any) -> str:
    """Join the text of a message's parts. If it calls a function, the arguments of the call are its text."""
    match value:
        case list():
            return "\n".join(map(_message_text, value))
        case {"type": "tool_use", "input": arguments} | {"function": {"arguments": arguments}}:
            return arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
        case dict():
            parts = (value.get(key) for key in ("tool_calls", "content", "parts", "value", "text"))
            return _message_text(next(filter(None, parts), ""))
    return value if isinstance(value, str) else ""


def _instructions(texts: set[str]) -> tuple[str, str]:
    """Return the lines, or the words up to a colon, with which all these messages start, and the lines that end all."""
    if len(texts) < 2:
        return "", ""
    start = _shared_start(texts)
    end = _shared_start({text[::-1] for text in texts})[::-1]
    before = re.match(r"(?s).*(?:\n|:\s|：)\s*", start)
    after = re.search(r"(?s)\n.*\S.*", end)
    return before[0] if before else "", after[0] if after else ""


def _shared_start(texts: set[str]) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return "".join(character for character, _ in pairs)
