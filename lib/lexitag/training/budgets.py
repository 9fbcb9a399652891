"""Measures taggers at each level of pruning, and chooses the best within a budget or the smallest as good."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import ceil, floor, inf
from typing import NamedTuple

import numpy as np

from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.evaluation.pareto import non_dominated
from lexitag.evaluation.predicting import judged
from lexitag.evaluation.scores import score
from lexitag.storage.model_folder import megabytes_of
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.model import Model
from lexitag.training.costs import tagging_time
from lexitag.training.designs import Design
from lexitag.training.pruning import Pruner
from lexitag.training.settings import BudgetSettings

_MOST_TOKENS = 40_000
_MOST_TRAINING_TOKENS = 8000
_MOST_CHANGE = 0.02
_MOST_LOSS = 0.002
"""Without a budget, pruning goes on while it changes no more of the model's output, and dev loses no more F1."""
_LARGE_MEGABYTES = 75
_LARGE_LEEWAY = 3
"""A larger model may change so many times as much. Otherwise chance on dev would often keep it half as large again."""
_MOST_FURTHER_CHANGE = 0.05
_SPARE_MEGABYTES = 0.0004
"""For numbers in the manifest that come out a few digits longer."""


class Tradeoff(NamedTuple):
    """The measures of one fitted design at one level of pruning."""

    model: int
    """The design's number, in the order of fitting."""
    level: int
    """How far it is pruned; 0 is not at all."""
    candidate: int
    """The number of the search's candidate whose templates it has, or 0 without a search."""
    templates: int
    width: int
    """The width of its network, or 0 for none."""
    pretrained: bool
    f1: float
    agreement: float
    """Its F1 against the output of the same model unpruned."""
    speed: float
    megabytes: float
    network_share: float = 1.0
    """The share of the tokens that its network runs on."""
    chosen: bool = False


class Scales:
    """Measures taggers as parts of a whole model, and keeps those that were added."""

    def __init__(
        self, frame: Model, tuning: Dataset, train: Dataset, pruner: Pruner, fullest_time: float, further_time: float
    ) -> None:
        """`frame` has all of the model but its tagger, and takes `further_time` for each token.

        `fullest_time` is the `tagging_time` of the tagger whose speed is 1.
        """
        self.frame = frame
        self.pruner = pruner
        self.designs: list[Design] = []
        self._tuning = tuning.head(_MOST_TOKENS)
        self._train = train.head(_MOST_TRAINING_TOKENS)
        self._fullest_time = fullest_time
        self._further_time = further_time
        self._taggers: list[CrfTagger] = []

    def on(self, tuning: Dataset) -> "Scales":
        """Empty scales that score on other sentences."""
        return Scales(self.frame, tuning, self._train, self.pruner, self._fullest_time, self._further_time)

    def add(self, design: Design, whole: CrfTagger) -> Iterator[Tradeoff]:
        """Yield the tagger's measures at each level of pruning, from 0. Each is worked out when it is asked for."""
        number = len(self.designs)
        self.designs.append(design)
        self._taggers.append(whole)
        unpruned = self._outputs(whole)
        for level, tagger in enumerate(self.pruner.ladder(whole)):
            outputs = self._outputs(tagger) if level else unpruned
            agreement = self._agreement(unpruned, outputs)
            yield self.measure(design, tagger, outputs[0])._replace(model=number, level=level, agreement=agreement)

    def measure(self, design: Design, tagger: CrfTagger, predicted: list[list[str]] | None = None) -> Tradeoff:
        """Measure a tagger as it stands, without keeping it."""
        encoder, tuning = tagger.encoder, self._tuning
        width = tagger.network.width if tagger.network else 0
        share = round(tagger.network_share(tuning.sentences), 2)
        return Tradeoff(
            model=-1,
            level=0,
            candidate=design.candidate,
            templates=len(encoder.templates),
            width=width,
            pretrained=bool(encoder.columns.pretrained),
            f1=score(tuning.labels, judged(tuning.sentences, predicted or self._predict(tagger)), tuning.scheme).f1,
            agreement=1.0,
            speed=self.speed(tagging_time(encoder.columns, encoder.templates, len(tagger.tags), width, share)),
            megabytes=megabytes(self.model(tagger)),
            network_share=share,
        )

    def speed(self, time: float) -> float:
        """The speed of a tagger with that `tagging_time`, rounded down so that it can be copied into a budget."""
        return floor(100 * round((self._fullest_time + self._further_time) / (time + self._further_time), 6)) / 100

    def model(self, tagger: CrfTagger) -> Model:
        return replace(self.frame, tagger=tagger)

    def tagger(self, tradeoff: Tradeoff) -> CrfTagger:
        return next(self.pruner.ladder(self._taggers[tradeoff.model], tradeoff.level))

    def pruned_like(self, tradeoff: Tradeoff, refitted: CrfTagger, budget: BudgetSettings) -> CrfTagger | None:
        """Prune a tagger that was fitted again on more labels. It may not bear what the first one did.

        Without a budget it is pruned as far as the first, or as far as that hardly changes its output. With one it is
        pruned until it fits, and None means that it never does, or changes far more on the way than the first did.
        """
        unpruned = self._outputs(refitted)

        def agrees(tagger: CrfTagger, least: float) -> bool:
            return self._agreement(unpruned, self._outputs(tagger)) >= least

        if not budget.has_budget:
            least = 1 - _MOST_CHANGE * _leeway(tradeoff.f1, megabytes(self.model(refitted)))
            levels = (next(self.pruner.ladder(refitted, level)) for level in range(tradeoff.level, 0, -1))
            return next((each for each in levels if agrees(each, least)), refitted)
        ladder = self.pruner.ladder(refitted, tradeoff.level)
        fitting = next((each for each in ladder if fits(self.model(each), budget)), None)
        return fitting if fitting and agrees(fitting, tradeoff.agreement - _MOST_FURTHER_CHANGE) else None

    def _predict(self, tagger: CrfTagger) -> list[list[str]]:
        return self.model(tagger).predict(self._tuning.sentences)

    def _outputs(self, tagger: CrfTagger) -> list[list[list[str]]]:
        """Its labels for the sentences that tune, which may lack even a common name, and for some that taught it."""
        return [self._predict(tagger), self.model(tagger).predict(self._train.sentences)]

    def _agreement(self, first: list[list[list[str]]], second: list[list[list[str]]]) -> float:
        """The F1 between two taggers' `_outputs`, on the sentences on which they differ more."""
        pairs = zip(first, second, strict=True)
        return min(1.0 if one == other else score(one, other, self._tuning.scheme).f1 for one, other in pairs)


def fits(model: Model, budget: BudgetSettings) -> bool:
    return not budget.max_size_mb or megabytes(model) <= budget.max_size_mb


def load(size: float, speed: float, budget: BudgetSettings) -> float:
    """How much of the tighter budget a model of that size and speed takes. Above 1, it does not fit."""
    return max(size / (budget.max_size_mb or inf), (budget.min_speed or 0) / max(speed, 0.01))


def megabytes(model: Model) -> float:
    """The size of the model's folder, rounded up so that it can be copied into a budget."""
    return ceil(100 * (megabytes_of(model.to_state_dict()) + _SPARE_MEGABYTES)) / 100


def harmless_pruning(ladder: Iterable[Tradeoff]) -> list[Tradeoff]:
    """One tagger's levels of pruning from 0 on, for as long as they change little."""
    levels = iter(ladder)
    whole = next(levels)
    harmless = [whole]
    for pruned in levels:
        leeway = _leeway(whole.f1, harmless[-1].megabytes)
        if pruned.agreement < 1 - leeway * _MOST_CHANGE or pruned.f1 < whole.f1 - leeway * _MOST_LOSS:
            break
        harmless.append(pruned)
    return harmless


def _leeway(f1: float, size: float) -> float:
    """The factor on the limits for pruning a model of that size. If it is nearly always right, changes are errors."""
    return float(np.interp(f1, (0.9, 0.93), (1, 0.25))) * (_LARGE_LEEWAY if size > _LARGE_MEGABYTES else 1)


def best_tradeoff(tradeoffs: Sequence[Tradeoff], budget: BudgetSettings) -> Tradeoff:
    """The best F1 within the budgets. Without any, the first design, pruned as far as that changes little."""
    if not budget.has_budget:
        return harmless_pruning(each for each in tradeoffs if each.model == 0)[-1] if budget.prune else tradeoffs[0]
    if within := [each for each in tradeoffs if load(each.megabytes, each.speed, budget) <= 1]:
        return max(within, key=lambda each: (each.f1, -each.megabytes, each.speed))
    nearest = min(tradeoffs, key=lambda each: (load(each.megabytes, each.speed, budget), -each.f1))
    raise LexitagError(
        f"no model fits the budget. The nearest has dev F1 {100 * nearest.f1:.2f}, and needs "
        f"search.max_size_mb = {nearest.megabytes:g} and search.min_speed = {nearest.speed:g}."
    )


def worth_showing(tradeoffs: Sequence[Tradeoff], chosen: Tradeoff) -> list[Tradeoff]:
    """The chosen one, and those that no other beats in F1, speed and size, from the smallest."""
    costs = np.array([(each.megabytes, -each.speed, -each.f1) for each in tradeoffs])
    shown = dict.fromkeys([*(tradeoffs[row] for row in non_dominated(costs)), chosen])
    return sorted((each._replace(chosen=each == chosen) for each in shown), key=lambda each: each.megabytes)
