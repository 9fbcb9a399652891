"""JSON and JSON Lines, in whatever the records are wrapped."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lexitag.data.formats.reading import LABEL_NAMES, PLAIN_SHAPE, TEXT_NAMES, TOKEN_LIST_NAMES, TOKEN_NAMES, Reading
from lexitag.data.formats.records import read_records
from lexitag.data.formats.standoff import bioc_records
from lexitag.data.formats.tasks import chat_turns
from lexitag.data.text.sentence import Sentence

_BETWEEN_RECORDS = re.compile(r'(?:[\s,\]]++|null\b|```\w*+|\[(?!\s*+"))*+')
_DEEPEST_WRAPPING = 4


def read_json(reading: Reading) -> list[Sentence]:
    records = ((line, record) for line, value in _values(reading) for record in _unwrap_records(value, line, reading))
    return read_records(records, reading)


def record_texts(reading: Reading) -> Iterator[str]:
    """The text of each record or task that has one, whether it is labelled or not."""
    for line, value in _values(reading):
        for record in _unwrap_records(value, line, reading):
            fields = record["data"] if isinstance(record.get("data"), dict) else record
            yield from [fields[name] for name in TEXT_NAMES if isinstance(fields.get(name), str)][:1]


def _values(reading: Reading) -> Iterator[tuple[int, Any]]:
    """Yield each JSON value with its line number, whether the values are on lines of their own or in an array."""
    text = reading.text
    decoder = json.JSONDecoder()
    line = 1
    counted = position = 0
    while (gap := _BETWEEN_RECORDS.match(text, position)) and (position := gap.end()) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise reading.error(f"this is not valid JSON: {error.msg}.", error.lineno) from error
        except (RecursionError, ValueError) as error:
            message = "this record is nested too deeply, or holds a number too long to read."
            raise reading.error(message, line) from error
        yield line, value


def _unwrap_records(value: Any, line: int, reading: Reading, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the value if it is a record, or else the records inside it."""
    match value:
        case [str(text), dict(annotations)]:  # spaCy's pairs
            yield {"text": text, **annotations}
        case [str(text), list(spans)]:
            yield {"text": text, "entities": spans}
        case {"tokens": [dict(first), *_]} if "spans" not in value and _is_labelled_token(first):
            tokens = [token if isinstance(token, dict) else {} for token in value["tokens"]]
            lists = {name: [token.get(name) for token in tokens] for name in first}
            yield {name: each for name, each in value.items() if name != "tokens"} | lists
        case {"paragraphs": [{"sentences": list()}, *_]}:
            yield from _spacy_sentences(value, line, reading)
        case {"passages": [{"offset": _}, *_]} | {"passages": [], "id": _}:
            yield from bioc_records(value, line, reading)
        case dict() if depth < _DEEPEST_WRAPPING and len(held := _record_lists(value, reading, depth)) == 1:
            reading.wrappers.append(value)
            for each in filter(None, held[0]):
                yield from _unwrap_records(each, line, reading, depth + 1)
        case dict():
            yield value
        case _:
            raise reading.error(f"here is {json.dumps(value)[:40]}, where a record should be. {PLAIN_SHAPE}", line)


def _is_labelled_token(value: dict[str, Any]) -> bool:
    return not value.keys().isdisjoint(LABEL_NAMES) and not value.keys().isdisjoint([*TOKEN_NAMES, "text"])


def _record_lists(value: dict[str, Any], reading: Reading, depth: int) -> list[list[Any]]:
    """Find the lists of records inside a wrapper such as `{"data": [...]}`. A record itself gives none."""
    if _is_record(value, reading) or depth >= _DEEPEST_WRAPPING:
        return []
    lists = [
        each for each in value.values() if isinstance(each, list) and _is_record(next(filter(None, each), 0), reading)
    ]
    if any(key.casefold() in ("entities", "spans", "mentions") and each in lists for key, each in value.items()):
        return []
    inner = (each for each in value.values() if isinstance(each, dict))
    lists = lists or [found for each in inner for found in _record_lists(each, reading, depth + 1)]
    # Entities quote a text too, so an object with a text of its own is a record.
    texts = [each for each in value.values() if isinstance(each, str)]
    return [each for each in lists if not any(_is_entity_of(item, text) for item in each[:5] for text in texts)]


def _is_entity_of(item: Any, text: str) -> bool:
    """Whether a list's item is an entity of this text, by its quote or its offsets, and so no record of its own."""
    if not isinstance(item, dict):
        return False
    quotes = [each for name, each in item.items() if name.casefold() in (*TOKEN_NAMES, *TEXT_NAMES)]
    quotes = [each[0] if isinstance(each, list) and each else each for each in quotes]
    is_quoted = any(isinstance(each, str) and each.strip() and each.casefold() in text.casefold() for each in quotes)
    return is_quoted or (" " in text and "start" in item)


def _is_record(value: Any, reading: Reading) -> bool:
    """Whether a value has a text or tokens of its own, or a form that a known tool gives its records."""
    match value:
        case [str(), dict() | list()] | {"data": dict(), "id": _} | {"data": dict(), "annotations": list()}:
            return True
        case {"passages": [{"offset": _}, *_]}:
            return True
        case dict() if chat_turns(value):
            return True
        case dict():
            names = {*TOKEN_LIST_NAMES, (reading.options.token_column or "").casefold()} - {"sentences"}
            fields = (each for name, each in value.items() if name.casefold() in names)
            return any(isinstance(each[0] if each and isinstance(each, list) else each, str) for each in fields)
    return False


def _spacy_sentences(document: dict[str, Any], line: int, reading: Reading) -> Iterator[dict[str, Any]]:
    """Yield a record for each sentence of a document in spaCy 2's training format."""
    try:
        for sentence in (each for paragraph in document["paragraphs"] for each in paragraph["sentences"]):
            words = [token for token in sentence["tokens"] if token["orth"].strip()]
            tags = {name: [word.get(name) for word in words] for name in ("tag", "ner") if words and name in words[0]}
            yield {"tokens": [word["orth"] for word in words], **tags, "document": (line, document.get("id"))}
    except (AttributeError, LookupError, TypeError) as error:
        raise reading.error(
            "each paragraph of spaCy's format has sentences, whose tokens have an orth.", line
        ) from error
