"""Strings as 64-bit keys, and open-addressing tables of keys.

Stored models hold these keys, so the functions are part of the model format and must not change.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import prefetch

Keys = NDArray[np.uint64]
Ids = NDArray[np.int32]
SEED = np.uint64(0xCBF29CE484222325)
ABSENT = 0
"""The key of an unused position in a column that holds several values, such as n-grams."""
ZERO = 2
"""The key of the number 0. The number n has the key `ZERO + n`, and n = -1 means "not known"."""


class Spelt(NamedTuple):
    """Strings as code points: string i is `codes[starts[i] : starts[i + 1] - 1]`, and a line feed follows it."""

    codes: NDArray[np.uint32]
    starts: NDArray[np.int64]


def lines_of(strings: Sequence[str]) -> str:
    """Join strings that hold no line feed."""
    return "\n".join(strings) + "\n" if strings else ""


def spelt(lines: str) -> Spelt:
    codes = np.frombuffer(lines.encode("utf-32-le"), np.uint32)
    return Spelt(codes, line_starts(codes))


def keys_of(lines: str) -> Keys:
    return whole_keys(*spelt(lines))


@register_jitable
def mixed(key: Any, value: Any) -> Any:
    key = (key ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
    return key ^ (key >> np.uint64(29))


@register_jitable
def key_between(codes: Any, start: int, end: int) -> Any:
    key = SEED
    for at in range(start, end):
        key = mixed(key, codes[at])
    return key


@register_jitable
def slot_count(key_count: int) -> int:
    """Return the size of a hash table for so many keys: a power of two that leaves over half the slots free."""
    count = 2
    while count <= 2 * key_count:
        count *= 2
    return count


@register_jitable
def slot_of(slots: Any, keys: Any, key: Any) -> int:
    """The slot that holds the key's position in `keys`, or else the free one (-1) where it would go."""
    mask = len(slots) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def find_all(slots: Ids, known: Keys, keys: Keys, found: Ids) -> None:
    """Fill `found` with each key's position in `known`, or -1.

    The first two passes have no branch, so the CPU waits for many cache misses at once.
    """
    mask = np.uint64(len(slots) - 1)
    for at in range(len(keys)):
        found[at] = slots[(keys[at] >> np.uint64(32)) & mask]
    for at in range(len(keys)):
        prefetch(known, found[at])
    for at in range(len(keys)):
        if found[at] >= 0 and known[np.uint64(found[at])] != keys[at]:
            found[at] = slots[slot_of(slots, known, keys[at])]


@register_jitable
def sorted_place(values: Any, value: Any) -> int:
    """The value's position in a sorted array, or -1. The search has no branch that depends on the values."""
    low, left = 0, len(values)
    while left > 1:
        half = left >> 1
        low += half if values[np.uint64(low + half)] <= value else 0
        left -= half
    return low if left > 0 and values[low] == value else -1


@kernel
def indexed(keys: Keys) -> Ids:
    """Build a hash table that maps each key to its first position in `keys`."""
    slots = np.full(slot_count(len(keys)), -1, np.int32)
    for position in range(len(keys)):
        slot = slot_of(slots, keys, keys[position])
        if slots[slot] < 0:
            slots[slot] = position
    return slots


@kernel
def line_starts(codes: NDArray[np.uint32]) -> NDArray[np.int64]:
    count = 0
    for code in codes:
        count += code == 10
    starts = np.zeros(count + 1, np.int64)
    line = 0
    for at in range(len(codes)):
        if codes[at] == 10:
            line += 1
            starts[line] = at + 1
    return starts


@kernel
def whole_keys(codes: NDArray[np.uint32], starts: NDArray[np.int64]) -> Keys:
    keys = np.empty(len(starts) - 1, np.uint64)
    for string in range(len(keys)):
        keys[string] = key_between(codes, starts[string], starts[string + 1] - 1)
    return keys
