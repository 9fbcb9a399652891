import pytest

from lexitag.training.weighting import best_weight


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0, 1, 9, 1, 6, 7, 6, 2], 5), ([5, 5, 6, 6, 6, 5], 0), ([9, 8, 7, 1], 0), ([0, 2, 4, 6], 3), ([0, 2, 2, 2], 2)],
)
def test_a_weight_wins_by_its_neighbours_too_and_by_more_than_noise(scores, expected):
    assert best_weight(range(len(scores)), scores.__getitem__) == expected


@pytest.mark.parametrize(("slack", "expected"), [(0, 5), (2, 2)])
def test_with_slack_the_lowest_of_level_weights_wins(slack, expected):
    assert best_weight(range(6), [0, 10, 10, 10, 11, 12].__getitem__, slack) == expected
