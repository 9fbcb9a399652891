"""Estimates a ratio such as F1 from checked sentences that were drawn with unequal, known probabilities.

The sentences are weighted back as in active testing (Farquhar, Gal and Rainforth 2021). What is known of every
reserved sentence, such as its counts against a teacher's labels, serves as a control variate, as in prediction-powered
inference (Angelopoulos and others 2023). A dev file is the case in which every sentence was drawn.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from lexitag.evaluation.intervals import Interval

Values = NDArray[np.float64]

_RIDGE = 0.1
"""Shrinks the factors of the control variates by this share, and keeps two that are alike from cancelling."""
_FEWEST_FOR_CONTROLS = 20


class Draw(NamedTuple):
    """How the checked sentences were drawn."""

    weights: Values
    """How much each one counts. Their expected mean is 1."""
    passages: NDArray[np.int64]
    """Each one's passage. Those of one passage repeat its names, and so its mistakes."""
    population: int
    """The number of sentences that they were drawn from."""

    @classmethod
    def of(cls, weights: Sequence[float], passages: NDArray[np.int64], population: int) -> Self:
        """Level the weights of successive draws without replacement, so that they reach 1 once all are drawn.

        A draw's weight is 1 over its probability times the number of sentences that were left.
        """
        left = np.maximum(population - np.arange(1, len(weights) + 1), 1)
        return cls(1 + (population - len(weights)) / left * (np.array(weights) - 1), passages, population)


class Ratio(NamedTuple):
    """A ratio of two sums over sentences, with what is needed to correct it and to find its error."""

    value: float
    residuals: Values
    """How far each checked sentence pulls the ratio up or down."""
    controls: Values
    """A row for each checked sentence, of quantities whose mean over the whole population is 0."""
    size: float
    """The sum below the line, unweighted, such as the number of entities that the ratio rests on."""

    @classmethod
    def of(cls, above: Values, below: Values, draw: Draw, controls: Sequence[Values] = ()) -> Self:
        mean = max(float(np.mean(draw.weights * below)), 1e-9)
        value = float(np.mean(draw.weights * above)) / mean
        rows = np.reshape(controls, (len(controls), len(above))).T
        return cls(value, (above - value * below) / mean, rows, float(below.sum()))

    def minus(self, other: "Ratio") -> "Ratio":
        """The difference from another ratio over the same sentences. Their shared luck cancels."""
        return Ratio(self.value - other.value, self.residuals - other.residuals, self.controls - other.controls, 0)


class Estimate(NamedTuple):
    value: float
    error: float
    """The standard error, as an estimate for all text of the kind that was sampled."""
    reach: float
    """Half the width of the 95% interval."""

    @property
    def interval(self) -> Interval:
        return Interval(self.value - self.reach, self.value + self.reach)


def control(above: Values, below: Values) -> Values:
    """Each sentence's residual in a ratio that is known for the whole population. Their mean is 0."""
    return above - above.sum() / max(below.sum(), 1e-9) * below


def estimate(ratio: Ratio, draw: Draw) -> Estimate:
    """Correct the ratio by its control variates, whose factors are fitted, so that a poor one does no harm."""
    count = len(ratio.residuals)
    weighted = draw.weights * ratio.residuals
    unexplained = weighted
    if ratio.controls.size and count >= _FEWEST_FOR_CONTROLS:
        unexplained = weighted - _explained(weighted, draw.weights[:, None] * ratio.controls)
    of_the_draw = unexplained.var() / max(count - 1, 1) * (1 - count / draw.population)
    within_passages = np.square(np.bincount(draw.passages, weighted)).sum() - np.square(weighted).sum()
    of_the_population = np.mean(weighted * ratio.residuals) / draw.population + max(within_passages, 0) / count**2
    error = float(np.sqrt(of_the_draw + of_the_population))
    freedom = max(len(np.unique(draw.passages[ratio.residuals != 0])) - 1, 2)
    correction = float(np.mean(unexplained - weighted)) if count < draw.population else 0.0
    return Estimate(ratio.value + correction, error, error * stdtrit(freedom, 0.975))


def share_interval(found: Estimate, size: float) -> Interval:
    """The 95% interval of a ratio that lies between 0 and 1. Near either end it reaches further to the other side."""
    least = 1 / (size + 2)  # a perfect score has no spread, and is still unsure
    value = float(np.clip(found.value, least, 1 - least))
    reach = max(found.reach, 2 * least) / (value * (1 - value))
    low, high = expit(logit(value) + np.array([-reach, reach])).tolist()
    return Interval(min(low, max(found.value, 0)), max(high, min(found.value, 1)))


def _explained(values: Values, controls: Values) -> Values:
    """What a ridge regression on the controls predicts for each value, when it is fitted on all the others."""
    gram = controls.T @ controls
    inverse = np.linalg.pinv(gram + _RIDGE * np.diag(np.diag(gram)))
    leverages = np.einsum("ij,jk,ik->i", controls, inverse, controls)
    fitted = controls @ inverse @ controls.T @ values
    return (fitted - leverages * values) / (1 - leverages)
