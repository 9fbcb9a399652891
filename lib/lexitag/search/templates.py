"""The search over sets of templates. It trains nothing itself, and stores nothing."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from lexitag.evaluation.pareto import hypervolume, minimal_spacing, non_dominated
from lexitag.search.chromosome import Chromosome
from lexitag.search.nsga import Bits, Breeding, Costs, evolve
from lexitag.search.selection import Candidate, Generation, Quality, costs_of, ranked
from lexitag.search.settings import SearchSettings
from lexitag.training.designs import Design

FitnessFunction = Callable[[Sequence[Design]], list[Quality]]
"""Trains each design and scores it. The same design must always get the same scores."""

CostFunction = Callable[[Sequence[int]], tuple[float, float]]
"""The speed and the megabytes of a model with these templates."""

_LEAST_GAIN = 5e-3  # of hypervolume: half a point of F1 along the whole front
_CEILING = 1.01


class TemplateSearch:
    def __init__(
        self,
        chromosome: Chromosome,
        evaluate: FitnessFunction,
        costs: CostFunction,
        settings: SearchSettings,
        seed: int,
    ) -> None:
        speed, megabytes = costs(range(chromosome.pool_size))
        self._cost_function = costs
        self._ceilings = chromosome.pool_size + 1, _CEILING / speed, _CEILING * megabytes
        self._chromosome = chromosome
        self._evaluate = evaluate
        self._settings = settings
        self._seed = seed
        self._by_design: dict[Design, Candidate] = {}
        self.front: list[Candidate] = []
        """The candidates so far that no other dominates, ordered from the fewest templates to the most."""
        self.history: list[Generation] = []

    @property
    def candidates(self) -> list[Candidate]:
        return list(self._by_design.values())

    def generations(self) -> Iterator[Generation]:
        """Run the search, pausing after each generation."""
        settings, chromosome = self._settings, self._chromosome
        if settings.generations == 0:
            self.front = self.score([chromosome.seed])
            return
        random = np.random.default_rng([self._seed, 1])
        first = chromosome.first_generation(settings.population, settings.start == "seeded", random)
        breeding = Breeding(settings.population, settings.crossover, settings.mutation)
        generations = evolve(first, self._breed, len(settings.objectives), chromosome.repair, breeding, self._seed)
        for generation in islice(generations, settings.generations):
            points = self._costs(self.front)
            self.history.append(
                Generation(
                    generation=generation,
                    trained=len(self._by_design),
                    best_f1=max(candidate.dev.f1 for candidate in self._by_design.values()),
                    hypervolume=hypervolume(points),
                    spacing=minimal_spacing(points),
                )
            )
            yield self.history[-1]
            if self._has_stalled():
                return

    def score(self, designs: Sequence[Design], generation: int = 0) -> list[Candidate]:
        """The candidates of these designs. Only those never seen before are trained."""
        new = [design for design in dict.fromkeys(designs) if design not in self._by_design]
        for design, quality in zip(new, self._evaluate(new) if new else [], strict=True):
            speed, megabytes = self._cost_function(design.templates)
            self._by_design[design] = Candidate(
                number=len(self._by_design) + 1,
                generation=generation,
                templates=list(design.templates),
                settings=dict(design.settings),
                dev=quality,
                speed=speed,
                megabytes=megabytes,
            )
        return [self._by_design[design] for design in designs]

    def _breed(self, rows: Bits) -> Costs:
        offspring = self.score([self._chromosome.design(row) for row in rows], len(self.history) + 1)
        rivals = ranked([*self.front, *offspring], self._settings.measure)
        front = [rivals[row] for row in non_dominated(self._costs(rivals))]
        self.front = sorted(front, key=lambda candidate: (len(candidate.templates), candidate.number))
        return self._costs(offspring)

    def _costs(self, candidates: Sequence[Candidate]) -> Costs:
        return costs_of(candidates, self._settings.objectives, self._ceilings)

    def _has_stalled(self) -> bool:
        patience = self._settings.patience
        if patience is None or len(self.history) <= patience:
            return False
        return self.history[-1].hypervolume - self.history[-1 - patience].hypervolume < _LEAST_GAIN
