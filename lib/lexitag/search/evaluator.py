"""Trains candidates over one encoded training set, as Spark tasks."""

import gc
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexitag.evaluation.scores import Counts
from lexitag.tagger.crf.decoding import Crf, Examples, count_matches
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.training import fit
from lexitag.tagger.features.table import Layout, Slots
from lexitag.training.designs import Design

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

Result = TypeVar("Result")
_BLOCKS = 40
_FIXED_COST = 20
"""The fixed cost of one training, counted in templates. It is used to balance the Spark tasks."""


class Trial(NamedTuple):
    kind: str
    design: Design
    fold: int | None = None
    """The fold of the training set to hold out and score on. With None, train on all of it and score on dev."""
    bars: tuple[float, ...] = ()
    """For a race: the score that it must reach on the first fold, on the first two, and so on, to continue."""
    measure: str = "f1"


class Evaluator(NamedTuple):
    """What a task needs to train and score any design. It holds no strings but the labels."""

    train: Examples
    dev: Examples | None
    layout: Layout
    states: States
    settings: CrfSettings
    seed: int
    folds: NDArray[np.int64] | None = None
    """Each training sentence's fold."""

    def counts(self, trial: Trial) -> tuple[int, int]:
        """The numbers of right and of all predictions on the held-out sentences."""
        crf, slots, held_out = self._train_trial(trial)
        return crf.counts(held_out, slots)

    def race(self, trial: Trial) -> list[int]:
        """Return the correct, predicted and gold counts of each fold, and stop once the score is below its bar."""
        found: list[int] = []
        for fold, bar in enumerate([*trial.bars, 0.0]):
            found += self.blocks(trial._replace(fold=fold), 1)
            if getattr(Counts(*np.reshape(found, (-1, 3)).sum(axis=0)), trial.measure) < bar:
                break
        return found

    def blocks(self, trial: Trial, count: int = _BLOCKS) -> list[int]:
        """Cut the held-out sentences into `count` blocks, and return the correct, predicted and gold counts of each."""
        crf, slots, (table, gold, known) = self._train_trial(trial)
        path = known.judged(crf.decode(table, slots), gold, self.states)
        kinds, found = (self.states.continues, self.states.closes), list[int]()
        for bounds in zip(np.array_split(table.starts, count), np.array_split(table.ends, count), strict=True):
            found += [*count_matches(path, gold, *bounds, *kinds), count_matches(gold, gold, *bounds, *kinds)[0]]
        return found

    def path(self, trial: Trial) -> NDArray[np.int32]:
        """Return the predicted state for each row of the table. Rows outside the held-out sentences get -1."""
        crf, slots, held_out = self._train_trial(trial)
        return crf.decode(held_out.table, slots)

    def _train_trial(self, trial: Trial) -> tuple[Crf, Slots, Examples]:
        train, held_out = self.train, self.dev
        if trial.fold is not None:
            inside = np.equal(np.asarray(self.folds), trial.fold)
            train, held_out = train.subset(~inside), train.subset(inside)
        assert held_out is not None
        slots = self.layout.slots(trial.design.templates)
        settings = self.settings.model_copy(update=dict(trial.design.settings))
        return fit(trial.kind, train, slots, self.states, settings, self.seed), slots, held_out


class SparkEvaluator:
    """An evaluator that is broadcast once, for any number of rounds of trials."""

    def __init__(self, spark: "SparkSession", evaluator: Evaluator) -> None:
        self._context = spark.sparkContext
        self._shared = self._context.broadcast(evaluator)
        self.busy_seconds = 0.0
        """How long the average task has spent in its trials."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._shared.destroy()

    def map(self, work: Callable[[Evaluator, Trial], Result], trials: Sequence[Trial]) -> list[Result]:
        """Run `work` on each trial, in one task a core. It uses an RDD, which adaptive execution leaves alone."""
        if not trials:
            return []
        shared = self._shared
        partitions = balanced_partitions(
            [len(trial.design.templates) + _FIXED_COST for trial in trials], self._context.defaultParallelism
        )
        tasks = self._context.parallelize(
            [[(place, trials[place]) for place in partition] for partition in partitions], len(partitions)
        )

        def run_partition(partition: list[tuple[int, Trial]]) -> tuple[list[tuple[int, Result]], float]:
            started = time.perf_counter()
            results = [(place, work(shared.value, trial)) for place, trial in partition]
            _freeze_once()
            return results, time.perf_counter() - started

        finished = tasks.map(run_partition).collect()
        self.busy_seconds += sum(seconds for _, seconds in finished) / len(finished)
        found = dict(entry for results, _ in finished for entry in results)
        return [found[place] for place in range(len(trials))]


@cache
def _freeze_once() -> None:
    """Exempt existing objects from garbage collection. Spark runs it after each task, and numba has many objects."""
    gc.freeze()


def balanced_partitions(costs: Sequence[int], count: int) -> list[list[int]]:
    """The positions of `costs`, in partitions of about equal sums."""
    partitions: list[list[int]] = [[] for _ in range(min(count, len(costs)))]
    loads = np.zeros(len(partitions))
    for place in sorted(range(len(costs)), key=lambda place: -costs[place]):
        partitions[loads.argmin()].append(place)
        loads[loads.argmin()] += costs[place]
    return partitions
