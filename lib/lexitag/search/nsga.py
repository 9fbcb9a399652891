"""pymoo's NSGA-II over strings of bits, a generation at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.problem import Problem
from pymoo.core.repair import Repair
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.ux import UniformCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation

Config.warnings["not_compiled"] = False  # it would print to standard output

Bits = NDArray[np.bool_]
Costs = NDArray[np.float64]


@dataclass(frozen=True)
class Breeding:
    population: int
    crossover: float = 0.8
    mutation: float | None = None
    """The probability that each bit flips. With None, one bit of each string flips on average."""


class _Repair(Repair):
    def __init__(self, repair: Callable[[Bits, np.random.Generator], Bits]) -> None:
        super().__init__()
        self._repair = repair

    def _do(self, problem: Problem, strings: Bits, random_state: np.random.Generator, **_: Any) -> Bits:
        return self._repair(strings, random_state)


def evolve(
    first: Bits,
    costs: Callable[[Bits], Costs],
    objective_count: int,
    repair: Callable[[Bits, np.random.Generator], Bits],
    breeding: Breeding,
    seed: int,
) -> Iterator[int]:
    """Breed from the rows of `first` so as to lower `costs`, and yield each finished generation's number, from 1.

    `repair` turns any rows into allowed ones. The search depends only on the seed and on the costs, so
    it can be replayed from stored costs. It ends by itself only when mating finds nothing new.
    """
    algorithm = NSGA2(
        pop_size=breeding.population,
        sampling=first,
        crossover=UniformCrossover(prob=breeding.crossover),
        mutation=BitflipMutation(prob_var=breeding.mutation),
        repair=_Repair(repair),
        eliminate_duplicates=True,
    )
    problem = Problem(n_var=first.shape[1], n_obj=objective_count, xl=0, xu=1, vtype=bool)
    algorithm.setup(problem, seed=seed, termination=NoTermination())
    generation = 0
    while (offspring := algorithm.ask()) is not None:
        offspring.set("F", costs(offspring.get("X")))
        algorithm.tell(infills=offspring)
        generation += 1
        yield generation


def numbers_of(bits: Bits) -> NDArray[np.int64]:
    """Read the last axis as a Gray code, in which neighbouring numbers differ by one flip."""
    binary = np.logical_xor.accumulate(bits, axis=-1)
    return binary @ (1 << np.arange(bits.shape[-1])[::-1])


def bits_of(numbers: NDArray[np.int64], width: int) -> Bits:
    """The Gray codes of `numbers`, along a new last axis."""
    gray = numbers ^ (numbers >> 1)
    return ((gray[..., None] >> np.arange(width)[::-1]) & 1).astype(bool)
