from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.overlap import Overlap

WORDS = [first + second + "word" for first in "abcdefgh" for second in "abcdefgh"]
STRETCH = st.tuples(st.integers(0, 30), st.integers(1, 12)).map(lambda pair: range(pair[0], sum(pair)))


@given(STRETCH, STRETCH)
def test_two_stretches_of_one_text_overlap_if_they_share_enough_of_it(judging, other):
    """Each word has six letters, and occurs once."""
    shared = len(set(judging) & set(other))
    expected = judging == other or shared >= 5 or shared == len(other) >= 2
    index = Overlap([[WORDS[place] for place in judging]])
    assert ([WORDS[place] for place in other] in index) == expected


def test_case_spaces_and_punctuation_make_no_difference():
    index = Overlap([["``", "Well", "-", "known", "people", "do", "n't", "''", ",", "said", "Ada", "."]])
    assert ["“", "Well-known", "PEOPLE", "don’t", "”"] in index
    assert ["Well-known", "people", "do", "not"] not in index
