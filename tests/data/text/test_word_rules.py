"""What each convention does to one printed word. In the tokens, ¶ is where a sentence may end."""

import pytest

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.words import WordSplitter


def split(word, **given):
    return " ".join(token or "¶" for token in WordSplitter(Conventions(**given))[word])


@pytest.mark.parametrize(
    ("word", "given", "usually", "then"),
    [
        ("a-b‐c", {"word_joiners": ""}, "a-b‐c", "a - b ‐ c"),
        ("Str.-Nr", {"word_joiners": "."}, "Str.-Nr", "Str. - Nr"),
        ("Str.-Nr", {"word_joiners": "-"}, "Str.-Nr", "Str. - Nr"),
        ("a+b@c.de", {"word_joiners": "@"}, "a+b@c.de", "a + b@c . ¶ de"),
        ("1,5-7", {"number_joiners": ","}, "1,5-7", "1,5 - 7"),
        ("#tag", {"leading_marks": "#"}, "# tag", "#tag"),
        ("(Dr.", {"leading_marks": "("}, "( Dr.", "(Dr."),
        ("5%", {"trailing_marks": "%"}, "5 %", "5%"),
        ("end.", {"trailing_marks": "."}, "end . ¶", "end. ¶"),
        ("Dr.", {"trailing_marks": "."}, "Dr.", "Dr."),
        ("Dr!", {"trailing_marks": "!"}, "Dr ! ¶", "Dr! ¶"),
        ("DON’T", {"clitics": ("'t", "n't")}, "DON’T", "DO N’T"),
        ("'s", {"clitics": ("'s",)}, "' s", "'s"),
        ("l'eau", {"clitics": ("l'", "'s")}, "l'eau", "l' eau"),
        ("l'eau's", {"clitics": ("l'", "'s")}, "l'eau's", "l' eau 's"),
        ("l's", {"clitics": ("l'", "'s")}, "l's", "l' s"),
        ("Abb.", {"abbreviations": ("abb.",)}, "Abb . ¶", "Abb."),
        ("Abb.", {"abbreviations": ("Abb .",)}, "Abb . ¶", "Abb ."),
        ("i.", {"non_abbreviations": ("i",)}, "i.", "i . ¶"),
        ("बी.", {"short_abbreviations": True}, "बी . ¶", "बी."),
        ("Dr.", {"split_abbreviations": True}, "Dr.", "Dr ."),
        ("U.S.", {"split_abbreviations": True}, "U.S.", "U.S."),
        ("3.", {"ordinals": False}, "3.", "3 . ¶"),
        ("3.", {"split_ordinals": True}, "3.", "3 ."),
        ("中文ab", {"split_ideographs": True}, "中文ab", "中 文 ab"),
        ("end.", {"tokenised": True}, "end . ¶", "end."),
        ('?"', {"tokenised": True}, '? " ¶', '?" ¶'),
        (")", {"tokenised": True}, ")", ")"),
        ("Go!)Now,", {"word_joiners": "!"}, "Go ! ) ¶ Now ,", "Go ! ) ¶ Now ,"),
        ("Dr\u200b.", {"ordinals": False}, "Dr . ¶", "Dr . ¶"),
        (".", {"ordinals": False}, ". ¶", ". ¶"),
    ],
)
def test_a_convention(word, given, usually, then):
    assert (split(word), split(word, **given)) == (usually, then)


def test_only_so_many_short_words_are_remembered(monkeypatch):
    monkeypatch.setattr("lexitag.data.text.words._MOST_REMEMBERED", 2)
    splitter = WordSplitter(Conventions())
    for word, remembered in (("a" * 65, 0), ("a" * 64, 1), ("b", 2), ("c", 1)):
        assert (splitter[word], len(splitter)) == ((word,), remembered)
