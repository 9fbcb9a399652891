"""A Pareto front and its measures. A point is a row of up to three costs between 0 and 1; lower is better."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def non_dominated(points: Points) -> list[int]:
    """Return the rows that no other row dominates, by rising first cost. Of equal rows, only the earliest is kept."""
    order = np.lexsort(points.T[::-1])
    is_no_worse = (points[order, None] <= points[order]).all(axis=2)
    return order[~np.triu(is_no_worse, 1).any(axis=0)].tolist()


def hypervolume(points: Points) -> float:
    """The share of the unit cube, square or interval that the points dominate."""
    if points.shape[1] == 1:
        return float(1 - points.min())
    front = points[non_dominated(points)]
    widths = np.diff(front[:, 0], append=1.0)
    return float(sum(width * hypervolume(front[: count + 1, 1:]) for count, width in enumerate(widths)))


def _scale_to_ranges(points: Points) -> Points:
    ranges = np.ptp(points, axis=0)
    return (points - points.min(axis=0)) / np.where(ranges > 0, ranges, 1)


def minimal_spacing(front: Points) -> float:
    """How unevenly a front is covered (Bandyopadhyay, Pal and Aruna 2004). Even, or under three points, is 0.

    It is the standard deviation of the steps of the shortest chain that always goes to the nearest unvisited point,
    with each cost scaled to its range and steps measured in city blocks.
    """
    points = _scale_to_ranges(np.unique(front, axis=0))
    if len(points) < 3:
        return 0.0
    distances, chains = np.abs(points[:, None] - points).sum(axis=2), np.arange(len(points))
    ends, visited, steps = chains, np.eye(len(points), dtype=bool), []
    for _ in range(len(points) - 1):
        ahead = np.where(visited, np.inf, distances[ends])
        ends = ahead.argmin(axis=1)
        visited[chains, ends] = True
        steps.append(ahead[chains, ends])
    return float(np.std(steps, axis=0)[np.sum(steps, axis=0).argmin()])


def knee(front: Points) -> int:
    """The row with the least sum of costs, each scaled to its range. Ties go to the earliest."""
    return int(_scale_to_ranges(front).sum(axis=1).round(12).argmin())
