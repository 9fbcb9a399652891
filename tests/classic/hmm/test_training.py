import pytest

from lexitag.classic.hmm.training import raw_tokeniser
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from tests.classic.hmm.small import labelled, trained


@pytest.mark.parametrize(
    ("given", "tokenise", "sentences"),
    [
        ({}, False, [["Go.", "Now"]]),
        ({}, True, [["Go", ".", "Now"]]),
        ({"tokenised": True}, True, [["Go.", "Now"]]),
        ({"tokenised": False, "sentence_per_line": False}, False, [["Go", "."], ["Now"]]),
    ],
)
def test_raw_text_is_a_tokenised_sentence_a_line_unless_told_otherwise(given, tokenise, sentences):
    assert raw_tokeniser(Tokeniser(), TokeniserSettings(**given), tokenise).split("Go. Now") == sentences


@pytest.mark.parametrize("kind", ["hmm", "fields", "identifinder"])
def test_further_columns_are_ignored_and_spans_come_out_valid(kind):
    data = Dataset([Sentence(["to", "new", "york"], ["O", "B-X", "I-X"], [list("abc")])] * 20, Scheme.IOB2)
    model = trained(kind, data)
    assert model.tag(["to", "new", "york"]) == ["O", "B-X", "I-X"]
    assert model.tag(["york"]) != ["I-X"]


def test_a_record_is_a_line_and_a_field_is_one_entity():
    model = trained("fields", labelled(*["Ann/X Lee/X ./X Sky/Y"] * 9))
    assert [(each.text, each.label) for each in model.entities("Ann Lee. Sky")] == [("Ann Lee.", "X"), ("Sky", "Y")]
    assert len(model.tokeniser.split("Ann. Lee. Sky")) == 1
