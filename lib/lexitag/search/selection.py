"""The stored result of a search, and the choice of one candidate from it. Scores run from 0 to 1."""

from collections.abc import Sequence
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, model_validator

from lexitag.errors import LexitagError
from lexitag.evaluation.pareto import Points, knee
from lexitag.evaluation.scores import Counts
from lexitag.search.settings import COSTS, Objective, SearchSettings
from lexitag.training.designs import Design

_BEATS = 2.5
"""Standard errors by which a finalist must beat the seed. They are many, since it was picked for its luck."""


class Quality(BaseModel):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, correct: Any, predicted: Any, gold: Any) -> Self:
        counts = Counts(correct, predicted, gold)
        return cls(precision=counts.precision, recall=counts.recall, f1=counts.f1)

    @classmethod
    def of_blocks(cls, blocks: ArrayLike) -> Self:
        """`blocks` has the right, predicted and gold counts of each run of sentences."""
        return cls.of(*np.reshape(blocks, (-1, 3)).sum(axis=0).tolist())


class Candidate(BaseModel):
    """A design that the search has tried, with its scores."""

    number: int
    """The candidate's number, counted from 1 in the order of training."""
    generation: int
    """The generation that first held it; 0 for a finalist that the search itself never tried."""
    templates: list[int]
    """The positions of its templates in the pool."""
    settings: dict[str, Any]
    """The trainer's settings that `search.tune` let it choose."""
    dev: Quality
    """Its scores in the search, which trains briefly, and on a sample if the training file is large."""
    speed: float | None = None
    """The linear model's speed, where the fullest model has 1. A stored search may lack this and `megabytes`."""
    megabytes: float | None = None
    held_out: Quality | None = None
    """For a finalist: its scores by cross-validation on the training file."""
    tuning: Quality | None = None
    """For a finalist: its scores on the sentences that tune, if there are any."""
    blocks: list[int] = []
    """For a finalist: the right, predicted and gold counts in each run of held-out sentences."""

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, values: Any) -> Any:
        """A search that release 0.3.0 stored has a finalist's own fields under `candidate`."""
        return values["candidate"] | values if isinstance(values, dict) and "candidate" in values else values

    @property
    def design(self) -> Design:
        return Design(tuple(self.templates), tuple(self.settings.items()))

    def lead(self, other: "Candidate", measure: Objective) -> tuple[float, float]:
        """Return a finalist's lead over another, and the lead's standard error by a paired jackknife over blocks."""
        lead = getattr(self.held_out, measure) - getattr(other.held_out, measure)
        if not self.blocks:
            return lead, 0.0
        own, others = (np.reshape(each.blocks, (-1, 3)) for each in (self, other))
        pairs = zip((own.sum(axis=0) - own).tolist(), (others.sum(axis=0) - others).tolist(), strict=True)
        leads = [getattr(Counts(*one), measure) - getattr(Counts(*two), measure) for one, two in pairs]
        return lead, float(np.std(leads) * np.sqrt(len(leads) - 1))


class Generation(BaseModel):
    generation: int
    trained: int
    """The number of distinct candidates trained so far."""
    best_f1: float
    hypervolume: float
    spacing: float


class Selection(BaseModel):
    pool: list[str]
    """Every template that was on offer."""
    objectives: list[Objective]
    front: list[Candidate]
    """The Pareto front, ordered from the fewest templates to the most."""
    finalists: list[Candidate]
    """The candidates that were cross-validated. The seed comes first."""
    history: list[Generation]
    cloud: list[tuple[int, float, float, float]]
    """Template count, precision, recall and F1 in the search, for every candidate."""

    def templates(self, candidate: Candidate) -> list[str]:
        return [self.pool[position] for position in candidate.templates]

    def choose(self, settings: SearchSettings) -> Candidate:
        """The candidate that `choose`, `within` and `member` ask for."""
        if settings.member is not None:
            if settings.member > len(self.front):
                raise LexitagError(f"search.member = {settings.member}: the front has members 1 to {len(self.front)}.")
            return self.front[settings.member - 1]
        if settings.choose == "knee":
            front = ranked(self.front, settings.measure)
            return front[knee(costs_of(front, self.objectives, [1.0] * 3))]
        if settings.choose == "cheapest" and self.finalists:
            return self._choose_cheapest(settings.measure, settings.within / 100)
        qualities = [(each, each.held_out or each.dev) for each in self.finalists or self.front]
        scored = [(candidate, getattr(quality, settings.measure)) for candidate, quality in qualities]
        least = max(score for _, score in scored) - (settings.within / 100 if settings.choose == "smallest" else 0)
        near = [(len(candidate.templates), -score, candidate) for candidate, score in scored if score >= least - 1e-12]
        return min(near, key=lambda entry: entry[:2])[2]

    def designs(self, settings: SearchSettings) -> list[Design]:
        """Return the designs to fit: the chosen candidate's and, where costs count, cheaper ones for a budget."""
        chosen = self.choose(settings)
        weighs_costs = settings.has_budget or not {"speed", "size"}.isdisjoint(settings.objectives)
        cheaper = cheaper_candidates(self, chosen) if weighs_costs and not settings.member else []
        return [each.design._replace(candidate=each.number) for each in [chosen, *cheaper]]

    def _choose_cheapest(self, measure: Objective, within: float) -> Candidate:
        """The cheapest finalist that loses nothing beside the seed, in cross-validation and on the sentences that tune.

        One that beats the seed beyond doubt is taken, unless a cheaper one is as good within a standard error.
        """
        seed = self.finalists[0]
        least = getattr(seed.tuning, measure, 0)
        safe = [each for each in self.finalists if getattr(each.tuning, measure, 0) >= least]
        leads = [(each, *each.lead(seed, measure)) for each in safe]
        better = [each for each, lead, error in leads if lead > _BEATS * error]
        best = max(better, key=lambda each: getattr(each.held_out, measure), default=seed)
        losses = [(each, *best.lead(each, measure)) for each, lead, _ in leads if lead >= 0]
        near = [(each, loss) for each, loss, error in losses if loss <= min(error, within) + 1e-12]
        return min(near, key=lambda pair: (prod(cost_of(pair[0], self.objectives)), pair[1]))[0]

    def rows(self, chosen: Candidate) -> list[dict[str, Any]]:
        """The front and the finalists, from the fewest templates to the most, as `run --json` gives them.

        A row's `place` is its position on the front from 1, or None for a finalist that is not on the front.
        """
        places = {candidate.number: place for place, candidate in enumerate(self.front, 1)}
        shown = {each.number: each for each in [*self.front, *self.finalists]}
        return [
            {
                "place": places.get(each.number),
                "templates": self.templates(each),
                **each.dev.model_dump(),
                "held_out": each.held_out and each.held_out.f1,
                "chosen": each.number == chosen.number,
                **each.model_dump(include={"settings", "speed", "megabytes"}),
            }
            for each in sorted(shown.values(), key=lambda each: len(each.templates))
        ]

    def gain(self, chosen: Candidate) -> str:
        """One sentence on what the chosen candidate bought beside the default templates."""
        seed = self.finalists[0] if self.finalists else chosen
        if chosen.number == seed.number or not (seed.speed and seed.megabytes and chosen.speed and chosen.megabytes):
            return "The search found nothing that is shown to be as good as the default templates, so those are kept."
        return (
            f"The search chose {len(chosen.templates)} templates in place of {len(seed.templates)}. Their linear model "
            f"has {chosen.megabytes / seed.megabytes:.0%} of the size and {chosen.speed / seed.speed:.0%} of the speed."
        )


def ranked(candidates: Sequence[Candidate], measure: Objective) -> list[Candidate]:
    """Sort candidates by their score in the search, best first. Ties go to fewer templates, and then to the earlier."""
    return sorted(candidates, key=lambda each: (-getattr(each.dev, measure), len(each.templates), each.number))


def cheaper_candidates(selection: Selection, chosen: Candidate) -> list[Candidate]:
    """Return the best candidates that are 4/3 and 5/3 as fast as `chosen`, and those of a half and a tenth its size."""
    if not chosen.speed or not chosen.megabytes:
        return []
    members = ranked(selection.front, "f1")
    limits = [(chosen.speed * factor, np.inf) for factor in (4 / 3, 5 / 3)]
    limits += [(0, chosen.megabytes * share) for share in (0.5, 0.1)]
    found = (
        next((each for each in members if (each.speed or 0) >= speed and (each.megabytes or 0) <= size), chosen)
        for speed, size in limits
    )
    return list({each.number: each for each in found if each.number != chosen.number}.values())


def cost_of(candidate: Candidate, objectives: Sequence[Objective]) -> list[float]:
    """Return a candidate's cost for each objective in `COSTS`, or its number of templates if there is none."""
    return [_cost(candidate, name) for name in objectives if name in COSTS] or [len(candidate.templates)]


def _cost(candidate: Candidate, name: str) -> float:
    costs = len(candidate.templates), 1 / (candidate.speed or 1), candidate.megabytes or 1
    return costs[COSTS.index(name)]


def costs_of(candidates: Sequence[Candidate], objectives: Sequence[Objective], ceilings: Sequence[float]) -> Points:
    """Return [candidate, objective] costs: 1 minus a score, or one of `COSTS` divided by its entry in `ceilings`."""

    def cost(each: Candidate, name: str) -> float:
        return _cost(each, name) / ceilings[COSTS.index(name)] if name in COSTS else 1 - getattr(each.dev, name)

    return np.array([[cost(each, name) for name in objectives] for each in candidates])
