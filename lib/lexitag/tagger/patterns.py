"""Entities that regular expressions find: the user's own, and ready ones whose digits may be of any script."""

import ipaddress
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import regex

from lexitag.data.text.labels import OUTSIDE
from lexitag.data.text.scripts import UNSPACED
from lexitag.errors import LexitagError, suggest
from lexitag.tagger.running_text import Entity

Rule = str | Mapping[str, str]
"""The name of a ready pattern, or `{"regex": ...}`."""

_LEAST_SECONDS = 1.0
_SECONDS_A_CHARACTER = 2e-6
"""A user's expression gets `_LEAST_SECONDS` for a document, and this much more for each of its characters."""
_LETTER = rf"[\w--[{UNSPACED}]]"
_START = r"(?<![\p{LC}\d]|\d\.)"
_END = r"(?![\p{LC}\d]|\.\d)"
_DASH = r"\-\u2010-\u2013"
_SPACE = r" \xa0\u202f"
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_GROUP = re.compile("[0-9]+")
_GROUP_END = re.compile(r"\w\b")
_EXTENSION = re.compile(",? ?[exEX]")
_DOUBLED = str.maketrans("0123456789", "0246813579")
_DATE = re.compile(rf"(\d{{1,4}})([/.{_DASH}])(\d{{1,2}})\2(\d{{1,4}})|\d{{4}}年\d\d?月\d\d?日")


class TooSlow(LexitagError):
    """One of the user's expressions ran out of time on a document."""


def _is_card(text: str) -> bool:
    """Luhn's check: every second digit from the right is doubled, and all the digits then add up to a ten."""
    digits = "".join(_GROUP.findall(text))
    if not 13 <= len(digits) <= 19 or digits[0] == "0":
        return False
    return sum(map(int, digits[::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


def _is_iban(text: str) -> bool:
    """ISO 13616's check: with its first four characters last, and A to Z as 10 to 35, it leaves 1 of 97."""
    code = "".join(filter(str.isalnum, text))
    return 15 <= len(code) <= 34 and int("".join(str(int(each, 36)) for each in code[4:] + code[:4])) % 97 == 1


def _is_ip(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return any(map(str.isdecimal, text))


def _is_date(text: str) -> bool:
    """Whether it has a day and a month in either order, with a year of four digits first or of two or four last."""
    if not _DATE.fullmatch(text):
        return False
    first, second, third = _GROUP.findall(text)
    if len(first) == 4:
        return 1 <= int(second) <= 12 and 1 <= int(third) <= 31
    low, high = sorted([int(first), int(second)])
    return len(third) in (2, 4) and 1 <= low <= 12 and high <= 31


def _is_phone(text: str) -> bool:
    """Whether a number is laid out like a telephone's, and not like a date, a range of years or an amount."""
    number = _EXTENSION.split(text)[0]
    groups = _GROUP.findall(number)
    lengths = list(map(len, groups))
    if not 7 <= sum(lengths) <= 15 or _DATE.fullmatch(number.split()[0]) or (number.count(".") == 3 and _is_ip(number)):
        return False
    if number[0] in "+(" or (groups[0][0] == "0" and groups[0] != "0"):
        return True
    if len(groups) == 1 or max(lengths) < 3:
        return lengths[0] >= 10
    are_years = all(len(group) == 4 and "1000" < group < "2100" for group in groups)
    is_amount = set(lengths[1:]) == {3} and lengths[0] < 3
    is_decimal = len(groups) == 2 and "." in number
    return min(lengths[1:]) >= 2 and not (are_years or is_amount or is_decimal)


class _Ready(NamedTuple):
    """A ready pattern. Every repeat in its expression is bounded or cannot go back, so its time is linear.

    It is given the text with all its digits in ASCII.
    """

    sign: str
    """A short expression that every match contains. Looking for it first spares most documents the whole one."""
    expression: str
    check: Callable[[str], bool] | None = None


_LOCAL = rf"[{_LETTER}.%+'\-]"
READY = {
    "email": _Ready(
        "@", rf"(?<![{_LETTER}%+]){_LETTER}{_LOCAL}{{0,63}}+@(?:[{_LETTER}\-]{{1,63}}+\.){{1,8}}{_LETTER}{{2,63}}"
    ),
    "url": _Ready(
        r"://|[wW]\.",
        r"(?i)(?<![\p{LC}\d@])(?:(?:https?|ftp)://|www\.)\w"
        r"(?:[^\s<>\x22()\[\]\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]|\([^\s<>()]{0,200}+\)){0,2000}(?<![.,;:!?'’”*])",
    ),
    "card": _Ready(r"\d{4}", rf"{_START}\d{{4}}(?:[{_SPACE}{_DASH}]?\d{{3,6}}+|\d{{9,15}}){{1,4}}{_END}", _is_card),
    "iban": _Ready(
        r"\d\d",
        rf"{_START}[A-Za-z]{{2}}\d\d(?:[{_SPACE}]?[A-Za-z\d]{{4}}){{2,7}}(?:[{_SPACE}]?[A-Za-z\d]{{1,3}})?{_END}",
        _is_iban,
    ),
    "ip": _Ready(
        r"\d\.\d|:[\da-fA-F:]",
        rf"{_START}(?:\d{{1,3}}(?:\.\d{{1,3}}){{3}}|(?<!:)(?:[\da-fA-F]{{0,4}}:){{2,7}}[\da-fA-F]{{0,4}}(?:(?:\.\d{{1,3}}){{3}})?){_END}",
        _is_ip,
    ),
    "date": _Ready(r"\d", rf"(?<!\d\.?)(?:{_DATE.pattern})(?!\d|[./]\d)", _is_date),
    "phone": _Ready(
        r"\d\d",
        rf"(?=[+(\d]){_START}(?<!\d[{_DASH}/:])(?:\+\d{{1,3}}[{_SPACE}.{_DASH}]?)?(?:\(\+?\d{{1,5}}\)[{_SPACE}{_DASH}]?)?"
        rf"\d{{1,15}}+(?:[{_SPACE}./{_DASH}]\d{{2,8}}+){{0,5}}(?i:,? ?(?:ext\.?|extension|x) ?\d{{1,6}})?{_END}",
        _is_phone,
    ),
}
"""Of two that match the same text, the earlier wins. The user's own come before them all."""


def checked_rule(label: str, rule: object) -> Rule:
    """Return a rule as the user wrote it. Raise at a ready pattern that is unknown, or an expression of no use."""
    where = f"output.patterns.{label}"
    own = f"For your own, write {label} = {{ regex = '...' }}."
    if label.split() != [label] or label == OUTSIDE:
        raise LexitagError(f"{where}: a label is one word, other than O.")
    if isinstance(rule, str):
        if rule.lower() not in READY:
            raise LexitagError(f"{where}: there is no ready pattern {rule}. {suggest(rule, READY)} {own}")
        return rule.lower()
    if not isinstance(rule, dict) or list(rule) != ["regex"] or not isinstance(rule["regex"], str):
        raise LexitagError(f"{where}: name a ready pattern. {own}")
    if "\b" in rule["regex"]:
        raise LexitagError(f"{where}: between double quotes, \\b is a backspace. Use single quotes.")
    try:
        _compiled(rule["regex"])
    except regex.error as error:
        raise LexitagError(f"{where}: this is not a regular expression: {error}.") from error
    return rule


def pattern_entities(rules: Mapping[str, Rule], text: str) -> list[Entity]:
    """Return every match of the rules, by their labels, in order. Matches of two rules may overlap."""
    ranks = {name: rank for rank, name in enumerate(READY, 1)}
    in_ascii = text if text.isascii() or not rules else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    found = []
    for label, rule in rules.items():
        if isinstance(rule, str):
            found += [(start, -end, ranks[rule], label) for start, end in _ready_matches(READY[rule], in_ascii)]
        else:
            found += [(start, -end, 0, label) for start, end in _own_matches(label, rule["regex"], text)]
    return [Entity(start, -end, label, text[start:-end], 1.0) for start, end, _, label in sorted(found)]


def without_overlaps(entities: list[Entity]) -> list[Entity]:
    """Keep the first of any of `pattern_entities` that overlap, which is the leftmost and then the longest."""
    kept: list[Entity] = []
    for entity in entities:
        if not kept or kept[-1].end <= entity.start:
            kept.append(entity)
    return kept


def _own_matches(label: str, expression: str, text: str) -> list[tuple[int, int]]:
    seconds = _LEAST_SECONDS + _SECONDS_A_CHARACTER * len(text)
    try:
        return [found.span() for found in _compiled(expression).finditer(text, timeout=seconds) if found[0]]
    except (TimeoutError, MemoryError) as error:
        message = f"the pattern {label} took over {seconds:.0f} s on a document. Avoid a repeat inside a repeat."
        raise TooSlow(message) from error


def _ready_matches(ready: _Ready, text: str) -> Iterator[tuple[int, int]]:
    """A match that fails its check is tried without its last groups, which may belong to the next number."""
    expression = _compiled(f"(?V1){ready.expression}".replace(r"\d", "[0-9]"))
    position = 0 if _compiled(ready.sign).search(text) else len(text)
    while found := expression.search(text, position):
        shorter = (each.end() for each in reversed(list(_GROUP_END.finditer(found[0]))[:-1]))
        length = next((end for end in (len(found[0]), *shorter) if not ready.check or ready.check(found[0][:end])), 0)
        if length:
            yield found.start(), found.start() + length
        position = found.start() + max(length, 1)


@cache
def _compiled(expression: str) -> regex.Pattern[str]:
    return regex.compile(expression)
