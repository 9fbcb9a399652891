"""Fits, on held-out sentences, the weights of the network and of the document context, and where the network runs."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexitag.data.text.documents import batches
from lexitag.data.text.sentence import Dataset
from lexitag.tagger.context import nearby_shares
from lexitag.tagger.crf.decoding import count_matches
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.scoring import Batch
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.crf.tagger import CrfTagger, ScorerWeights

_NETWORK_WEIGHTS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 9.0)
_CONTEXT_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0)
"""These are multiplied by the tagger's temperature, since a network makes the other scores larger."""
_MOST_TOKENS = 100_000
_LEAST_GAIN = 2.0
"""A scorer must be worth this many more right entities on the held-out sentences, or it gets the weight 0."""


_MOST_CHANGE = 0.003
"""Running the network on fewer sentences may take this much from the F1 against its running on all."""


def fitted_weights(tagger: CrfTagger, held_out: Dataset, network: float | None, context: float | None) -> ScorerWeights:
    """Fit the network's weight, and then the document context's. A weight that is not None is kept as given."""
    sentences, crf = next(batches(held_out.sentences, _MOST_TOKENS)), tagger.crf
    batch = tagger.scorer(sentences)
    bounds, gold = batch.bounds, crf.states.numbers([sentence.labels for sentence in sentences])
    known = Supervision.of(sentences, crf.states)
    gold_count = int(crf.states.closes[gold].sum())

    def right_entities(summed: Floats) -> float:
        """F1, times the number of gold entities."""
        path = known.judged(crf.best_path(summed, bounds), gold, crf.states)
        correct, predicted = count_matches(path, gold, bounds[:-1], bounds[1:], crf.states.continues, crf.states.closes)
        return 2 * correct * gold_count / max(predicted + gold_count, 1)

    own, added = batch.scores, tagger.network_scores(batch) if tagger.network else np.float32(0)
    if not tagger.network:
        network = 0.0
    elif network is None:
        network = best_weight(_NETWORK_WEIGHTS, lambda weight: right_entities(own + np.float32(weight) * added))
    if context is None:
        first = own + np.float32(network) * added
        shares = nearby_shares(sentences, batch, crf.best_path(first, bounds), crf.states)
        if shares is None:
            return ScorerWeights(network, 0.0)
        grid = [weight * (1 + network / 2) for weight in _CONTEXT_WEIGHTS]
        context = best_weight(grid, lambda weight: right_entities(first + np.float32(weight) * shares), _LEAST_GAIN)
    return ScorerWeights(network, context)


def fitted_sure_lead(tagger: CrfTagger, held_out: Dataset, most_share: float = 1.0) -> float:
    """The least lead of the CRF's own path above which the network hardly ever changes an entity.

    It is lowered further if that leaves the network more than `most_share` of the tokens.
    """
    batch = tagger.scorer(next(batches(held_out.sentences, _MOST_TOKENS)))
    harmless = _harmless_lead(tagger, batch)
    if most_share == 1:
        return harmless
    return min(harmless, float(np.quantile(batch.leads.repeat(np.diff(batch.bounds)), most_share, method="lower")))


def _harmless_lead(tagger: CrfTagger, batch: Batch) -> float:
    """This reads no label, since a change is far easier to count than a loss.

    One change more than was seen is assumed, so with few held-out entities the network runs everywhere.
    """
    summed = batch.scores + np.float32(tagger.weights.network) * tagger.network_scores(batch)
    path, states = tagger.crf.best_path(summed, batch.bounds), tagger.crf.states
    spare = _MOST_CHANGE * 2 * states.closes[path].sum() - 1
    if spare < 0:
        return inf
    for sentence in np.argsort(-batch.leads, kind="stable").tolist():
        start, end = batch.bounds[sentence : sentence + 2, None]
        same, own = count_matches(batch.path, path, start, end, states.continues, states.closes)
        spare -= own + states.closes[path[start[0] : end[0]]].sum() - 2 * same
        if spare < 0:
            return float(batch.leads[sentence])
    return float(np.median(batch.leads))


def smooth(scores: ArrayLike) -> NDArray[np.float64]:
    """Average each score along a grid with its two neighbours, so that a lucky point cannot win."""
    return np.convolve(np.pad(np.asarray(scores, np.float64), 1, "edge"), [1 / 3] * 3, "valid")


def best_weight(grid: Sequence[float], score: Callable[[float], float], slack: float = 0.0) -> float:
    """Return the best weight, or the first if none gains enough. Scores are smoothed, so a lucky point cannot win.

    The lowest weight whose score is within `slack` of the best is taken. That is for the document context: its scores
    are often level on a small dev set, while too high a weight costs a point on other documents.
    """
    scores = np.array(list(map(score, grid)))
    smoothed = smooth(scores)
    best = smoothed[1:].max()
    return grid[1 + int((smoothed[1:] >= best - slack).argmax())] if best >= scores[0] + _LEAST_GAIN else grid[0]
