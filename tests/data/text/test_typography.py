import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser

TOKENISER = Tokeniser.learn([Sentence(["Lagos", "and", "Kano", "agree", "."])] * 5)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r"It ended.\nAda left.\r\nEze\tKano", "It ended.\nAda left.\r\nEze\tKano"),
        (r"\"Jos\u00e9\" of\nthe bank", '"José" of\nthe bank'),
        (
            "Okoro² met the UN¹² in 2013³, at the G20.⁴ Then Li¹,² left",
            "Okoro met the UN in 2013, at the G20. Then Li left",
        ),
        ("¹University of Lagos", " University of Lagos"),
        ("Mwa- ngi flew to Nige- ria", "Mwangi flew to Nigeria"),
    ],
)
def test_damaged_text_is_read_as_it_was_meant(written, read):
    assert TOKENISER.plain(written).text == read


@pytest.mark.parametrize(
    "text",
    [
        r"C:\new\table",
        r"\\server\names",
        r"\textbf{Ada}",
        "5 km², 3m³, x² and 10⁶ s⁻¹",
        "Ca²⁺, ¹⁴C, CO₂",
        "Lagos- and US- based",
    ],
)
def test_paths_powers_and_suspended_hyphens_stay(text):
    assert TOKENISER.plain(text).text == text


def test_a_tokeniser_that_knows_no_common_words_joins_no_word():
    assert Tokeniser().plain("Nord- und Süd").text == "Nord- und Süd"


def test_a_raised_number_in_html_is_a_footnote_mark():
    assert TOKENISER.plain("Okoro<sup>1</sup> was 1<sup>st</sup> at G20", "html").text == "Okoro was 1st at G20"


@pytest.mark.parametrize("joiners", ["-.@", "@"])
def test_a_full_stop_ends_a_sentence_without_a_space(joiners):
    sentences = Tokeniser(Conventions(word_joiners=joiners)).split("We left Nigeria.They met in 2013.Dr.Eze came.A day")
    assert list(map(" ".join, sentences)) == ["We left Nigeria .", "They met in 2013 .", "Dr. Eze came .", "A day"]


@pytest.mark.parametrize("word", ["B.Sc", "report.PDF", "java.lang.Object", "Ada.Okoro@example.org", "example.org"])
def test_other_dots_stay_inside_their_word(word):
    assert Tokeniser().split(word) == [[word]]


@given(
    st.lists(st.sampled_from(["Ada", "ria", "- ", "²", "\\n", "\\", "\t", "   ", " ", "\n", "\n\n", "."]), max_size=30)
)
def test_each_token_leads_back_to_its_place_in_the_text(parts):
    text = "".join(parts)
    plain = TOKENISER.plain(text)
    places = [place for sentence in TOKENISER.offsets(plain.text) for place in sentence]
    assert "".join(plain.text[start:end] for start, end in places).count("Ada") == parts.count("Ada")
    for start, end in places:
        first, last = plain.original_span(start, end)
        assert (text[first], text[last - 1]) == (plain.text[start], plain.text[end - 1])
