"""Fits the tagger of a design: the CRF and the network apart, and then their weights on the sentences that tune."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from math import inf
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from lexitag.classic.hmm.corpus import Corpus
from lexitag.classic.hmm.training import HmmInputs
from lexitag.lexicon.lexicon import Lexicon
from lexitag.progress import Progress
from lexitag.storage.model_folder import megabytes_of
from lexitag.tagger.crf.decoding import Crf
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger, ScorerWeights
from lexitag.tagger.crf.training import LEAST_WEIGHT, EncodedDataset, calibrated, compacted, fit, new_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.lexical import CLUSTERS, family_of
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.table import Encoder, group_of
from lexitag.tagger.kinds import imported
from lexitag.tagger.model import Model
from lexitag.tagger.network.scorer import Network
from lexitag.tagger.network.training import default_epochs, train_network
from lexitag.training.designs import ALL, Design
from lexitag.training.plan import Plan
from lexitag.training.pruning import pruned_network
from lexitag.training.surroundings import SURROUNDINGS
from lexitag.training.weighting import fitted_sure_lead, fitted_weights

log = logging.getLogger(__name__)

USUAL_NETWORK_WEIGHT = 1.0
MANY_STATES = 400
"""With more states than this, fitting the scorers' weights takes too long, and only given ones are used."""
WORD_COUNTS = (0, 2000, 4000, 8000, 16_000, 32_000, 64_000, ALL)
"""The sizes to which a design may cut the lexicon."""
_USUAL_CONTEXT_WEIGHT = 4.0
_MOST_LEAST_WEIGHT = 4.0
_BISECTIONS = 7
_SMALL_MEGABYTES = 5
_FEW_DIMENSIONS = 48
"""Under that size, word vectors are cut to so many dimensions, so that more words keep theirs."""
_LEXICON_SHARE = 0.45
"""A network is trained with as much of the lexicon as takes this share of the size, and then serves any design."""


class Fitter:
    """Fits designs to one plan. Under a budget, designs share their feature tables and their networks."""

    def __init__(self, plan: Plan, pool: Pool, designs: Sequence[Design], megabytes: float = inf) -> None:
        """Only templates of `designs` can be fitted. A design that cuts the lexicon is also cut to `megabytes`."""
        self.plan = plan
        self.pool = pool
        self.designs = designs
        self.megabytes = megabytes
        self.states = States.of(plan.data)
        kept = 2 if plan.settings.search.has_budget else 0
        self.columns = cache(self._columns)
        self._table = lru_cache(kept)(self._encode)
        self._crf = lru_cache(4 * kept)(self._train_crf)
        self._network = cache(self._train_network)

    def on(self, plan: Plan, designs: Sequence[Design] = ()) -> "Fitter":
        """A fitter of the same designs, or of those given, for other sentences."""
        return Fitter(plan, self.pool, designs or self.designs, self.megabytes)

    def fit(self, design: Design, like: CrfTagger | None = None) -> CrfTagger:
        """Fit a design. With `like`, it takes over that tagger's weights and calibration, and nothing is tuned."""
        settings = self.plan.settings
        columns = self.columns(design.words, design.vectors)
        network = None
        with threadpool_limits(1):
            encoder, crf = self._crf(design.templates, design.settings, design.words)
            if design.width and (like.network if like else self.given_weights.get("network") != 0):
                network = self._network(design.width, self._network_words(design), design.vectors)
                network = pruned_network(network, columns, lambda _: design.embeddings)
            encoder = replace(encoder, columns=columns)
            linear = new_tagger(settings.model.kind, self.plan.data, settings.crf, *compacted(encoder, crf))

            def without_weights_under(least: float) -> CrfTagger:
                if least == LEAST_WEIGHT:
                    return linear.with_network(network)
                fewer, weights = compacted(encoder, crf, least)
                return replace(linear, encoder=fewer, crf=weights).with_network(network)

            tagger = _heaviest(without_weights_under, inf if design.words is None else self.megabytes)
            if like:
                return replace(tagger, weights=like.weights, calibration=like.calibration, sure_lead=like.sure_lead)
            return self.with_scorer_weights(tagger, design.share)

    @property
    def given_weights(self) -> dict[str, float]:
        """Those of the weights `network` and `context` that are not to be fitted."""
        settings, plan = self.plan.settings, self.plan
        if settings.model.kind != "crf":
            return {"network": 0.0, "context": 0.0}
        usual = {}
        if len(self.states) > MANY_STATES:
            usual = {"network": 0.0, "context": 0.0}
        elif not plan.tuning.sentences:  # a network pays if it has word vectors, or much text to learn from
            pays = self.pool.columns.dense_width or any(
                not each.source.is_copy for each in plan.model_labelled.sentences
            )
            usual = {"network": USUAL_NETWORK_WEIGHT if pays else 0.0, "context": 0.0}
        own = {
            "network": settings.network.weight if settings.network.enabled else 0.0,
            "context": settings.context.weight,
        }
        return usual | {name: weight for name, weight in own.items() if weight is not None}

    def with_scorer_weights(self, tagger: CrfTagger, most_share: float = 1.0) -> CrfTagger:
        """Fit the weights of the network and of the document context, and where the network runs.

        A network that gets the weight 0 is dropped. It runs on at most `most_share` of the tokens.
        """
        plan, given = self.plan, self.given_weights
        # A teacher's sentences seldom share a document, so they cannot show what the context is worth.
        is_scattered = plan.teacher and not plan.is_tuned_on_checked and "context" not in given
        if not plan.tuning.sentences:
            weights = ScorerWeights(given["network"] if tagger.network else 0.0, given["context"])
        else:
            context = 0.0 if is_scattered else given.get("context")
            weights = fitted_weights(tagger, plan.tuning, given.get("network"), context)
        if is_scattered:
            weights = weights._replace(context=_USUAL_CONTEXT_WEIGHT * tagger.with_weights(weights).temperature)
        if not weights.network:
            return replace(tagger.with_network(None), weights=weights)
        tagger = tagger.with_weights(weights)
        if plan.settings.network.always or not plan.tuning.sentences:
            return tagger
        return tagger.with_weights(weights, fitted_sure_lead(tagger, plan.tuning, most_share))

    def usable(self, templates: Sequence[int], words: int | None, vectors: bool) -> tuple[int, ...]:
        """Those of the templates whose columns are left when the lexicon is cut in that way."""
        lacking = set(self.pool.columns.names).difference(self.columns(words, vectors).names)
        cells = self.pool.templates
        return tuple(place for place in templates if lacking.isdisjoint(name for _, name in cells[place].cells))

    def _columns(self, words: int | None, vectors: bool) -> Columns:
        columns = self.pool.columns
        if words is None:
            return columns
        lexicon = None
        if columns.lexicon and words:
            dimensions = _FEW_DIMENSIONS if self.megabytes < _SMALL_MEGABYTES else None
            lexicon = columns.lexicon.pruned(words, words if vectors else 0, dimensions)
            if vectors and lexicon.vectors is not None:
                lexicon.ngrams  # noqa: B018 (worked out now, every copy shares it)
            lexicon = lexicon.only(True, True, lexicon.clusters, vectors)
        pretrained = columns.pretrained.coarse() if columns.pretrained and vectors else None
        return replace(columns, lexicon=lexicon, pretrained=pretrained)

    def _encode(self, templates: tuple[int, ...], words: int | None) -> EncodedDataset:
        pool = self.pool.only(self.pool.templates[place] for place in templates)
        return EncodedDataset.of(self.plan.data, replace(pool, columns=self.columns(words, True)))

    def _train_crf(self, templates: tuple[int, ...], changes: tuple, words: int | None) -> tuple[Encoder, Crf]:
        """The designs that cut the lexicon alike are many, so they share one table of all their templates."""
        settings = self.plan.settings
        offered = sorted({place for each in self.designs for place in each.templates})
        encoded = templates if words is None else self.usable(offered, words, True)
        encoder, states, examples = self._table(encoded, words)
        slots = encoder.layout.slots(list(map(encoded.index, templates)))
        crf = fit(
            settings.model.kind, examples, slots, states, settings.crf.model_copy(update=dict(changes)), settings.seed
        )
        own = [self.pool.templates[place] for place in templates]
        return Encoder(encoder.columns, own, {group: encoder.vocabularies[group] for group in map(group_of, own)}), crf

    def _network_words(self, design: Design) -> int | None:
        if not design.words:
            return design.words
        sizes = (
            (words, columns_megabytes(self.columns(words, design.vectors), (), design)) for words in WORD_COUNTS[:1:-1]
        )
        return next((words for words, size in sizes if size <= _LEXICON_SHARE * self.megabytes), WORD_COUNTS[1])

    def _train_network(self, width: int, words: int | None, vectors: bool) -> Network:
        settings = self.plan.settings
        sentences = [each for each in self.plan.data.sentences if each.source.name != SURROUNDINGS]
        data = replace(self.plan.data, sentences=sentences)
        epochs = settings.network.epochs or default_epochs(data.token_count)
        progress = Progress("training the network")
        return train_network(data, self.columns(words, vectors), self.states, epochs, settings.seed, progress, width)


def fit_model(plan: Plan, lexicon: Lexicon | None = None, raw: Corpus | None = None, pool: Pool | None = None) -> Model:
    """Fit one model of any kind with all the templates, and calibrate it. `build` is the way to a finished model."""
    settings = plan.settings
    if not settings.kind.fit:
        inputs = HmmInputs(settings.model.kind, plan.data, raw, settings.hmm, settings.seed, plan.tokeniser)
        return cast(Model, imported(settings.kind.trainer)(inputs))
    pool = pool or plan.pool(lexicon)
    design = Design(tuple(range(len(pool.templates))))
    return Model.trained(calibrated(Fitter(plan, pool, [design]).fit(design), plan.tuning), plan.data, plan.tokeniser)


def columns_megabytes(columns: Columns, names: Sequence[str], design: Design) -> float:
    """The size of what these columns hold, with what the design's network reads besides."""
    clusters = [name for name in columns.lexical if design.width and family_of(name) == CLUSTERS]
    arrays = columns.only({*names, *clusters}, design.vectors).to_state_dict().arrays
    return sum(array.nbytes for array in arrays.values()) / 1e6


def _heaviest(without_weights_under: Callable[[float], CrfTagger], megabytes: float) -> CrfTagger:
    """The tagger that keeps the most weights within that size, found by bisection."""

    def fits(tagger: CrfTagger) -> bool:
        return megabytes == inf or megabytes_of(tagger.to_state_dict()) <= megabytes

    if fits(whole := without_weights_under(LEAST_WEIGHT)):
        return whole
    low = LEAST_WEIGHT
    high = _MOST_LEAST_WEIGHT
    for _ in range(_BISECTIONS):
        middle = float(np.sqrt(low * high))
        if fits(without_weights_under(middle)):
            high = middle
        else:
            low = middle
    return without_weights_under(high)
