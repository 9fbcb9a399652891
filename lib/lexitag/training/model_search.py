"""NSGA-II over the designs of whole models, for a budget that the usual model does not meet."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise, product
from math import inf
from typing import Any

import numpy as np

from lexitag.data.splits import hold_out, joined
from lexitag.data.text.labels import units_of
from lexitag.tagger.features.lexical import CLASSES, SIMILAR
from lexitag.tagger.model import Model
from lexitag.tagger.network.training import WIDTH
from lexitag.training.budgets import Option, Options, load
from lexitag.training.designs import ALL, FAMILIES, FAR, JOINED, WORD_COUNTS, Builder, Design
from lexitag.training.fitting import given_weights
from lexitag.training.inputs import Inputs, Recipe
from lexitag.training.nsga import Bits, Breeding, Costs, bits_of, evolve, numbers_of

log = logging.getLogger(__name__)

_POPULATION = 16
_MOST_TRAININGS, _FEWEST_TRAININGS, _TRAINED_TOKENS = 96, 32, 10_000_000
"""The search trains on about this many tokens in all, within these numbers of models."""
_MOST_GENERATIONS, _MOST_FINALISTS = 40, 5
_ENOUGH_ENTITIES, _FURTHER_SHARE = 1500, 0.2
"""The best of many models on fewer entities is mostly the luckiest. This share of the training set then joins dev."""
_SPARE = 0.03
"""This share of a size is left for what later joins a model, such as the profile of its corpus."""
_LEAST_MEGABYTES_A_WIDTH = {32: 0.3, 64: 0.7, WIDTH: 3.0}
"""The least size in which a network of each width is tried."""


class ModelSearch:
    """Its objectives are F1 on dev, and how much of the budget a model takes. One that does not fit ranks last."""

    def __init__(self, inputs: Inputs, recipes: Sequence[Recipe], options: Options, like: Model) -> None:
        """`options` scores a model on dev, and `like` gives a model all but its tagger."""
        self._whole, self._on_dev, self._like, inputs = inputs, options, like, _with_more_held_out(inputs)
        settings, self._recipes, self._options = inputs.settings, recipes, options.on(inputs.splits.dev)
        self._budget, self._seed = settings.search, settings.seed
        lists = (path for path in (settings.output.always, settings.output.never, settings.output.ids) if path)
        self.most_megabytes = (1 - _SPARE) * (self._budget.max_size_mb or inf) - sum(
            2 * path.stat().st_size / 1e6 for path in lists if path.is_file()
        )
        self.builder = self._builder_of(inputs)
        self.trainings = int(np.clip(_TRAINED_TOKENS / inputs.data.token_count, _FEWEST_TRAININGS, _MOST_TRAININGS))
        self.found: dict[Design, Option] = {}
        """The designs that were built, in that order."""
        has_network = given_weights(settings, len(like.tagger.tags))[0] != 0
        widths = [
            width for width, least in _LEAST_MEGABYTES_A_WIDTH.items() if least <= self.most_megabytes and has_network
        ]
        is_timed = self._budget.min_speed and not settings.network.always
        self._genes: dict[str, Sequence[Any]] = {
            "recipe": range(len(recipes)),
            "words": WORD_COUNTS if self._budget.max_size_mb else (0, ALL),
            "width": (0, *(widths if self._budget.min_speed else widths[-2:])),
            "vectors": (False, True),
            "embeddings": (150, 400, 1000, 2500, 6000, ALL) if self._budget.max_size_mb else (ALL,),
            "share": (0.1, 0.2, 0.4, 1.0) if is_timed else (1.0,),
            **dict.fromkeys(FAMILIES, (False, True)),
        }
        ends = accumulate(((len(values) - 1).bit_length() for values in self._genes.values()), initial=0)
        self._fields = dict(zip(self._genes, (slice(*pair) for pair in pairwise(ends)), strict=True))

    def run(self) -> None:
        """Fill `found`. The first generation holds a few likely designs, and random ones that may fit."""
        random = np.random.default_rng([self._seed, 3])
        first = [*self._likely_rows(), *islice(self.random_rows(random), _POPULATION)][:_POPULATION]
        if not first:
            return
        generations = evolve(np.array(first), self.costs, 2, self._repair, Breeding(_POPULATION), self._seed)
        for generation in islice(generations, _MOST_GENERATIONS):
            fitting = [self.found[each].f1 for each in self.found if self._fits(each)]
            log.info(
                "whole models, generation %d: best F1 within the budget %.2f", generation, 100 * max(fitting, default=0)
            )
            if len(self.found) >= self.trainings:
                break

    def winner(self) -> tuple[Design, Model, Option] | None:
        """The best design that fits, built from the whole training set and scored on dev."""
        is_whole = self._whole.splits.train is self.builder.inputs.splits.train
        builder = self.builder if is_whole else self._builder_of(self._whole)
        for design in sorted(filter(self._fits, self.found), key=lambda each: -self.found[each].f1)[:_MOST_FINALISTS]:
            option = self._on_dev.scored(model := builder.model(design), self.found[design].candidate)
            if load(option.megabytes, option.speed, self._budget) <= 1:
                return design._replace(width=option.width), model, option
        return None

    def refitted(self, design: Design, model: Model) -> Model:
        """The winner, trained on the sentences that were held out as dev too."""
        inputs = replace(self._whole, splits=self._whole.splits.undivided)
        return self._builder_of(inputs).model(design, model.crf_tagger)

    def _builder_of(self, inputs: Inputs) -> Builder:
        return Builder(inputs, self._recipes, self.most_megabytes, self._like)

    def _fits(self, design: Design) -> bool:
        return load(self.found[design].megabytes, self.found[design].speed, self._budget) <= 1

    def random_rows(self, random: np.random.Generator) -> Iterator[Bits]:
        """Random strings of bits, less those whose designs clearly do not fit."""
        rows = self._repair(random.random((1000, self._fields[FAMILIES[-1]].stop)) < 0.5, random)
        return (row for row in rows if self._least_load(self._design(row)) <= 1)

    def costs(self, rows: Bits) -> Costs:
        designs = list(map(self._design, rows))
        new = [each for each in dict.fromkeys(designs) if each not in self.found and self._least_load(each) <= 1]
        for design in sorted(new[: self.trainings - len(self.found)], key=lambda each: each.words):  # to encode once
            model, candidate = self.builder.model(design), self._recipes[design.recipe].candidate
            self.found[design] = self._options.scored(model, candidate)
        return np.array(list(map(self._objectives, designs)))

    def _objectives(self, design: Design) -> tuple[float, float]:
        option = self.found.get(design)
        taken = load(option.megabytes, option.speed, self._budget) if option else max(self._least_load(design), 2)
        return 1 - option.f1 if option and taken <= 1 else taken, round(taken, 1)

    def _least_load(self, design: Design) -> float:
        if not self.builder.templates(design):
            return 100.0
        size, time = self.builder.least_costs(design)
        return load(
            (size + self.builder.network_megabytes(design)) / 0.85, self._options.speed(time), self._budget
        )  # the weights need room too

    def _design(self, row: Bits) -> Design:
        chosen = {name: values[int(numbers_of(row[self._fields[name]]))] for name, values in self._genes.items()}
        without = frozenset(name for name in FAMILIES if chosen.pop(name))
        return self.builder.plain(Design(without=without, **chosen))

    def _repair(self, rows: Bits, _: np.random.Generator) -> Bits:
        rows = rows.copy()
        for name, place in self._fields.items():
            rows[:, place] = bits_of(numbers_of(rows[:, place]) % len(self._genes[name]), place.stop - place.start)
        return rows

    def _likely_rows(self) -> Iterator[Bits]:
        """For each width: the first recipe, and that without its dearest families, with a lexicon that leaves room."""
        for width, without in product(self._genes["width"], ((), (CLASSES, SIMILAR), (CLASSES, SIMILAR, JOINED, FAR))):
            wanted = {"width": width, "vectors": True} | dict.fromkeys(without, True)
            choices = product(*(self._genes[name][::-1] for name in ("words", "embeddings", "share")))
            rows = (
                self._row(wanted | {"words": words, "embeddings": kept, "share": share})
                for words, kept, share in choices
            )
            yield from islice((row for row in rows if self._leaves_room(self._design(row))), 1)

    def _leaves_room(self, design: Design) -> bool:
        sizes = self.builder.least_costs(design)[0] / 0.55, self.builder.network_megabytes(design) / 0.25
        return self._least_load(design) <= 1 and max(sizes) <= self.most_megabytes

    def _row(self, wanted: dict[str, Any]) -> Bits:
        """The bits of those values. Other genes take their first."""
        numbers = (
            values.index(wanted[name]) if wanted.get(name) in values else 0 for name, values in self._genes.items()
        )
        pairs = zip(numbers, self._fields.values(), strict=True)
        return np.concatenate([bits_of(np.array(number), place.stop - place.start) for number, place in pairs])


def _with_more_held_out(inputs: Inputs) -> Inputs:
    splits = inputs.splits
    entities = sum(len(units_of(labels, splits.dev.scheme)) for labels in splits.dev.labels)
    if entities >= _ENOUGH_ENTITIES or len(splits.train.sentences) < 2:
        return inputs
    train, further = hold_out(splits.train, _FURTHER_SHARE)
    return replace(inputs, splits=replace(splits, train=train, dev=joined(splits.dev, further)))
