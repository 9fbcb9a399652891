import numpy as np

from lexitag.lexicon.hashing import indexed, keys_of, lines_of
from lexitag.tagger.features.tokens import distinct


def test_keys_follow_the_stored_formats_formula():
    def key_of(word):
        key = 0xCBF29CE484222325
        for letter in word:
            key = (key ^ ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
            key ^= key >> 29
        return key

    words = ["a", "", "हिन्दी", "😀 b"]
    assert keys_of(lines_of(words)).tolist() == list(map(key_of, words))
    assert len(keys_of(lines_of([]))) == 0


def test_a_table_holds_each_keys_first_position_and_is_under_half_full():
    slots = indexed(np.array([5, 7, 5, 9], np.uint64))  # all want the same slot
    assert slots.tolist() == [0, 1, 3] + [-1] * 13


def test_distinct_strings_come_in_order_of_first_use():
    strings = np.random.default_rng(0).integers(300, size=1000).astype(str).tolist()
    words, places = distinct(strings)
    assert words == list(dict.fromkeys(strings))
    assert [words[place] for place in places] == strings
