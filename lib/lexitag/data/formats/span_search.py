"""Finds whatever describes an entity in a JSON record, at any depth, by the words in its keys."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from lexitag import limits
from lexitag.data.formats.label_spelling import UNLABELLED
from lexitag.data.formats.mentions import find_mentions
from lexitag.data.formats.spans import ANY_TYPE

_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_CODE_BLOCK = re.compile(r"```\w*\s*([\[{].*?)\s*```", re.DOTALL)
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[0-9]++""")
_FLAT_LIST = re.compile(rf"\[(?:[\s,]*+(?:{_ITEM.pattern}))*+[\s,]*+\]")
_TYPE_WORDS = ("labels", "label", "taxonomy", "type", "tag", "group", "category", "class", "kind")
_TYPE_OR_QUOTE_WORDS = ("entity", "name")
_QUOTE_WORDS = ("text", "mention", "surface", "quote", "phrase", "span", "word", "words", "string", "content", "value")
_PAIR_WORDS = frozenset(["span", "offset", "offsets", "position", "pos", "range", "location", "interval", "indices"])
LIST_NAMES = frozenset(["entities", "spans", "mentions", "annotations", "labels", "label", "ner", "output", "offsets"])
"""Keys that say only that entities follow, and so are not their type."""
_METADATA = re.compile(
    r"(.*[\W_])?(id|ids|url|title|source|meta|metadata|lang|language|model|prompt|instruction|text|split|answer)"
    r"|tokens|words|sentences|sents|paragraphs|token.*|"
)
_NO_ENTITY = frozenset(["", "-", "none", "null", "n/a", "nan"])
_FAILURE = re.compile(
    r"(errors?|error.?message|exception|refusal):.*|status(.?code)?:(error|fail|[45]\d\d$)|(success|ok):false",
    re.DOTALL,
)
"""Matches `key:value` where a service says that it gave no answer."""


@dataclass(frozen=True)
class Found:
    """One thing in a record that bears on its entities.

    Besides entities, that is an `unreadable` item of a list, an `empty` list or object, a `blank` string under a key
    that may be a type, and a service's report that it `failed`.
    """

    path: tuple[str, ...]
    """The keys that lead to it, in lower case, without one that names its type."""
    kind: Literal["entity", "rejected", "unreadable", "empty", "blank", "failed"] = "entity"
    labels: Sequence[str] = ()
    start: int | None = None
    end: int | None = None
    quote: str | None = None
    is_quote_exact: bool = False
    """False for a key such as `value`, which may hold a normal form instead of the text."""
    is_typed_by_key: bool = False
    counts_tokens: bool = False
    is_from_browser: bool = False
    """Whether it has doccano's form, whose offsets count UTF-16 units."""


def find_entities(fields: Mapping[str, Any], text: str) -> list[Found]:
    """Search the fields of a record, without the one that holds its `text`.

    The record may itself be one entity, as in a table with a span a row; that entity's path is empty.
    """
    scalars = {key: value for key, value in fields.items() if not isinstance(parsed(value), list | tuple | dict)}
    own = entity_of(scalars, (), ())
    found = list(_in_object(fields, (), (), text))
    if own and own.labels:
        return [own, *found]
    has_type = any(label.casefold() not in (*_NO_ENTITY, "o") for label in _type(_by_words(scalars))[0])
    has_offset_keys = any(_offset_role(key) == "start" for key in scalars)
    return [Found((), "unreadable"), *found] if has_offset_keys and (own or has_type) else found


def parsed(value: Any) -> Any:
    """Return the list or object that a string spells in JSON, Python or NumPy, perhaps in a code block.

    Any other value comes back as it is.
    """
    if not isinstance(value, str):
        return value
    source = block[1] if "```" in value and (block := _CODE_BLOCK.search(value)) else value.strip()
    if source[:1] + source[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            return json.loads(source)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            is_flat = _FLAT_LIST.fullmatch(source)  # NumPy writes no commas, and Python would join its strings
            return ast.literal_eval(f"[{','.join(_ITEM.findall(source))}]" if is_flat else source)
    return value


def is_nested(value: Any) -> bool:
    """Whether a value is an object, or a list of lists or objects, or a string that spells one."""
    value = parsed(value)
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(value, dict) or isinstance(first, list | tuple | dict)


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    """Split a key such as `BeginOffset` or `start_pos` into words in lower case."""
    return tuple(word.lower() for word in _KEY_WORD.findall(key))


def _in_object(
    fields: Mapping[Any, Any], path: tuple[str, ...], labels: Sequence[str], text: str, above: str = ""
) -> Iterator[Found]:
    """Search an object that is no entity itself. `labels` come from an object around it, and `above` is its key."""
    if not fields and path:
        yield Found(path, "empty")
    if len(path) > limits.NESTING:
        return
    answers = {str(key) for key, value in fields.items() if isinstance(value, str)}
    fields = {str(key): parsed(value) for key, value in fields.items()}
    if path and _maps_words_to_types(fields, text):
        yield from (Found(path, labels=[label], quote=words) for words, label in fields.items())
        return
    for key, value in fields.items():
        name = key.casefold()
        may_be_type = not labels and _may_be_type(key)
        if _reports_failure(name, value):
            yield Found((*path, name), "failed")
        if isinstance(value, str) and may_be_type:
            strings = [Found(path, labels=[key], quote=each, is_typed_by_key=True) for each in _strings(value, text)]
            yield from strings or [Found((*path, name), "blank", is_typed_by_key=True)]
        elif isinstance(value, list | tuple | dict) and name != "tokens":
            # Around JSON in a string, a `type` is that of a service's message, and not that of the entities.
            for found in _in_value(value, (*path, name), () if key in answers else labels, text, key):
                if found.kind != "entity" or found.labels:
                    yield found
                elif found.start is not None and _may_be_type(above) and find_mentions(text, key):
                    # Offsets under the entity's words, under its type.
                    yield replace(found, path=path[:-1], labels=[above], quote=key, is_typed_by_key=True)
                elif may_be_type:
                    yield replace(found, path=path, labels=[key], is_typed_by_key=True)
                elif found.start is None and name in ("entities", "mentions"):
                    yield replace(found, labels=[ANY_TYPE])
                else:
                    yield replace(found, kind="unreadable")


def _reports_failure(key: str, value: Any) -> bool:
    if not _FAILURE.match(f"{key}:{value if isinstance(value, str | int) else ''}".casefold()):
        return False
    return key in ("success", "ok") or (bool(value) and str(value).casefold() not in (*_NO_ENTITY, "false", "0"))


def _may_be_type(key: str) -> bool:
    """Whether a key may name the type of the entities under it, as opposed to a list of entities or to metadata."""
    return key.casefold() not in LIST_NAMES and not _METADATA.fullmatch(key.casefold())


def _in_value(value: Any, path: tuple[str, ...], labels: Sequence[str], text: str, key: str) -> Iterator[Found]:
    """Search a list or an object. What is found has no labels if only its key can give them."""
    if isinstance(value, dict):
        if (rows := _rows_of_columns(value)) is not None:
            yield from _in_value(rows, path, labels, text, key)
            return
        entity = entity_of(value, path, labels)
        if entity and (entity.start is not None or entity.labels):
            inner = [] if entity.start is not None else _find_inner_spans(value, entity, text)
            yield from inner or [entity]
        else:
            yield from _in_object(value, path, _type(_by_words(value))[0] or labels, text, key)
    elif not value:
        yield Found(path, "empty")
    elif len(value) == 2 and all(whole_number(each) is not None for each in value) and not isinstance(value[0], str):
        yield Found(path, labels=labels, start=int(value[0]), end=int(value[1]))
    else:
        for item in value:
            yield from _in_item(item, path, labels, text, key)


def _in_item(item: Any, path: tuple[str, ...], labels: Sequence[str], text: str, key: str) -> Iterator[Found]:
    """Search one item of a list: a string, a tuple such as `[0, 3, "PER"]`, an object or another list."""
    if isinstance(item, str):
        is_blank = item.strip().casefold() in _NO_ENTITY and item.strip() not in text.split()
        yield Found(path, "empty") if is_blank else Found(path, labels=labels, quote=item)
    elif (
        isinstance(item, list | tuple) and item and not any(isinstance(each, list | tuple | dict) for each in item[:3])
    ):
        yield _listed_entity(item, path, labels, text)
    elif isinstance(item, dict) and (own := entity_of(item, path, labels)) and own.start is None and not own.labels:
        yield own
    elif isinstance(item, list | tuple | dict):
        found = list(_in_value(item, path, labels, text, key))
        if isinstance(item, dict) and any(_offset_role(str(name)) or str(name) in _TYPE_WORDS for name in item):
            # In half an entity, a string under another key is no entity of that key's type.
            found = [each for each in found if each.path != path or not each.is_typed_by_key or each.start is not None]
        yield from found if any(each.kind != "blank" for each in found) else [Found(path, "unreadable")]
    else:
        yield Found(path, "unreadable")


def _find_inner_spans(fields: Mapping[str, Any], entity: Found, text: str) -> list[Found]:
    """Find the spans in an entity's own lists, such as its mentions. They take its type, and a lone one its quote."""
    lists = {key: value for key, value in fields.items() if isinstance(value, list)}
    inner = [each for each in _in_object(lists, entity.path, entity.labels, text) if each.start is not None]
    if len(inner) == 1 and inner[0].quote is None:
        inner = [replace(inner[0], quote=entity.quote, is_quote_exact=entity.is_quote_exact)]
    return [replace(each, path=entity.path, labels=entity.labels or each.labels) for each in inner]


def _listed_entity(item: Sequence[Any], path: tuple[str, ...], labels: Sequence[str], text: str) -> Found:
    """Read `[start, end, type]` or `[words, type]`, in any order and with either's further items."""
    numbers = [whole_number(each) for each in item]
    first = next((at for at in range(len(item) - 1) if None not in numbers[at : at + 2]), None)
    others = list(item) if first is None else [*item[:first], *item[first + 2 :]]
    names = [str(each).strip() for each in others if isinstance(each, str | int) and str(each).strip()][:2]
    quote = None
    if len(names) == 2:
        is_type_first = first == 0 and names[0] not in text
        is_type_first |= bool(find_mentions(text, names[1])) and names[0] not in text
        quote = names.pop(is_type_first)
    if first is None:
        return Found(path, labels=names, quote=quote) if quote else Found(path, "unreadable")
    is_doccano = path[-1] in ("label", "labels") and isinstance(item, list)
    return Found(path, "entity", names or labels, numbers[first], numbers[first + 1], quote, is_from_browser=is_doccano)


def entity_of(fields: Mapping[Any, Any], path: tuple[str, ...], labels: Sequence[str]) -> Found | None:
    """The entity that an object describes by offsets or by its words, or None if it has neither."""
    values = _by_words(fields)
    own_labels, type_key = _type(values)
    quotes = (
        (words, _only_item(value))
        for wanted in (*_QUOTE_WORDS, *_TYPE_OR_QUOTE_WORDS)
        for words, value in values.items()
        if words[-1] == wanted and words != type_key and not _offset_role("_".join(words))
    )
    words, quote = next(((words, value) for words, value in quotes if isinstance(value, str)), ((), None))
    start, end, counts_tokens = _offsets(values)
    if start is None and is_nested(quote):  # a model's whole answer, in the field `text` or `content` of its reply
        return None
    if start is None and type_key and type_key[-1] in _TYPE_OR_QUOTE_WORDS and quote is None and own_labels:
        own_labels, quote = [], own_labels[0]
    if start is None and (quote is None or (not path and quote.strip().casefold() in _NO_ENTITY)):
        return None
    if start is not None and end is None and quote is None:
        return Found(path, "unreadable")
    if (
        start is None
        and any(isinstance(value, list) and key not in (type_key, words) for key, value in values.items())
        and not own_labels
    ):
        return None
    has_null_type = any(key[-1] in _TYPE_WORDS and value is None for key, value in values.items())
    labels = own_labels or labels or ([UNLABELLED] if has_null_type and path else [])
    kind: Literal["entity", "rejected"] = "entity" if fields.get("answer", "accept") == "accept" else "rejected"
    is_exact = words[-1:] == ("text",) and bool(quote)
    return Found(path, kind, labels, start, end, quote, is_exact, False, counts_tokens, "start_offset" in fields)


def _by_words(fields: Mapping[Any, Any], depth: int = 0) -> dict[tuple[str, ...], Any]:
    """Return an object's values by the words of their keys, with those of the one inner object that has its offsets."""
    values = {key_words(str(key)): value for key, value in fields.items() if key_words(str(key))}
    if depth == 3 or any(_offset_role(str(key)) == "start" for key in fields):
        return values
    inner = [_by_words(each, depth + 1) for each in values.values() if isinstance(each, dict)]
    inner = [each for each in inner if any(_offset_role("_".join(words)) == "start" for words in each)]
    inner = [each for each in inner if _offsets(each)[0] is not None]
    if len(inner) != 1 or (_type(inner[0])[0] and not _type(values)[0]):
        return values
    return inner[0] | {words: value for words, value in values.items() if not isinstance(value, dict)}


def _type(values: Mapping[tuple[str, ...], Any]) -> tuple[list[str], tuple[str, ...]]:
    """Return an object's labels and the key that holds them. A key of one word is preferred to a longer one."""
    for wanted in (*_TYPE_WORDS, *_TYPE_OR_QUOTE_WORDS):
        for words in sorted((words for words in values if words[-1] == wanted), key=len):
            value = values[words]
            if len(words) > 1 and (wanted,) not in values and any((each,) in values for each in _TYPE_WORDS):
                continue
            if value == [] and wanted == "labels":
                return [UNLABELLED], words
            items = value if isinstance(value, list) else [value]
            if wanted == "taxonomy":  # Label Studio gives each type as its path from the root
                items = [each[-1] if isinstance(each, list) and each else each for each in items]
            if items and all(type(each) in (str, int) and str(each).strip() for each in items):
                return [str(each).strip() for each in items], words
    return [], ()


@lru_cache(maxsize=4096)
def _offset_role(key: str) -> str | None:
    """Return `start`, `end` or `length` for a key that names one of those, such as `BeginOffset`."""
    words = set(key_words(key))
    if words & {"start", "begin"} or words == {"from"}:
        return "start"
    if words & {"end", "stop"} or words == {"to"}:
        return "end"
    if words & {"length", "len"}:
        return "length"
    return "start" if "offset" in words else None


def _offsets(values: Mapping[tuple[str, ...], Any]) -> tuple[int | None, int | None, bool]:
    """An object's start and end, and whether their keys say that they count tokens. Characters are preferred."""
    for counts_tokens in (False, True):
        numbers: dict[str | None, int] = {}
        for words, value in sorted(values.items(), key=lambda pair: "char" not in pair[0]):
            if counts_tokens == {"token", "tokens", "tok", "word"}.isdisjoint(words):
                continue
            pair = _only_item(value)
            if words[-1] in _PAIR_WORDS and isinstance(pair, list | tuple) and len(pair) == 2:
                start, end = map(whole_number, pair)
                if start is not None and end is not None:
                    return start, end, counts_tokens
            if (number := whole_number(value)) is not None:
                numbers.setdefault(_offset_role("_".join(words)), number)
        if "start" in numbers:
            start = numbers["start"]
            return start, numbers.get("end", start + numbers["length"] if "length" in numbers else None), counts_tokens
    return None, None, False


def _rows_of_columns(fields: Mapping[Any, Any]) -> list[dict[Any, Any]] | None:
    """Turn `{"start": [0, 9], "end": [3, 12], "label": ["A", "B"]}` into an object for each entity, if it is that."""
    lengths = {len(value) if isinstance(value, list) else None for value in fields.values()}
    if len(lengths) != 1 or None in lengths or not any(_offset_role(str(key)) or key == "text" for key in fields):
        return None
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


def _maps_words_to_types(fields: Mapping[str, Any], text: str) -> bool:
    """Whether an object reads as `{"Ada": "PER"}` rather than `{"PER": "Ada"}`."""
    if not all(isinstance(value, str) and value.strip() for value in fields.values()):
        return False
    return sum(bool(find_mentions(text, key)) - bool(find_mentions(text, value)) for key, value in fields.items()) > 0


def _strings(cell: str, text: str) -> list[str]:
    """The entities in one string, which may list several between semicolons, bars, commas or line ends."""
    if cell.strip() and cell.strip() in text:
        return [cell] if find_mentions(text, cell) or cell.strip().casefold() not in _NO_ENTITY else []
    parts = re.split(r"[;|\n]", cell) if re.search(r"[;|\n]", cell) else re.split(r"[,，、]", cell)
    return [part for part in map(str.strip, parts) if part.casefold() not in _NO_ENTITY]


def _only_item(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def whole_number(value: Any) -> int | None:
    """A whole number, which a data frame may have saved as 12.0 or "12". None for any other value."""
    with suppress(OverflowError, TypeError, ValueError):
        if not isinstance(value, bool) and float(value).is_integer():
            return int(float(value))
    return None
