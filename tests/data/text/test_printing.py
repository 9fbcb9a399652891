import pytest

from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Sentence


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("Ann ’S dog ( a pug ) , 5 % .", "Ann’S dog (a pug), 5%."),
        ('so " a " and " b "', 'so "a" and "b"'),
        ("so „ a b “ und “ c ” d", "so „a b“ und “c” d"),
        ("a (b c", "a (b c"),
    ],
)
def test_punctuation_is_printed_against_its_word(tokens, text):
    found, places = printed(Sentence(tokens.split()))
    assert (found, [found[start:end] for start, end in places]) == (text, tokens.split())
    assert printed(Sentence(tokens.split()), spaced=True)[0] == tokens


@pytest.mark.parametrize(("own", "text"), [("ab  .", "ab  ."), ("ab c .", "ab."), ("a b .", "ab.")])
def test_the_files_text_is_used_only_if_it_holds_just_these_tokens(own, text):
    assert printed(Sentence(["ab", "."], text=own))[0] == text
