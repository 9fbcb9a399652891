"""Limited-memory BFGS, and its orthant-wise form for an L1 penalty (Andrew and Gao 2007)."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg.blas import saxpy

from lexitag.tagger.crf.lattice import Floats

_MEMORY = 8
_MOST_HALVINGS = 25


def minimise(
    smooth: Callable[[Floats], tuple[float, Floats]], scales: Floats, l1: float = 0.0
) -> Iterator[tuple[float, Floats]]:
    """Lower `smooth(x) + l1 * sum(|x|)` from x = 0, yielding each value and point until no step helps.

    `smooth` gives its value and gradient. `scales` guesses the inverse of its curvature along each axis.
    """
    point = np.zeros_like(scales)
    value, gradient = smooth(point)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    while True:
        yield value, point
        slope = _least_subgradient(point, gradient, l1) if l1 else gradient
        direction = _direction(slope, history, scales)
        if l1:
            direction[direction * slope >= 0] = 0
            orthant = np.where(point != 0, point, -slope)
        length = 1.0 if history else 1 / max(float(np.abs(direction).max()), 1.0)
        for _ in range(_MOST_HALVINGS):
            trial = point + np.float32(length) * direction
            if l1:
                trial[trial * orthant <= 0] = 0
            trial_value, trial_gradient = smooth(trial)
            trial_value += l1 and l1 * float(np.abs(trial).sum(dtype=np.float64))
            step = trial - point
            if trial_value < value + 1e-4 * min(float(slope @ step), 0):
                break
            length /= 2
        else:
            return
        change = trial_gradient - gradient
        if (curvature := float(step @ change)) > 0:
            history.append((step, change, curvature))
        point, value, gradient = trial, trial_value, trial_gradient


def _least_subgradient(point: Floats, gradient: Floats, l1: float) -> Floats:
    """The subgradient that is nearest to 0."""
    at_zero = np.sign(gradient) * np.maximum(np.abs(gradient) - np.float32(l1), 0)
    return np.where(point == 0, at_zero, gradient + np.float32(l1) * np.sign(point))


def _direction(slope: Floats, history: deque[tuple[Floats, Floats, float]], scales: Floats) -> Floats:
    """Return the search direction, by the two-loop recursion of L-BFGS."""
    direction, factors = -slope, []
    for step, change, curvature in reversed(history):
        factors.append(float(step @ direction) / curvature)
        direction = saxpy(change, direction, a=-factors[-1])
    direction *= scales
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / float(change @ (scales * change))
    for step, change, curvature in history:
        direction = saxpy(step, direction, a=factors.pop() - float(change @ direction) / curvature)
    return direction
