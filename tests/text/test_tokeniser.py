import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.text.normalise import normalise
from lexitag.text.sentence import Sentence
from lexitag.text.settings import TokeniserSettings
from lexitag.text.tokeniser import Tokeniser


def split(tokeniser, text):
    return [" ".join(tokens) for tokens in tokeniser.split(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Am 3. Oktober kam z. B. Dr. Müller. Er blieb.", ["Am 3. Oktober kam z. B. Dr. Müller .", "Er blieb ."]),
        ("यह हिन्दी है। वह ४,३२,००० है| क्‍ष ठीक|| हाँ", ["यह हिन्दी है ।", "वह ४,३२,००० है |", "क्‍ष ठीक ||", "हाँ"]),
        ("আমি যাব। তুমি?", ["আমি যাব ।", "তুমি ?"]),
        ("هل أنت هنا؟ نعم۔ ሰላም። Բարեւ։ X", ["هل أنت هنا ؟", "نعم ۔", "ሰላም ።", "Բարեւ ։", "X"]),
        ("తెలుగు: భాష", ["తెలుగు : భాష"]),
        ('He said "Go." She went.', ['He said " Go . "', "She went ."]),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert split(Tokeniser(), text) == expected


@pytest.mark.parametrize(
    "sentence", ["The well-known man 's dog did n't bark .", "The well - known man's dog didn't bark ."]
)
def test_conventions_are_learned_from_the_training_file(sentence):
    tokeniser = Tokeniser.learn([Sentence(sentence.split())] * 10)
    assert split(Tokeniser.from_values(tokeniser.to_values()), "The well-known man's dog didn't bark.") == [sentence]


def test_settings_overrule_what_was_learned():
    tokeniser = Tokeniser.learn(
        [Sentence(["a", "-", "b"])] * 10, TokeniserSettings(word_joiners="-", abbreviations=["Abb."])
    )
    assert split(tokeniser, "Siehe Abb. Zwei a-b") == ["Siehe Abb. Zwei a-b"]
    assert split(tokeniser.declared(True, True), "a, b. C\nd") == ["a, b. C", "d"]


@given(st.text(st.sampled_from("aZé1९ि्.,-'\"। \n\r\t\u200d\u0301😀"), max_size=40))
def test_tokens_cover_every_visible_character_in_order(text):
    places = [place for sentence in Tokeniser().offsets(text) for place in sentence]
    assert "".join(text[start:end] for start, end in places).replace("\u200d", "") == "".join(text.split()).replace(
        "\u200d", ""
    )


def test_the_normaliser_keeps_joiners_and_drops_what_is_invisible():
    assert list(map(normalise, ["क्‍ष", "e\u0301", "a\0\xadb", "|", "||"])) == ["क्‍ष", "é", "ab", "।", "॥"]
