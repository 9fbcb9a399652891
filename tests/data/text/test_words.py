import pytest

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.words import WordSplitter


@pytest.mark.parametrize("word", ["ինչո՞ւ", "գնա՛", "צה״ל", "ג׳ורג׳", 'ארה"ב', "col·legi", "f.eks."])
def test_marks_that_belong_to_a_word_stay_in_it(word):
    assert WordSplitter(Conventions())[word] == (word,)


@pytest.mark.parametrize(
    "tokens", [('"', "שלום", '"'), ("said", '"', "no"), ("key", ":", "value"), ("约翰", "·", "李")]
)
def test_other_marks_are_tokens(tokens):
    assert WordSplitter(Conventions())["".join(tokens)] == tokens
