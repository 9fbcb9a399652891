"""Where sentences and paragraphs end."""

import pytest

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.lines import paragraphs
from lexitag.data.text.tokeniser import Tokeniser


def split(text, **given):
    return " ¶ ".join(map(" ".join, Tokeniser(Conventions(**given)).split(text)))


@pytest.mark.parametrize(
    "expected",
    [
        "Go ! now ? , Then . ¶ Stop",
        "( Go . ) ¶ ( Stop . )",
        '" Go . " ¶ " Stop . " ¶ " Now',
        "“ Go . ” ¶ Stop . ¶ ” Now",
        "`` Go . '' ¶ Stop . ¶ '' Now",
        "Ναι ok ; ¶ Όχι",
        "Ναι ok ok ; Όχι",
        "Ναι ok ok ok Ναι Ναι ok ; Όχι",
        "Ναι Ναι Ναι ok ok ; ¶ Όχι",
        "12 ; Όχι",
        "( Ναι ; ) ¶ Όχι Ναι",
    ],
)
def test_a_mark_ends_a_sentence_if_one_can_begin_after_its_closers(expected):
    assert split(expected.replace("¶ ", "")) == expected


def test_lower_case_may_begin_a_sentence_and_a_line_may_be_one():
    assert split("Go. now\n\n \nand Then.", lower_case_sentences=True) == "Go . ¶ now ¶ and Then ."
    assert split("Go. Now\n \nand\nthen", sentence_per_line=True) == "Go . Now ¶ and ¶ then"


@pytest.mark.parametrize(("count", "lengths"), [(500, [500]), (501, [500, 1]), (1000, [500, 500])])
def test_text_without_marks_is_cut_after_500_tokens(count, lengths):
    assert list(map(len, Tokeniser().split("a " * count))) == lengths


def test_tokenised_text_is_not_joined_over_a_hyphen():
    assert split("Oko-\nro", tokenised=True) == "Oko- ro"


def test_a_declaration_changes_only_what_it_names():
    both = Tokeniser(Conventions(tokenised=True, sentence_per_line=True))
    assert both.declared().conventions == both.conventions
    assert both.declared(tokenised=False).conventions == Conventions(sentence_per_line=True)
    assert both.declared(sentence_per_line=False).conventions == Conventions(tokenised=True)


def clause(width):
    return "Of a, b".ljust(width, "b")


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ([clause(132), "Then"], 1),
        ([clause(133), "Then"], 2),
        ([clause(133), "then, And"], 1),
        ([clause(76), "Then " + clause(95)], 1),
        ([clause(75), "Then " + clause(95)], 2),
        ([clause(100), "so, " + clause(36), "Then, so"], 2),
        ([clause(100), "so, " + clause(36), "so, " + clause(36), "Then, so"], 1),
        ([clause(40), "Then, so", "", clause(100)], 3),
        (["Port-", "Harcourt " + clause(99)], 1),
        (["Port-", "(Harcourt) " + clause(99)], 2),
    ],
)
def test_a_line_runs_on_if_the_next_word_would_not_fit_or_is_in_lower_case(lines, count):
    assert len(list(paragraphs([f"{line}\n" for line in lines]))) == count


@pytest.mark.parametrize(
    ("item", "prose"),
    [
        ("A" * 60, "A" * 61),
        ("A " * 8, "A " * 9),
        ("A 1", "A 1-"),
        ("A, B", "A, b"),
        ("क ख ग घ", "क ख ग घ च"),
        ("a b", "a b c"),
        ("A b c D", "A b c d E"),
        ("a B C", "A B c"),
    ],
)
def test_a_list_item_is_a_few_words_that_are_mostly_capitalised(item, prose):
    assert [len(list(paragraphs([f"{line}\n", "aspirin\n"]))) for line in (item, prose)] == [2, 1]
