"""Finds the tokens that are likely enough to be part of an entity, whatever the best path says."""

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from lexitag.data.text.labels import Span, split_label
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.crf.tagger import CrfTagger, log_odds
from lexitag.tagger.protocol import Scored

_LEAST_SLOPE = 0.2
"""A calibration that is flatter than this says too little about small probabilities."""


def scored_with_suspects(
    tagger: CrfTagger, thresholds: Mapping[str, float], sentences: Sequence[Sentence]
) -> list[tuple[Scored, list[ScoredSpan]]]:
    """Return each sentence's labels, and its suspect tokens, each with its likeliest type and that type's probability.

    A token is suspect if its probabilities of the types, each divided by that type's threshold, add up to 1. The
    network reads every sentence here, since a name that the CRF misses may leave the CRF in no doubt.
    """
    lattice = tagger.with_weights(tagger.weights, sure_lead=inf).lattice(sentences)
    states = tagger.crf.states
    names = [split_label(name)[1] if states.spans else name for name in states.names]
    types = list(thresholds)
    columns = [types.index(name) if name in types else -1 for name in names]
    # The document's votes can only argue against a name here, since its other mentions are hidden in any case.
    scores = lattice.scores - lattice.parts.get("document context", np.float32(0))
    found = tagger.crf.marginals(scores, lattice.bounds, columns, len(types), tagger.temperature)
    slope, intercept = tagger.calibration
    raw_log_odds = (log_odds(np.array(list(thresholds.values()))) - intercept) / max(slope, _LEAST_SLOPE)
    tokens = np.flatnonzero(found @ (1 + np.exp(-raw_log_odds)).astype(np.float32) >= 1)
    numbers = np.searchsorted(lattice.bounds, tokens, side="right") - 1
    rows = numbers, tokens - lattice.bounds[numbers], found[tokens].argmax(axis=1), found[tokens].max(axis=1)
    suspects: list[list[ScoredSpan]] = [[] for _ in sentences]
    for number, place, column, probability in zip(*(row.tolist() for row in rows), strict=True):
        suspects[number].append((Span(place, place + 1, types[column]), probability))
    return list(zip(tagger.scored(lattice), suspects, strict=True))
