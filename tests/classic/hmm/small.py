"""Small inputs, and inference by listing every path."""

from itertools import product

import numpy as np

from lexitag.classic.hmm.corpus import LocalCorpus
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training


def labelled(*rows, scheme=Scheme.PLAIN):
    """From rows such as "the/D dog/N"."""
    columns = (zip(*(pair.split("/") for pair in row.split()), strict=True) for row in rows)
    return Dataset([Sentence(*map(list, both)) for both in columns], scheme)


def corpus_of(*rows):
    return LocalCorpus(lambda: [row.split() for row in rows])


def dictionary_of(**counts):
    """From keywords such as can="NVV", with a letter for each time that the word has a tag."""
    return Dictionary.of({(word, tag): tags.count(tag) for word, tags in counts.items() for tag in tags}, "dictionary")


def shares(counts, axis=-1):
    counts = np.asarray(counts, float)
    return counts / counts.sum(axis=axis, keepdims=True)


def posterior(states, length, weight):
    """Every path with its probability."""
    paths = list(product(range(states), repeat=length))
    return list(zip(paths, shares(list(map(weight, paths))), strict=True))


def trained(kind, data=None, raw=None, **settings):
    corpus = LocalCorpus(lambda: [each.tokens for each in raw.sentences]) if raw else None
    chosen = Training(model={"kind": kind}, hmm=settings)
    return fit_model(Plan.of(chosen, data or Dataset([], Scheme.PLAIN)), raw=corpus)
