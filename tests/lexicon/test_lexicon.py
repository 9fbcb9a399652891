import numpy as np
import pytest

from lexitag.lexicon.class_affixes import AffixClassifier
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.lexicon import HEAD, STEM, Lexicon
from lexitag.lexicon.words import Words

WORDS = ["é", *"abcdefghijkl", "lone"]


def lexicon():
    candidates = np.full((len(WORDS), 3), -1, np.int16)
    candidates[:-1, 0] = [0, *[1] * 11, 0]
    shares, trigrams = 255 * (candidates >= 0).astype(np.uint8), np.array([[2, 2, 0]], np.int16)
    classes = WordClasses(
        2, candidates, shares, trigrams, np.ones(1, np.float32), AffixClassifier.learn(["a"], np.zeros(1, int))
    )
    similar = np.full((len(WORDS), 3), -1)
    similar[0, :2], similar[1, 0] = (13, 1), 0
    return Lexicon(WORDS, [2**40, *range(13, 0, -1)], similar, classes, {"cluster2": np.arange(14) % 2})


def test_an_entry_holds_all_that_is_known_of_a_word():
    keys = "count", "similar", "class", "class_words"
    entries = {
        "e\u0301": (2**40, ["lone", "a"], 0, ["é", "l"]),
        "a": (13, ["é"], 1, list("abcdefghij")),
        "lone": (1, [], None, []),
        "unknown": (0, [], None, []),
    }
    for word, values in entries.items():
        assert lexicon().entry(word) == {"word": word, **dict(zip(keys, values, strict=True))}
    assert Lexicon(["a"], [3]).entry("a") == {"word": "a", "count": 3, "similar": [], "class": None, "class_words": []}


def test_storing_keeps_everything_and_caps_counts_at_32_bits():
    stored = Lexicon.from_state_dict(lexicon().to_state_dict())
    assert [stored.entry(word) for word in WORDS[1:]] == [lexicon().entry(word) for word in WORDS[1:]]
    assert stored.entry("é")["count"] == 2**32 - 1
    assert stored.clusters["cluster2"].tolist() == [0, 1] * 7


@pytest.mark.parametrize(
    ("array", "value"),
    [
        ("similar", 14),
        ("similar", -2),
        ("classes.candidates", 2),
        ("classes.candidates", -2),
        ("classes.trigrams", 3),
        ("classes.trigrams", -1),
    ],
)
def test_a_stored_index_out_of_range_is_refused(array, value):
    stored = lexicon().to_state_dict()
    stored.arrays[array][0, 0] = value
    with pytest.raises(ValueError, match="out of range"):
        Lexicon.from_state_dict(stored)


@pytest.mark.parametrize("count", [-1, 1001, 2.0])
def test_a_stored_number_of_classes_out_of_range_is_refused(count):
    stored = lexicon().to_state_dict()
    stored.values["classes"]["class_count"] = count
    with pytest.raises(ValueError, match="number of classes"):
        Lexicon.from_state_dict(stored)


def test_look_ups_equal_a_search_of_the_list():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abc"), random.integers(1, 8))) for _ in range(600)]
    known = list(dict.fromkeys([*words[:150], "c" * 40, "c" * 41]))
    words.append("c" * 45)
    found, asked = Lexicon(known, np.ones(len(known))), Words.of(words)

    def longest(word, fits):
        stored = [part for part in known if 3 <= len(part) <= 40 and part != word and fits(word, part)]
        return known.index(max(stored, key=len)) if stored else -1

    assert found.ids(words).tolist() == [known.index(word) if word in known else -1 for word in words]
    assert found.look_up(asked)[:, STEM].tolist() == [longest(word, str.startswith) for word in words]
    assert found.look_up(asked)[:, HEAD].tolist() == [longest(word, str.endswith) for word in words]
