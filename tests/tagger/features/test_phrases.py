import pytest

from lexitag.tagger.features.phrases import Phrases, read_gazetteer, read_phrases


def test_the_leftmost_longest_phrase_wins_however_it_is_tokenised():
    entries = [
        ("New York", "CITY"),
        ("new york times", "PAPER"),
        ("Times Square", "PLACE"),
        ("U.S.", "LAND"),
        ("i", ""),
    ]
    phrases = Phrases(entries)
    tokens = [
        "NEW",
        "york",
        "Times",
        "Square",
        "new",
        "Times",
        "Square",
        "U",
        ".",
        "S",
        ".",
        "Yorkshire",
        "New",
        "York",
        "I",
    ]
    assert list(phrases.find(tokens)) == [
        (0, 3, "PAPER"),
        (5, 7, "PLACE"),
        (7, 11, "LAND"),
        (12, 14, "CITY"),
        (14, 15, ""),
    ]
    assert [phrases.label_of(each) for each in (["u.", "s."], ["I"], ["New"])] == ["LAND", "", None]


def test_a_list_has_a_phrase_a_line_and_perhaps_a_label(tmp_path):
    (tmp_path / "list").write_text(" New York \t CITY \n\nRome\n")
    assert read_phrases(tmp_path / "list") == [("New York", "CITY"), ("Rome", "")]


@pytest.mark.parametrize(
    ("phrase", "capitals"), [("İzmir", "İZMİR"), ("Aydın", "AYDIN"), ("Οδός", "ΟΔΟΣ"), ("Straße", "STRASSE")]
)
def test_a_phrase_matches_its_capitals_in_any_language(phrase, capitals):
    assert Phrases([(phrase, "X")]).label_of([capitals]) == Phrases([(capitals, "X")]).label_of([phrase]) == "X"


def test_other_accents_still_tell_words_apart():
    assert Phrases([("Peña", "X")]).label_of(["Pena"]) is None


@pytest.mark.parametrize(
    ("row", "labels"),
    [
        ("{term}\tMESH:D{number}", {""}),
        ("{term}\tQ{number}\t{kind}", {"drug", "gene"}),
        ("{term}\t{kind}\tQ{number}", {"drug", "gene"}),
        ("Q{number}\t{term}", {""}),
        ("{term}\t{kind}", {"drug", "gene"}),
    ],
)
def test_identifiers_in_a_gazetteer_are_no_labels(tmp_path, row, labels):
    terms = [first + second for first in "abcdef" for second in "ghijkl"]
    rows = (row.format(term=term, number=n // 2, kind=["drug", "gene"][n % 2]) for n, term in enumerate(terms))
    (tmp_path / "list").write_text("\n".join(rows))
    entries = read_gazetteer(tmp_path / "list")
    assert ([term for term, _ in entries], {label for _, label in entries}) == (terms, labels)
