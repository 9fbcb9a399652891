"""Columns that come from the lexicon."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import ABSENT, ZERO, Ids, Keys
from lexitag.lexicon.lexicon import HEAD, LOWER_CASE, OWN, SIMILAR_WORDS, STEM, TITLE_CASE

FAMILIES = CLASSES, SIMILAR, CLUSTERS, COUNTS = (
    "word classes",
    "similar words",
    "spectral clusters",
    "counts and parts of words",
)
ROUTES = ("", "stem_", "head_", "common_")
"""Prefixes of cluster columns: the word's own cluster, or a related word's. The order is that of `Lexicon.look_up`."""


def family_of(column: str) -> str:
    """Which of FAMILIES a column from the lexicon belongs to."""
    marks = ("class",), ("similar", "neighbours"), ("cluster",), ("",)
    return next(family for family, parts in zip(FAMILIES, marks, strict=True) if any(part in column for part in parts))


def lexical_columns(clusters: Iterable[str], classes: bool = True, similar: bool = True) -> dict[str, int]:
    """Return each lexicon column's width, in the order of `write_lexical`. `class` is last, since it is per token."""
    columns = dict.fromkeys(("frequency", "capitalised", "stem", "head"), 1)
    if similar:
        columns |= {f"similar{rank + 1}": 1 for rank in range(SIMILAR_WORDS)} | {"neighbours": 1 + SIMILAR_WORDS}
    columns |= {route + name: 1 for name in clusters for route in ROUTES}
    return columns | ({"class": 1} if classes else {})


@kernel
def write_lexical(
    ids: Ids, counts: NDArray[np.int64], similar: Ids, clusters: NDArray[np.int16], keys: Keys, first: int
) -> None:
    """Writes each word's keys into its row, from the place `first` on. `ids` are those of `Lexicon.look_up`.

    `frequency` is the count's number of binary digits. `capitalised` says how much more often the raw text has the
    word with a capital than without, in powers of four.
    """
    for word in range(len(ids)):
        own, digits = ids[word, OWN], 0
        while own >= 0 and counts[own] >> digits:
            digits += 1
        upper = counts[ids[word, TITLE_CASE]] if ids[word, TITLE_CASE] >= 0 else 0
        lower = counts[ids[word, LOWER_CASE]] if ids[word, LOWER_CASE] >= 0 else 0
        odds = min(max(int(np.rint(np.log2((upper + 0.5) / (lower + 0.5)) / 2)), -4), 4) + 4
        keys[word, first], keys[word, first + 1] = ZERO + digits, ZERO + (odds if upper + lower else -1)
        keys[word, first + 2], keys[word, first + 3] = ZERO + ids[word, STEM], ZERO + ids[word, HEAD]
        place = first + 4
        if similar.shape[1]:
            keys[word, place + SIMILAR_WORDS] = ZERO + own if own >= 0 else ABSENT
            for rank in range(SIMILAR_WORDS):
                other = similar[own, rank] if own >= 0 else -1
                keys[word, place + rank] = ZERO + other
                keys[word, place + SIMILAR_WORDS + 1 + rank] = ZERO + other if other >= 0 else ABSENT
            place += 2 * SIMILAR_WORDS + 1
        for partition in range(clusters.shape[1]):
            for route in range(len(ROUTES)):
                keys[word, place] = ZERO + (clusters[ids[word, route], partition] if ids[word, route] >= 0 else -1)
                place += 1
