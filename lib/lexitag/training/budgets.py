"""Whole models at many sizes and speeds, scored on dev, and the choice of one of them within a project's budgets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from math import ceil, floor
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
from lexitag.training.pruning import Pruner
from lexitag.training.settings import BudgetSettings

_MOST_TOKENS = 40_000
_LEAST_AGREEMENT, _MOST_LOSS = 0.98, 0.002
"""Without a budget, pruning goes on while its output has this F1 against the whole model's, and dev loses no more."""
_MOST_FURTHER_CHANGE = 0.05
_SPARE_MEGABYTES = 0.0004
"""For numbers in the manifest that come out a few digits longer, and for a teacher's name."""


class Option(NamedTuple):
    """A whole model that a budget may pick."""

    model: int
    """Which of the trained models it is. The winner of a search over whole models is -1."""
    level: int
    """How far it is pruned; 0 is not at all."""
    candidate: int
    """The number of the search's candidate whose templates it has, or 0 without a search."""
    templates: int
    network: bool
    pretrained: bool
    f1: float
    agreement: float
    """Its F1 against the output of the same model unpruned."""
    speed: float
    megabytes: float
    chosen: bool = False
    width: int = 0
    """That of its network."""
    network_share: float = 1.0
    """The share of dev's tokens that its network runs on."""


class Options:
    """Scores trained models at each level of pruning, and gives the one that an `Option` stands for."""

    def __init__(self, pruner: Pruner, dev: Dataset, fullest_time: float) -> None:
        """`fullest_time` is the `tagging_time` of the model whose speed is 1."""
        self._pruner, self._fullest_time, self.models = pruner, fullest_time, list[Model]()
        self.dev = dev.head(_MOST_TOKENS)

    def on(self, dev: Dataset) -> "Options":
        """New options, to be scored on other sentences."""
        return Options(self._pruner, dev, self._fullest_time)

    def add(self, whole: Model, candidate: int = 0) -> Iterator[Option]:
        """The model's options, from the whole one down. Each is worked out when it is asked for."""
        self.models.append(whole)
        number, first = len(self.models) - 1, None
        for level, (model, _) in enumerate(self._ladder(whole)):
            predicted = model.predict(self.dev.sentences)
            first = first or predicted
            agreement = 1.0 if predicted == first else score(first, predicted, self.dev.scheme).f1
            yield self.scored(model, candidate, predicted)._replace(model=number, level=level, agreement=agreement)

    def scored(self, model: Model, candidate: int, predicted: list[list[str]] | None = None) -> Option:
        """The option of a model as it stands. It has no number yet."""
        tagger, dev = model.crf_tagger, self.dev
        assert tagger
        encoder, width = tagger.encoder, tagger.network.width if tagger.network else 0
        share = round(tagger.network_share(dev.sentences), 2)
        return Option(
            *(-1, 0, candidate, len(encoder.templates), bool(width), bool(encoder.columns.pretrained)),
            f1=score(dev.labels, judged(dev.sentences, predicted or model.predict(dev.sentences)), dev.scheme).f1,
            agreement=1.0,
            speed=self.speed(tagging_time(encoder.columns, encoder.templates, len(tagger.tags), width, share)),
            megabytes=megabytes(model),
            width=width,
            network_share=share,
        )

    def speed(self, time: float) -> float:
        """The speed of a model with that `tagging_time`, rounded down so that it can be copied into a budget."""
        return floor(100 * round(self._fullest_time / time, 6)) / 100

    def model(self, option: Option) -> Model:
        return next(self._ladder(self.models[option.model], option.level))[0]

    def shrunk(self, model: Model, option: Option, settings: BudgetSettings) -> Model | None:
        """Prune a model that was trained again on more labels. It may not bear what the option's own model did.

        Without a budget it is pruned as far as the option, or as far as that hardly changes its output. With one it is
        pruned until it fits, and None means that it never does, or changes far more on the way than the option did.
        """
        whole, dev = model.predict(self.dev.sentences), self.dev

        def agreement(smaller: Model) -> float:
            predicted = smaller.predict(dev.sentences)
            return 1.0 if predicted == whole else score(whole, predicted, dev.scheme).f1

        if not settings.has_budget:
            levels = (next(self._ladder(model, level))[0] for level in range(option.level, 0, -1))
            return next((each for each in levels if agreement(each) >= _LEAST_AGREEMENT), model)
        fitting = next((each for each, _ in self._ladder(model, option.level) if fits(each, settings)), None)
        return fitting if fitting and agreement(fitting) >= option.agreement - _MOST_FURTHER_CHANGE else None

    def _ladder(self, model: Model, first: int = 0) -> Iterator[tuple[Model, CrfTagger]]:
        assert model.crf_tagger
        return ((replace(model, tagger=each), each) for each in self._pruner.ladder(model.crf_tagger, first))


def fits(model: Model, settings: BudgetSettings) -> bool:
    return not settings.max_size_mb or megabytes(model) <= settings.max_size_mb


def load(size: float, speed: float, settings: BudgetSettings) -> float:
    """How much of the tighter budget a model of that size and speed takes. Above 1, it does not fit."""
    return max(size / (settings.max_size_mb or np.inf), (settings.min_speed or 0) / max(speed, 0.01))


def check_still_fits(model: Model, settings: BudgetSettings) -> None:
    if not fits(model, settings):
        raise LexitagError("with the lists of [output], the model outgrows search.max_size_mb. Shorten the lists.")


def megabytes(model: Model) -> float:
    """The size of the model's folder, rounded up so that it can be copied into a budget."""
    return ceil(100 * (megabytes_of(model.to_state_dict()) + _SPARE_MEGABYTES)) / 100


def harmless_pruning(ladder: Iterable[Option]) -> list[Option]:
    """One model's options from the whole one down, for as long as pruning changes little."""
    whole = next(rest := iter(ladder))
    return [
        whole,
        *takewhile(lambda each: each.agreement >= _LEAST_AGREEMENT and each.f1 >= whole.f1 - _MOST_LOSS, rest),
    ]


def chosen_option(options: Sequence[Option], settings: BudgetSettings) -> Option:
    """The best on dev within the budgets. Without any, the first model, pruned as far as that changes little."""
    if not settings.has_budget:
        return harmless_pruning(each for each in options if each.model == 0)[-1] if settings.prune else options[0]

    if within := [each for each in options if load(each.megabytes, each.speed, settings) <= 1]:
        return max(within, key=lambda each: (each.f1, -each.megabytes, each.speed))
    nearest = min(options, key=lambda each: (load(each.megabytes, each.speed, settings), -each.f1))
    raise LexitagError(
        f"no model fits the budget. The nearest has dev F1 {100 * nearest.f1:.2f}, and needs "
        f"search.max_size_mb = {nearest.megabytes:g} and search.min_speed = {nearest.speed:g}."
    )


def worth_showing(options: Sequence[Option], chosen: Option) -> list[Option]:
    """The chosen option, and those that none beats in F1, speed and size, from the smallest."""
    costs = np.array([(each.megabytes, -each.speed, -each.f1) for each in options])
    shown = dict.fromkeys([*(options[row] for row in non_dominated(costs)), chosen])
    return sorted((each._replace(chosen=each == chosen) for each in shown), key=lambda each: each.megabytes)
