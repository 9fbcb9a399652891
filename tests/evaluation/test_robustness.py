import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.evaluation.robustness import TEXT_KINDS, robustness
from tests import samples

TEXT = "(José) left Gießen, the 1. *US* <b> R&D"


@pytest.mark.parametrize(
    ("kind", "start", "city"),
    [
        ("lower case", "(josé) left gießen, the 1. *us*", "gießen"),
        ("capitals", "(JOSÉ) LEFT GIESSEN, THE", "GIESSEN"),
        ("each word capitalised", "(José) Left Gießen, The 1. *Us*", "Gießen"),
        ("typography", "&#40;Jos&#233;&#41; l\u200beft Ｇｉｅßｅｎ,", "Ｇｉｅßｅｎ"),
        ("no accents", "(Jose) left Gießen,", "Gießen"),
        ("Markdown", "> **\\(José\\)** left", "Gießen"),
    ],
)
def test_each_kind_of_text_keeps_the_way_back_to_its_entities(kind, start, city):
    changed = TEXT_KINDS[kind].rewrite(TEXT)
    assert changed.text.startswith(start)
    at = changed.text.index(city)
    assert changed.original_span(at, at + len(city)) == (12, 18)


@pytest.mark.parametrize("name", ["typography", "HTML", "Markdown"])
def test_typography_and_markup_hide_nothing_from_the_tokeniser(name):
    kind = TEXT_KINDS[name]
    assert kind.rewrite(TEXT).text != TEXT
    assert Tokeniser().plain(kind.rewrite(TEXT).text, kind.markup).text.strip() == TEXT


def test_a_model_that_knows_names_by_their_capitals_bears_markup_but_not_lower_case():
    words = [word for words in samples.vocabulary(100).values() for word in words]
    sentences = [
        Sentence(["We", "saw", word.title() if n % 2 else word, "."], ["O", "O", "B-PER" if n % 2 else "O", "O"])
        for n, word in enumerate(words)
    ]
    model = lexitag.train(sentences[:200], settings={"network.enabled": False, "features.restore_case": False})
    rows = {row.kind: row for row in robustness(model, Dataset(sentences[200:], Scheme.IOB2))}
    assert rows["clean"].f1 > 0.95
    assert [rows[kind].share for kind in ("clean", "typography", "HTML", "Markdown", "no accents")] == [1] * 5
    assert rows["lower case"].share < 0.5
