"""Computes the CRF's scores and best path in one compiled call, and caches what depends on a word alone."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, splat, store
from lexitag.lexicon.hashing import Ids, Keys
from lexitag.tagger.crf.decoding import Crf, normalise_locally
from lexitag.tagger.crf.lattice import Floats, emit, longest, viterbi
from lexitag.tagger.crf.word_rows import WordRows
from lexitag.tagger.crf.word_sums import SplitSlots
from lexitag.tagger.features.columns import token_keys
from lexitag.tagger.features.joining import Numbers, table_rows, values_of
from lexitag.tagger.features.table import Encoder, further_columns
from lexitag.tagger.features.tokens import sentence_bounds
from lexitag.tagger.features.word_cache import EDGE, WordCache
from lexitag.tagger.network.scorer import Network


class Batch(NamedTuple):
    """The CRF's own scores for some sentences. Token t has row `words[t]` of `word_keys` and `network_inputs`."""

    scores: Floats
    """Each token's score for each state. Rows are padded to whole blocks."""
    path: Ids
    leads: Floats
    """For each sentence, by how much the best path's score exceeds that of the next best."""
    token_keys: Keys
    bounds: Numbers
    words: Ids
    word_keys: Keys
    network_inputs: Floats


class Scorer:
    """Scores sentences through the word cache. It finds the same path as `Crf.decode` does on the feature table."""

    def __init__(self, encoder: Encoder, crf: Crf, network: Network | None) -> None:
        self._columns, slots = encoder.columns, SplitSlots.of(encoder)
        self._further = further_columns([*encoder.templates, *(network.encoder.templates if network else ())])
        rows = np.arange(len(crf.weights), dtype=np.int32) if crf.rows is None else crf.rows
        (offsets, _, _, steps, bases), self._width = slots, crf.transitions.shape[1]
        self._model = (
            encoder.columns.class_transitions,
            (tuple(encoder.token_index), encoder.margin, offsets, steps, bases),
            (rows, crf.weights, crf.scale, crf.transitions),
            crf.local_links,
        )
        word_rows = WordRows(encoder, rows, crf.weights, network)
        self._cache = WordCache(word_rows, word_rows.edge)

    def __call__(self, sentences: Sequence[Sentence]) -> Batch:
        if len(sentences) == 1:
            tokens, bounds = sentences[0].tokens, np.array((0, len(sentences[0].tokens)), np.int64)
        else:
            tokens, bounds = list(chain.from_iterable([each.tokens for each in sentences])), sentence_bounds(sentences)
        words, cached = self._cache(tokens)
        given = self._columns.given_keys(sentences, self._further)
        scores, path = np.empty((len(words), self._width), np.float32), np.empty(len(words), np.int32)
        leads = np.empty(len(sentences), np.float32)
        keys = _score_batch(words, bounds, cached[0], cached[1], given, *self._model, scores, path, leads)
        return Batch(scores, path, leads, keys, bounds, words, cached[0], cached[2])


@kernel
def _score_batch(
    words: Ids,
    bounds: Numbers,
    word_keys: Keys,
    sums: Floats,
    given: Keys,
    class_transitions: Any,
    layout: tuple[Any, int, Numbers, Numbers, Numbers],
    crf: tuple[Ids, NDArray[Any], float, Floats],
    local_links: Floats | None,
    scores: Floats,
    path: Ids,
    leads: Floats,
) -> Keys:
    """Fill the last three arrays, and return the tokens' keys.

    scores[t] = scale * (the weights of token t's other attributes + the sum over o of sums[words[t + o], o])
    """
    (index, margin, offsets, steps, bases), (rows, weights, scale, links) = layout, crf
    keys, edge = token_keys(word_keys, words, bounds, given, class_transitions), np.int64(EDGE)
    in_rows, places = table_rows(words, bounds, edge, margin)
    values = values_of(index, word_keys, keys, in_rows, places, edge)
    labels, width, narrow = len(links) - 2, links.shape[1], weights.shape[1]
    best = np.empty((longest(bounds[:-1], bounds[1:]), width), np.float32)
    for sentence in range(len(bounds) - 1):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        row, own = start + margin * (sentence + 1), scores[start:]
        emit(values, row, row + length, steps, bases, rows, weights, 1.0, own)
        for t in range(length):
            for block in range(0, narrow, LANES):
                summed = load(own, t * width + block)
                for place in range(len(offsets)):
                    at = (in_rows[row + t + offsets[place]] * len(offsets) + place) * narrow + block
                    summed = summed + load(sums, at)
                store(own, t * width + block, summed * splat(scale))
        if local_links is not None:
            normalise_locally(own, length, local_links)
        leads[sentence] = viterbi(own, length, labels, links, np.int64(0), links[labels:], best, path[start:])
    return keys
