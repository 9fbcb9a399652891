"""A new domain's words get the tags of the source words that are most like them, in their suffixes and contexts."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from lexitag.classic.hmm.corpus import Corpus, SentenceBatch
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.suffixes import NEIGHBOURS, SuffixClasses, distances
from lexitag.classic.hmm.tables import normalised, tallied
from lexitag.classic.trellis import Doubles

_LEAST_EXEMPLAR = 3
_CONTEXT_WORDS = 200
_CONTEXT_NEIGHBOURS = 30


def has_vector(word: str) -> bool:
    last = word.rpartition("-")[2]
    return len(last) > 2 and last == last.lower() and not any(map(str.isdigit, last)) and last[0].isalpha()


def by_suffixes(words: Sequence[str], target: Mapping[str, int], source: Dictionary, settings: HmmSettings) -> Doubles:
    """The mean P(tag | word) of the nearest source words of the same suffix class; zeros if there are none."""
    classes, totals = SuffixClasses.read(settings.suffixes), source.counts.sum(axis=1)
    counts, shares = dict(zip(source.words, totals.astype(int).tolist(), strict=True)), normalised(source.counts)
    exemplars, wanted = defaultdict(list), defaultdict(list)
    for row in np.argsort(totals, kind="stable").tolist():  # of equally near words, the rare are like a new one
        if totals[row] >= _LEAST_EXEMPLAR and has_vector(source.words[row]):
            exemplars[classes.class_of(source.words[row])].append(row)
    heads = [word.rpartition("-")[2] for word in words]
    for place, head in enumerate(heads):
        wanted[classes.class_of(head)].append(place)
    found = np.zeros((len(words), len(source.tags)))
    for number in wanted.keys() & exemplars.keys():
        rows = np.array(exemplars[number])
        theirs = np.array([classes.vector(source.words[row], counts) for row in rows])
        for places in np.array_split(wanted[number], 1 + len(wanted[number]) // 1000):
            apart = distances(
                np.array([classes.vector(heads[place], target) for place in places]), theirs, settings.distance
            )
            # Words as near as the fifth count too: sparse vectors often tie.
            near = apart <= np.sort(apart, axis=1)[:, :NEIGHBOURS][:, -1:] + 1e-9
            found[places] = normalised(near @ shares[rows])
    return found


def by_context(words: Sequence[str], corpus: Corpus, source: Dictionary, tag_of: Callable[[str], int]) -> Doubles:
    """The mean P(tag | word) of the source words that have the most similar neighbours in the new domain.

    `words` come commonest first. A neighbour that is not among the very commonest counts as its likeliest tag.
    """
    numbers, tags = dict(zip(words, range(len(words)), strict=True)), np.arange(len(source.tags))
    features = _CONTEXT_WORDS + np.array([*map(tag_of, words), *tags])
    features[: min(len(words), _CONTEXT_WORDS)] = range(min(len(words), _CONTEXT_WORDS))
    width = _CONTEXT_WORDS + len(tags) + 1

    def count(batch: SentenceBatch) -> csr_array:
        seen = features[batch.symbols]
        sides = np.r_[batch.shifted(seen, -1, width - 1), width + batch.shifted(seen, 1, width - 1)]
        return tallied(np.tile(batch.symbols, 2), sides, (len(features), 2 * width))

    with corpus.encoded(lambda word: numbers[word] if word in numbers else len(words) + tag_of(word)) as total:
        vectors = np.sqrt(normalised(total(count)[: len(words)].toarray())).astype(np.float32)
    rows = [
        row for row, word in enumerate(source.words) if word in numbers and source.counts[row].sum() >= _LEAST_EXEMPLAR
    ]
    if not rows:
        return np.ones((len(words), len(source.tags)))
    theirs, shares, found = [numbers[source.words[row]] for row in rows], normalised(source.counts[rows]), []
    wanted = min(_CONTEXT_NEIGHBOURS, len(rows))
    for piece in np.array_split(np.arange(len(words)), 1 + len(words) // 1000):
        likeness = vectors[piece] @ vectors[theirs].T
        found.append(shares[np.argpartition(-likeness, wanted - 1)[:, :wanted]].mean(axis=1))
    return np.concatenate(found)
