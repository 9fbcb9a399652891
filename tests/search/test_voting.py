import numpy as np
import pytest

from lexitag.data.text.labels import Scheme
from lexitag.evaluation.scores import Counts
from lexitag.search.settings import EnsembleSettings
from lexitag.search.voting import votes
from lexitag.tagger.ensemble import Ballot


def voted(members, gold, **given):
    """Each letter is one token's entity type, or O."""
    labels = [[[letter if letter == "O" else f"B-{letter}" for letter in member]] for member in members]
    ballot = Ballot.of(labels, ["X", "Y", "O"], Scheme.IOB2)
    right = np.array([gold[span.start] == span.label for _, span in ballot.entities])
    return votes(ballot, right, len(gold) - gold.count("O"), 3, EnsembleSettings(**given), 0)


def test_searched_weights_trust_each_member_for_the_type_that_it_knows():
    found = voted(["XOYO", "OYOX", "OOYX"], "XYOO", generations=10)
    assert (found["majority"].counts, found["searched"].counts) == (Counts(0, 2, 2), Counts(2, 2, 2))


def test_the_baselines_weigh_members_alike_and_by_their_f1():
    found = voted(["XXXO", "XOOX", "OOOX"], "XXXO", generations=1, population=2)
    assert found["majority"].weights.tolist() == [[1] * 3] * 3
    assert found["F-weighted"].weights == pytest.approx(np.array([[1] * 3, [0.4] * 3, [0] * 3]))
    assert (found["majority"].counts, found["F-weighted"].counts) == (Counts(1, 2, 3), Counts(3, 3, 3))


@pytest.mark.parametrize("vote", ["weights", "members"])
def test_the_search_starts_from_each_member_alone_and_from_all(vote):
    few = {"generations": 1, "population": 2, "vote": vote}
    assert voted(["OOX", "XYO", "OOX"], "XYO", **few)["searched"].weights.tolist() == [[0] * 3, [1] * 3, [0] * 3]
    assert voted(["OXX", "XOX", "XXO"], "XXX", **few)["searched"].weights.tolist() == [[1] * 3] * 3


def test_members_are_chosen_whole():
    """The first three are each wrong once, and the last two always."""
    members = ["OXXXOO", "XOXOXO", "XXOOOX", "OOOXXX", "OOOXXX"]
    found = voted(members, "XXXOOO", vote="members", population=6, generations=6)["searched"]
    assert found.weights.tolist() == [[1] * 3] * 3 + [[0] * 3] * 2
