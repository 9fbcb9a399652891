"""The stored result of a search, and the choice of one candidate from it. Scores run from 0 to 1."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from lexitag.errors import LexitagError
from lexitag.evaluation.pareto import Points, knee
from lexitag.evaluation.scores import Counts
from lexitag.search.settings import COSTS, Objective, SearchSettings
from lexitag.tagger.features.templates import Template
from lexitag.training.inputs import Recipe

_BEATS = 1.28
"""Standard errors by which a finalist must beat the seed: a one-sided test at 10%."""


class Quality(BaseModel):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, correct: Any, predicted: Any, gold: Any) -> Self:
        counts = Counts(correct, predicted, gold)
        return cls(precision=counts.precision, recall=counts.recall, f1=counts.f1)


class Candidate(BaseModel):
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


class Finalist(BaseModel):
    candidate: Candidate
    held_out: Quality
    """Its scores by cross-validation on the training file."""
    blocks: list[int] = []
    """The right, predicted and gold counts in each run of held-out sentences."""

    def lead(self, other: "Finalist", measure: Objective) -> tuple[float, float]:
        """Return its lead in score over `other`, and the lead's standard error by a paired jackknife over blocks."""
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


class Member(NamedTuple):
    place: int | None
    """Its position on the front, counted from 1, or None for a finalist that is not on the front."""
    templates: list[str]
    precision: float
    recall: float
    f1: float
    held_out: float | None
    chosen: bool
    settings: dict[str, Any]
    speed: float | None = None
    megabytes: float | None = None


class Selection(BaseModel):
    pool: list[str]
    """Every template that was on offer."""
    objectives: list[Objective]
    front: list[Candidate]
    """The Pareto front, ordered from the fewest templates to the most."""
    finalists: list[Finalist]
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
        qualities = [(finalist.candidate, finalist.held_out) for finalist in self.finalists]
        qualities = qualities or [(candidate, candidate.dev) for candidate in self.front]
        scored = [(candidate, getattr(quality, settings.measure)) for candidate, quality in qualities]
        least = max(score for _, score in scored) - (settings.within / 100 if settings.choose == "smallest" else 0)
        near = [(len(candidate.templates), -score, candidate) for candidate, score in scored if score >= least - 1e-12]
        return min(near, key=lambda entry: entry[:2])[2]

    def recipes(self, settings: SearchSettings) -> list[Recipe]:
        """Return the recipes to train: the chosen candidate and, where costs count, cheaper ones for a budget."""
        chosen = self.choose(settings)
        weighs_costs = settings.has_budget or not {"speed", "size"}.isdisjoint(settings.objectives)
        cheaper = cheaper_candidates(self, chosen) if weighs_costs and not settings.member else []
        return [
            Recipe([*map(Template.parse, self.templates(each))], each.settings, each.number)
            for each in [chosen, *cheaper]
        ]

    def _choose_cheapest(self, measure: Objective, within: float) -> Candidate:
        """The one-standard-error rule. The seed counts as the best unless a paired test says that another is better."""
        leads = [(each, *each.lead(self.finalists[0], measure)) for each in self.finalists]
        better = [each for each, lead, error in leads if lead > _BEATS * error]
        best = max(better, key=lambda each: getattr(each.held_out, measure), default=self.finalists[0])
        losses = [(each.candidate, *best.lead(each, measure)) for each in self.finalists]
        near = [(each, loss) for each, loss, error in losses if loss <= min(error, within) + 1e-12]
        return min(near, key=lambda pair: (prod(cost_of(pair[0], self.objectives)), pair[1]))[0]

    def members(self, chosen: Candidate) -> list[Member]:
        """The front and the finalists, from the fewest templates to the most."""
        held_out = {finalist.candidate.number: finalist.held_out.f1 for finalist in self.finalists}
        places = {candidate.number: place for place, candidate in enumerate(self.front, 1)}
        shown = {each.number: each for each in [*self.front, *(finalist.candidate for finalist in self.finalists)]}
        return [
            Member(
                places.get(number),
                self.templates(each),
                **each.dev.model_dump(),
                held_out=held_out.get(number),
                chosen=number == chosen.number,
                settings=each.settings,
                speed=each.speed,
                megabytes=each.megabytes,
            )
            for number, each in sorted(shown.items(), key=lambda entry: len(entry[1].templates))
        ]

    def table(self, chosen: Candidate) -> str:
        """`members` as lines of text."""
        lines = ["member  templates  speed      MB  precision  recall      F1  cross-validated F1"]
        for each in self.members(chosen):
            held_out = "" if each.held_out is None else f"{100 * each.held_out:.2f}"
            costs = f"{each.speed:5.1f}  {each.megabytes:6.1f}" if each.speed else ""
            line = (
                f"{each.place or '-':>6}  {len(each.templates):9}  {costs:13}  {100 * each.precision:9.2f}  "
                f"{100 * each.recall:6.2f}  {100 * each.f1:6.2f}  {held_out:>18}"
            )
            notes = [f"{name}={value}" for name, value in each.settings.items()]
            lines.append("  ".join([line, *notes, "chosen" * each.chosen]).rstrip())
        return "\n".join(lines)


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
