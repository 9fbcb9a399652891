import numpy as np
import pytest

from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.lexical import family_of, lexical_columns
from tests.tagger.features.checking import column

COUNTS = {"haus": 64, "Tür": 8, "Haus": 7, "hau": 4, "ab": 3, "schloss": 2, "Haustür": 1}
SIMILAR = [[2, 1, 5], [0, -1, -1], [0, 6, -1], [-1, -1, -1], [3, -1, -1], [1, 0, 2], [1, -1, -1]]
COLUMNS = Columns(Lexicon(list(COUNTS), list(COUNTS.values()), np.array(SIMILAR), clusters={"cluster7": range(7)}))
TEXT = "haus Haus HAUS (tür), Haustür Türschloss abhau unknown"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("frequency", "7 3 7 4 1 0 0 0"),  # the count's binary digits
        ("similar1", "Haus haus Haus haus Tür ND ND ND"),
        ("similar2", "Tür Haustür Tür ND ND ND ND ND"),
        ("similar3", "schloss ND schloss ND ND ND ND ND"),
        ("neighbours", "haus|Haus|Tür|schloss Haus|haus|Haustür haus|Haus|Tür|schloss Tür|haus Haustür|Tür ND ND ND"),
        ("stem", "hau hau hau ND haus Tür ND ND"),
        ("head", "ND ND ND ND Tür schloss hau ND"),
        ("cluster7", "0 2 0 1 6 ND ND ND"),
        ("common_cluster7", "0 0 0 ND 6 ND ND ND"),
        ("stem_cluster7", "3 3 3 ND 0 1 ND ND"),
        ("head_cluster7", "ND ND ND ND 1 5 3 ND"),
    ],
)
def test_columns_from_a_small_lexicon(name, values):
    assert column(name, [TEXT], COLUMNS) == values.split()


@pytest.mark.parametrize(
    ("upper", "lower", "value"),
    [
        (5, 5, "4"),
        (1, 0, "5"),
        (0, 1, "3"),
        (3, 0, "5"),
        (4, 0, "6"),
        (0, 4, "2"),
        (0, 3, "3"),
        (640, 10, "7"),
        (10**6, 1, "8"),
        (1, 10**6, "0"),
        (0, 0, "ND"),
    ],
)
def test_capitalised_rises_by_one_for_each_fourfold_in_the_odds_of_a_capital(upper, lower, value):
    counts = {word: count for word, count in {"Bill": upper, "bill": lower, "other": 1}.items() if count}
    assert (
        column("capitalised", ["bill Bill BILL"], Columns(Lexicon(list(counts), list(counts.values())))) == [value] * 3
    )


def test_each_column_has_its_family():
    families = {}
    for name in lexical_columns(["cluster2"]):
        families.setdefault(family_of(name), set()).add(name)
    assert families == {
        "word classes": {"class"},
        "similar words": {"similar1", "similar2", "similar3", "neighbours"},
        "spectral clusters": {"cluster2", "stem_cluster2", "head_cluster2", "common_cluster2"},
        "counts and parts of words": {"frequency", "capitalised", "stem", "head"},
    }


def test_a_lexicon_of_counts_alone_offers_no_other_column():
    assert set(Columns(Lexicon(["a"], [1])).lexical) == {"frequency", "capitalised", "stem", "head"}
