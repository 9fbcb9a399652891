import numpy as np
import pytest

from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.lexicon.hashing import keys_of
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.columns import Columns
from tests import samples
from tests.tagger.features.checking import column

COLUMNS = Columns(
    Lexicon(["in", "York"], [2, 1], np.array([[1, -1, -1], [0, -1, -1]])),
    keys_of("in\n"),
    {"places": [("new york", "CITY"), ("Rome", "")], "months": [("May", "")]},
    {"year": r"(19|20)\d\d"},
)
ROWS = ["in 1999 Rome", "New York in May 19999"]
VALUES = {
    "places": "O O B BCITY ICITY O O O",
    "months": "O O O O O O B O",
    "year": "0 1 0 0 0 0 0 0",
    "infrequent": "0 1 1 1 1 0 1 1",
    "similar1": "York ND ND ND in York ND ND",
}


@pytest.mark.parametrize("name", VALUES)
def test_a_column_is_the_same_alone_and_after_storing(name):
    for columns in (COLUMNS, COLUMNS.only([name]), Columns.from_state_dict(COLUMNS.to_state_dict())):
        assert column(name, ROWS, columns) == VALUES[name].split()


def test_only_drops_what_no_column_needs():
    bare = COLUMNS.only(["0", "months"])
    assert (bare.lexicon, len(bare.frequent), list(bare.lists), bare.patterns) == (None, 0, ["months"], {})


def test_the_files_further_columns_go_by_their_numbers():
    rows = [Sentence(["a", "a"], columns=[["x", "y"], ["p", "p"]]), Sentence(["b"], columns=[["x"], ["q"]])]
    assert (column("1", rows), column("2", rows)) == (["x", "y", "x"], ["p", "p", "q"])


def test_only_a_bag_has_several_values():
    assert [COLUMNS.place(name).width for name in ("neighbours", "similar1", "ngrams3", "places")] == [4, 1, 10, 1]


def test_a_pattern_that_runs_away_is_named(monkeypatch):
    monkeypatch.setattr("lexitag.tagger.features.patterns._SECONDS", 0.01)
    with pytest.raises(LexitagError, match="the pattern slow took over"):
        column("slow", ["a" * 60 + "!"], Columns(patterns={"slow": "(a|aa)+"}))


@pytest.mark.parametrize(
    ("name", "parts"),
    [("stem", set()), ("class", {"classes"}), ("similar2", {"similar"}), ("head_cluster8", {"clusters"})],
)
def test_only_the_parts_of_the_lexicon_that_are_read_are_stored(name, parts):
    whole = Columns(samples.lexicon())
    stored, rows = whole.only([name]).to_state_dict(), samples.sentences(20, novel=0.3)
    held = {key.split(".")[1] for key in stored.arrays if key.startswith("lexicon.")}
    assert held == {"compressed_words", "counts", *parts}
    assert column(name, rows, Columns.from_state_dict(stored)) == column(name, rows, whole)
