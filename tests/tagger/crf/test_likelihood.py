from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logsumexp

from lexitag.tagger.crf.likelihood import Objective, Problem, Solution, error_rates, solutions


def random_problem(labels, varying_links):
    random = np.random.default_rng(labels)
    links = random.integers(3, size=(6, 2)) if varying_links else np.zeros((1, 1))
    attributes, gold = random.integers(5, size=(6, 3)), random.integers(labels, size=6)
    arrays = [array.astype(np.int32) for array in (attributes, links, gold)]
    return Problem(arrays[0], 4, arrays[1], 2, arrays[2], np.array([0, 3, 4, 6]), np.ones((labels + 2, labels), bool))


def enumerated(problem, weights, link_weights):
    """For each sentence, the gold path followed by every path, and their scores."""
    nodes = np.vstack([weights, 0 * weights[:1]])[problem.attributes].sum(axis=1)
    links = np.concatenate([link_weights, 0 * link_weights[:1]])[problem.links].sum(axis=1)
    for start, end in pairwise(problem.bounds):
        paths = np.array([problem.gold[start:end], *product(range(weights.shape[1]), repeat=end - start)])
        scores = nodes[np.arange(start, end), paths].sum(axis=1)
        yield paths, scores + links[np.arange(start + 1, end) % len(links), paths[:, :-1], paths[:, 1:]].sum(axis=1)


@pytest.mark.parametrize("labels", [2, 16, 19])
@pytest.mark.parametrize("varying_links", [False, True])
def test_loss_matches_enumeration_and_gradient_matches_finite_differences(labels, varying_links):
    problem, random = random_problem(labels, varying_links), np.random.default_rng(0)
    objective = Objective(problem, l2=0.1, threads=2)
    point = random.normal(size=len(objective.scales())).astype(np.float32)

    def exact(at):
        sentences = enumerated(problem, *objective.split(at.astype(float)))
        return sum(logsumexp(scores[1:]) - scores[0] for _, scores in sentences) + 0.1 * at @ at

    value, gradient = objective(point)
    assert value == pytest.approx(exact(point), rel=1e-5)
    for direction in random.normal(size=(5, len(point))):
        slope = (exact(point + 1e-5 * direction) - exact(point - 1e-5 * direction)) / 2e-5
        assert gradient @ direction == pytest.approx(slope, abs=2e-3)


def test_at_zero_the_loss_counts_the_allowed_paths():
    """Label 1 may not follow itself, nor come first: that leaves 3, 1 and 2 paths for lengths 3, 1 and 2."""
    problem = random_problem(2, False)._replace(gold=np.zeros(6, np.int32))
    problem.allowed[1, 1] = problem.allowed[2, 1] = False
    assert next(solutions(problem, 0, 1, 0)).objective == pytest.approx(np.log(3 * 1 * 2))


@pytest.mark.parametrize("labels", [3, 19])
@pytest.mark.parametrize("varying_links", [False, True])
def test_error_rates_are_those_of_the_best_paths(labels, varying_links):
    problem, random = random_problem(labels, varying_links), np.random.default_rng(0)
    for _ in range(5):
        weights = random.normal(size=(4, labels)), random.normal(size=(2, labels, labels))
        problem.gold[:] = np.concatenate([paths[scores.argmax()] for paths, scores in enumerated(problem, *weights)])
        assert error_rates(problem, Solution(0, *weights)) == (0, 0)
        problem.gold[[0, 2, 3]] += 1
        assert error_rates(problem, Solution(0, *weights)) == (3 / 6, 2 / 3)
        problem.gold[:] = 0


def test_l1_ends_where_its_optimality_conditions_hold():
    problem = random_problem(3, False)
    *_, last = solutions(problem, 0.3, 0, 300, 1e-8)
    point = np.r_[last.weights.ravel(), last.link_weights.ravel()]
    _, gradient = Objective(problem, 0)(point)
    assert 0 < np.count_nonzero(point) < len(point)
    assert np.abs(gradient[point == 0]).max() <= 0.31
    assert gradient[point != 0] == pytest.approx(-0.3 * np.sign(point[point != 0]), abs=0.01)


def test_it_stops_after_three_small_gains_in_a_row_or_at_the_most_iterations(monkeypatch):
    values = [100, 99.5, 99, 90, 89.5, 89, 88.5, 80]
    monkeypatch.setattr(
        "lexitag.tagger.crf.likelihood.minimise", lambda _, scales, l1: ((value, scales) for value in values)
    )
    for iterations, last in ((99, 88.5), (3, 90)):
        assert [*solutions(random_problem(2, False), 0, 1, iterations, 0.01)][-1].objective == last
