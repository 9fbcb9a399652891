"""Whole models at many sizes and speeds, scored on dev, and the choice of one of them within a project's budgets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from lexitag.data.text.documents import batches
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.evaluation.pareto import non_dominated
from lexitag.evaluation.scores import score
from lexitag.folder import megabytes_of
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.model import Model
from lexitag.training.costs import tagging_time
from lexitag.training.pruning import Pruner
from lexitag.training.settings import BudgetSettings

_MOST_TOKENS = 40_000
_LEAST_AGREEMENT, _MOST_LOSS = 0.98, 0.002
"""Without a budget, pruning goes on while its output has this F1 against the whole model's, and dev loses no more."""
_SPARE_MEGABYTES = 0.0002
"""For numbers in the manifest that come out a few digits longer."""


class Option(NamedTuple):
    """A whole model that a budget may pick."""

    model: int
    """Which of the trained models it is."""
    level: int
    """Of pruning; 0 is none."""
    candidate: int
    templates: int
    network: bool
    pretrained: bool
    f1: float
    agreement: float
    """Its F1 against the output of the same model unpruned."""
    speed: float
    megabytes: float
    chosen: bool = False


class Trained(NamedTuple):
    candidate: int
    model: Model


class Options:
    """Each trained model at each level of pruning. The first model is the one to take if there is no budget."""

    def __init__(self, trained: Sequence[Trained], pruner: Pruner, dev: Dataset, fullest_time: float) -> None:
        self.trained, self._pruner = trained, pruner
        self._dev = replace(dev, sentences=next(batches(dev.sentences, _MOST_TOKENS), []))
        self.all = [option for number in range(len(trained)) for option in self._scored(number, fullest_time)]

    def _scored(self, number: int, fullest_time: float) -> Iterator[Option]:
        (candidate, whole), dev, first = self.trained[number], self._dev, None
        for level, model in enumerate(self.ladder(whole)):
            tagger, predicted = model.tagger, model.predict(dev.sentences)
            assert isinstance(tagger, CrfTagger)
            encoder, first = tagger.encoder, first or predicted
            time = tagging_time(encoder.columns, encoder.templates, len(tagger.tags), bool(tagger.network))
            yield Option(
                *(number, level, candidate, len(encoder.templates), bool(tagger.network)),
                pretrained=bool(encoder.columns.pretrained),
                f1=score(dev.labels, predicted, dev.scheme).f1,
                agreement=1.0 if predicted == first else score(first, predicted, dev.scheme).f1,
                speed=floor(100 * round(fullest_time / time, 6)) / 100,
                megabytes=_megabytes(model),
            )

    def ladder(self, model: Model) -> Iterator[Model]:
        assert isinstance(model.tagger, CrfTagger)
        return (replace(model, tagger=tagger) for tagger in self._pruner.ladder(model.tagger))

    def model(self, option: Option) -> Model:
        return next(islice(self.ladder(self.trained[option.model].model), option.level, None))

    def shrunk(self, model: Model, option: Option, settings: BudgetSettings) -> Model:
        """The option's model as it was trained again on more labels: pruned alike, or further if it has grown."""
        for smaller in islice(self.ladder(model), option.level, None):
            if fits(smaller, settings):
                return smaller
        raise LexitagError(f"trained on every label, the model outgrows search.max_size_mb = {settings.max_size_mb:g}.")


def fits(model: Model, settings: BudgetSettings) -> bool:
    return not settings.max_size_mb or _megabytes(model) <= settings.max_size_mb


def _megabytes(model: Model) -> float:
    """Rounded up, so that it can be copied into a budget."""
    return ceil(100 * (megabytes_of(model.to_state_dict()) + _SPARE_MEGABYTES)) / 100


def chosen_option(options: Sequence[Option], settings: BudgetSettings) -> Option:
    """The best on dev within the budgets. Without any, the first model, pruned as far as that changes little."""
    if not settings.has_budget:
        least, own = options[0].f1 - _MOST_LOSS, (each for each in options if each.model == 0)
        return list(takewhile(lambda each: each.agreement >= _LEAST_AGREEMENT and each.f1 >= least, own))[-1]

    def excess(each: Option) -> float:
        return max(each.megabytes / (settings.max_size_mb or np.inf), (settings.min_speed or 0) / max(each.speed, 0.01))

    if within := [each for each in options if excess(each) <= 1]:
        return max(within, key=lambda each: (each.f1, -each.megabytes, each.speed))
    nearest = min(options, key=lambda each: (excess(each), -each.f1))
    raise LexitagError(
        f"no model fits the budget. The nearest has dev F1 {100 * nearest.f1:.2f}, and needs "
        f"search.max_size_mb = {nearest.megabytes:g} and search.min_speed = {nearest.speed:g}."
    )


def worth_showing(options: Sequence[Option], chosen: Option) -> list[Option]:
    """The chosen option, and those that none beats in F1, speed and size, from the smallest."""
    costs = np.array([(each.megabytes, -each.speed, -each.f1) for each in options])
    shown = dict.fromkeys([*(options[row] for row in non_dominated(costs)), chosen])
    return sorted((each._replace(chosen=each == chosen) for each in shown), key=lambda each: each.megabytes)
