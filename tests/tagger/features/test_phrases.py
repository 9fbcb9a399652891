import pytest

from lexitag.tagger.features.phrases import MATCHING, Phrases, list_finder, read_gazetteer, read_phrases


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


@pytest.mark.parametrize(
    ("phrase", "sentence", "matches"),
    [
        ("US", "Tell us more .", False),
        ("US", "tell us more", False),
        ("US", "Tell Us More", False),
        ("US", "In the US .", True),
        ("Togo", "We have to go .", False),
        ("Togo", "WE HAVE TO GO", False),
        ("Togo", "TOGO WINS AGAIN", True),
        ("Black Berry", "A BlackBerry rang .", False),
        ("Will", "They will go .", False),
        ("Who", "The WHO said so .", False),
        ("Lagos", "LAGOS ( Reuters ) - It rained .", True),
        ("apple", "Shares of Apple fell .", False),
        ("aspirin", "“ Aspirin helps . ”", True),
        ("aspirin", "Why Aspirin Helps", True),
        ("White House", "We sold the white house .", False),
        ("New York", "i love new york", True),
        ("NEW YORK", "I love New York", True),
        ("Bank of America", "At Bank Of America today", True),
        ("Coca-Cola", "A Coca - Cola", True),
        ("Don't Look Up", "See Do n’t Look Up", True),
        ("北京", "在 北 京", True),
        ("กรุงเทพ", "กรุง เทพ", True),
        ("राम", "रा म", False),
        ("ＩＢＭ", "At IBM", True),
    ],
)
def test_a_strict_list_matches_only_what_cannot_be_other_words(phrase, sentence, matches):
    assert bool(list(Phrases([(phrase, "X")], strict=True).find(sentence.split()))) == matches


def test_phrases_that_differ_only_in_case_keep_their_own_labels():
    phrases = Phrases([("Turkey", "LOC"), ("turkey", "FOOD")], strict=True)
    assert [label for *_, label in phrases.find(["Turkey", "sells", "turkey"])] == ["LOC", "FOOD"]


def test_a_token_may_hold_a_space():
    assert list(Phrases([("Hà Nội", "LOC")]).find(["ở", "Hà Nội"])) == [(1, 2, "LOC")]


@pytest.mark.parametrize(
    ("matching", "found"),
    [(MATCHING, [(2, 3, "D~"), (5, 6, "L")]), (2, [(1, 2, "L"), (2, 3, "D"), (3, 5, "L"), (5, 6, "L")])],
)
def test_a_lists_column_marks_doubtful_matches_and_a_stored_one_stays_as_it_was(matching, found):
    finder = list_finder([("US", "L"), ("Togo", "L"), ("Asthma", "D")], matching)
    assert list(finder.find(["Tell", "us", "asthma", "to", "go", "Togo"])) == found
