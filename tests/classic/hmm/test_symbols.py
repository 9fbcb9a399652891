import numpy as np
import pytest

from lexitag.classic.hmm.symbols import Symbols, guessed_tags, likeliest_tags, with_signatures
from tests.classic.hmm.small import dictionary_of, shares

KNOWN = Symbols(["bill", "Paris", "\t"], np.arange(3, dtype=np.int32), np.array([7, 8, 0], np.int32))


@pytest.mark.parametrize(
    ("word", "shape", "hint", "suffix"),
    [
        ("walking", "x", "", "lking"),
        ("bill", "x", "", "bill"),
        ("Bill", "C", 7, "bill"),
        ("paris", "x", 8, "paris"),
        ("PARIS", "X", 8, "paris"),
        ("iPod", "X", "", "ipod"),
        ("A-1", "Cdh", "", "a-1"),
        ("-5", "-d", "", "-5"),
        ("a@b", "xw", "", "a@b"),
        ("a://b", "xw", "", "a://b"),
    ],
)
def test_signatures_run_from_any_word_to_shape_and_suffix(word, shape, hint, suffix):
    endings = [f"\t{shape}\t{hint}\t{suffix[start:]}" for start in range(len(suffix), -1, -1)]
    assert list(KNOWN.signatures(word)) == ["\t", f"\t\t{shape[0]}", f"\t{shape}", *endings]


def test_a_signature_leans_on_the_shorter_one_and_weighs_as_its_words_seen_once():
    dictionary = dictionary_of(ax="N", bx="N", cx="N" * 5 + "V" * 5, ay="V", by="V", Up="V", common="N" * 11)
    symbols, table = with_signatures(dictionary)
    anything = lower = shares([2.5, 3.5])
    for _ in range(3):  # its case, its shape, and the empty suffix
        lower = shares([2.5, 2.5] + 6 * lower)
    in_x = shares([2.5, 0.5] + 6 * lower)
    assert guessed_tags(["Zx", "zy", "zx"], symbols, table) == pytest.approx(np.array([anything, lower, in_x]))
    assert table.sum(axis=1) == pytest.approx([1.1, 0.1, 0.1, 2.1, 2.1])
    assert (symbols("ax"), symbols.guess("ax"), len(symbols)) == (1, symbols("zx"), 7 + 5)


def test_the_rarest_words_stand_in_when_none_is_rare():
    assert shares(with_signatures(dictionary_of(a="N" * 20, b="V" * 21))[1]).tolist() == [[1, 0]]


def test_a_signature_has_at_most_eight_tags():
    assert np.count_nonzero(with_signatures(dictionary_of(a="ABCDEFGHIJ"))[1]) == 8


@pytest.mark.parametrize(
    ("least", "most", "kept"), [(0.25, None, [0, 4, 2, 0]), (0, 3, [1, 4, 2, 0]), (0.9, 3, [0, 1, 0, 0])]
)
def test_likeliest_tags(least, most, kept):
    assert likeliest_tags(np.array([[1.0, 4, 2, 1]]), least, most)[0] == pytest.approx(shares(kept))


def test_stored_symbols_are_checked():
    stored = KNOWN.to_state_dict()
    assert Symbols.from_state_dict(stored)("new") == 2
    stored.put_strings("names", "abc")
    with pytest.raises(ValueError, match="no symbol for unknown words"):
        Symbols.from_state_dict(stored)
