import pytest

from lexitag.pipeline.selections import STAGED_TRADEOFFS, chosen_candidate
from lexitag.pipeline.workspace import Workspace
from lexitag.search.selection import Candidate, Quality, Selection
from lexitag.search.settings import SearchSettings


@pytest.mark.parametrize(("budget", "number"), [({}, 2), ({"max_size_mb": 1}, 1), ({"min_speed": 2}, 1)])
def test_under_a_budget_the_chosen_candidate_is_the_one_that_the_budget_picked(tmp_path, budget, number):
    front = [
        Candidate(number=n, generation=1, templates=[*range(n)], settings={}, dev=Quality.of(n, 3, 3)) for n in (1, 2)
    ]
    selection = Selection(pool=["a", "b"], objectives=["f1"], front=front, finalists=[], history=[], cloud=[])
    workspace = Workspace(tmp_path / "work")
    workspace.create()
    workspace.write_json(STAGED_TRADEOFFS, [{"candidate": 1, "chosen": True}, {"candidate": 2, "chosen": False}])
    assert chosen_candidate(workspace, selection, SearchSettings(**budget)).number == number
