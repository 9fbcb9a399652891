import random

import numpy as np
import pytest

from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.vectors import as_bytes, as_half_bytes, put_vectors, stored_vectors, unit_rows
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.columns import Columns


def test_bytes_keep_each_rows_direction():
    vectors = np.random.default_rng(0).normal(size=(50, 150)) * np.logspace(-3, 3, 50)[:, None]
    cosines = (unit_rows(as_bytes(vectors)) * vectors).sum(axis=1) / np.linalg.norm(vectors, axis=1)
    assert cosines == pytest.approx(1, abs=1e-3)


def test_an_unseen_word_gets_the_vector_of_words_that_are_spelt_like_it():
    lot = random.Random(0)
    words = ["".join(lot.choices("bcdfgh", k=5)) + ending for ending in ["stadt", "itis"] * 30] + ["oddstadt", "rare"]
    vectors = np.array([[100, 0, 0], [0, 100, 0]] * 30 + [[0, 0, 100]], np.int8)
    stored = Lexicon(words, np.ones(len(words)), vectors=vectors).to_state_dict()
    _, (found,) = Columns(Lexicon.from_state_dict(stored)).of_words(["Neustadt", "otitis", "oddstadt", "zz"], True)
    assert found[:3].argmax(axis=1).tolist() == [0, 1, 2]
    assert np.linalg.norm(found, axis=1) == pytest.approx([1, 1, 1, 0], abs=1e-5)


@pytest.mark.parametrize("width", [150, 7])
def test_half_bytes_keep_the_direction_and_are_stored_in_half_the_room(width):
    whole, stored = as_bytes(np.random.default_rng(0).normal(size=(50, width))), StateDict()
    put_vectors(stored, halves := as_half_bytes(whole))
    assert (unit_rows(halves) * unit_rows(whole)).sum(axis=1) == pytest.approx(1, abs=0.02)
    assert stored_vectors(stored).tolist() == halves.tolist()
    assert sum(array.nbytes for array in stored.arrays.values()) == whole.nbytes / (2 - width % 2)


def test_a_words_vector_is_its_own_and_half_of_its_ngrams():
    words, vectors = ["abcd", "abce", "xbcd"], np.array([[90, 0, 0], [0, 40, 30], [0, 0, 127]], np.int8)

    def ngrams(word):
        edged = f"<{word}>"
        return [edged[at : at + size] for size in range(3, 7) for at in range(len(edged) - size + 1)]

    def unit(vector):
        return vector / np.linalg.norm(vector)

    def of_ngrams(word):
        holders = [
            [unit(own) for each, own in zip(words, 1.0 * vectors, strict=True) if gram in ngrams(each)]
            for gram in ngrams(word)
        ]
        return unit(sum(np.minimum(400 * sum(rows) / (len(rows) + 2), 127) for rows in holders if rows))

    _, (found,) = Columns(Lexicon(words, np.ones(3), vectors=vectors)).of_words(["abce", "abcz", "zbcd"], True)
    expected = [unit(np.array([0, 0.8, 0.6]) + of_ngrams("abce") / 2), of_ngrams("abcz"), of_ngrams("zbcd")]
    assert found == pytest.approx(np.array(expected), abs=0.005)
