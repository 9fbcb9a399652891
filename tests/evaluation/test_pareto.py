import numpy as np
import pytest
from pymoo.indicators.hv import HV

from lexitag.evaluation.pareto import hypervolume, knee, minimal_spacing, non_dominated


@pytest.mark.parametrize("objectives", [1, 2, 3])
def test_the_front_holds_the_first_of_each_point_that_none_beats(objectives):
    for points in np.random.default_rng(0).integers(5, size=(30, 8, objectives)) / 5:
        rows = points.tolist()
        unbeaten = [row for row in rows if not ((points <= row).all(axis=1) & (points < row).any(axis=1)).any()]
        assert non_dominated(points) == list(dict.fromkeys(map(rows.index, sorted(unbeaten))))


@pytest.mark.parametrize("objectives", [2, 3])
def test_hypervolume_equals_pymoos(objectives):
    points = np.random.default_rng(0).random((40, objectives))
    assert hypervolume(points) == pytest.approx(HV(ref_point=np.ones(objectives))(points))
    assert hypervolume(np.array([[0.5], [0.2]])) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("front", "steps"),
    [
        ([[0, 1], [0.1, 0.9], [0.9, 0.1], [1, 0]], [0.2, 1.6, 0.2]),
        ([[0.6, 0.1], [0.2, 0.3], [0.3, 0.2], [0.3, 0.2]], [0.25 + 0.5, 0.75 + 0.5]),
        ([[0, 0.5], [0.1, 0.5], [0.4, 0.5]], [0.25, 0.75]),
        ([[0, 0, 1], [0.1, 1, 0], [0.2, 0.1, 0.9], [1, 0.9, 0]], [0.4, 1.9, 1]),
        ([[0.1, 0.2]], [0]),
    ],
)
def test_spacing_is_the_deviation_of_the_scaled_steps(front, steps):
    assert minimal_spacing(np.array(front)) == pytest.approx(np.std(steps))


@pytest.mark.parametrize(
    ("front", "row"),
    [
        ([[0, 1], [0.2, 0.2], [1, 0]], 1),
        ([[0.50, 1], [0.51, 0.5], [0.58, 0.1], [0.60, 0]], 1),
        ([[0.1, 0.7], [0.2, 0.5], [0.3, 0.3]], 0),
    ],
)
def test_the_knee_is_farthest_from_the_line_between_the_ends(front, row):
    assert knee(np.array(front)) == row
