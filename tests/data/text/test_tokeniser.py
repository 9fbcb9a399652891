import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.text.normalise import normalise
from lexitag.data.text.tokeniser import Tokeniser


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
        ("ሰላም ነው፡፡ አበበ መጣ:: ቀኑ መሸ", ["ሰላም ነው ፡፡", "አበበ መጣ ::", "ቀኑ መሸ"]),
        (
            "Πού είναι το iPhone; «Ήρθες;» Ναι\u037e Όχι.",
            ["Πού είναι το iPhone ;", "« Ήρθες ; »", "Ναι \u037e", "Όχι ."],
        ),
        ("We set the value of α; Ada did not.", ["We set the value of α ; Ada did not ."]),
        ("Նա եկավ: Մենք գնացինք:", ["Նա եկավ :", "Մենք գնացինք :"]),
    ],
)
def test_tokens_and_sentences(text, expected):
    assert split(Tokeniser(), text) == expected


@given(st.text(st.sampled_from("aZé1९ि्.,-'\"। \n\r\t\u200d\u0301😀"), max_size=40))
def test_tokens_cover_every_visible_character_in_order(text):
    places = [place for sentence in Tokeniser().offsets(text) for place in sentence]
    assert "".join(text[start:end] for start, end in places).replace("\u200d", "") == "".join(text.split()).replace(
        "\u200d", ""
    )


def test_a_word_hyphenated_at_a_lines_end_is_one_token():
    text = "We met Ada Oko-\r\n  ro in Port-\nHarcourt, at the UNI-\nCEF camp of 1990-\n91."
    (tokens,) = Tokeniser().split(text)
    assert " ".join(map(normalise, tokens[:9])) == "We met Ada Okoro in Port-Harcourt , at the"
    assert (normalise(tokens[9]), Tokeniser().offsets(text)[0][3]) == ("UNICEF", (11, 21))
    assert "1990" in tokens


@given(st.lists(st.text("abé", min_size=2, max_size=6), min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_hyphenating_changes_no_word(words, lot):
    cuts = [lot.randrange(1, len(word)) for word in words]
    text = " ".join(
        word[:cut] + lot.choice(["", "-\n", "\xad\r\n "]) + word[cut:] for word, cut in zip(words, cuts, strict=True)
    )
    assert [normalise(text[start:end]) for places in Tokeniser().offsets(text) for start, end in places] == words
