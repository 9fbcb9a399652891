import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser


def split(tokeniser, text):
    return [" ".join(tokens) for tokens in tokeniser.split(text)]


def learned(*sentences):
    return Tokeniser.learn([Sentence(sentence.split()) for sentence in sentences] * 5)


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


def test_abbreviations_with_inner_dots_are_learned():
    tokeniser = learned("Hun er cand.jur. fra Aarhus .")
    assert split(tokeniser, "Spørg cand.jur. Holm.") == ["Spørg cand.jur. Holm ."]


def test_a_word_of_one_letter_can_end_a_sentence():
    tokeniser = learned("Han faldt i .", "Vi bor i Ry og i Hou , i et hus i en skov .")
    assert split(tokeniser, "Døren gik i. Ole så P. Holm.") == ["Døren gik i .", "Ole så P. Holm ."]


def test_full_stops_after_short_words_do_not_split_the_dot_off_initials():
    tokeniser = learned("वह घर में है . यह ठीक है . अब ई. राम आए ।", "यह है कि वह है कि सब है कि घर है कि जल है ।")
    assert split(tokeniser, "घर है. बी. राम आए।") == ["घर है .", "बी. राम आए ।"]


def test_a_decimal_point_that_is_a_token_ends_no_sentence():
    assert split(learned("It rose 0 . 5 points ."), "It fell 2.75 points.") == ["It fell 2 . 75 points ."]
