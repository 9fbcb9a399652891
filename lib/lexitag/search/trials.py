"""Trains candidates over one encoded training set, as Spark tasks."""

import gc
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pyspark.sql import SparkSession

from lexitag.evaluation.folds import folds_of
from lexitag.features.table import Layout, Slots
from lexitag.models.crf.chain import Chain, Examples
from lexitag.models.crf.settings import CrfSettings
from lexitag.models.crf.states import States
from lexitag.models.crf.training import fit
from lexitag.search.chromosome import Recipe

Result = TypeVar("Result")
_FIXED_COST = 20
"""A training costs about this many templates' worth besides its templates."""


class Trial(NamedTuple):
    recipe: Recipe
    fold: tuple[int, int] | None = None
    """Hold out fold k of n of the training set. With None, train on all of it and score on dev."""
    kind: str = "crf"


class Bench(NamedTuple):
    """What a task needs to train and score any recipe. It holds no strings but the labels."""

    train: Examples
    dev: Examples | None
    layout: Layout
    states: States
    settings: CrfSettings
    seed: int

    def counts(self, trial: Trial) -> tuple[int, int]:
        """The numbers of right and of all predictions on the held-out sentences."""
        chain, slots, held_out = self._trained(trial)
        return chain.counts(held_out, slots)

    def path(self, trial: Trial) -> NDArray[np.int32]:
        """The state in each row of the table; -1 but in held-out sentences."""
        chain, slots, held_out = self._trained(trial)
        return chain.decode(held_out.table, slots)

    def _trained(self, trial: Trial) -> tuple[Chain, Slots, Examples]:
        train, held_out = self.train, self.dev
        if trial.fold:
            inside = folds_of(len(train.table.starts), trial.fold[1]) == trial.fold[0]
            train, held_out = train.subset(~inside), train.subset(inside)
        assert held_out is not None
        slots = self.layout.slots(trial.recipe.templates)
        settings = self.settings.model_copy(update=dict(trial.recipe.settings))
        return fit(trial.kind, train, slots, self.states, settings, self.seed), slots, held_out


class SparkBench:
    """A bench that is broadcast once, for any number of rounds of trials."""

    def __init__(self, spark: SparkSession, bench: Bench) -> None:
        self._context = spark.sparkContext
        self._shared = self._context.broadcast(bench)
        self.busy_seconds = 0.0
        """How long the average task has spent in its trials."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._shared.destroy()

    def map(self, work: Callable[[Bench, Trial], Result], trials: Sequence[Trial]) -> list[Result]:
        """A task for each core, as an RDD, which adaptive execution leaves alone."""
        if not trials:
            return []
        shared = self._shared
        hands = deal([len(trial.recipe.templates) + _FIXED_COST for trial in trials], self._context.defaultParallelism)
        tasks = self._context.parallelize([[(place, trials[place]) for place in hand] for hand in hands], len(hands))

        def play(hand: list[tuple[int, Trial]]) -> tuple[list[tuple[int, Result]], float]:
            started = time.perf_counter()
            results = [(place, work(shared.value, trial)) for place, trial in hand]
            _freeze_once()
            return results, time.perf_counter() - started

        played = tasks.map(play).collect()
        self.busy_seconds += sum(seconds for _, seconds in played) / len(played)
        found = dict(entry for results, _ in played for entry in results)
        return [found[place] for place in range(len(trials))]


@cache
def _freeze_once() -> None:
    """Spark collects a worker's garbage after each task, which would walk all of numba's objects."""
    gc.freeze()


def deal(costs: Sequence[int], hand_count: int) -> list[list[int]]:
    """The positions of `costs`, in hands of about equal sums."""
    hands: list[list[int]] = [[] for _ in range(min(hand_count, len(costs)))]
    loads = np.zeros(len(hands))
    for place in sorted(range(len(costs)), key=lambda place: -costs[place]):
        hands[loads.argmin()].append(place)
        loads[loads.argmin()] += costs[place]
    return hands
