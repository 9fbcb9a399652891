"""Records of a text and its entities, as annotation tools export them and language models answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from lexitag.data.formats.mentions import find_mentions
from lexitag.data.formats.placing import Unplaced, covers_words, placed_records
from lexitag.data.formats.reading import PLAIN_SHAPE, TEXT_NAMES, TOKEN_LIST_NAMES, UNLABELLED_RECORDS, Reading
from lexitag.data.formats.span_search import LIST_NAMES, Found, find_entities, is_nested, parsed
from lexitag.data.formats.spans import sentences_of
from lexitag.data.formats.tasks import Task
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError

PROSE = re.compile(r"\S\s+\S|[\u0e00-\u0eff\u3040-\u9fff]{6}")
"""Matches two words, or a long run of a script without spaces."""
_FILE_NAME = re.compile(r"\w\.(txt|pdf|docx?|jsonl?|csv|xml|html?|md|png|jpe?g|tiff?)$", re.IGNORECASE)
_ADDRESS = re.compile(r"(\w+://|/data/)\S+")
_USUAL_FIELDS = ("label", "labels", "entities", "spans", "ner")
_LISTS_OF_ENTITIES = (*_USUAL_FIELDS, "annotation", "annotations", "mentions", "objects")
_SAMPLE_RECORDS = 200

Field = tuple[str, ...]
"""The keys that lead to a record's entities. It is empty if the record's own keys describe them."""


@dataclass
class _Searched:
    """A record with everything in it that may be an entity."""

    task: Task
    text: str
    text_field: str | None
    tokens: list[list[str]] | None
    found: list[Found]

    def entities(self, field: Field) -> list[Found]:
        return [each for each in self.found if each.path == field and each.kind in ("entity", "rejected", "unreadable")]


def span_fields(tasks: Sequence[Task], reading: Reading) -> list[str]:
    """The keys under which a sample of the records has entities with their own offsets or types."""
    nested = [task for task in tasks if any(map(is_nested, task.record.values()))][:_SAMPLE_RECORDS]
    found = (
        each for task in nested for each in _search(task, reading.options.token_column).found if each.kind == "entity"
    )
    return [key for each in found if each.start is not None or not each.is_typed_by_key for key in each.path]


def holds_entities(tasks: Sequence[Task], reading: Reading) -> bool:
    """Whether these records can be read as texts with entities."""
    searched = [_search(task, reading.options.token_column) for task in tasks]
    _drop_other_strings(searched)
    return bool(_entity_fields(searched))


def read_span_records(tasks: Sequence[Task], reading: Reading) -> list[Sentence]:
    """Read records of a text and its entities, from whichever fields hold those."""
    unplaced = _unplaced(tasks, reading.options.token_column or _text_field(tasks, reading), reading)
    addresses = [each for each in unplaced if _ADDRESS.fullmatch(each.text)]
    are_labelled = any(one.quote and one.quote in each.text for each in addresses for one in each.entities)
    if 2 * len(addresses) > len(unplaced) and not (are_labelled or reading.options.token_column):
        raise reading.error(
            f"the texts are addresses, such as {addresses[0].text[:60]}, as Label Studio exports them for "
            "valueType=url. Put each text in its address's place. If the addresses themselves are labelled, name "
            "their field with --token-column.",
            addresses[0].task.line,
        )
    return sentences_of(placed_records(unplaced, reading), reading)


def _text_field(tasks: Sequence[Task], reading: Reading) -> str | None:
    """Choose the field of text that the entities confirm. None stands for one with a usual name, such as `text`.

    A usual name is overruled only if the entities' quotes stand at their offsets in another field.
    """
    sample = tasks[:: len(tasks) // _SAMPLE_RECORDS + 1]
    lengths: Counter[str] = Counter()
    for name, value in (pair for task in sample for pair in task.values.items()):
        if isinstance(value, str) and PROSE.search(value) and parsed(value) is value and not _FILE_NAME.search(value):
            lengths[name] += len(value)
    usual = {_search(task, None).text_field for task in sample} - {None}
    trials = {name: _confirmation(sample, name, reading) for name, _ in lengths.most_common(4) if name not in usual}
    best = [name for name, shares in trials.items() if shares == max(trials.values())]
    quoted, fitting = trials[best[0]] if len(best) == 1 else (0, 0)
    if usual:
        return best[0] if quoted > 0.5 and quoted > 2 * _confirmation(sample, None, reading)[0] else None
    if quoted > 0.5 or fitting > 0.7:
        return best[0]
    raise reading.error(
        f"{tasks[0].name} has no field named text, and its entities confirm no other as their text. It has "
        f"{', '.join(tasks[0].values)}. If one of them is the text, name it with --token-column. {PLAIN_SHAPE}",
        tasks[0].line,
    )


def _confirmation(tasks: Sequence[Task], text_field: str | None, reading: Reading) -> tuple[float, float]:
    """Try a field as the text. Return the shares of entities whose offsets give their quote, and give whole words."""
    trial = reading.trial()
    try:
        unplaced = _unplaced(tasks, text_field, trial)
        records = placed_records(unplaced, trial)
    except LexitagError:
        return 0, 0
    quoted = fitting = 0
    for each, record in zip(unplaced, records, strict=True):
        covered = {tuple(record.text[span.start : span.end].split()) for span in record.spans}
        quoted += sum(tuple(found.quote.split()) in covered for _, found in each.spans if found.quote)
        fitting += min(len(each.entities), sum(covers_words(record.text, span) for span in record.spans))
    total = sum(len(each.entities) for each in unplaced)
    return (quoted / total, fitting / total) if total else (0, 1)


def _unplaced(tasks: Sequence[Task], text_field: str | None, reading: Reading) -> list[Unplaced]:
    """Find the text and the entities of each record that was labelled. Rows that hold an entity each are joined."""
    searched = [_search(task, text_field) for task in tasks]
    for each in searched:
        if each.text_field is None:
            message = f"{each.task.name} has no text among {', '.join(each.task.values)}."
            raise reading.error(f"{message} Name its field with --token-column.", each.task.line)
    reading.choices.setdefault("tokens", f"field {searched[0].text_field}")
    _drop_other_strings(searched)
    fields = _chosen_fields(searched, reading)
    entities = [(field, one) for each in searched for field in fields for one in each.entities(field)]
    type_paths = {(*field, one.labels[0].casefold()) for field, one in entities if one.is_typed_by_key and one.labels}
    has_a_span_a_row = fields == [()] and not type_paths
    row_keys = next((each.task.values.keys() for each in searched if each.entities(())), set[str]())
    records: dict[Any, Unplaced] = {}
    for number, each in enumerate(searched):
        own = _entities(each, fields, reading)
        is_empty_row = has_a_span_a_row and row_keys <= each.task.values.keys()
        if _has_failed(each, own):
            reading.count("records with a service's error in place of an answer, left out", each.task.line)
        elif own is None and not (each.task.is_done or is_empty_row or _says_none(each, fields, type_paths)):
            reading.count(UNLABELLED_RECORDS, each.task.line)
        else:
            key = re.sub(r"\s", " ", each.text) if has_a_span_a_row else number
            records.setdefault(key, Unplaced(each.task, each.text, each.tokens, [])).entities.extend(own or [])
    return list(records.values())


def _has_failed(record: _Searched, entities: list[Found] | None) -> bool:
    """Whether a record reports an error, and has no entity to show that a key such as ERROR is a type."""
    if not any(each.kind == "failed" for each in record.found):
        return False
    return not any(each.start is not None or find_mentions(record.text, each.quote or "") for each in entities or ())


def _says_none(record: _Searched, fields: Sequence[Field], type_paths: set[Field]) -> bool:
    """Whether a record has an empty value just where others have entities. One anywhere else may be a failure."""
    around = {field[:end] for field in fields for end in range(1, len(field)) if field[end - 1] in _LISTS_OF_ENTITIES}
    places = {"blank": type_paths, "empty": {*fields, *around, *type_paths}}
    return any(each.path in places.get(each.kind, ()) for each in record.found)


def _search(task: Task, choice: str | None) -> _Searched:
    """Search a record for entities of its text or tokens, which are in the chosen field or in one with a usual name."""
    own = [str(name).casefold() for name in task.record]
    lists = (
        name for name in ([choice.casefold()] if choice else TOKEN_LIST_NAMES) if _token_lists(task.values.get(name))
    )
    token_field = next(lists, None)
    names = [name for name in ([choice.casefold()] if choice else TEXT_NAMES) if isinstance(task.values.get(name), str)]
    if names and token_field in own and names[0] not in own:  # a text further down is then an entity's
        names = []
    tokens = _token_lists(task.values[token_field]) if token_field else None
    text_field = names[0] if names else token_field
    text = task.values[names[0]] if names else " ".join(token for sentence in tokens or [] for token in sentence)
    found = find_entities(_drop_fields(task.record, {text_field, token_field}), text)
    return _Searched(task, text, text_field, tokens, found)


def _drop_fields(record: dict[str, Any], names: set[str | None]) -> dict[str, Any]:
    """The record without the fields of these names, which may be one level down."""
    kept = {key: value for key, value in record.items() if key.casefold() not in names or isinstance(value, dict)}
    if len(kept) < len(record):
        return kept
    return {key: _drop_fields(value, names) if isinstance(value, dict) else value for key, value in kept.items()}


def _token_lists(value: Any) -> list[list[str]] | None:
    """A list of tokens, or a list of such lists, as sentences. None for any other value."""
    if not isinstance(value, list) or not value:
        return None
    sentences = value if isinstance(value[0], list) else [value]
    is_tokens = all(isinstance(each, list) and all(isinstance(token, str) for token in each) for each in sentences)
    return sentences if is_tokens else None


def _mostly_in_text(strings: Sequence[tuple[str, str | None]]) -> bool:
    """Whether the words occur in their text for at least half of a sample of these (text, words) pairs."""
    sample = strings[:: len(strings) // _SAMPLE_RECORDS + 1]
    return 2 * sum(bool(find_mentions(text, words or "")) for text, words in sample) >= len(sample)


def _drop_other_strings(searched: Sequence[_Searched]) -> None:
    """Decide whether the records' own keys describe one entity each or name types, and drop what is neither.

    A key names a type only if its strings are mostly in the texts.
    """
    strings = defaultdict(list)
    rows = []
    for each in searched:
        for one in each.entities(()):
            if one.kind == "entity" and not one.is_typed_by_key:
                rows.append((each.text, one))
            elif one.is_typed_by_key and one.start is None:
                strings[one.labels[0]].append((each.text, one.quote))
    has_offsets = any(one.start is not None for _, one in rows)
    has_rows = has_offsets or (bool(rows) and _mostly_in_text([(text, one.quote) for text, one in rows]))
    others = {key for key, pairs in strings.items() if not _mostly_in_text(pairs)}

    def is_kept(one: Found) -> bool:
        return (not has_rows and one.labels[0] not in others) if one.is_typed_by_key else has_rows

    for each in searched:
        each.found = [one for one in each.found if one.path or is_kept(one)]


def _entity_fields(searched: Sequence[_Searched]) -> dict[Field, int]:
    """Rank the fields that hold entities, lowest best: offsets beat strings, and a stated type beats one from a key."""
    by_field = defaultdict(list)
    for each in searched:
        for one in each.found:
            if one.kind in ("entity", "rejected"):
                by_field[one.path].append((each.text, one))
    ranks = {}
    for field, pairs in by_field.items():
        has_offsets = any(one.start is not None for _, one in pairs)
        if (
            has_offsets
            or field[-1:] in [(), ("entities",)]
            or _mostly_in_text([(text, one.quote) for text, one in pairs])
        ):
            is_typed_by_key = all(one.is_typed_by_key for _, one in pairs)
            ranks[field] = 2 * (not has_offsets) + is_typed_by_key + 2 * (is_typed_by_key and not field)
    return ranks


def _chosen_fields(searched: Sequence[_Searched], reading: Reading) -> list[Field]:
    """Return the fields to read entities from. Each record uses the first of them that it has filled."""
    ranks = _entity_fields(searched)
    paths = list(dict.fromkeys(one.path for each in searched for one in each.found))
    present = list(dict.fromkeys(name for each in searched for name in each.task.values))
    if choice := (reading.options.label_column or "").casefold():
        named = [path for path in ranks if _is_named(path, choice)] or [
            path for path in paths if _is_named(path, choice)
        ]
        if not named and choice not in present:
            raise reading.error(f"no record has a field {choice}. They have {', '.join(present)}.")
        fields = _pick_best_fields({path: ranks.get(path, 0) for path in named}, searched, reading)
        fields = fields or [() if () in ranks else (choice,)]
        reading.choices["labels"] = f"{_title(fields[0])}, as given"
        return fields
    ranks = {field: rank for field, rank in ranks.items() if "predictions" not in field}
    fields = _pick_best_fields(ranks, searched, reading)
    if not fields:
        empty = {one.path for each in searched for one in each.found if one.kind == "empty"}
        fields = [
            path
            for path in paths
            if (path in empty and LIST_NAMES.intersection(path)) or (path and path[-1] in _USUAL_FIELDS)
        ]
    if not fields and not any(each.task.is_done for each in searched):
        raise reading.error(
            "no field holds spans with a start, an end and a label, or entities' words that are in the text, among "
            f"{', '.join(present)}. If one does, name it with --label-column. {PLAIN_SHAPE}"
        )
    if others := [".".join(field) for field in ranks if field and field not in fields[:1]]:
        reading.notes.append(
            f"spans were read from {_title(fields[0])}; {', '.join(others)} holds spans too (--label-column)"
        )
    if fields == [()]:
        keys = (one.labels[0] for each in searched for one in each.entities(()) if one.is_typed_by_key)
        if types := ", ".join(dict.fromkeys(keys)):
            reading.notes.append(f"these fields were read as types of entity: {types}. --map NAME=O leaves one out")
    reading.choices["labels"] = f"{_title(fields[0])}, which holds spans" if fields else "no field"
    return fields


def _is_named(field: Field, choice: str) -> bool:
    return f".{choice}." in f".{'.'.join(field)}."


def _title(field: Field) -> str:
    return f"field {'.'.join(field)}" if field else "each record's own fields"


def _pick_best_fields(ranks: dict[Field, int], searched: Sequence[_Searched], reading: Reading) -> list[Field]:
    """Return the best-ranked fields, preferring usual names. Raise if nothing tells two of them apart."""
    best = [field for field, rank in ranks.items() if rank == min(ranks.values())]
    fields = [field for name in _USUAL_FIELDS for field in best if field[-1:] == (name,)]
    rivals = [field for field in fields if field[-1] == fields[0][-1]] or best
    if any(sum(bool(each.entities(field)) for field in rivals) > 1 for each in searched):
        names = " and ".join(".".join(field) or "of the record itself" for field in rivals)
        raise reading.error(f"the fields {names} hold spans. Name the right one with --label-column.")
    return fields or best


def _entities(record: _Searched, fields: Sequence[Field], reading: Reading) -> list[Found] | None:
    """Return a record's entities, one for each label of a span, or None if it has filled none of these fields."""
    task = record.task
    field = next((field for field in fields if record.entities(field)), None)
    if field is None:
        return None
    entities: list[Found] = []
    for each in record.entities(field):
        if each.kind == "rejected":
            reading.count("spans that were rejected, left out", task.line)
        elif each.kind == "unreadable" or not each.labels:
            raise reading.error(
                f"each span of {task.name} needs a start, an end and a label, or its words and a label. If the spans "
                f"are not in {_title(field)}, name their field with --label-column. {PLAIN_SHAPE}",
                task.line,
            )
        else:
            entities += (replace(each, labels=[label]) for label in each.labels)
    return entities
