"""A first-order tagger for a new domain, from another domain's labels (Miller, Torii and Vijay-Shanker 2007)."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexitag.models.hmm.corpus import Batch, Corpus, Lines
from lexitag.models.hmm.decoding import TokenTagger
from lexitag.models.hmm.dictionary import Dictionary
from lexitag.models.hmm.settings import HmmSettings
from lexitag.models.hmm.suffixes import NEIGHBOURS, SuffixClasses, distances, square_root_smoothed
from lexitag.models.hmm.symbols import Symbols, guessed_tags, likeliest_tags, with_signatures
from lexitag.models.hmm.tables import by_column, normalised, sparse_from, sparse_parts, tallied
from lexitag.models.hmm.trigram_learning import known_trigrams, tag_numbers
from lexitag.models.trellis import Doubles, Trellis
from lexitag.parts import Parts
from lexitag.text.labels import Scheme
from lexitag.text.sentence import Dataset

log = logging.getLogger(__name__)

_LEAST_COUNT = 5
_SOURCE_WEIGHT = 0.9
_LEAST_EXEMPLAR = 3
_NEIGHBOUR_SHARE = 0.7
_PRIOR = 2.0
"""How many of a word's own occurrences in the source its neighbours and its suffix are worth."""


@dataclass
class AdaptedTagger(TokenTagger):
    kind: ClassVar[str] = "adapted-hmm"

    tags: list[str]
    spans: bool
    symbols: Symbols
    transitions: Doubles
    """[from, to]. The last row and column are a sentence's edge."""
    emissions: csr_array

    def trellis(self, batch: Batch) -> Trellis:
        links, nodes = self.transitions, self.emissions[batch.symbols].toarray()
        return Trellis.first_order(links[-1, :-1], links[:-1, :-1], links[:-1, -1], nodes, batch.bounds)

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        return self.trellis(Batch.of(sentences, self.symbols)).best_states()

    def to_parts(self) -> Parts:
        parts = Parts({"tags": self.tags, "spans": self.spans}, {"transitions": self.transitions})
        parts.put_nested("symbols", self.symbols.to_parts())
        parts.put_nested("emissions", sparse_parts(self.emissions))
        return parts

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        tags, symbols = parts.names("tags"), Symbols.from_parts(parts.nested("symbols"))
        transitions = parts.array("transitions", np.float64, (len(tags) + 1,) * 2)
        emissions = sparse_from(parts.nested("emissions"), (len(symbols), len(tags)), filled=True)
        return cls(tags, bool(parts.values["spans"]), symbols, transitions, emissions)


def adapt(source: Dataset, corpus: Corpus, settings: HmmSettings) -> AdaptedTagger:
    model, passes, new = _first_model(source, corpus.word_counts(), settings), settings.passes(3), settings.damping
    with corpus.encoded(model.symbols) as total:
        for done in range(passes):
            likelihood, links, emitted = total(partial(_expectations, model))
            log.info("pass %d of %d: log-likelihood %.1f", done + 1, passes, likelihood)
            transitions = new * normalised(links + 1e-9) + (1 - new) * model.transitions
            emissions = by_column(new * by_column(emitted) + max(1 - new, 1e-9) * model.emissions)
            model = replace(model, transitions=transitions, emissions=emissions)
    return model


def _expectations(model: AdaptedTagger, batch: Batch) -> list[Any]:
    trellis, size = model.trellis(batch), len(model.tags)
    likelihood, nodes, edges = trellis.posteriors()
    links, nodes = np.zeros_like(model.transitions), trellis.by_token(nodes)
    links[-1, :-1], links[:-1, :-1], links[:-1, -1] = edges[:size], edges[size:-size].reshape(size, size), edges[-size:]
    tokens, tags = np.nonzero(nodes)
    return [likelihood, links, tallied(batch.symbols[tokens], tags, model.emissions.shape, nodes[tokens, tags])]


def _first_model(source: Dataset, target: Counter[str], settings: HmmSettings) -> AdaptedTagger:
    """Words too rare for a vector keep what the source says of them, or of their signature."""
    dictionary = Dictionary.from_labels(source)
    known, unknown = with_signatures(dictionary)
    rows = {word: row for row, word in enumerate(dictionary.words)}
    words = [*dictionary.words, *(word for word, count in target.items() if count >= _LEAST_COUNT and word not in rows)]
    guesses = guessed_tags(words, known, unknown)
    frequent = [place for place, word in enumerate(words) if target[word] >= _LEAST_COUNT and _has_vector(word)]
    found = _by_neighbours([words[place] for place in frequent], target, dictionary, settings)
    guesses[frequent] += found.sum(axis=1, keepdims=True) * _NEIGHBOUR_SHARE * (found - guesses[frequent])
    guesses[: len(rows)] = dictionary.counts + _PRIOR * guesses[: len(rows)]
    shares = likeliest_tags(np.vstack([guesses, unknown]), settings.cut)
    shares = square_root_smoothed(shares) if settings.square_root else shares
    names = [*words, *known.names[len(rows) :]]
    hints = np.r_[known.hints[: len(rows)], shares[len(rows) :].argmax(axis=1)].astype(np.int32)
    symbols = Symbols(names, np.arange(len(names), dtype=np.int32), hints)
    masses = np.bincount(list(map(symbols, target)), list(target.values()), len(names)) + 0.5
    batch = Batch.of([each.tokens for each in source.sentences], known)
    pairs = known_trigrams(batch, tag_numbers(source, dictionary.tags), len(dictionary.tags) + 1).sum(axis=0)
    transitions = _SOURCE_WEIGHT * normalised(pairs) + (1 - _SOURCE_WEIGHT) * normalised(pairs.sum(axis=0))
    emissions = by_column(csr_array(shares * masses[:, None]))
    return AdaptedTagger(dictionary.tags, source.scheme is not Scheme.PLAIN, symbols, transitions, emissions)


def _has_vector(word: str) -> bool:
    last = word.rpartition("-")[2]
    return len(last) > 2 and last == last.lower() and not any(map(str.isdigit, last)) and last[0].isalpha()


def _by_neighbours(words: Sequence[str], target: Mapping[str, int], source: Dictionary, settings: HmmSettings) -> Doubles:
    """The mean P(tag | word) of the nearest source words of the same suffix class; zeros if there are none."""
    classes, totals = SuffixClasses.read(settings.suffixes), source.counts.sum(axis=1)
    counts, shares = dict(zip(source.words, totals.astype(int).tolist(), strict=True)), normalised(source.counts)
    exemplars, wanted = defaultdict(list), defaultdict(list)
    for row in np.argsort(totals, kind="stable").tolist():  # of equally near words, the rare are like a new one
        if totals[row] >= _LEAST_EXEMPLAR and _has_vector(source.words[row]):
            exemplars[classes.class_of(source.words[row])].append(row)
    heads = [word.rpartition("-")[2] for word in words]
    for place, head in enumerate(heads):
        wanted[classes.class_of(head)].append(place)
    found = np.zeros((len(words), len(source.tags)))
    for number in wanted.keys() & exemplars.keys():
        rows = np.array(exemplars[number])
        theirs = np.array([classes.vector(source.words[row], counts) for row in rows])
        for places in np.array_split(wanted[number], 1 + len(wanted[number]) // 1000):
            apart = distances(np.array([classes.vector(heads[place], target) for place in places]), theirs, settings.distance)
            # Words as near as the fifth count too: sparse vectors often tie.
            near = apart <= np.sort(apart, axis=1)[:, :NEIGHBOURS][:, -1:] + 1e-9
            found[places] = normalised(near @ shares[rows])
    return found
