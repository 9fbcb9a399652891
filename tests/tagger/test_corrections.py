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
        ({"never": [("a b", "")]}, FOUND[1:]),
        ({"never": [("a", ""), ("a b", "Y"), ("c", "Y")]}, FOUND[:1]),
        ({"always": [("b c", "Z")]}, [(Span(1, 3, "Z"), 1)]),
        ({"always": [("c", "Z")]}, [FOUND[0], (Span(2, 3, "Z"), 1)]),
        ({"always": [("b", "Z")]}, FOUND),
        ({"always": [("b", "Z")], "min_confidence": 0.6}, FOUND[1:]),
        ({"always": [("b", "Z")], "never": [("a b", "")]}, [(Span(1, 2, "Z"), 1), FOUND[1]]),
    ],
)
def test_each_correction(given, expected):
    assert Corrections(**given)
    assert Corrections(**given).applied(FOUND, ["a", "b", "c"]) == expected


@pytest.mark.parametrize("given", [{"min_confidence": -0.1}, {"min_confidence": 1.1}, {"always": [("a", "")]}])
def test_a_bad_correction_is_refused(given):
    with pytest.raises(LexitagError):
        Corrections(**given)


def test_a_word_that_is_never_an_entity_leaves_its_namesake_alone():
    found = [(Span(1, 2, "X"), 0.9), (Span(2, 3, "X"), 0.9), (Span(3, 5, "X"), 0.9)]
    never = Corrections(never=[("us", ""), ("apple", ""), ("Togo", "")])
    assert never.applied(found, ["the", "US", "Apple", "to", "go"]) == found
    assert never.applied(found, ["The", "us", "apple", "to", "go"]) == found[2:]


def test_stored_lists_match_as_they_did_until_a_list_is_added():
    stored, tokens = Corrections.from_values({"always": [["Togo", "LOC"]]}), ["We", "have", "to", "go"]
    for same in (stored, stored.overruled(Corrections(), 0.5), Corrections.from_values(stored.to_values())):
        assert same.applied([(Span(1, 4, "X"), 0.9)], tokens) == [(Span(2, 4, "LOC"), 1)]
    renewed = stored.overruled(Corrections(never=[("x", "")]))
    assert Corrections.from_values(renewed.to_values()).applied([], tokens) == []
