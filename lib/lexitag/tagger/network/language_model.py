"""A second loss, in training only: each direction of the LSTM predicts the word that it reads next (Rei 2017)."""

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.lanes import padded
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.network.layers import log_softmax
from lexitag.tagger.network.lstm import Places
from lexitag.tagger.network.optimisers import adam

WEIGHT = 0.1
_EDGE, _RARE = 0, 1
_CLASSES = 512


def word_targets(tokens: Tokens, ranks: NDArray[np.integer], lexicon: Lexicon | None) -> Places:
    """Return the class to predict for each token: its word if that is common, or else its cluster if there are any.

    `ranks` are those of the tokens in the training file, from 1, or 0 for a rare one.
    """
    if not lexicon or not lexicon.clusters:
        return np.where(ranks < _CLASSES - _RARE, ranks + _RARE, _RARE).astype(np.int64)
    ids, half = lexicon.ids(tokens.words).astype(np.int64), _CLASSES // 2
    clusters = min(lexicon.clusters.values(), key=lambda partition: abs(int(partition.max()) - half))
    return np.where(ids + 1 + _RARE < half, ids + 1 + _RARE, half + clusters[ids] % half)[tokens.types]


class LanguageModel:
    """A softmax over the classes for each direction. `weights[direction]` has its bias in a last row."""

    def __init__(self, size: int, class_count: int, random: np.random.Generator) -> None:
        self.weights = random.standard_normal((2, size + 1, padded(class_count)), np.float32) * np.float32(0.02)
        self._moments = np.zeros(self.weights.size, np.float32), np.zeros(self.weights.size, np.float32)

    def backpropagate(self, targets: Places, bounds: Places, by_weights: Floats, outputs: Floats) -> Floats:
        """Return the gradient of `WEIGHT` times the cross-entropy at the LSTM's outputs, and fill `by_weights`."""
        after, before, errors = np.roll(targets, -1), np.roll(targets, 1), []
        after[bounds[1:] - 1] = before[bounds[:-1]] = _EDGE
        for weights, gradient, states, right in zip(
            self.weights, by_weights, np.hsplit(outputs, 2), (after, before), strict=True
        ):
            scores = states @ weights[:-1] + weights[-1]
            log_softmax(scores)
            np.exp(scores, out=scores)
            scores[np.arange(len(right)), right] -= 1
            scores *= np.float32(WEIGHT)
            np.matmul(states.T, scores, out=gradient[:-1])
            scores.sum(axis=0, out=gradient[-1])
            errors.append(scores @ weights[:-1].T)
        return np.hstack(errors)

    def step(self, gradient: Floats, step: int, rate: float) -> None:
        adam(self.weights.reshape(-1), gradient.reshape(-1), *self._moments, step, rate)
