from itertools import islice, pairwise

import numpy as np
import pytest
from sklearn.linear_model import Lasso

from lexitag.tagger.crf.lbfgs import minimise

RANDOM = np.random.default_rng(0)
MATRIX, TARGET = RANDOM.normal(size=(30, 20)), 3 * RANDOM.normal(size=30)
SCALES = RANDOM.uniform(0.5, 2, 20).astype(np.float32)


def squares(point):
    errors = MATRIX @ point - TARGET
    return errors @ errors / 2, (MATRIX.T @ errors).astype(np.float32)


@pytest.mark.parametrize("l1", [0, 8])
def test_it_ends_at_the_solution_of_least_squares_or_of_the_lasso(l1):
    values, points = zip(*islice(minimise(squares, SCALES, l1), 500), strict=True)
    lasso = Lasso(l1 / 30, fit_intercept=False, tol=1e-9)
    expected = lasso.fit(MATRIX, TARGET).coef_ if l1 else np.linalg.lstsq(MATRIX, TARGET)[0]
    assert len(points) < 500
    assert points[-1] == pytest.approx(expected, abs=2e-3)
    assert (points[-1] == 0).tolist() == (expected == 0).tolist()
    assert values == pytest.approx([squares(point)[0] + l1 * np.abs(point).sum() for point in points])


def test_each_step_is_that_of_dense_bfgs_over_the_last_eight_halved_until_it_helps():
    points = [point.astype(float) for _, point in islice(minimise(squares, SCALES), 13)]
    pairs = [(after - before, squares(after)[1] - squares(before)[1]) for before, after in pairwise(points)]
    for done, (before, after) in enumerate(pairwise(points)):
        inverse, (value, gradient) = np.diag(SCALES), squares(before)
        if done:
            step, change = pairs[done - 1]
            inverse = inverse * (step @ change) / (change @ inverse @ change)
        for step, change in pairs[:done][-8:]:
            turn = np.eye(20) - np.outer(step, change) / (step @ change)
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / (step @ change)
        step = -inverse @ gradient
        step /= 1 if done else np.abs(step).max()
        while squares(before + step)[0] >= value:
            step /= 2
        assert after - before == pytest.approx(step, abs=1e-4)
