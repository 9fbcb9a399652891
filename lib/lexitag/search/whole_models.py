"""NSGA-II over the designs of whole models, for a budget that the usual model does not meet."""

import logging
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise, product
from typing import Any

import numpy as np

from lexitag.search.nsga import Bits, Breeding, Costs, bits_of, evolve, numbers_of
from lexitag.tagger.features.lexical import CLASSES, CLUSTERS, SIMILAR, family_of
from lexitag.tagger.features.templates import Template
from lexitag.tagger.network.training import WIDTH, state_size
from lexitag.training.budgets import Scales, Tradeoff, load
from lexitag.training.costs import tagging_time
from lexitag.training.designs import ALL, Design
from lexitag.training.fitting import WORD_COUNTS, Fitter, columns_megabytes
from lexitag.training.settings import BudgetSettings

log = logging.getLogger(__name__)

JOINED = "joined columns"
FAR = "words two places away"
FAMILIES = CLASSES, SIMILAR, CLUSTERS, "stems and heads", "n-grams", JOINED, FAR, "long affixes", "neighbours' affixes"
"""The sorts of templates that a design may leave out."""
_POPULATION = 16
_FEWEST_TRAININGS = 32
_MOST_TRAININGS = 96
_TRAINED_TOKENS = 10_000_000
"""The search trains on about this many tokens in all, within those numbers of models."""
_LEAST_MEGABYTES_A_WIDTH = {32: 0.3, 64: 0.7, WIDTH: 3.0}
"""The least size in which a network of each width is tried."""
_EMBEDDED_COLUMNS = 10
"""About so many of a network's columns have more values than a design keeps."""


class WholeModelSearch:
    """Its objectives are F1, and how much of the budget a model takes. One that does not fit ranks last."""

    def __init__(self, fitter: Fitter, scales: Scales, budget: BudgetSettings) -> None:
        """Each design starts from one of the fitter's, and leaves families of its templates out."""
        plan = fitter.plan.for_many_trials()
        self.fitter = fitter.on(plan)
        self.trainings = int(np.clip(_TRAINED_TOKENS / plan.data.token_count, _FEWEST_TRAININGS, _MOST_TRAININGS))
        self.found: dict[Design, Tradeoff] = {}
        """The designs that were fitted, in that order."""
        self._scales = scales.on(plan.tuning)
        self._budget = budget
        self._families = [_families(each, fitter) for each in fitter.pool.templates]
        widths = [width for width, least in _LEAST_MEGABYTES_A_WIDTH.items() if least <= fitter.megabytes]
        if fitter.given_weights.get("network") == 0:
            widths = []
        is_timed = budget.min_speed and not plan.settings.network.always
        self._genes: dict[str, Sequence[Any]] = {
            "start": fitter.designs,
            "words": WORD_COUNTS if budget.max_size_mb else (0, ALL),
            "width": (0, *(widths if budget.min_speed else widths[-2:])),
            "vectors": (False, True),
            "embeddings": (150, 400, 1000, 2500, 6000, ALL) if budget.max_size_mb else (ALL,),
            "share": (0.1, 0.2, 0.4, 1.0) if is_timed else (1.0,),
            **dict.fromkeys(FAMILIES, (False, True)),
        }
        ends = accumulate(((len(values) - 1).bit_length() for values in self._genes.values()), initial=0)
        self._fields = dict(zip(self._genes, (slice(*pair) for pair in pairwise(ends)), strict=True))

    def run(self) -> None:
        """Fill `found`. The first generation holds a few likely designs, and random ones that may fit."""
        seed = self.fitter.plan.settings.seed
        random = np.random.default_rng([seed, 3])
        if not (first := [*self._likely_rows(), *islice(self.random_rows(random), _POPULATION)][:_POPULATION]):
            return
        generations = evolve(np.array(first), self.costs, 2, self._repair, Breeding(_POPULATION), seed)
        for generation in islice(generations, self._budget.generations):
            best = max((self.found[each].f1 for each in self.best()), default=0)
            log.info("whole models, generation %d: best F1 within the budget %.2f", generation, 100 * best)
            if len(self.found) >= self.trainings:
                break

    def best(self) -> list[Design]:
        """The designs that were found to fit, best first."""
        fitting = (each for each, own in self.found.items() if load(own.megabytes, own.speed, self._budget) <= 1)
        return sorted(fitting, key=lambda each: -self.found[each].f1)

    def random_rows(self, random: np.random.Generator) -> Iterator[Bits]:
        """Random strings of bits, less those whose designs clearly do not fit."""
        rows = self._repair(random.random((1000, self._fields[FAMILIES[-1]].stop)) < 0.5, random)
        return (row for row in rows if self._least_load(self._design(row)) <= 1)

    def costs(self, rows: Bits) -> Costs:
        """Fit the rows' designs, as far as the number of trainings allows, and return their objectives."""
        designs = list(map(self._design, rows))
        new = [each for each in dict.fromkeys(designs) if each not in self.found and self._least_load(each) <= 1]
        for design in sorted(
            new[: self.trainings - len(self.found)], key=lambda each: each.words or 0
        ):  # to encode once
            self.found[design] = self._scales.measure(design, self.fitter.fit(design))
        return np.array(list(map(self._objectives, designs)))

    def _objectives(self, design: Design) -> tuple[float, float]:
        found = self.found.get(design)
        taken = load(found.megabytes, found.speed, self._budget) if found else max(self._least_load(design), 2)
        return 1 - found.f1 if found and taken <= 1 else taken, round(taken, 1)

    def _design(self, row: Bits) -> Design:
        """Decode a row. Rows that would give the same model give the same design."""
        genes = {name: values[int(numbers_of(row[self._fields[name]]))] for name, values in self._genes.items()}
        columns = self.fitter.pool.columns
        words = genes["words"] if columns.lexicon else 0
        if columns.lexicon and words >= len(columns.lexicon):
            words = ALL
        has_vectors = columns.pretrained or (words and columns.lexicon and columns.lexicon.vectors is not None)
        vectors = bool(genes["vectors"] and genes["width"] and has_vectors)
        usable = self.fitter.usable(genes["start"].templates, words, vectors)
        templates = tuple(place for place in usable if not any(genes[name] for name in self._families[place]))
        design: Design = genes["start"]._replace(
            templates=templates, words=words, width=genes["width"], vectors=vectors
        )
        if design.width:
            return design._replace(embeddings=genes["embeddings"], share=genes["share"])
        return design._replace(words=0) if columns.lexical.keys().isdisjoint(self._names(design)) else design

    def _templates(self, design: Design) -> list[Template]:
        return [self.fitter.pool.templates[place] for place in design.templates]

    def _names(self, design: Design) -> list[str]:
        return [name for each in self._templates(design) for _, name in each.cells]

    def _sizes(self, design: Design) -> tuple[float, float]:
        """Without training: the megabytes of what its columns hold, and about those of its network."""
        width = design.width
        values = min(design.embeddings, self.fitter.plan.data.token_count / 50)
        network = _EMBEDDED_COLUMNS * values * (width + 8) + 16 * state_size(width) * (width + state_size(width))
        columns = self.fitter.columns(design.words, design.vectors)
        return columns_megabytes(columns, self._names(design), design), network / 1e6 if width else 0.0

    def _least_load(self, design: Design) -> float:
        """Without training: about the least share of the budget that a design takes, with room for its weights."""
        if not design.templates:
            return 100.0
        columns = self.fitter.columns(design.words, design.vectors)
        states = len(self.fitter.states)
        time = tagging_time(columns, self._templates(design), states, design.width, min(design.share, 0.5))
        return load(sum(self._sizes(design)) / 0.85, self._scales.speed(time), self._budget)

    def _repair(self, rows: Bits, _: np.random.Generator) -> Bits:
        rows = rows.copy()
        for name, place in self._fields.items():
            rows[:, place] = bits_of(numbers_of(rows[:, place]) % len(self._genes[name]), place.stop - place.start)
        return rows

    def _likely_rows(self) -> Iterator[Bits]:
        """For each width: the first design, and that without its dearest families, with a lexicon that leaves room."""
        for width, without in product(self._genes["width"], ((), (CLASSES, SIMILAR), (CLASSES, SIMILAR, JOINED, FAR))):
            wanted = {"width": width, "vectors": True} | dict.fromkeys(without, True)
            names = "words", "embeddings", "share"
            choices = product(*(self._genes[name][::-1] for name in names))
            rows = (self._row(wanted | dict(zip(names, choice, strict=True))) for choice in choices)
            yield from islice((row for row in rows if self._leaves_room(self._design(row))), 1)

    def _leaves_room(self, design: Design) -> bool:
        columns, network = self._sizes(design)
        return self._least_load(design) <= 1 and max(columns / 0.55, network / 0.25) <= self.fitter.megabytes

    def _row(self, wanted: dict[str, Any]) -> Bits:
        """The bits of those values. Other genes take their first."""
        numbers = (values.index(wanted[name]) if name in wanted else 0 for name, values in self._genes.items())
        pairs = zip(numbers, self._fields.values(), strict=True)
        return np.concatenate([bits_of(np.array(number), place.stop - place.start) for number, place in pairs])


def _families(template: Template, fitter: Fitter) -> set[str]:
    found = {JOINED} if len(template.cells) > 1 else set()
    for row, name in template.cells:
        is_affix = name.startswith(("prefix", "suffix")) and name[6:].isdecimal()
        marks = {
            "stems and heads": name in ("stem", "head"),
            "n-grams": name.startswith("ngrams"),
            FAR: abs(row) > 1,
            "long affixes": is_affix and int(name[6:]) > 4,
            "neighbours' affixes": is_affix and row != 0,
        }
        found.update(family for family, holds in marks.items() if holds)
        if name in fitter.pool.columns.lexical:
            found.add(family_of(name))
    return found.intersection(FAMILIES)
