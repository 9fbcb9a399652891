import pytest

from lexitag.data.text.labels import Span
from lexitag.errors import LexitagError
from lexitag.tagger.corrections import Corrections

FOUND = [(Span(0, 2, "X"), 0.5), (Span(2, 3, "Y"), 0.9)]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"min_confidence": 0.5}, FOUND),
        ({"min_confidence": 0.51}, FOUND[1:]),
        ({"min_confidence": 1}, []),
        ({"never": [("A b", "")]}, FOUND[1:]),
        ({"never": [("a", ""), ("a b", "Y"), ("c", "Y")]}, FOUND[:1]),
        ({"always": [("B", "Z")]}, [(Span(1, 2, "Z"), 1), FOUND[1]]),
    ],
)
def test_each_correction(given, expected):
    assert Corrections(**given)
    assert Corrections(**given).applied(FOUND, ["a", "b", "c"]) == expected


@pytest.mark.parametrize("given", [{"min_confidence": -0.1}, {"min_confidence": 1.1}, {"always": [("a", "")]}])
def test_a_bad_correction_is_refused(given):
    with pytest.raises(LexitagError):
        Corrections(**given)
