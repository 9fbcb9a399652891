import numpy as np
import pytest
from scipy.stats import ttest_rel

from lexitag.errors import LexitagError
from lexitag.search.selection import Quality, Selection, costs_of, ranked
from lexitag.search.settings import SearchSettings
from tests.search.planted import candidate, quality


def finished(one, **scores):
    return one.model_copy(update=scores)


# Dev favours the fourth. Cross-validation favours the third, and for recall the second.
FRONT = [
    candidate(1, range(1), 0.50),
    candidate(2, range(2), 0.85),
    candidate(3, range(5), 0.90, 0.95, 0.8, rate=0.1),
    candidate(4, range(8), 0.92),
]
EVERYTHING = candidate(9, range(9), 0.91)
FINALISTS = [
    finished(EVERYTHING, held_out=quality(0.88)),
    finished(FRONT[3], held_out=quality(0.86)),
    finished(FRONT[2], held_out=quality(0.88)),
    finished(FRONT[1], held_out=quality(0.87, recall=0.9)),
]


def selection(finalists=FINALISTS):
    fields = {"pool": list("abcdefghi"), "objectives": ["f1", "templates"], "history": [], "cloud": []}
    return Selection(front=FRONT, finalists=finalists, **fields)


@pytest.mark.parametrize(
    ("given", "number"),
    [
        ({}, 3),
        ({"within": 5}, 3),
        ({"objectives": "recall,templates"}, 2),
        ({"choose": "smallest"}, 3),
        ({"choose": "smallest", "within": 0.995}, 3),
        ({"choose": "smallest", "within": 1}, 2),
        ({"choose": "smallest", "within": 100}, 2),
        ({"choose": "knee"}, 2),
        ({"member": 1}, 1),
        ({"member": 4}, 4),
    ],
)
def test_the_winner_is_chosen_by_cross_validation_and_not_on_dev(given, number):
    assert selection().choose(SearchSettings(**given)).number == number


def test_without_finalists_dev_decides():
    assert selection([]).choose(SearchSettings()).number == 4
    assert selection([]).choose(SearchSettings(choose="smallest", within=2)).number == 3


def test_of_two_as_small_the_better_is_chosen():
    both = [finished(candidate(number, [number], 0), held_out=quality(number / 10)) for number in (1, 2)]
    assert selection(both).choose(SearchSettings(choose="smallest", within=50)).number == 2


def test_a_member_past_the_front_is_refused():
    with pytest.raises(LexitagError, match="members 1 to 4"):
        selection().choose(SearchSettings(member=5))


def test_the_rows_list_the_front_and_the_finalists_by_size():
    names = "place", "f1", "held_out", "settings", "chosen"
    assert [[row[name] for name in names] for row in selection().rows(FRONT[2])] == [
        [1, 0.50, None, {}, False],
        [2, 0.85, 0.87, {}, False],
        [3, 0.90, 0.88, {"rate": 0.1}, True],
        [4, 0.92, 0.86, {}, False],
        [None, 0.91, 0.88, {}, False],
    ]
    assert selection().templates(candidate(1, [2, 8], 0)) == ["c", "i"]


@pytest.mark.parametrize(
    ("counts", "scores"), [((3, 4, 6), (0.6, 0.75, 0.5)), ((1, 1, 1), (1, 1, 1)), ((0, 0, 0), (0, 0, 0))]
)
def test_quality_from_the_right_the_predicted_and_the_gold(counts, scores):
    assert Quality.of(*counts) == quality(*scores)


def test_ranks_go_by_score_then_size_then_age():
    given = [candidate(4, [0], 0.5), candidate(1, [0, 1], 0.5), candidate(3, [1], 0.5), candidate(2, range(3), 0.6)]
    assert [each.number for each in ranked(given, "f1")] == [2, 3, 4, 1]


def test_costs_fall_with_the_score_and_rise_with_the_size():
    assert costs_of(FRONT[2:], ["precision", "templates"], [10]) == pytest.approx(np.array([[0.05, 0.5], [1, 0.8]]))
    costly = candidate(1, [0], 0.9, speed=4, megabytes=3)
    assert costs_of([costly], ["size", "f1", "speed"], [1, 0.5, 12]) == pytest.approx(np.array([[0.25, 0.1, 0.5]]))


def finalist(number, right, megabytes):
    """In each block, so many of a thousand entities are right."""
    blocks = [count for each in right for count in (int(each), 1000, 1000)]
    one = candidate(number, [number], 0, speed=1, megabytes=megabytes)
    return finished(one, held_out=quality(np.mean(right) / 1000), blocks=blocks)


BLOCKS, NOISE = np.arange(700, 860, 10), np.tile([8, -8], 8)  # the noise has a standard error of 2.07


def test_the_standard_error_is_that_of_a_paired_t_test():
    lead, error = finalist(1, BLOCKS + NOISE + 3, 1).lead(finalist(2, BLOCKS, 1), "f1")
    assert lead / error == pytest.approx(ttest_rel(BLOCKS + NOISE + 3, BLOCKS).statistic)


@pytest.mark.parametrize(
    ("lead", "megabytes", "given", "number"),
    [
        (2, 9, {}, 1),
        (5, 9, {}, 1),
        (6, 9, {}, 2),
        (2, 9, {"choose": "best"}, 2),
        (1, 1, {}, 2),
        (-1, 1, {}, 1),
    ],
)
def test_the_seed_stays_unless_another_is_clearly_better_or_cheaper_and_no_worse(lead, megabytes, given, number):
    both = selection([finalist(1, BLOCKS, 5), finalist(2, BLOCKS + NOISE + lead, megabytes)])
    both.objectives = SearchSettings().objectives
    assert both.choose(SearchSettings(**given)).number == number
