"""IdentiFinder's back-off: each estimate is mixed with a less specific one, more so if its history is rare."""

from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.trellis import Doubles
from lexitag.lexicon.hashing import SEED, Keys, mixed

Numbers = NDArray[np.int64]


def _keys(columns: Sequence[NDArray[Any]]) -> Keys:
    return reduce(mixed, (np.asarray(column).astype(np.uint64) for column in columns), np.array([SEED]))


def _look_up(keys: Keys, values: NDArray[Any], wanted: Keys) -> NDArray[Any]:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)


class BackoffLevel:
    """How often each outcome followed each history. A history is any number of columns."""

    def __init__(self, history: Sequence[Numbers], outcomes: Numbers, counts: Numbers) -> None:
        self._histories = np.broadcast_to(_keys(history), outcomes.shape)
        self._pairs, self._firsts, places = np.unique(
            _keys([*history, outcomes]), return_index=True, return_inverse=True
        )
        self._counts = np.bincount(places, counts)

    @cached_property
    def _totals(self) -> tuple[Keys, NDArray[Any], Numbers]:
        keys, places = np.unique(self._histories[self._firsts], return_inverse=True)
        return keys, np.bincount(places, self._counts), np.bincount(places)

    def estimate(self, history: Sequence[Numbers], outcomes: Numbers) -> tuple[Doubles, Doubles, Numbers]:
        """Return the outcome's relative frequency, and the history's count and distinct outcomes. Columns broadcast."""
        keys, totals, kinds = self._totals
        seen, different = (_look_up(keys, values, _keys(history)) for values in (totals, kinds))
        return _look_up(self._pairs, self._counts, _keys([*history, outcomes])) / np.maximum(seen, 1), seen, different


def direct_weight(seen: Any, different: Any, seen_before: Any = 0) -> Any:
    """lambda = (1 - c_old / c) / (1 + u / c), for a history seen c times with u outcomes, after one seen c_old
    times."""
    return np.maximum(seen - seen_before, 0) / np.maximum(seen + different, 1)


def backed_off(estimates: Sequence[tuple[Doubles, Doubles, Numbers]], last: Any) -> Doubles:
    """Interpolate the estimates, given from the most specific to the least. The remaining weight goes to `last`."""
    total: Any = 0.0
    left: Any = 1.0
    seen_before: Any = 0
    for share, seen, different in estimates:
        weight = direct_weight(seen, different, seen_before)
        total, left, seen_before = total + left * weight * share, left * (1 - weight), seen
    return np.asarray(total + left * last)
