"""Each convention, with just enough evidence to change it and with just too little."""

import pytest

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.learning import learn_conventions


def learned(counts):
    """From each sentence and the number of its copies."""
    return learn_conventions([sentence.split() for sentence, count in counts.items() for _ in range(count)])


def test_without_evidence_the_defaults_stand():
    assert learn_conventions([["."], ["A", "."]]) == Conventions()
    assert learn_conventions([]) == Conventions(units="words")


@pytest.mark.parametrize(
    ("name", "value", "enough", "too_little"),
    [
        ("lower_case_sentences", True, {"a B": 3, "A b": 2}, {"a B": 2}),
        ("lower_case_sentences", True, {"aB": 4, "A": 3}, {"a": 3, "A": 3}),
        ("lower_case_sentences", True, {"a": 3, "a " * 50_000: 1}, {"a": 2, "a " * 50_000: 1}),
        ("sentence_per_line", True, {"Aa . Bb. Cc": 9, "Aa . Bb . Cc . Dd": 1}, {"Aa . Bb. Cc": 10}),
        ("sentence_per_line", True, {"Aa . Bb . Cc . Dd": 10}, {"Aa . Bb . Cc . Dd": 9}),
        ("sentence_per_line", True, {"Aa . Bb . Cc . ( Dd": 10}, {'. Aa . Bb . Cc . " )': 10}),
        ("split_ideographs", True, {"一 二 三": 1}, {"一 二": 9}),
        (
            "split_ideographs",
            True,
            {" ".join(map(chr, range(0x4E00, 0x4E15))) + " 中文": 1},
            {" ".join(map(chr, range(0x4E00, 0x4E14))) + " 中文": 1},
        ),
        ("ordinals", False, {"Was 3 .": 2, "Was 4.": 1}, {"Was 3 .": 2}),
        ("ordinals", False, {"Was 3 .": 4, "Am 3. Mai": 3}, {"Was 3 .": 4, "Am 3. Mai": 4, "Am 3 . Mai": 1}),
        ("ordinals", False, {"Was 3 .": 3, "Am 3 . Mai": 12}, {"Was 3 .": 3, "Am 3 . Mai": 13}),
        ("split_ordinals", True, {"Am 3 . Mai": 3, "Am 3. Mai": 2}, {"Am 3 . Mai": 3, "Am 3. Mai": 3}),
        ("split_ordinals", True, {"Am 3 . Mai": 3}, {"Am 3 . Mai": 3, "Was 3 .": 3}),
        ("split_abbreviations", True, {"J . Doe": 3, "Dr. Doe": 2}, {"J . Doe": 3, "Dr. Doe": 3}),
        ("split_abbreviations", True, {"ई . राम": 3, "J. Doe": 2}, {"ई . राम": 3, "J. Doe": 2, "बी. राम": 1}),
        ("split_abbreviations", True, {"ई . राम": 3, "घर .": 1}, {"ई . राम": 3, "घर .": 2}),
        ("split_abbreviations", True, {"J . Doe": 3, "ई. राम": 3, "घर .": 2}, {"J . Doe": 3, "ई. राम": 3}),
        ("short_abbreviations", True, {"ई. राम": 3, "बी . राम": 2, "घर .": 2}, {"ई. राम": 4, "घर .": 2}),
        ("clitics", ("'s",), {"It 's": 2, "IT ’S": 1, "It's": 2}, {"It 's": 3, "It's": 3}),
        ("clitics", ("l'",), {"l' eau": 3, "xl' y": 2}, {"l' eau": 3, "l'eau": 3}),
        ("clitics", ("n't",), {"do n't": 3}, {"do n't": 2, "o'clock": 9}),
        ("abbreviations", ("Abb.",), {"Abb. Zwei": 3}, {"Abb. Zwei": 2}),
        ("abbreviations", ("Abb.",), {"Abb. Zwei": 3, "Abb . Zwei": 3}, {"Abb. Zwei": 3, "Abb . Zwei": 4}),
        ("abbreviations", ("Abb.",), {"Abb. Zwei": 4, "Die Abb.": 3}, {"Abb. Zwei": 4, "Die Abb .": 4}),
        ("abbreviations", ("Abbil .",), {"Abbil . Zwei": 3}, {"Abbil . Zwei": 2}),
        ("abbreviations", ("Abb .",), {"Abb . Zwei": 4, "Die Abb .": 1}, {"Abb . Zwei": 7, "Die Abb .": 2}),
        ("abbreviations", ("Abb .",), {"Abb . Zwei": 4, "Abb": 2, "Abb .": 1}, {"Abb . Zwei": 5, "Abb": 3}),
        ("abbreviations", ("Abb .",), {"Abb . Zwei": 3, "Abbild . Zwei": 3}, {"Abbild . Zwei": 3}),
        ("non_abbreviations", ("i",), {"Gik i .": 2, "i . Og": 1, "i Ry": 7}, {"Gik i .": 3, "i Ry": 6}),
        ("non_abbreviations", ("i",), {"Gik i .": 3, "i Ry": 9}, {"Gik i .": 2, "i Ry": 9}),
        ("non_abbreviations", ("i",), {"Gik i .": 4, "i. Ry": 1, "i Ry": 30}, {"Gik i .": 7, "i. Ry": 2, "i Ry": 30}),
        ("non_abbreviations", ("है",), {"घर है .": 3, "है कि": 9, "ई. राम": 3}, {"घर है .": 3, "है कि": 9}),
        ("leading_marks", "#", {"#tag": 9, "#": 8}, {"#tag": 8}),
        ("leading_marks", "#$", {"$5 #tag": 9}, {"$5 #tag $": 9}),
        ("leading_marks", "'", {"'tisso": 9}, {"It 's": 9}),
        ("trailing_marks", "%", {"5%": 9, "%": 8}, {"5%": 9, "%": 9}),
        ("trailing_marks", ".", {"Finished.": 9, "!": 4, "?": 4}, {"Finished.": 9, "!": 5, "?": 4}),
        ("trailing_marks", "-", {"Ein- , -": 9}, {"Ein- , a - b": 9}),
    ],
)
def test_a_convention_changes_at_its_threshold(name, value, enough, too_little):
    assert getattr(learned(enough), name) == value
    assert getattr(learned(too_little), name) != value


@pytest.mark.parametrize(
    ("name", "mark", "joins", "splits"),
    [
        ("word_joiners", "-", {"a - b": 2}, {"a - b": 3}),
        ("word_joiners", "-", {"a - b": 8, "a-b": 2}, {"a - b": 9, "a-b": 2}),
        ("word_joiners", "-", {"- a , - b - ,": 9, "a -": 9}, {"(a - b)": 3}),
        ("word_joiners", "-", {"a1 - 2b": 3}, {"1a - 2": 2, "1 - b2": 1}),
        ("word_joiners", "-", {"a - b": 3, "1-a": 1}, {"a - b": 3, "1-2": 1}),
        ("number_joiners", "-", {"1 - 2": 3, "1-2": 1}, {"1 - 2": 3, "a-2": 1}),
        ("word_joiners", "+", {"a+b": 15}, {"a+b": 14}),
        ("word_joiners", "+", {"a+b": 15, "a + b": 60}, {"a+b": 15, "a + b": 61}),
        ("word_joiners", "+", {"c/a+b": 15}, {"c://a+b": 15}),
        ("word_joiners", ".", {"End . Then": 3, "A . Then": 3, "End . B": 3}, {"www . com": 3}),
        ("word_joiners", ".", {"Ab . Cd": 3}, {"U . S": 3}),
        ("number_joiners", ".", {"1 . A": 3}, {"10 . 25": 3}),
        ("number_joiners", ",", {"1 , 20": 3, "1 , 2000": 3}, {"1 , 200": 3}),
        ("word_joiners", "'", {"said ' yes": 3, "said ' No": 3}, {"we ' ll": 3}),
        ("word_joiners", "'", {"we ' ll": 3, "It 's": 3}, {"we ' ll": 3, "It ’s": 3}),
        ("word_joiners", "&", {"A & B": 9}, None),
    ],
)
def test_a_mark_joins_unless_it_nearly_always_stands_between_tokens(name, mark, joins, splits):
    assert mark in getattr(learned(joins), name)
    assert splits is None or mark not in getattr(learned(splits), name)
