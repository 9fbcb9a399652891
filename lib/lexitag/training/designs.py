"""A design says how to build a whole model for a budget: its templates, lexicon, network, and how often that runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from math import inf
from typing import NamedTuple, cast

import numpy as np
from threadpoolctl import threadpool_limits

from lexitag.tagger.crf.decoding import Crf
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import LEAST_WEIGHT, EncodedDataset, compacted, fit, usual_calibration
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.lexical import CLASSES, CLUSTERS, SIMILAR, family_of
from lexitag.tagger.features.table import Encoder, group_of
from lexitag.tagger.features.templates import Template
from lexitag.tagger.kinds import tagger_class
from lexitag.tagger.model import Model
from lexitag.tagger.network.scorer import Network
from lexitag.tagger.network.training import state_size
from lexitag.training.budgets import megabytes
from lexitag.training.costs import tagging_time
from lexitag.training.fitting import given_weights, trained_network, with_fitted_scorers
from lexitag.training.inputs import Inputs, Recipe
from lexitag.training.pruning import pruned_network

ALL = 10**9
PARTS_OF_WORDS, NGRAMS, JOINED, FAR, LONG_AFFIXES, NEAR_AFFIXES = (
    "stems and heads",
    "n-grams",
    "joined columns",
    "words two places away",
    "long affixes",
    "neighbours' affixes",
)
FAMILIES = CLASSES, SIMILAR, CLUSTERS, PARTS_OF_WORDS, NGRAMS, JOINED, FAR, LONG_AFFIXES, NEAR_AFFIXES
"""The sorts of templates that a design may leave out."""
_EMBEDDED_COLUMNS = 10
"""About so many of a network's columns have more values than a design keeps."""
_MOST_LEAST_WEIGHT, _BISECTIONS = 4.0, 7
_SMALL_MEGABYTES, _FEW_DIMENSIONS = 5, 48
"""Under this size, word vectors are cut to so many dimensions, so that more words keep theirs."""
_LEXICON_SHARE = 0.45
"""A network is trained with as much of the lexicon as takes this share of the size, and then serves any design."""
WORD_COUNTS = (0, 2000, 4000, 8000, 16_000, 32_000, 64_000, ALL)


class Design(NamedTuple):
    recipe: int = 0
    """The position of the recipe whose templates and trainer settings it starts from."""
    without: frozenset[str] = frozenset()
    """The `FAMILIES` that it leaves out."""
    words: int = ALL
    """How many of the lexicon's words it keeps."""
    width: int = 0
    """That of its network, or 0 for none."""
    vectors: bool = False
    """Whether the network reads word vectors, pretrained ones included. Without, it reads the words' clusters."""
    embeddings: int = ALL
    """How many values of each column keep their embeddings."""
    share: float = 1.0
    """The network runs on at most this share of the tokens, where the CRF is least sure."""


class Builder:
    """Builds designs from one training set. Their CRFs are trained afresh, and they share a few networks."""

    def __init__(self, inputs: Inputs, recipes: Sequence[Recipe], most_megabytes: float, like: Model) -> None:
        """A model's small weights are dropped until it has `most_megabytes`. `like` gives all but its tagger."""
        self.inputs, self._recipes, self._most_megabytes, self._like = inputs, recipes, most_megabytes, like
        self._pool, self._states = inputs.chosen_pool(), States.of(inputs.data)
        self._columns, self._network = cache(self._pruned_columns), cache(self._trained_network)
        self._encoded, self._crf = lru_cache(2)(self._encode), lru_cache(8)(self._trained_crf)

    def plain(self, design: Design) -> Design:
        """The one design that stands for all those that give the same model."""
        columns = self._pool.columns
        words = 0 if not columns.lexicon else ALL if design.words >= len(columns.lexicon) else design.words
        has_vectors = columns.pretrained or (words and columns.lexicon and columns.lexicon.vectors is not None)
        design = design._replace(words=words, vectors=bool(design.vectors and design.width and has_vectors))
        offered = self.templates(design._replace(without=frozenset()))
        design = design._replace(
            without=design.without.intersection(name for each in offered for name in self._families(each))
        )
        if design.width:
            return design
        has_words = any(name in columns.lexical for each in self.templates(design) for _, name in each.cells)
        return design._replace(words=design.words * has_words, embeddings=ALL, share=1.0)

    def templates(self, design: Design) -> list[Template]:
        columns, whole = self._columns(design.words, design.vectors), self._pool.columns
        lacking = set(whole.names).difference(columns.names)
        return [
            each
            for each in self._recipes[design.recipe].templates
            if design.without.isdisjoint(self._families(each)) and not any(name in lacking for _, name in each.cells)
        ]

    def least_costs(self, design: Design) -> tuple[float, float]:
        """Without training: the megabytes of what its columns hold, and about its `tagging_time`."""
        columns, templates = self._columns(design.words, design.vectors), self.templates(design)
        names = {name for each in templates for _, name in each.cells}
        names |= {name for name in columns.lexical if design.width and family_of(name) == CLUSTERS}
        time = tagging_time(columns, templates, len(self._states), design.width, min(design.share, 0.5))
        return _megabytes(columns.only(names, design.vectors)), time

    def network_megabytes(self, design: Design) -> float:
        """Without training: about the size of its network."""
        embeddings = _EMBEDDED_COLUMNS * min(design.embeddings, self.inputs.data.token_count / 50) * (design.width + 8)
        layers = 16 * state_size(design.width) * (design.width + state_size(design.width))
        return (embeddings + layers) / 1e6 if design.width else 0.0

    def model(self, design: Design, fitted: CrfTagger | None = None) -> Model:
        """Its scorers' weights are those of `fitted`, or else fitted on dev. Its confidences are not calibrated."""
        settings, dev, columns = (
            self.inputs.settings,
            self.inputs.splits.dev,
            self._columns(design.words, design.vectors),
        )
        encoder, crf = self._crf(design.recipe, tuple(self.templates(design)), design.words)
        encoder, network = replace(encoder, columns=columns), None
        if design.width:
            whole = self._network(design.width, bool(design.words), design.vectors)
            network = pruned_network(whole, columns, lambda _: design.embeddings)
        maker, usual = (
            cast(type[CrfTagger], tagger_class(settings.model.kind)),
            usual_calibration(settings.model.kind, settings.crf),
        )
        tagger = self._heaviest(lambda least: maker(*compacted(encoder, crf, least), usual).with_network(network))
        if fitted:
            tagger = replace(tagger, weights=fitted.weights, calibration=fitted.calibration, sure_lead=fitted.sure_lead)
            return replace(self._like, tagger=tagger)
        given = given_weights(settings, len(self._states))
        tagger = with_fitted_scorers(tagger, dev, *given, settings.network.always, design.share)
        return replace(self._like, tagger=tagger)

    def _heaviest(self, pruned: Callable[[float], CrfTagger]) -> CrfTagger:
        """The tagger with the lowest least weight that keeps it within the size, found by bisection."""

        def fits(tagger: CrfTagger) -> bool:
            return self._most_megabytes == inf or megabytes(replace(self._like, tagger=tagger)) <= self._most_megabytes

        low, high = LEAST_WEIGHT, _MOST_LEAST_WEIGHT
        if fits(whole := pruned(low)):
            return whole
        for _ in range(_BISECTIONS):
            middle = float(np.sqrt(low * high))
            low, high = (low, middle) if fits(pruned(middle)) else (middle, high)
        return pruned(high)

    def _families(self, template: Template) -> set[str]:
        lexical, found = self._pool.columns.lexical, {JOINED} if len(template.cells) > 1 else set()
        for row, name in template.cells:
            is_affix = name.startswith(("prefix", "suffix")) and name[6:].isdecimal()
            marks = {
                PARTS_OF_WORDS: name in ("stem", "head"),
                NGRAMS: name.startswith("ngrams"),
                FAR: abs(row) > 1,
                LONG_AFFIXES: is_affix and int(name[6:]) > 4,
                NEAR_AFFIXES: is_affix and row != 0,
            }
            found |= {family for family, holds in marks.items() if holds} | (
                {family_of(name)} if name in lexical else set()
            )
        return found

    def _pruned_columns(self, words: int, vectors: bool) -> Columns:
        columns, dimensions = self._pool.columns, _FEW_DIMENSIONS if self._most_megabytes < _SMALL_MEGABYTES else None
        lexicon = (
            columns.lexicon.pruned(words, words if vectors else 0, dimensions) if columns.lexicon and words else None
        )
        if lexicon and vectors and lexicon.vectors is not None:
            lexicon.ngrams  # noqa: B018 (worked out now, every copy shares it)
        lexicon = lexicon and lexicon.only(True, True, lexicon.clusters, vectors)
        pretrained = columns.pretrained.coarse() if columns.pretrained and vectors else None
        return replace(columns, lexicon=lexicon, pretrained=pretrained)

    def _encode(self, words: int) -> EncodedDataset:
        """All the recipes' templates that so many words of the lexicon allow."""
        templates = (self.templates(Design(number, words=words, vectors=True)) for number in range(len(self._recipes)))
        pool = self._pool.only(dict.fromkeys(each for own in templates for each in own))
        return EncodedDataset.of(self.inputs.data, replace(pool, columns=self._columns(words, True)))

    def _trained_crf(self, recipe: int, templates: tuple[Template, ...], words: int) -> tuple[Encoder, Crf]:
        (encoder, states, examples), settings = self._encoded(words), self.inputs.settings
        slots = encoder.layout.slots(list(map(encoder.templates.index, templates)))
        trainer = settings.crf.model_copy(update=self._recipes[recipe].settings)
        vocabularies = {group: encoder.vocabularies[group] for group in map(group_of, templates)}
        return Encoder(encoder.columns, templates, vocabularies), fit(
            settings.model.kind, examples, slots, states, trainer, settings.seed
        )

    def _trained_network(self, width: int, has_lexicon: bool, vectors: bool) -> Network:
        def is_small(words: int) -> bool:
            size = self.least_costs(Design(without=frozenset(FAMILIES), words=words, width=width, vectors=vectors))[0]
            return size <= _LEXICON_SHARE * self._most_megabytes

        words = next(filter(is_small, WORD_COUNTS[:1:-1]), WORD_COUNTS[1]) if has_lexicon else 0
        with threadpool_limits(1):
            return trained_network(self.inputs, self._columns(words, vectors), self._states, width)


def _megabytes(columns: Columns) -> float:
    return sum(array.nbytes for array in columns.to_state_dict().arrays.values()) / 1e6
