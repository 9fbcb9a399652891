from itertools import product

import numpy as np
import pytest

from lexitag.lexicon.class_affixes import AffixClassifier
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.columns import Columns
from tests.tagger.features.checking import column

EDGE = 4
WORDS = [f"w{number}" for number in range(9)]
ALWAYS_CLASS_3 = AffixClassifier.learn(WORDS, np.full(len(WORDS), 3))


def transitions(counts):
    """Each history leans on the shorter one, which is worth 20 observations."""
    estimate = (counts.sum(axis=(0, 1)) + 1) / (counts.sum() + EDGE + 1)
    prior = estimate
    for seen in (counts.sum(axis=0), counts):
        estimate = (seen + 20 * estimate) / (seen.sum(axis=-1, keepdims=True) + 20)
    return prior, estimate


@pytest.mark.parametrize(("seed", "most"), [(0, 3), (1, 12), (2, 60), (3, 300)])
def test_the_class_column_is_the_best_path_by_enumeration(seed, most):
    random = np.random.default_rng(seed)
    counts = random.integers(most, size=(5, 5, 5)) * (random.random((5, 5, 5)) < np.linspace(0.2, 0.8, 5))
    options = {
        word: {int(c): int(random.integers(60, 120)) for c in random.permutation(EDGE)[: 1 + place % 3]}
        for place, word in enumerate(WORDS[:-1])
    }
    candidates, shares = np.full((len(WORDS), 3), -1, np.int16), np.zeros((len(WORDS), 3), np.uint8)
    for place, own in enumerate(options.values()):
        candidates[place, : len(own)], shares[place, : len(own)] = list(own), list(own.values())
    trigrams, seen = np.argwhere(counts).astype(np.int16), counts[counts > 0].astype(np.float32)
    classes = WordClasses(EDGE, candidates, shares, trigrams, seen, ALWAYS_CLASS_3)
    prior, following = transitions(counts)

    def probability(words, path):
        tags = [EDGE, EDGE, *path, EDGE]
        emitted = [options.get(word, {3: 255})[c] / prior[c] for word, c in zip(words, path, strict=True)]
        return np.prod(emitted) * following[tags[:-2], tags[1:-1], tags[2:]].prod()

    rows = [random.choice([*WORDS, "unknown"], random.integers(1, 7)).tolist() for _ in range(120)]
    lexicon = Lexicon(WORDS, np.ones(len(WORDS)), classes=classes)
    found = iter(map(int, column("class", map(" ".join, rows), Columns(lexicon))))
    for words in rows:
        best = max(probability(words, path) for path in product(*(options.get(word, [3]) for word in words)))
        assert probability(words, [next(found) for _ in words]) == pytest.approx(best, rel=1e-4)


def test_a_long_ambiguous_sentence_does_not_overflow():
    candidates, shares = np.array([[0, 1, -1]], np.int16), np.array([[50, 205, 0]], np.uint8)
    classes = WordClasses(2, candidates, shares, np.zeros((0, 3), np.int16), np.zeros(0, np.float32), ALWAYS_CLASS_3)
    assert column("class", ["w " * 3000], Columns(Lexicon(["w"], [1], classes=classes))) == ["1"] * 3000


def test_without_classes_no_token_has_one():
    arrays = np.full((1, 3), -1, np.int16), np.zeros((1, 3), np.uint8), np.zeros((0, 3), np.int16)
    classes = WordClasses(0, *arrays, np.zeros(0, np.float32), AffixClassifier.learn(["w"], np.zeros(1, int)))
    stored = Lexicon.from_state_dict(Lexicon(["w"], [1], classes=classes).to_state_dict())
    assert column("class", ["w x"], Columns(stored)) == ["ND", "ND"]
