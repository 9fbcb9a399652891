"""A Pareto front and its measures. A point is a row of one or two costs between 0 and 1; lower is better."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]


def non_dominated(points: Points) -> list[int]:
    """The rows that no other row beats, by rising first cost. Of equal rows, the earliest stands for all."""
    order = np.lexsort(points.T[::-1])
    last = points[order, -1]
    improves = np.r_[True, last[1:] < np.minimum.accumulate(last)[:-1]]
    return order[improves].tolist()


def hypervolume(points: Points) -> float:
    """The share of the unit square (or interval) that the points dominate."""
    front = points[non_dominated(points)]
    widths = np.diff(front[:, 0], append=1.0)
    return float(widths @ (1 - front[:, 1:]).prod(axis=1))


def _scaled(points: Points) -> Points:
    ranges = np.ptp(points, axis=0)
    return (points - points.min(axis=0)) / np.where(ranges > 0, ranges, 1)


def minimal_spacing(front: Points) -> float:
    """How unevenly a front is covered (Bandyopadhyay, Pal and Aruna 2004). Even, or under three points, is 0.

    It is the standard deviation of the steps of the shortest chain that always goes to the nearest unvisited point,
    with each cost scaled to its range and steps measured in city blocks. Along a front of two costs such distances
    add up, so that chain runs from one end to the other.
    """
    points = _scaled(np.unique(front, axis=0))
    return float(np.abs(np.diff(points, axis=0)).sum(axis=1).std()) if len(points) > 2 else 0.0


def knee(front: Points) -> int:
    """The row that lies farthest on the good side of the line through the front's ends. Ties go to the earliest."""
    return int(_scaled(front).sum(axis=1).round(12).argmin())
