"""Learning fields by EM, from raw records and any labelled ones."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lexitag import limits
from lexitag.classic.hmm.corpus import Corpus, LocalCorpus, SentenceBatch
from lexitag.classic.hmm.fields import SHAPES, FieldTagger, form_of
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.tables import normalised, tallied
from lexitag.classic.hmm.trigram_learning import tag_numbers
from lexitag.classic.trellis import Doubles, Places
from lexitag.data.text.labels import Scheme
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.kernels.compiled import kernel

log = logging.getLogger(__name__)

_MOST_FORMS = 50_000
_LEAST_COUNT = 2
_COMMON_WORDS = 10
_NOISE = 0.1
_START_SMOOTHING = 0.5
_LINK_SMOOTHING = 0.02
_SEMI_SUPERVISED_PASSES = 10


def fixed_links(size: int, settings: HmmSettings) -> Doubles:
    """The diagonal model, or the boundary model's transitions from non-final and from final states."""
    outside = settings.stay * np.eye(size) + (1 - settings.stay) / size
    if settings.boundary == "none":
        return outside
    inside = settings.stay_inside * np.eye(size) + (1 - settings.stay_inside) / size
    ending = settings.ending * np.diag(inside.diagonal())
    return np.block([[inside - ending, ending], [outside, np.zeros((size, size))]])


class Estimate(NamedTuple):
    tagger: FieldTagger
    own: Doubles
    """Each field's probability of each form, before the common words are mixed in."""
    common: Doubles


class FieldLearner:
    """The maximisation step, for one vocabulary and one choice among the model's variants."""

    def __init__(
        self, tags: list[str], words: Counter[str], settings: HmmSettings, data: Dataset | None = None
    ) -> None:
        folded, least = (str, 1) if settings.verbatim else (form_of, _LEAST_COUNT)
        counts: Counter[str] = Counter()
        for word, count in words.items():
            counts[folded(word)] += count
        forms = [*(form for form, count in counts.most_common(_MOST_FORMS) if count >= least), *SHAPES]
        marks = np.isin(forms, [folded(normalise(token)) for token in settings.boundary_tokens])
        if settings.transitions == "segments" or (settings.boundary == "given" and not marks.any()):
            settings = settings.model_copy(update={"boundary": "none"})
        listed = [folded(normalise(word)) for word in settings.common_words] or forms[:_COMMON_WORDS]
        self.settings, self.size, self._marks, self._listed = settings, len(tags), marks, np.isin(forms, listed)
        self._learns_links = bool(data) or settings.transitions == "learned"
        links, squares = fixed_links(len(tags), settings)[None], np.zeros(len(forms), np.int64)
        if settings.transitions == "segments":
            links, squares = (
                np.stack([np.eye(len(tags)), np.full(links.shape[1:], 1 / len(tags))]),
                marks.astype(np.int64),
            )
        first = normalised(np.arange(links.shape[1]) < len(tags))
        spans = bool(data and data.scheme is not Scheme.PLAIN)
        emissions = np.ones((len(forms), len(first)))
        self.blank = FieldTagger(tags, spans, not data, forms, first, links, squares, emissions, settings.verbatim)

    def start(self, random: np.random.Generator, counts: Doubles | float = 0) -> Estimate:
        """Return a first estimate. Emissions follow `counts[form, field]` or are uniform; noise breaks symmetry."""
        ones = np.ones(len(self.blank.forms))
        noise = 1 + _NOISE * random.random((len(ones), self.size))
        return self._estimate(self.blank, (counts + _START_SMOOTHING) * noise, ones, ones)

    def maximised(self, before: Estimate, edges: Doubles, emitted: Doubles) -> Estimate:
        tagger, states, settings = self.blank, len(self.blank.first), self.settings
        first, links = edges[:states], edges[states:-states].reshape(tagger.links.shape)
        if settings.transitions == "segments":
            prior = normalised(first + links[1].sum(axis=0) + _LINK_SMOOTHING)
            tagger = replace(tagger, first=prior, links=np.stack([tagger.links[0], np.tile(prior, (states, 1))]))
        elif self._learns_links:
            floor = max(min(_LINK_SMOOTHING, settings.smoothing), 1e-12)
            first, links = (
                normalised(seen + floor * (given > 0)) for seen, given in ((first, tagger.first), (links, tagger.links))
            )
            tagger = replace(tagger, first=first, links=links)
        inner, final = np.hsplit(emitted, [self.size])
        shared = inner * (self._common_share * before.common[:, None] / before.tagger.emissions[:, : self.size])
        return self._estimate(
            tagger, inner - shared + settings.smoothing + 1e-12, shared.sum(axis=1), final.sum(axis=1)
        )

    @property
    def _common_share(self) -> float:
        return 0 if self.settings.common == "none" else self.settings.common_share

    def _estimate(self, tagger: FieldTagger, own: Doubles, common: Doubles, final: Doubles) -> Estimate:
        own, common = normalised(own, axis=0), normalised(self._listed if self.settings.common == "given" else common)
        final = normalised((final + 1e-3) * (self._marks if self.settings.boundary == "given" else 1))
        inner = (1 - self._common_share) * own + self._common_share * common[:, None]
        emissions = np.hstack([inner, np.tile(final[:, None], len(tagger.first) - self.size)])
        return Estimate(replace(tagger, emissions=emissions), own, common)


def expectations(taggers: list[FieldTagger], batch: SentenceBatch, labels: Places | None = None) -> list[list[Any]]:
    """For each tagger: the log-likelihood, and the expected counts of its edges and of [form, state]."""
    found = []
    for tagger in taggers:
        trellis = tagger.trellis(batch)
        if labels is not None:
            trellis.by_token(trellis.nodes)[labels[:, None] != np.arange(len(tagger.first)) % len(tagger.tags)] = 0
        likelihood, nodes, edges = trellis.posteriors()
        found.append([likelihood, edges, _sum_rows(batch.symbols, trellis.by_token(nodes), len(tagger.forms))])
    return found


def counts_by_position(forms: int, parts: int, batch: SentenceBatch) -> Doubles:
    """Cut each record into equal parts, and count how often each form stands in each part."""
    lengths = np.diff(batch.bounds)
    middles = np.arange(len(batch.symbols)) - np.repeat(batch.bounds[:-1], lengths) + 0.5
    places = (parts * middles // np.repeat(lengths, lengths)).astype(np.int64)
    return tallied(batch.symbols, places, (forms, parts)).toarray()


def learn_fields(data: Dataset | None, corpus: Corpus | None, settings: HmmSettings, seed: int) -> FieldTagger:
    records = [sentence.tokens for sentence in data.sentences] if data else []
    words = LocalCorpus(lambda: records).word_counts() + (corpus.word_counts() if corpus else Counter())
    learner, random = FieldLearner(_tags(data, settings), words, settings, data), np.random.default_rng(seed)
    estimates: list[Estimate] = []
    known: list[Any] = [0, 0]
    if data:
        batch, labels = SentenceBatch.of(records, learner.blank.encode), tag_numbers(data, learner.blank.tags)
        estimates = [learner.start(random)]
        for _ in range(1 if settings.boundary == settings.common == "none" else 5):  # labels leave final states hidden
            _, *known = expectations([estimates[0].tagger], batch, labels)[0]
            estimates = [learner.maximised(estimates[0], *known)]
    if corpus is None:
        return estimates[0].tagger
    weight, likelihoods = settings.raw_weight if data else 1.0, [0.0]
    with corpus.encoded(learner.blank.encode) as total:
        if not data:
            by_position = partial(counts_by_position, len(learner.blank.forms), learner.size)
            counts = total(by_position) if settings.start == "positions" else 0
            estimates = [learner.start(random, counts) for _ in range(settings.restarts)]
        for done in range(passes := settings.passes(_SEMI_SUPERVISED_PASSES if data else 60)):
            found = total(partial(expectations, [estimate.tagger for estimate in estimates]))
            likelihoods = [likelihood for likelihood, _, _ in found]
            estimates = [
                learner.maximised(estimate, known[0] + weight * edges, known[1] + weight * emitted)
                for estimate, (_, edges, emitted) in zip(estimates, found, strict=True)
            ]
            if (done + 1) % 10 == 0:
                log.info("pass %d of %d: best log-likelihood %.1f", done + 1, passes, max(likelihoods))
    return estimates[int(np.argmax(likelihoods))].tagger


def _tags(data: Dataset | None, settings: HmmSettings) -> list[str]:
    if data is None:
        return [f"field{number}" for number in range(1, (settings.states or 0) + 1)]
    tags = sorted({label for labels in data.labels for label in labels})
    if len(tags) > limits.FIELDS:
        raise LexitagError(
            f"here are {len(tags):,} different labels, and this kind's limit is {limits.FIELDS}.", data.source
        )
    if (settings.states or len(tags)) < len(tags):
        raise LexitagError(
            f"here are {len(tags)} different labels, more than the {settings.states} states.", data.source
        )
    return tags + [f"field{number}" for number in range(len(tags) + 1, (settings.states or 0) + 1)]


@kernel
def _sum_rows(places: Places, rows: Doubles, size: int) -> Doubles:
    sums = np.zeros((size, rows.shape[1]))
    for row, place in enumerate(places):
        for column in range(rows.shape[1]):
            sums[place, column] += rows[row, column]
    return sums
