import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.formats.mentions import find_mentions


@pytest.mark.parametrize(
    ("text", "words", "found"),
    [
        ("Bonn, Bonner, (Bonn) and Bonn's", "Bonn", ["Bonn"] * 3),
        ("the US told us", "US", ["US"]),
        ("Bonn and BONN", "bonn", ["Bonn", "BONN"]),
        ("in New\n York", " New York ", ["New\n York"]),
        ("O’Hara", "O'Hara", ["O’Hara"]),
        ("Zoe\u0308 and Zoë", "Zoë", ["Zoe\u0308", "Zoë"]),
        ("Zoe\u0308", "Zoe", []),
        ("रामायण और राम", "राम", ["राम"]),
        ("他在上海的IBM工作", "上海", ["上海"]),
        ("他在上海的IBM工作", "IBM", ["IBM"]),
        ("서울에 갔다", "서울", ["서울"]),
        ("3.5 or 5.1 or 5.", "5", ["5"]),
        ("C++ (a+b)", "C++", ["C++"]),
        ("a b", " ", []),
    ],
)
def test_whole_words_are_found(text, words, found):
    assert [text[start:end] for start, end in find_mentions(text, words)] == found


@given(st.lists(st.text("ab", min_size=1, max_size=3)), st.text("ab", min_size=1, max_size=3))
def test_mentions_of_one_word_are_the_equal_words(words, wanted):
    text = " ".join(words)
    places = [text.count(" ", 0, start) for start, _ in find_mentions(text, wanted)]
    assert places == [place for place, word in enumerate(words) if word == wanted]
