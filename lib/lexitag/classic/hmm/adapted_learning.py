"""Adapting a tagger to a new domain: transitions from the source's labels, a new lexicon, and then damped EM."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexitag import limits
from lexitag.classic.hmm.adapted import AdaptedTagger
from lexitag.classic.hmm.adapted_lexicon import AdaptedLexicon, domain_lexicon
from lexitag.classic.hmm.corpus import Corpus, SentenceBatch, Total
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.tables import by_column, normalised, tallied
from lexitag.classic.hmm.trigram_learning import expectations, known_trigrams, tag_numbers, witten_bell
from lexitag.classic.trellis import Doubles, Places
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset

log = logging.getLogger(__name__)

_SOURCE_WEIGHT = 0.9
_MOST_WORD_STATES = 64
_LEAST_PAIR_COUNT = 10


def adapt(source: Dataset, corpus: Corpus, settings: HmmSettings) -> AdaptedTagger:
    model = first_model(source, corpus, settings)
    if passes := settings.passes(1):
        with corpus.encoded(model.symbols) as total:
            for done, (likelihood, better) in enumerate(islice(damped_em(model, total, settings.damping), passes), 1):
                log.info("pass %d of %d: log-likelihood %.1f", done, passes, likelihood)
                model = better
    return model


def damped_em(model: AdaptedTagger, total: Total, new: float) -> Iterator[tuple[float, AdaptedTagger]]:
    """Yield the log-likelihood before each EM pass and the model after it, without end. New estimates weigh `new`."""
    while True:
        likelihood, links, emitted = total(partial(_first_order if model.order == 1 else _second_order, model))
        transitions = new * normalised(links + 1e-9) + (1 - new) * model.transitions
        emissions = by_column(new * by_column(emitted) + max(1 - new, 1e-9) * model.emissions)
        model = replace(model, transitions=transitions, emissions=emissions)
        yield likelihood, model


def _first_order(model: AdaptedTagger, batch: SentenceBatch) -> list[Any]:
    trellis, size = model.trellis(batch), len(model.tags)
    likelihood, nodes, edges = trellis.posteriors()
    links, nodes = np.zeros_like(model.transitions), trellis.by_token(nodes)
    links[-1, :-1], links[:-1, :-1], links[:-1, -1] = edges[:size], edges[size:-size].reshape(size, size), edges[-size:]
    tokens, tags = np.nonzero(nodes)
    return [likelihood, links, tallied(batch.symbols[tokens], tags, model.emissions.shape, nodes[tokens, tags])]


def _second_order(model: AdaptedTagger, batch: SentenceBatch) -> list[Any]:
    likelihood, trigrams, cells, _ = expectations(model.trigram_tagger, False, batch)
    emitted = csr_array((cells, model.emissions.indices, model.emissions.indptr), model.emissions.shape, copy=True)
    emitted.eliminate_zeros()
    return [likelihood, trigrams.reshape(model.transitions.shape), emitted]


def first_model(source: Dataset, corpus: Corpus, settings: HmmSettings) -> AdaptedTagger:
    """Build the model that EM starts from: the source's transitions, and the new domain's lexicon."""
    dictionary = Dictionary.from_labels(source)
    symbols, shares, masses = lexicon = domain_lexicon(dictionary, corpus, settings)
    batch, count = SentenceBatch.of([each.tokens for each in source.sentences], symbols), len(dictionary.tags)
    states, tags = tag_numbers(source, dictionary.tags), list(range(count))
    special = word_states(dictionary, lexicon) if settings.order == 2 else []
    shares = np.pad(shares, [(0, 0), (0, len(special))])
    for state, (word, tag) in enumerate(special, count):
        states[(batch.symbols == word) & (states == tag)] = state
        shares[word, state], shares[word, tag] = shares[word, tag], 0
        tags.append(tag)
    trigrams = known_trigrams(batch, states, len(tags) + 1)
    pairs = trigrams.sum(axis=0)
    if settings.order == 2:
        transitions = lexicalised_transitions(trigrams, np.array([*tags, count]))
    else:
        transitions = _SOURCE_WEIGHT * normalised(pairs) + (1 - _SOURCE_WEIGHT) * normalised(pairs.sum(axis=0))
    if settings.blend:
        # Tags are not as common in the new domain as in the source: keep the odds between them, and change the priors.
        transitions[..., :-1] *= normalised(masses @ shares) / normalised(np.maximum(pairs.sum(axis=0)[:-1], 1))
    names, emissions = [dictionary.tags[tag] for tag in tags], by_column(csr_array(shares * masses[:, None]))
    return AdaptedTagger(names, source.scheme is not Scheme.PLAIN, symbols, normalised(transitions), emissions)


def word_states(source: Dictionary, lexicon: AdaptedLexicon) -> list[tuple[int, int]]:
    """The pairs of word and tag that get a state of their own: those of the words that are common in both domains.

    What follows "that" as a conjunction is not what follows "of", though they share a tag.
    """
    own = len(source.words)
    rates = np.minimum(normalised(source.counts.sum(axis=1)), normalised(lexicon.masses)[:own])
    order = np.argsort(-rates, kind="stable")
    ranks, tags = np.nonzero(((source.counts >= _LEAST_PAIR_COUNT) & (lexicon.shares[:own] > 0))[order])
    room = min(_MOST_WORD_STATES, limits.TRIGRAM_TAGS - len(source.tags))
    return list(zip(order[ranks[:room]].tolist(), tags[:room].tolist(), strict=True))


def lexicalised_transitions(trigrams: Doubles, tags: Places) -> Doubles:
    """P(c | a, b) from counts of states, where state s has the tag `tags[s]`. Small letters are states, capitals tags.

    P(c | b) backs off to P(C | B) P(c | C). Trigrams of states are too sparse, so P(c | a, b) is in proportion to
    P(c | b) P(C | A, B) / P(C | B).
    """
    of_tag = np.eye(tags.max() + 1)[tags]
    by_tag = np.einsum("abc,aA,bB,cC->ABC", trigrams, of_tag, of_tag, of_tag, optimize=True)
    after_tag = witten_bell(by_tag.sum(axis=0), normalised(by_tag.sum(axis=(0, 1)) + 0.1))
    singles = trigrams.sum(axis=(0, 1)) + 0.1
    within_tag = singles / (singles @ of_tag)[tags]
    after_state = witten_bell(trigrams.sum(axis=0), after_tag[np.ix_(tags, tags)] * within_tag)
    return normalised(after_state * (witten_bell(by_tag, after_tag) / after_tag)[np.ix_(tags, tags, tags)])
