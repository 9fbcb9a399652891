"""Document context: how the same word was labelled nearby, as scores for a second pass."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.documents import CONTEXT_SENTENCES
from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import Ids, Keys, slot_count, slot_of
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.scoring import Batch
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.columns import NAME_PLACE

_OUTSIDE = 0.3
_ONE_DOCUMENT = np.zeros(1, np.int64)


def nearby_shares(sentences: Sequence[Sentence], batch: Batch, path: Ids, states: States) -> Floats | None:
    """[token, padded states]: the share of the word's other mentions that `path` gives the state's type.

    Mentions count if they are in the same document, within `CONTEXT_SENTENCES`, and spelt the same from their first
    capital on, in any letter case. O gets `_OUTSIDE` times its share, and nothing if all mentions are O. None stands
    for all zeros, as in most lone sentences.
    """
    documents = _ONE_DOCUMENT if len(sentences) == 1 else np.array([each.document for each in sentences], np.int64)
    mentions = batch.word_keys, batch.words, batch.bounds, documents, CONTEXT_SENTENCES
    shares, scored_states = np.zeros(batch.scores.shape, np.float32), len(states.names) - states.spans
    return shares if _write_shares(*mentions, path, states.types, scored_states, shares) else None


@kernel
def _write_shares(
    word_keys: Keys,
    words: Ids,
    bounds: NDArray[np.int64],
    documents: NDArray[np.int64],
    reach: int,
    path: Ids,
    types: NDArray[np.int64],
    scored_states: int,
    shares: Floats,
) -> bool:
    """Return whether any share was written. Each word's mentions are linked in a list, and a window slides along it."""
    count = len(words)
    slots, keys = np.full(slot_count(count), -1, np.int32), np.empty(count, np.uint64)
    following, places, place = np.empty(count, np.int32), np.empty(count, np.int64), 0
    for sentence in range(len(documents) - 1, -1, -1):
        for token in range(bounds[sentence + 1] - 1, bounds[sentence] - 1, -1):
            keys[token], places[token] = word_keys[words[token], NAME_PLACE], place
            slot = slot_of(slots, keys, keys[token])
            following[token], slots[slot] = slots[slot], token
        place -= 1 + reach * (documents[sentence] != documents[sentence - 1])
    counts, any_share = np.zeros(shares.shape[1], np.int64), False
    for head in slots:
        if head < 0 or following[head] < 0:
            continue
        mention, first, last, size = head, head, head, 0
        while mention >= 0:
            while last >= 0 and places[last] <= places[mention] + reach:
                counts[types[path[last]]] += 1
                last, size = following[last], size + 1
            while places[first] < places[mention] - reach:
                counts[types[path[first]]] -= 1
                first, size = following[first], size - 1
            own, all_outside = types[path[mention]], scored_states < len(types) and counts[types[-1]] == size
            for state in range(len(types) if size > 1 and not all_outside else 0):
                share, any_share = (counts[types[state]] - (types[state] == own)) / (size - 1), True
                shares[mention, state] = share if state < scored_states else _OUTSIDE * share
            mention = following[mention]
        for kind in range(types[-1] + 1):
            counts[kind] = 0
    return any_share
