from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

from lexitag.classic.crfpp.macros import Line
from lexitag.classic.crfpp.tagger import CrfppTagger, LatticeScores, crf_test_lines
from lexitag.data.text.sentence import Sentence


@pytest.mark.parametrize("squares", [1, 4])
def test_best_paths_and_marginals_match_enumeration(squares):
    random = np.random.default_rng(0)
    scores = LatticeScores(random.normal(size=(4, 3)), random.normal(size=(squares, 3, 3)))
    paths = np.array(list(product(range(3), repeat=4)))
    steps = scores.links[np.arange(1, 4) % squares, paths[:, :-1], paths[:, 1:]]
    totals = scores.nodes[range(4), paths].sum(axis=1) + steps.sum(axis=1)
    assert [path for _, path in scores.best_paths(100)] == paths[np.argsort(-totals)].tolist()
    assert [score for score, _ in scores.best_paths(5)] == pytest.approx(np.sort(totals)[::-1][:5])
    partition, marginals = scores.marginals()
    assert partition == pytest.approx(logsumexp(totals))
    assert marginals == pytest.approx(np.array([np.bincount(column, np.exp(totals - partition)) for column in paths.T]))


@pytest.mark.parametrize(("bigram", "links"), [("B", [[1, 2, 3, 4]]), ("B%x[0,0]", [[0] * 4, [5, 6, 7, 8]])])
def test_scores_sum_the_weights_of_the_known_attributes(bigram, links):
    lines = [Line.parse(text, 1) for text in ("U%x[0,0]", "U", bigram)]
    weights = np.array([[1, 2], [10, 20]]), np.arange(1, 9).reshape(2, 2, 2)
    scores = CrfppTagger(lines, 1, ["N", "V"], False, ["Ua", "U"], ["B", "Bb"], *weights).scores(Sentence(["a", "b"]))
    assert (scores.nodes.tolist(), scores.links.reshape(-1, 4).tolist()) == ([[11, 22], [10, 20]], links)


@pytest.mark.parametrize(
    ("verbose", "nbest", "lines"),
    [
        (0, 0, ["a\tV", ""]),
        (1, 0, ["# 0.750000", "a\tV/0.750000", ""]),
        (2, 0, ["# 0.750000", "a\tV/0.750000\tN/0.250000\tV/0.750000", ""]),
        (0, 3, ["# 0 0.750000", "a\tV", "", "# 1 0.250000", "a\tN", ""]),
    ],
)
def test_the_layouts_of_crf_test(verbose, nbest, lines):
    scores = LatticeScores(np.log([[2, 6]]), np.zeros((1, 2, 2)))
    assert list(crf_test_lines([["a"]], scores, ["N", "V"], verbose, nbest)) == lines
