from collections import Counter

import numpy as np
import pytest

from lexitag.classic.hmm.exemplars import by_context, by_suffixes, has_vector
from lexitag.classic.hmm.settings import HmmSettings
from tests.classic.hmm.small import corpus_of, dictionary_of, shares


def test_only_lower_case_words_of_three_letters_have_vectors():
    words = ["cat", "IL-2-bound", "at", "Cat", "cat5", "'tis", "cat-X"]
    assert list(filter(has_vector, words)) == ["cat", "IL-2-bound"]


@pytest.mark.parametrize(("distance", "expected"), [("rfreq", [1, 1, 1, 1, 1, 0, 0]), ("bin", [1, 1, 1, 1, 1, 1, 1])])
def test_a_word_gets_the_mean_tags_of_its_five_nearest_and_of_those_as_near(distance, expected):
    source = {"rare": "GG", "rares": "G", "Upper": "GGG"}
    for number, tag in enumerate("ABCDEFG"):
        source |= {f"{tag.lower()}ook": tag * (3 + number), f"{tag.lower()}ooks": "G"}
    target = {"gene": 2, "genes": 1}
    found = by_suffixes(["x-gene", "walking"], target, dictionary_of(**source), HmmSettings(distance=distance))
    assert found == pytest.approx(np.array([shares(expected), np.zeros(7)]))


def test_a_word_gets_the_mean_tags_of_the_thirty_with_the_most_similar_neighbours():
    random = np.random.default_rng(0)
    words = [f"w{number}" for number in range(230)]
    rows = random.choice([*words, "rare"], (2500, 4)).tolist()
    tags = {word: "".join(random.choice(list("ABC"), 2 + number % 3)) for number, word in enumerate(words[::3])}
    source = dictionary_of(**tags, absent="AAA")

    def tag_of(word):
        return ord(word[-1]) % 3

    counts, frequent = {word: Counter() for word in [*words, "rare"]}, set(words[:200])
    for row in rows:
        around = ["edge", *(word if word in frequent else tag_of(word) for word in row), "edge"]
        for place, word in enumerate(row):
            counts[word].update([("before", around[place]), ("after", around[place + 2])])

    def likeness(one, other):
        overlap = sum((count * counts[other][context]) ** 0.5 for context, count in counts[one].items())
        return overlap / (counts[one].total() * counts[other].total()) ** 0.5

    found = by_context(words, corpus_of(*map(" ".join, rows)), source, tag_of)
    for place in range(0, 230, 10):
        nearest = sorted(
            (each for each in tags if len(tags[each]) >= 3), key=lambda each: -likeness(words[place], each)
        )
        expected = np.mean([shares([tags[each].count(tag) for tag in "ABC"]) for each in nearest[:30]], axis=0)
        assert found[place] == pytest.approx(expected)


def test_without_a_shared_word_contexts_favour_no_tag():
    assert by_context(["a"], corpus_of("a a"), dictionary_of(b="NNV"), lambda _: 0).tolist() == [[1, 1]]
