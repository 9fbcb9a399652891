"""Trigram taggers from labels by counting, and from a dictionary and raw text by EM (Banko and Moore 2004)."""

import logging
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from lexitag.classic.hmm.corpus import Corpus, SentenceBatch
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.symbols import Symbols, guessed_tags, likeliest_tags, with_signatures
from lexitag.classic.hmm.tables import by_column, normalised, tallied
from lexitag.classic.hmm.trigram import Contexts, ContextualTagger, KupiecTagger, TrigramTagger
from lexitag.classic.trellis import Doubles, Places
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset

log = logging.getLogger(__name__)

_CLASSES = {tagger.kind: tagger for tagger in (TrigramTagger, ContextualTagger, KupiecTagger)}
_GUESS_WEIGHT = 0.4
"""The weight, in occurrences, of the tags guessed from a known word's signature."""
_NOVELTY = 3.0
_OWN_SYMBOLS = 100
_LEAST_GUESS = 0.1
_NEGLIGIBLE = 1e-3
_FLOOR = 1e-9
"""Added to EM's counts, so that new text is never impossible."""


def witten_bell(counts: Doubles, shorter: Doubles) -> Doubles:
    """Smooth by Witten-Bell: the more different successors a history has, the more the `shorter` estimate counts."""
    return normalised(counts + _NOVELTY * np.maximum((counts > 0).sum(axis=-1, keepdims=True), 1) * shorter)


def smoothed_transitions(trigrams: Doubles) -> Doubles:
    return witten_bell(trigrams, witten_bell(trigrams.sum(axis=0), normalised(trigrams.sum(axis=(0, 1)) + 0.1)))


def known_trigrams(batch: SentenceBatch, tags: Places, size: int) -> Doubles:
    """Counts as [a, b, c] over the stretches in which every token has a tag, and not -1."""
    before, last = batch.shifted(tags, -1, size - 1), batch.bounds[1:] - 1
    triples = np.c_[
        [batch.shifted(before, -1, size - 1), before, tags], [before[last], tags[last], np.full(len(last), size - 1)]
    ]
    cells = np.ravel_multi_index(tuple(triples[:, (triples >= 0).all(axis=0)]), (size,) * 3)
    return np.bincount(cells, minlength=size**3).reshape((size,) * 3).astype(np.float64)


def tag_numbers(data: Dataset, tags: list[str]) -> Places:
    numbers = {tag: place for place, tag in enumerate(tags)}
    return np.array([numbers[label] for labels in data.labels for label in labels], np.int64)


def from_labels(kind: str, data: Dataset, settings: HmmSettings) -> TrigramTagger:
    words, tags, counts = dictionary = Dictionary.from_labels(data)
    symbols, unknown = with_signatures(dictionary)
    batch, gold, size = (
        SentenceBatch.of([each.tokens for each in data.sentences], symbols),
        tag_numbers(data, tags),
        len(tags) + 1,
    )
    transitions, contexts = smoothed_transitions(known_trigrams(batch, gold, size)), None
    if settings.baseline:
        counts, unknown = likeliest_tags(counts, 1, 1), likeliest_tags(unknown.sum(axis=0) + 0 * unknown, 1, 1)
    else:
        guesses = _GUESS_WEIGHT * guessed_tags(words, symbols, unknown)
        counts = counts + guesses * (guesses > 0.002 * counts.sum(axis=1, keepdims=True))
    if kind == "contextual-hmm":
        around = (batch.shifted(gold, -1, size - 1) * size + gold) * size + batch.shifted(gold, 1, size - 1)
        contexts = Contexts(tallied(batch.symbols, around, (len(symbols), size**3)), size)
    emissions = by_column(csr_array(np.vstack([counts, unknown])))
    return _CLASSES[kind](tags, data.scheme is not Scheme.PLAIN, symbols, transitions, emissions, contexts)


def possible_tags(dictionary: Dictionary, settings: HmmSettings) -> tuple[Symbols, Doubles]:
    """Return the symbols, and a table with 1 for each tag that a symbol may have. Counts only drop the rare tags."""
    dictionary = dictionary.without_rare_tags(settings.least_tag_share)
    dictionary = dictionary._replace(counts=np.sign(dictionary.counts))
    symbols, unknown = with_signatures(dictionary)
    return symbols, np.vstack([dictionary.counts, np.sign(likeliest_tags(unknown, _LEAST_GUESS))])


def from_dictionary(kind: str, dictionary: Dictionary, corpus: Corpus, settings: HmmSettings) -> TrigramTagger:
    symbols, allowed = possible_tags(dictionary, settings)
    if kind == "kupiec" or settings.word_classes:
        symbols, allowed = _pool_words(symbols, allowed, corpus.word_counts())
    size, passes = len(dictionary.tags) + 1, settings.passes(10)
    model = _CLASSES[kind](
        dictionary.tags, False, symbols, np.full((size,) * 3, 1 / size), by_column(csr_array(allowed))
    )
    with corpus.encoded(symbols) as total:
        if settings.unambiguous_start:
            only = np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), -1)
            model.transitions = smoothed_transitions(
                total(lambda batch: known_trigrams(batch, only[batch.symbols], size))
            )
        for done in range(passes):
            frozen = settings.staged and done < passes // 2
            likelihood, *counts = total(partial(expectations, model, kind == "contextual-hmm" and not frozen))
            log.info("pass %d of %d: log-likelihood %.1f", done + 1, passes, likelihood)
            learned = maximised(model, *counts)
            model = replace(model, transitions=learned.transitions) if frozen else learned
    return model


def expectations(model: TrigramTagger, in_context: bool, batch: SentenceBatch) -> list[Any]:
    """Return the log-likelihood and the expected counts of trigrams, of emission cells and of words in context."""
    trellis, edges = model.trellis(batch)
    likelihood, _, counts = trellis.posteriors()
    inside, cell_count = edges.symbols >= 0, model.transitions.size
    notable = inside & (counts > _NEGLIGIBLE) & in_context
    return [
        likelihood,
        np.bincount(edges.trigrams, counts, cell_count),
        np.bincount(edges.cells[inside], counts[inside], model.emissions.nnz),
        tallied(edges.symbols[notable], edges.trigrams[notable], (len(model.symbols), cell_count), counts[notable]),
    ]


def maximised(model: TrigramTagger, trigrams: Doubles, cells: Doubles, in_context: csr_array) -> TrigramTagger:
    emissions = csr_array(
        (cells + _FLOOR, model.emissions.indices, model.emissions.indptr), shape=model.emissions.shape
    )
    return replace(
        model,
        transitions=normalised(trigrams.reshape(model.transitions.shape) + _FLOOR),
        emissions=by_column(emissions),
        contexts=Contexts(in_context, len(model.transitions)) if in_context.nnz else None,
    )


def _pool_words(symbols: Symbols, allowed: Doubles, counts: Counter[str]) -> tuple[Symbols, Doubles]:
    """Pool words into Kupiec's classes: those with the same possible tags share a symbol, except the commonest."""
    own, common = np.zeros(len(allowed)), [symbols(word) for word, _ in counts.most_common(_OWN_SYMBOLS)]
    own[common] = 1 + np.arange(len(common))
    classes, numbers = np.unique(np.c_[allowed, own].astype(np.uint8), axis=0, return_inverse=True)
    return replace(symbols, numbers=numbers.ravel().astype(np.int32)), classes[:, :-1].astype(np.float64)
