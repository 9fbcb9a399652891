"""Scores candidates on folds, and stops one as soon as a baseline that costs no more is ahead of it.

The baselines are fixed, so a candidate's score depends on no other candidate and on no order of work.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from lexitag.search.selection import Quality
from lexitag.training.designs import Design

Race = Callable[[list[tuple[Design, tuple[float, ...]]]], list[Sequence[int]]]
"""A function that races each design against its bars, and returns the counts of `Evaluator.race`."""

_SLACK = 0.001


class Racing:
    def __init__(
        self,
        race: Race,
        baselines: Sequence[Design],
        costs: Callable[[Design], Sequence[float]],
        folds: int,
        measure: str,
    ) -> None:
        """The first baseline is the seed. `costs` gives the objectives that need no training; lower is better."""
        self._race, self._costs, self._folds, self._measure = race, costs, folds, measure
        found = race([(each, (0.0,) * (folds - 1)) for each in baselines])
        self._baselines = dict(zip(baselines, map(_accumulate_counts, found), strict=True))
        self._their_costs = np.array(list(map(costs, baselines))).reshape(len(baselines), -1)

    def __call__(self, designs: Sequence[Design]) -> list[Quality]:
        """Score designs. For one that stops early, its gap to the seed is extrapolated to the other folds."""
        seed, qualities = next(iter(self._baselines.values())), []
        for counts in map(_accumulate_counts, self._race([(each, self._bars(each)) for each in designs])):
            whole, reached = seed[-1], seed[len(counts) - 1]
            if len(counts) < self._folds:
                counts = whole + (counts - reached) * whole[2] / max(reached[2], 1)
            correct, predicted, gold = np.maximum(counts[-1], 0).tolist()
            qualities.append(Quality.of(min(correct, predicted, gold), predicted, gold))
        return qualities

    def _bars(self, design: Design) -> tuple[float, ...]:
        bars = np.zeros(self._folds - 1)
        costs_no_more = [(theirs <= self._costs(design)).all() for theirs in self._their_costs]
        for counts, is_rival in zip(self._baselines.values(), costs_no_more, strict=True):
            if is_rival and design not in self._baselines:
                bars = np.maximum(bars, [getattr(Quality.of(*each), self._measure) - _SLACK for each in counts[:-1]])
        return tuple(bars.tolist())


def _accumulate_counts(counts: Sequence[int]) -> NDArray[np.float64]:
    """[fold, 3]: the counts up to and including each fold."""
    return np.reshape(counts, (-1, 3)).cumsum(axis=0, dtype=np.float64)
