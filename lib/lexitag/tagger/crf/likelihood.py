"""Batch training to convergence on CRF++'s objective: the negative log-likelihood, with L1 and L2 penalties."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, aligned_zeros, load, padded, splat, store
from lexitag.tagger.crf.lattice import FORBIDDEN, Floats, add_rows, forward_backward, longest, potentials, viterbi
from lexitag.tagger.crf.lbfgs import minimise


class Problem(NamedTuple):
    attributes: NDArray[np.int32]
    """Each token's attributes, numbered from 0. `attribute_count` stands for no attribute."""
    attribute_count: int
    links: NDArray[np.int32]
    """The attributes of the transition into each token. It has one row if all tokens share them."""
    link_count: int
    gold: NDArray[np.int32]
    bounds: NDArray[np.int64]
    """Sentence s holds tokens `bounds[s]` up to `bounds[s + 1]`."""
    allowed: NDArray[np.bool_]
    """The allowed transitions, in the layout of `States.allowed`."""


class Solution(NamedTuple):
    objective: float
    weights: Floats
    """Each attribute's weight for each label."""
    link_weights: Floats
    """Each link attribute's weight for the transition from each label to each."""


@dataclass(frozen=True)
class Objective:
    problem: Problem
    l2: float
    threads: int = 1

    def split(self, point: Floats) -> tuple[Floats, Floats]:
        labels = self.problem.allowed.shape[1]
        weights, link_weights = np.split(point, [self.problem.attribute_count * labels])
        return weights.reshape(-1, labels), link_weights.reshape(-1, labels, labels)

    def scales(self) -> Floats:
        """Estimate the inverse curvature for each weight. Curvature grows with the attribute's frequency."""
        problem, labels = self.problem, self.problem.allowed.shape[1]
        seen = np.bincount(problem.attributes.ravel(), minlength=problem.attribute_count + 1)[:-1]
        linked = np.bincount(problem.links.ravel(), minlength=problem.link_count + 1)[:-1]
        linked = linked * len(problem.gold) / len(problem.links) / labels
        counts = np.r_[np.repeat(seen, labels), np.repeat(linked, labels * labels)]
        return (1 / np.sqrt(counts + 30)).astype(np.float32)

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        problem, labels = self.problem, self.problem.allowed.shape[1]
        weights, link_weights = widened(*self.split(point))
        fixed = _mask_of(problem.allowed)

        def share(first: int) -> tuple[float, Floats, Floats]:
            by_weight, by_link = aligned_zeros(*weights.shape), np.zeros_like(link_weights)
            starts, ends = problem.bounds[:-1][first :: self.threads], problem.bounds[1:][first :: self.threads]
            data = problem.attributes, problem.links, problem.gold, starts.copy(), ends.copy()
            return _loss(*data, weights, link_weights, fixed, (by_weight, by_link)), by_weight, by_link

        value, gradient = self.l2 * float(point @ point), np.float32(2 * self.l2) * point
        for_weights, for_links = self.split(gradient)
        with ThreadPoolExecutor(self.threads) as pool:
            for loss, by_weight, by_link in pool.map(share, range(self.threads)):
                value += loss
                for_weights += by_weight[:-1, :labels]
                for_links += by_link[:-1, :, :labels]
        return value, gradient


def _mask_of(allowed: NDArray[np.bool_]) -> Floats:
    fixed = np.full((len(allowed), padded(allowed.shape[1])), FORBIDDEN, np.float32)
    fixed[:, : allowed.shape[1]][allowed] = 0
    return fixed


def error_rates(problem: Problem, solution: Solution) -> tuple[float, float]:
    """The shares of training tokens and sentences that the solution gets wrong."""
    weights = widened(solution.weights, solution.link_weights)
    wrong = (
        _decode(problem.attributes, problem.links, problem.bounds, *weights, _mask_of(problem.allowed)) != problem.gold
    )
    return float(wrong.mean()), float(np.logical_or.reduceat(wrong, problem.bounds[:-1]).mean())


def widened(weights: Floats, link_weights: Floats) -> tuple[Floats, Floats]:
    """Return both arrays padded to whole blocks, each with a last row of zeros that stands for no attribute."""
    labels = weights.shape[1]
    wide = aligned_zeros(len(weights) + 1, padded(labels))
    wide_links = np.zeros((len(link_weights) + 1, labels, padded(labels)), np.float32)
    wide[:-1, :labels], wide_links[:-1, :, :labels] = weights, link_weights
    return wide, wide_links


def solutions(
    problem: Problem, l1: float, l2: float, iterations: int, tolerance: float = 1e-4, threads: int = 1
) -> Iterator[Solution]:
    """Yield the solution after each iteration. As in CRF++, stop once three iterations in a row change the objective
    by less than `tolerance` times its value."""
    objective, previous, calm = Objective(problem, l2, threads), np.inf, 0
    with threadpool_limits(1):
        for value, point in islice(minimise(objective, objective.scales(), l1), iterations + 1):
            yield Solution(value, *objective.split(point))
            calm = calm + 1 if previous - value < tolerance * value else 0
            if calm == 3:
                return
            previous = value


@kernel
def link_scores(links: NDArray[np.int32], link_weights: Floats, fixed: Floats, scores: Floats) -> None:
    """scores[t * labels + i, j] = fixed[i, j] + the sum of link_weights[a, i, j] over the attributes a in links[t]."""
    size = link_weights.shape[1] * link_weights.shape[2]
    for t in range(len(links)):
        for at in range(0, size, LANES):
            summed = load(fixed, at)
            for attribute in links[t]:
                summed = summed + load(link_weights, attribute * size + at)
            store(scores, t * size + at, summed)


@kernel
def _loss(
    attributes: NDArray[np.int32],
    link_attributes: NDArray[np.int32],
    gold: NDArray[np.int32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    weights: Floats,
    link_weights: Floats,
    fixed: Floats,
    gradient_parts: tuple[Floats, Floats],
) -> float:
    """The sum over sentences of log Z - the gold path's score. Its gradient is expected counts less gold ones."""
    labels, width, most = len(fixed) - 2, fixed.shape[1], longest(starts, ends)
    (by_weight, by_link), flat, count = gradient_parts, attributes.reshape(-1), attributes.shape[1]
    stride = labels if len(link_attributes) > 1 else np.int64(0)
    scores, alpha, beta = aligned_zeros(most, width), aligned_zeros(most, width), aligned_zeros(most, width)
    norms, edges = np.empty(most, np.float32), np.exp(fixed[labels:])
    rows = max(most * stride, labels)
    transitions, expected = aligned_zeros(rows, width), aligned_zeros(rows, width)
    links, back_links = aligned_zeros(rows, width), aligned_zeros(rows, width)
    loss = 0.0
    for sentence, start in enumerate(starts):
        length = ends[sentence] - start
        here = link_attributes[start : start + length] if stride else link_attributes
        if stride or not sentence:
            link_scores(here, link_weights, fixed, transitions)
            potentials(transitions[: len(here) * labels], labels, links, back_links)
        for t in range(length):
            for block in range(0, width, LANES):
                first = (start + t) * count
                store(scores, t * width + block, add_rows(weights, flat, first, first + count, block))
            loss -= scores[t, gold[start + t]]
            if t:
                loss -= transitions[t * stride + gold[start + t - 1], gold[start + t]]
        loss += forward_backward(scores, length, labels, links, back_links, stride, edges, (alpha, beta, norms))
        expected[: len(here) * labels] = 0
        for t in range(length):
            for block in range(0, width, LANES):
                ahead = load(scores, t * width + block)
                for i in range(labels if t else 0):
                    at = (t * stride + i) * width + block
                    store(expected, at, load(expected, at) + splat(alpha[t - 1, i]) * ahead * load(links, at))
                store(beta, t * width + block, load(alpha, t * width + block) * load(beta, t * width + block))
            if t:
                expected[t * stride + gold[start + t - 1], gold[start + t]] -= 1
            beta[t, gold[start + t]] -= 1
            for block in range(0, width, LANES):
                gradient = load(beta, t * width + block)
                for attribute in attributes[start + t]:
                    at = attribute * width + block
                    store(by_weight, at, load(by_weight, at) + gradient)
        for t in range(len(here)):
            for attribute in here[t]:
                for offset in range(0, labels * width, LANES):
                    at = attribute * labels * width + offset
                    store(by_link, at, load(by_link, at) + load(expected, t * labels * width + offset))
    return loss


@kernel
def _decode(
    attributes: NDArray[np.int32],
    link_attributes: NDArray[np.int32],
    bounds: NDArray[np.int64],
    weights: Floats,
    link_weights: Floats,
    fixed: Floats,
) -> NDArray[np.int32]:
    labels, width, most = len(fixed) - 2, fixed.shape[1], longest(bounds[:-1], bounds[1:])
    flat, count = attributes.reshape(-1), attributes.shape[1]
    stride = labels if len(link_attributes) > 1 else np.int64(0)
    scores, best = aligned_zeros(most, width), aligned_zeros(most, width)
    transitions, path = aligned_zeros(max(most * stride, labels), width), np.empty(len(attributes), np.int32)
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        if stride or not sentence:
            link_scores(link_attributes[start:end] if stride else link_attributes, link_weights, fixed, transitions)
        for t in range(start, end):
            for block in range(0, width, LANES):
                store(scores, (t - start) * width + block, add_rows(weights, flat, t * count, (t + 1) * count, block))
        viterbi(scores, end - start, labels, transitions, stride, fixed[labels:], best, path[start:end])
    return path
