import pytest

from lexitag.training.weighting import best_weight


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([0, 1, 9, 1, 6, 7, 6, 2], 5), ([5, 5, 6, 6, 6, 5], 0), ([9, 8, 7, 1], 0), ([0, 2, 4, 6], 3), ([0, 2, 2, 2], 2)],
)
def test_a_weight_wins_by_its_neighbours_too_and_by_more_than_noise(scores, expected):
    assert best_weight(range(len(scores)), scores.__getitem__) == expected
