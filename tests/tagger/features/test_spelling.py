import re

import pytest

from lexitag.tagger.features.spelling import SPELLING_COLUMNS
from tests.tagger.features.checking import column

TEXT = (
    "a A ab Ab aB abc Abcd abcde abcdef abcdefg Abcdefgh abcdefghi zbcdefghi abcdefghz 1 12 123 1234 12345 १९४७ ৫% "
    "Élan यह x-y 3-4 x/y 3/4 x.y 3.4 % x,y 3,4 b2 fourteenletter fifteen-letters sixteen--letters the the The uMandela "
    "Mandela Ọ̀yọ́ oyo"
)


def digit_and(mark):
    return lambda word: mark in word and any(letter.isdecimal() for letter in word)


DEFINITIONS = {
    "0": str,
    "lower": str.lower,
    **{f"prefix{n}": lambda word, n=n: word.lower()[:n] if len(word) >= n else "ND" for n in range(1, 9)},
    **{f"suffix{n}": lambda word, n=n: word.lower()[-n:] if len(word) >= n else "ND" for n in range(1, 9)},
    "unaccented": lambda word: {"Élan": "elan", "Ọ̀yọ́": "oyo"}.get(word, word.lower()),
    "from_capital": lambda word: re.sub("^[a-z]+(?=[A-Z])", "", word).lower(),
    **{
        name: lambda word, n=n: "|".join(re.findall(f"(?=({'.' * n}))", word.lower()[1:])[:10]) or "ND"
        for name, n in {"ngrams3": 3, "ngrams": 4, "ngrams5": 5}.items()
    },
    "capital": lambda word: word[0].isupper(),
    "long": lambda word: len(word) > 5,
    "length": lambda word: min(len(word), 15),
    "digits": str.isdecimal,
    "two_digits": lambda word: word.isdecimal() and len(word) == 2,
    "four_digits": lambda word: word.isdecimal() and len(word) == 4,
    "digit_hyphen": digit_and("-"),
    "digit_slash": digit_and("/"),
    "digit_dot": digit_and("."),
    "digit_percent": digit_and("%"),
    "digit_comma": digit_and(","),
}


def test_every_column_is_tested():
    assert set(SPELLING_COLUMNS) == {*DEFINITIONS, "shape"}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_column_follows_its_definition(name):
    values = map(DEFINITIONS[name], TEXT.split())
    assert column(name, [TEXT]) == [str(int(value) if isinstance(value, bool) else value) for value in values]


def test_shapes_collapse_runs_and_keep_five_digits():
    shapes = {
        "McDonald's": "XxXx'x",
        "USA": "X",
        "Covid-19": "Xx-dd",
        "12345": "ddddd",
        "1234567": "ddddd",
        "123-456": "ddd-ddd",
        "A1234567bc12": "Xdddddxdd",
        "हिन्दी": "a",
        "क्\u200dष": "a",
        "ǅa": "Xx",
        "...": ".",
    }
    assert column("shape", [" ".join(shapes)]) == list(shapes.values())


def test_first_and_last_mark_each_sentences_ends():
    rows = ["a b a", "a", "b a"]
    assert "".join(column("first", rows)) == "100110"
    assert "".join(column("last", rows)) == "001101"
