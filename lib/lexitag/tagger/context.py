"""Document context: how the same word was labelled nearby, as scores for a second pass."""

from collections.abc import Sequence

import numpy as np

from lexitag.data.text.documents import MENTION_SENTENCES
from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import SEED, Ids, Keys, mixed, slot_count, slot_of
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.scoring import Batch
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.columns import NAME_PLACE
from lexitag.tagger.features.joining import Numbers

_OUTSIDE = 0.3
_MOST_VOTERS = 20
"""A mention looks at this many others of its name on either side."""
_ONE_DOCUMENT = np.zeros(1, np.int64)


def nearby_shares(sentences: Sequence[Sentence], batch: Batch, path: Ids, states: States) -> Floats | None:
    """Return, for each token and state, the share of the word's other mentions that `path` gives the state's type.

    Mentions count if they are in the same document, within `MENTION_SENTENCES`, and spelt the same from their first
    capital on, in any letter case. O gets `_OUTSIDE` times its share, and nothing if all mentions are O. None stands
    for all zeros, as in most lone sentences.
    """
    mentions = _mentions(sentences, batch)
    shares, scored_states = np.zeros(batch.scores.shape, np.float32), len(states.names) - states.spans
    return shares if _write_shares(*mentions, path, states.types, scored_states, shares) else None


def favour_one_type(
    sentences: Sequence[Sentence], batch: Batch, path: Ids, states: States, personal: str, added: Floats, bonus: float
) -> None:
    """Where `path` gives a name several types within `MENTION_SENTENCES`, add `bonus` to the likeliest in `added`.

    That is the type with the highest score in `batch`, summed over the mentions. A full name of the type `personal`
    counts as a mention of its first word and of its last one too.
    """
    person = states.names.index(f"S-{personal}") // 4 if f"S-{personal}" in states.names else -1
    _favour_one_type(*_mentions(sentences, batch), path, batch.scores, len(states) // 4, person, added, bonus)


def _mentions(sentences: Sequence[Sentence], batch: Batch) -> tuple[Keys, Ids, Numbers, Numbers, int]:
    documents = _ONE_DOCUMENT if len(sentences) == 1 else np.array([each.document for each in sentences], np.int64)
    return batch.word_keys, batch.words, batch.bounds, documents, MENTION_SENTENCES


@kernel
def _write_shares(
    word_keys: Keys,
    words: Ids,
    bounds: Numbers,
    documents: Numbers,
    reach: int,
    path: Ids,
    types: Numbers,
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


@kernel
def _favour_one_type(
    word_keys: Keys,
    words: Ids,
    bounds: Numbers,
    documents: Numbers,
    reach: int,
    path: Ids,
    scores: Floats,
    type_count: int,
    person: int,
    added: Floats,
    bonus: float,
) -> None:
    """The kernel of `favour_one_type`. State 4 k + i is the i-th of B, I, E and S for the type k."""
    keys, mentions = _listed_mentions(word_keys, words, bounds, documents, reach, path, type_count, person)
    order = np.argsort(keys, kind="mergesort")
    totals = np.empty(type_count)
    for at in range(len(order)):
        start, end, place, is_whole = mentions[order[at]]
        first = last = at
        while first > max(at - _MOST_VOTERS, 0) and keys[order[first - 1]] == keys[order[at]]:
            first -= 1
        while last < min(at + _MOST_VOTERS, len(order) - 1) and keys[order[last + 1]] == keys[order[at]]:
            last += 1
        is_disputed = False
        for voter in order[first : last + 1]:
            is_disputed |= (
                abs(mentions[voter, 2] - place) <= reach and path[mentions[voter, 0]] // 4 != path[start] // 4
            )
        if not (is_whole and is_disputed):
            continue
        # totals[k] = the sum over the name's mentions m, and over m's tokens t, of t's score with the type k
        totals[:] = 0
        for voter in order[first : last + 1]:
            if abs(mentions[voter, 2] - place) <= reach:
                for token in range(mentions[voter, 0], mentions[voter, 1]):
                    for kind in range(type_count):
                        totals[kind] += scores[token, 4 * kind + path[token] % 4]
        for token in range(start, end):
            added[token, 4 * totals.argmax() + path[token] % 4] += bonus


@kernel
def _listed_mentions(
    word_keys: Keys,
    words: Ids,
    bounds: Numbers,
    documents: Numbers,
    reach: int,
    path: Ids,
    type_count: int,
    person: int,
) -> tuple[Keys, Numbers]:
    """Return the key of each entity on the path, and a row with its start, its end, its sentence's place, and a 1.

    A person's full name is listed again under its first word and under its last, with a 0.
    """
    keys = np.empty(2 * len(words), np.uint64)
    mentions = np.empty((2 * len(words), 4), np.int64)
    count = place = start = 0
    key = SEED
    for sentence in range(len(documents)):
        place += 1 + reach * (documents[sentence] != documents[sentence - 1])
        for token in range(bounds[sentence], bounds[sentence + 1]):
            kind, part = divmod(path[token], 4)
            if part in (0, 3):
                start = token
                key = SEED
            key = mixed(key, word_keys[words[token], NAME_PLACE])
            if kind == type_count or part < 2:
                continue
            for form in range(3 if kind == person and start < token else 1):
                word = words[start if form == 1 else token]
                keys[count] = mixed(SEED, word_keys[word, NAME_PLACE]) if form else key
                mentions[count] = start, token + 1, place, int(form == 0)
                count += 1
    return keys[:count], mentions[:count]
