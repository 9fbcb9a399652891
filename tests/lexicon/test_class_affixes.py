import math
from collections import Counter, defaultdict

import numpy as np
import pytest

from lexitag.lexicon.class_affixes import AffixClassifier, guessed, hashed_affixes, likeliest
from lexitag.lexicon.words import Words


def guess(classifier, strings):
    words = Words.of(strings)
    keys = hashed_affixes(words.codes, words.starts, words.initials, np.arange(len(strings)))
    return guessed(keys, classifier.keys, classifier.candidates, classifier.shares)


def affixes(word, side):
    shape = word[0].isalpha(), word[0].isupper(), word[0].isdigit()
    return [(shape, side, word[:n] if side else word[len(word) - n :]) for n in range(min(len(word), 6) + 1)]


def random_words(random, count):
    starts = ["a", "A", "1", "-", "aaaaa"]
    return [
        random.choice(starts) + "".join(random.choice(["a", "b", "bbbbb"], random.integers(4))) for _ in range(count)
    ]


def test_guesses_equal_those_of_a_table_of_affixes():
    random = np.random.default_rng(0)
    words, classes = random_words(random, 500), random.integers(6, size=500)
    table = defaultdict(Counter)
    for word, number in zip(words, classes.tolist(), strict=True):
        for affix in affixes(word, 0) + affixes(word, 1):
            table[affix][number] += 1
    asked = random_words(random, 200)
    classifier = AffixClassifier.from_state_dict(AffixClassifier.learn(words, classes).to_state_dict(), 6)
    for word, candidates, shares in zip(asked, *guess(classifier, asked), strict=True):
        weights = Counter()
        for side, weight in enumerate([1, 0.5]):
            counts = [table[affix] for affix in affixes(word, side) if table[affix].total() >= 5][-1]
            for number in sorted(counts, key=lambda number: (-counts[number], number))[:3]:
                weights[number] += weight * math.ceil(255 * (counts[number] / counts.total()))
        best = weights.most_common(3)
        assert candidates.tolist() == [*(number for number, _ in best), -1, -1][:3]
        assert shares[: len(best)] == pytest.approx([weight / 1.5 - 0.5 for _, weight in best], abs=0.51)


def test_five_words_make_an_affix_and_a_word_like_no_other_gets_class_0():
    words = ["ba", "ca", "da", "ea", "fa", "Ba", "Ca", "Da", "Ea"]
    candidates, shares = guess(AffixClassifier.learn(words, np.full(9, 2)), ["za", "Za", "7"])
    assert candidates.tolist() == [[2, -1, -1], [0, -1, -1], [0, -1, -1]]
    assert shares.tolist() == [[255, 0, 0]] * 3


def test_a_row_keeps_its_three_heaviest_classes():
    candidates, shares = likeliest(np.array([2, 0, 0, 0, 0]), np.array([7, 3, 2, 1, 0]), np.array([9, 5, 2, 2, 1]), 3)
    assert candidates.tolist() == [[3, 1, 2], [-1, -1, -1], [7, -1, -1]]
    assert shares.tolist() == [[128, 51, 51], [0, 0, 0], [255, 0, 0]]
