"""Finds likely spans that a CRF's best path leaves out. They add recall that no threshold on that path can give."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import Span, split_label
from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.crf.lattice import Floats, forward_backward, longest, potentials
from lexitag.tagger.crf.tagger import CrfTagger, log_odds

LEAST_CONFIDENCE = 0.02
_LEAST_PROBABILITY = 1e-6
"""Spans with a lower raw probability are skipped, since calibration cannot tell smaller ones apart."""


def alternative_spans(tagger: CrfTagger, sentences: Sequence[Sentence]) -> list[list[ScoredSpan]]:
    """Return each sentence's likely spans among the tokens labelled O. Of two that overlap, the likelier is kept."""
    lattice, crf = tagger.lattice(sentences), tagger.crf
    bounds, factor = lattice.bounds, np.float32(1 / tagger.temperature)
    is_free = lattice.path == len(crf.states) - 1
    rows = _find_likely_spans(lattice.scores * factor, crf.transitions * factor, bounds, is_free, _LEAST_PROBABILITY)
    found = np.array(rows, np.float64).reshape(-1, 5)
    found = found[np.argsort(-found[:, 4], kind="stable")]
    slope, intercept = tagger.calibration
    confidences = 1 / (1 + np.exp(-slope * log_odds(found[:, 4]) - intercept))
    spans: list[list[ScoredSpan]] = [[] for _ in sentences]
    for (number, start, end, state), confidence in zip(found[:, :4].astype(int).tolist(), confidences, strict=True):
        own = is_free[bounds[number] + start : bounds[number] + end]
        if confidence >= LEAST_CONFIDENCE and own.all():
            own[:] = False
            label = split_label(crf.states.names[state])[1]
            spans[number].append((Span(start, end, label), round(float(confidence), 4)))
    return spans


@kernel
def _find_likely_spans(
    all_scores: Floats, transitions: Floats, bounds: NDArray[np.int64], is_free: NDArray[np.bool_], least: float
) -> list[tuple[int, int, int, int, float]]:
    """Return (sentence, start, end, B state, probability) for each span of free tokens. Overwrites `all_scores`."""
    found = [(0, 0, 0, 0, 0.0) for _ in range(0)]
    labels = len(transitions) - 2
    links, back_links = np.zeros_like(transitions), np.zeros_like(transitions)
    potentials(transitions[:labels], labels, links, back_links)
    links[labels:] = np.exp(transitions[labels:])
    alpha = np.empty((longest(bounds[:-1], bounds[1:]), transitions.shape[1]), np.float32)
    beta, norms = np.empty_like(alpha), np.empty(len(alpha), np.float32)
    for number in range(len(bounds) - 1):
        scores, free = all_scores[bounds[number] :], is_free[bounds[number] : bounds[number + 1]]
        forward_backward(
            scores, len(free), labels, links, back_links, np.int64(0), links[labels:], (alpha, beta, norms)
        )
        for start in range(len(free)):
            for begin in range(0, labels - 1 if free[start] else 0, 4):
                inside, last, single = begin + 1, begin + 2, begin + 3
                if alpha[start, single] * beta[start, single] >= least:
                    found.append(
                        (number, start, start + 1, begin, np.float64(alpha[start, single] * beta[start, single]))
                    )
                # P(span) = P(its first state) * the product of P(y[t] | y[t - 1]) along it
                so_far, before, t = np.float64(alpha[start, begin] * beta[start, begin]), begin, start + 1
                while t < len(free) and free[t] and so_far >= least:
                    so_far /= max(beta[t - 1, before], 1e-37)
                    closed = so_far * links[before, last] * scores[t, last]
                    if closed >= least:
                        found.append((number, start, t + 1, begin, closed))
                    so_far, before, t = so_far * links[before, inside] * scores[t, inside], inside, t + 1
    return found
