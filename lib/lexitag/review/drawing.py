"""Draws the sentences that judge, each with a known probability that is higher where a mistake is likelier."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import Span
from lexitag.evaluation.judging import Found

_ENTITY = 0.15
_TOKEN = 0.002
_DISPUTE = 0.3
"""Beside the model's doubts: what each entity, each token, and each entity that the teacher disputes is worth."""
_MOST_RARITY = 6.0


def draw_sizes(
    found: Sequence[Found], doubts: Sequence[Sequence[float]], taught: Sequence[Collection[Span] | None]
) -> NDArray[np.float64]:
    """Return a size for each sentence, about in proportion to the error that it may add to a score.

    Args:
        found: The model's entities in each sentence.
        doubts: For each of its tokens, the probability that the model is wrong there.
        taught: The teacher's entities in each sentence, where they are known.
    """
    spans = [{*own, *(theirs or ())} for own, theirs in zip(found, taught, strict=True)]
    counts = Counter(span.label for own in spans for span in own)
    rarity = {label: min(counts.total() / len(counts) / count, _MOST_RARITY) for label, count in counts.items()}
    sizes = []
    for either, own, tokens, theirs in zip(spans, found, doubts, taught, strict=True):
        entities = sum(max(rarity[span.label], 1.0) for span in either)
        disputed = 0 if theirs is None else len(set(own).symmetric_difference(theirs))
        sizes.append(sum(tokens) + _ENTITY * entities + _TOKEN * len(tokens) + _DISPUTE * disputed)
    return np.sqrt(np.maximum(sizes, _TOKEN))


def drawn(sizes: NDArray[np.float64], random: np.random.Generator) -> list[tuple[int, float]]:
    """Draw all the sentences one after another, each time in proportion to the sizes of those that are left.

    It returns their positions in that order, each with its weight: the mean size of those that were left, over its own.
    """
    order = np.argsort(random.exponential(size=len(sizes)) / sizes)
    means = np.cumsum(sizes[order][::-1]) / np.arange(1, len(sizes) + 1)
    return list(zip(order.tolist(), (means[::-1] / sizes[order]).round(4).tolist(), strict=True))
