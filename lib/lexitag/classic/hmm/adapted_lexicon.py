"""The words of a new domain with their possible tags, from another domain's labels and the new one's raw text."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from lexitag.classic.hmm.corpus import Corpus
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.exemplars import by_context, by_suffixes, has_vector
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.suffixes import square_root_smoothed
from lexitag.classic.hmm.symbols import Symbols, guessed_tags, likeliest_tags, with_signatures
from lexitag.classic.hmm.tables import normalised
from lexitag.classic.trellis import Doubles

_LEAST_COUNT = 5
_NEIGHBOUR_SHARE = 0.7
_FLOOR = 0.005
_PRIOR = 2.0
"""The weight of the guess from a word's neighbours and suffix, counted in occurrences of the word in the source."""
_FUNCTION_WORD = 100
"""A word that the source has so often keeps its own tags, even without `blend`."""
_MOST_TAGS = 8
"""The most tags that a word may have in a second-order model, whose work grows with the cube of this."""


class AdaptedLexicon(NamedTuple):
    symbols: Symbols
    """The source's words come first, in its dictionary's order."""
    shares: Doubles
    """Each symbol's probability of each tag."""
    masses: Doubles
    """Each symbol's smoothed count in the new domain."""


def domain_lexicon(source: Dictionary, corpus: Corpus, settings: HmmSettings) -> AdaptedLexicon:
    """Build the new domain's lexicon. A word too rare for a vector keeps its source tags, or its signature's."""
    target, (known, unknown) = corpus.word_counts(), with_signatures(source)
    common = [word for word, count in target.items() if count >= _LEAST_COUNT]
    titles = (word.title() for word in common if word.isalpha() and word.islower())
    words = list(dict.fromkeys([*source.words, *common, *titles]))
    places, own = dict(zip(words, range(len(words)), strict=True)), len(source.words)
    guesses, counts = guessed_tags(words, known, unknown), source.counts.copy()

    def lexicon() -> tuple[Symbols, Doubles]:
        weights = np.vstack([counts + _PRIOR * guesses[:own], guesses[own:], unknown])
        for word in words:
            if _is_mostly_lower_case(word, target):
                weights[places[word]] = weights[places[word.lower()]]
        shares = likeliest_tags(weights, settings.cut, _MOST_TAGS if settings.order == 2 else None)
        names = [*words, *known.names[own:]]
        hints = np.r_[known.hints[:own], shares[own:].argmax(axis=1)].astype(np.int32)
        return Symbols(names, np.arange(len(names), dtype=np.int32), hints), shares

    frequent = np.array([places[word] for word in common if has_vector(word)], np.int64)
    found = by_suffixes([words[place] for place in frequent], target, source, settings)
    has_neighbours = found.any(axis=1)
    frequent, found = frequent[has_neighbours], found[has_neighbours]
    guesses[frequent] += (_NEIGHBOUR_SHARE if settings.blend else 1) * (found - guesses[frequent])
    if not settings.blend:
        counts[np.intersect1d(frequent, np.flatnonzero(counts.sum(axis=1) < _FUNCTION_WORD))] = 0
    if settings.context_weight and common:
        first, shares = lexicon()
        likeliest, rows = shares.argmax(axis=1).tolist(), [places[word] for word in common]
        found = by_context(common, corpus, source, lambda word: likeliest[first(word)])
        guesses[rows] = normalised((guesses[rows] + _FLOOR) * (found + _FLOOR) ** settings.context_weight)
    symbols, shares = lexicon()
    masses = np.bincount(list(map(symbols, target)), list(target.values()), len(symbols)).astype(np.float64) + 0.5
    return AdaptedLexicon(symbols, square_root_smoothed(shares) if settings.square_root else shares, masses)


def _is_mostly_lower_case(word: str, counts: Counter[str]) -> bool:
    """Whether a capitalised word is mostly in lower case in the domain, so its capital is a sentence's or a title's."""
    return word.istitle() and len(word) > 1 and counts[word.lower()] > max(counts[word], _LEAST_COUNT - 1)
