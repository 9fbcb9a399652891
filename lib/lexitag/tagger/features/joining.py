"""Kernels that fill the feature table: they hash each template group's keys together and look up the result."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import prefetch
from lexitag.lexicon.hashing import ABSENT, SEED, Ids, Keys, find_all, indexed, mixed
from lexitag.tagger.features.columns import Place
from lexitag.tagger.features.templates import Cell

Group = tuple[Cell, ...]
Numbers = NDArray[np.int64]
_EDGE = np.uint64(2**64 - 1)
_FEW_ROWS = 48


class Index(NamedTuple):
    """The look-up tables of several template groups: their cells, known keys and hash slots, concatenated."""

    cells: Numbers
    """The cells of all the groups, in the layout that `cells_of` returns."""
    groups: Numbers
    """For each group, where its cells, its table columns, its keys and its slots start. A last row has the ends."""
    keys: Keys
    slots: Ids

    @classmethod
    def of(cls, vocabularies: Mapping[Group, Keys], place: Callable[[str], Place]) -> "Index":
        tables = list(map(indexed, vocabularies.values()))
        pairs = zip(vocabularies.items(), tables, strict=True)
        sizes = [(len(group), place(group[0].column).width, len(keys), len(table)) for (group, keys), table in pairs]
        return cls(
            cells_of(tuple(cell for group in vocabularies for cell in group), place),
            np.cumsum([(0, 0, 0, 0), *sizes], axis=0, dtype=np.int64),
            np.concatenate([np.zeros(0, np.uint64), *vocabularies.values()]),
            np.concatenate([np.zeros(0, np.int32), *tables]),
        )


def cells_of(group: Group, place: Callable[[str], Place]) -> Numbers:
    """Return each cell's offset, whether it reads token keys or word keys, and its position among those."""
    return np.array([(row, *place(name)[:2]) for row, name in group], np.int64).reshape(-1, 3)


@kernel
def counted(count: int) -> Ids:
    """The numbers below `count`. numba takes far longer to compile `np.arange`."""
    numbers = np.empty(count, np.int32)
    for number in range(count):
        numbers[number] = number
    return numbers


@kernel
def table_rows(types: Ids, bounds: Numbers, edge: Any, margin: int) -> tuple[Ids, Ids]:
    """Return each table row's word and token. `margin` rows of the word `edge` surround each sentence."""
    size = len(types) + margin * len(bounds)
    words, places = np.full(size, edge, np.int32), np.zeros(size, np.int32)
    for sentence in range(len(bounds) - 1):
        gap = margin * (sentence + 1)
        for token in range(bounds[sentence], bounds[sentence + 1]):
            words[token + gap], places[token + gap] = types[token], token
    return words, places


@kernel
def join(by_word: Keys, by_token: Keys, cells: Numbers, words: Ids, places: Ids, edge: Any, joined: Keys) -> None:
    """Fills `joined[place in a bag, row]` with the hash of a group's cells."""
    for cell in range(len(cells)):
        shift, per_token, first = cells[cell, 0], cells[cell, 1], cells[cell, 2]
        for place in range(len(joined)):
            for row in range(len(words)):
                at = row + shift
                if not 0 <= at < len(words) or words[at] == edge:
                    key = np.uint64(ABSENT) if place else _EDGE
                else:
                    key = by_token[places[at], first + place] if per_token else by_word[words[at], first + place]
                if cell:
                    joined[place, row] = mixed(joined[place, row], key)
                else:
                    joined[place, row] = mixed(SEED, key) if key else key


@kernel
def values_of(index: Any, by_word: Keys, by_token: Keys, words: Ids, places: Ids, edge: Any) -> Ids:
    """Return, for each row, the number of each group's value, counted from 1, or 0 if the `Index` lacks the value."""
    if len(words) <= _FEW_ROWS:
        return _values_of_few(index, by_word, by_token, words, places, edge)
    cells, groups, keys, slots = index
    widest = 0
    for group in range(len(groups) - 1):
        widest = max(widest, groups[group + 1, 1] - groups[group, 1])
    values, joined = np.empty((len(words), groups[-1, 1]), np.int32), np.empty((widest, len(words)), np.uint64)
    found = np.empty(len(words), np.int32)
    for group in range(len(groups) - 1):
        first, width = groups[group, 1], groups[group + 1, 1] - groups[group, 1]
        join(by_word, by_token, cells[groups[group, 0] : groups[group + 1, 0]], words, places, edge, joined[:width])
        known, table = keys[groups[group, 2] : groups[group + 1, 2]], slots[groups[group, 3] : groups[group + 1, 3]]
        for place in range(width):
            find_all(table, known, joined[place], found)
            for row in range(len(words)):
                values[row, first + place] = found[row] + 1 if joined[place, row] else 0
    return values


@kernel
def _values_of_few(index: Any, by_word: Keys, by_token: Keys, words: Ids, places: Ids, edge: Any) -> Ids:
    """A few rows have too few cache misses in one group to hide each other, so each pass goes over all the groups."""
    (cells, groups, keys, slots), rows, high = index, len(words), np.uint64(32)
    values, joined = np.empty((rows, groups[-1, 1]), np.int32), np.empty((groups[-1, 1], rows), np.uint64)
    for group in range(len(groups) - 1):
        own, first, last = cells[groups[group, 0] : groups[group + 1, 0]], groups[group, 1], groups[group + 1, 1]
        join(by_word, by_token, own, words, places, edge, joined[first:last])
        table, mask = groups[group, 3], groups[group + 1, 3] - groups[group, 3] - 1
        for place in range(first, last):
            for row in range(rows):
                values[row, place] = slot = np.int64(joined[place, row] >> high) & mask
                prefetch(slots, table + slot)
    for group in range(len(groups) - 1):
        for place in range(groups[group, 1], groups[group + 1, 1]):
            for row in range(rows):
                prefetch(keys, groups[group, 2] + slots[np.uint64(groups[group, 3] + values[row, place])])
    for group in range(len(groups) - 1):
        known, table, mask = groups[group, 2], groups[group, 3], groups[group + 1, 3] - groups[group, 3] - 1
        for place in range(groups[group, 1], groups[group + 1, 1]):
            for row in range(rows):
                key, slot = joined[place, row], np.int64(values[row, place])
                found = slots[np.uint64(table + slot)]
                while found >= 0 and keys[np.uint64(known + found)] != key:
                    slot = (slot + 1) & mask
                    found = slots[np.uint64(table + slot)]
                values[row, place] = found + 1 if key else 0
    return values
