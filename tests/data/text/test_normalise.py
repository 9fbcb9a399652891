import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.text.normalise import nfc, normalise


def test_the_normaliser_keeps_joiners_and_drops_what_is_invisible():
    assert list(map(normalise, ["क्‍ष", "e\u0301", "a\0\xadb", "|", "||"])) == ["क्‍ष", "é", "ab", "।", "॥"]


@given(st.text("ae\u0301\u0316\u0323\u0344\u0f73ệ가\u1100\u1161क़", min_size=4, max_size=12))
def test_long_text_is_composed_as_unicode_says(piece):
    assert nfc(piece * 300) == unicodedata.normalize("NFC", piece * 300)


def test_a_huge_run_of_combining_marks_is_put_in_order():
    assert normalise("x" + "\u0301\u0316" * 100_000) == "x" + "\u0316" * 100_000 + "\u0301" * 100_000
