"""The records of an export that somebody has labelled, freed from the wrapping of the tool that wrote them."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product, takewhile
from typing import Any

from lexitag.data.formats.column_choice import DOCUMENT_NAME
from lexitag.data.formats.reading import TEXT_NAMES, UNLABELLED_RECORDS, Reading
from lexitag.data.formats.span_search import parsed

Numbered = Iterable[tuple[int, dict[str, Any]]]
"""Records as a file has them, each with its line."""
_Regions = list[tuple[str, dict[str, Any]]]
"""Label Studio's spans, each with its `to_name`, which says what text it marks."""

_SEVERAL_ANNOTATIONS = "tasks with several annotations, of which the ground truth or else the last was read"
_RESULT_LISTS = ("annotations", "completions", "predictions")
_LEAD = re.compile(r".{0,2000}?\b(?:text|sentence|input|passage):\s+", re.IGNORECASE | re.DOTALL)
_JSON_IN_PROSE = re.compile(r'[^\[{]*+([\[{][^"]*+".*[\]}])', re.DOTALL)
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}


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
    """Make a task of each record, with its name for messages, its document, and whether it is marked as done."""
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
    lists = [own for task in tasks for name in _RESULT_LISTS if isinstance(own := task.record.get(name), list)]
    are_results = all(isinstance(each, dict) and "result" in each for own in lists for each in own)
    if not (lists and are_results and all(isinstance(task.record.get("data"), dict) for task in tasks)):
        return tasks
    done = [(task, regions) for task in tasks if (regions := _regions(task, reading)) is not None]
    to_names = dict.fromkeys(to_name for _, regions in done for to_name, _ in regions) or {"text": None}
    fields = {to_name: _labelled_field(to_name, done, reading) for to_name in to_names if done}
    choice = reading.options.token_column
    wanted = [choice.casefold()] if choice else list(dict.fromkeys(fields.values()))
    label = "predictions" if reading.options.label_column == "predictions" else "label"
    reading.choices["tokens"] = f"field {' and '.join(wanted)}"
    plain = []
    for (task, regions), field in product(done, wanted):
        spans = [span for to_name, span in regions if fields[to_name] == field]
        plain.append(replace(task, record={choice or "text": _texts(task).get(field), label: spans}, is_done=True))
    return plain


def _regions(task: Task, reading: Reading) -> _Regions | None:
    """Return the spans of a task's ground truth, or else of its last annotation. None if it has no annotation."""
    names = _RESULT_LISTS[2:] if reading.options.label_column == "predictions" else _RESULT_LISTS[:2]
    given = [each for name in names if isinstance(task.record.get(name), list) for each in task.record[name]]
    done = [each for each in given if not (each.get("was_cancelled") or each.get("skipped"))]
    if len(done) > 1:
        reading.count(_SEVERAL_ANNOTATIONS, task.line)
    if not done:
        reading.count(UNLABELLED_RECORDS, task.line)
        if task.record.get("predictions"):
            reading.count("tasks with only predictions, which --label-column predictions reads", task.line)
        return None
    chosen = max(reversed(done), key=lambda each: bool(each.get("ground_truth")))
    try:
        results = [(str(each.get("to_name")), dict(each.get("value", {}))) for each in chosen["result"]]
    except (AttributeError, TypeError, ValueError) as error:
        raise reading.error(
            f"the annotations of {task.name} are not as Label Studio writes them.", task.line
        ) from error
    regions = [(to_name, value) for to_name, value in results if "labels" in value]
    for keys in ({"start", "taxonomy"}, {"start"}):  # a choice or comment on a span repeats that span's offsets
        taken = {(to_name, str(value.get("start")), str(value.get("end"))) for to_name, value in regions}
        others = ((to_name, value) for to_name, value in results if keys <= value.keys())
        regions += [
            (name, each) for name, each in others if (name, str(each["start"]), str(each.get("end"))) not in taken
        ]
    return regions


def _texts(task: Task) -> dict[str, str]:
    return {name.casefold(): value for name, value in task.record["data"].items() if isinstance(value, str)}


def _labelled_field(to_name: str, done: list[tuple[Task, _Regions]], reading: Reading) -> str:
    """Find the field of `data` that the spans with this `to_name` mark: the one with their quotes, or else by name."""
    spans = [(_texts(task), span) for task, regions in done for name, span in regions if name == to_name]
    quotes = [(texts, span["start"], str(span.get("text"))) for texts, span in spans if type(span.get("start")) is int]
    names = (to_name.casefold(), (reading.options.token_column or "").casefold(), *TEXT_NAMES)
    evidence = {}
    for field, first in (spans[0][0] if spans else _texts(done[0][0])).items():
        quoted = sum(texts.get(field, "").startswith(quote, start) for texts, start, quote in quotes)
        evidence[field] = (quoted, [field == name for name in names], " " in first)
    best = [field for field, own in evidence.items() if own == max(evidence.values())]
    if len(best) != 1:
        have = f"{' and '.join(best)} fit alike. Name one with --token-column" if best else "their data holds no text"
        raise reading.error(f"nothing shows which text these tasks label: {have}.", done[0][0].line)
    return best[0]


def _from_chats(tasks: list[Task], reading: Reading) -> list[Task]:
    """Turn chats into records, one for each answer, with the user's message before it as the text."""
    first = next((task for task in tasks[:100] if chat_turns(task.values)), None)
    # A field `text` beside a chat is what was asked about, unless it is the whole chat written out.
    if not first or ("text" in first.record and chat_turns(first.values)[-1][1] not in str(first.record["text"])):
        return tasks
    exchanges: dict[tuple[str, str], Task] = {}  # an example that every chat starts with counts once
    for task in tasks:
        if not (turns := chat_turns(task.values)):
            reading.count("records without a message of the user's, left out", task.line)
        for (role, text), (next_role, answer) in pairwise([*turns, ("", "")]):
            if role == "user":
                exchanges.setdefault((text, answer if next_role == "assistant" else ""), task)
    texts = _without_instructions({text for text, _ in exchanges}, reading)
    reading.choices["tokens"] = "the user's messages"
    plain = []
    for (text, answer), task in exchanges.items():
        within_prose = _JSON_IN_PROSE.match(answer) if parsed(answer) is answer else None
        plain.append(replace(task, record={"text": texts[text], "output": within_prose[1] if within_prose else answer}))
    return plain


def chat_turns(fields: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the role and text of each message of a chat in any field, or nothing if no message is a user's."""
    for value in map(parsed, fields.values()):
        messages = [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
        roles = [str(each.get("role") or each.get("from")).casefold() for each in messages]
        if ("user" in roles or "human" in roles) and not any("start" in each for each in messages):
            return [(_ROLES.get(role, role), _message_text(each)) for role, each in zip(roles, messages, strict=True)]
    return []


def _message_text(value: Any) -> str:
    """Join the text of a message's parts. If it calls a function, the arguments of the call are its text."""
    match value:
        case list():
            return "\n".join(map(_message_text, value))
        case {"type": "tool_use", "input": arguments} | {"function": {"arguments": arguments}}:
            return arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
        case {"content": dict(answer)} if "parts" not in answer:
            return json.dumps(answer, default=str)
        case dict():
            parts = (value.get(key) for key in ("tool_calls", "content", "parts", "value", "text"))
            return _message_text(next(filter(None, parts), ""))
    return value if isinstance(value, str) else ""


def _without_instructions(messages: set[str], reading: Reading) -> dict[str, str]:
    """Map each message to its text, without the sentences that all messages share or what leads up to `Text:`."""
    start = _shared_start(messages) if len(messages) > 1 else ""
    end = _shared_start({each[::-1] for each in messages})[::-1] if len(messages) > 1 else ""
    before = re.match(r"(?s).*(?:\n|[:.!?]\s|[：。])\s*", start)
    after = re.search(r"(?s)\n.*\S.*", end)
    leads = {each: before or _LEAD.match(each) for each in messages}
    cuts = {each: lead.end() for each, lead in leads.items() if lead} if all(leads.values()) else {}
    if cuts or after:
        example = min(messages)[: cuts.get(min(messages), 0)] + "..." + (after[0] if after else "")
        reading.notes.append(f"instructions were taken off the user's messages, such as {example!r}")
    return {each: each[cuts.get(each, 0) :].removesuffix(after[0] if after else "") for each in messages}


def _shared_start(texts: set[str]) -> str:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(min(texts), max(texts), strict=False))
    return "".join(character for character, _ in pairs)
