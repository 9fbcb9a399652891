"""Checks on the values that a Python caller passes. `where` names the value's position in a message."""

from collections.abc import Iterable, Mapping, Set
from itertools import repeat
from reprlib import repr as short_repr
from typing import Any

from lexitag.errors import LexitagError


def is_list(value: Any) -> bool:
    """Whether a value holds items in order, as a list, an array or a generator does and a string does not."""
    return isinstance(value, (list, tuple)) or (
        isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    )


def checked_list(value: Any, where: str) -> list[Any]:
    if not is_list(value):
        raise LexitagError(f"{where} is {short_repr(value)}, not a list.")
    return list(value)


def checked_string(value: Any, where: str) -> str:
    if not isinstance(value, str):
        advice = "Decode it first." if isinstance(value, bytes) else "Convert it, or leave it out."
        raise LexitagError(f"{where} is {short_repr(value)}, not a string. {advice}")
    return value


def checked_strings(values: Any, where: str) -> list[str]:
    strings = checked_list(values, where)
    if not all(map(isinstance, strings, repeat(str))):
        for place, value in enumerate(strings):
            checked_string(value, f"{where}[{place}]")
    return strings
