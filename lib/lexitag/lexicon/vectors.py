"""Dense word vectors, kept as bytes. A word without one gets the mean of its character n-grams' vectors."""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, prefetch_row, splat, store
from lexitag.lexicon.hashing import SEED, Spelt, mixed
from lexitag.storage.state_dict import StateDict

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]

_BUCKETS = 2**17
_SHORTEST, _LONGEST = 3, 6
_NGRAM_SHARE = 0.5
_SMOOTHING = 2
"""An n-gram counts as if it also stood in this many words with a vector of zeros."""


def unit_rows(vectors: NDArray[Any]) -> Floats:
    """Each row scaled to length 1. A row of zeros stays so."""
    vectors = vectors.astype(np.float32)
    vectors /= np.maximum(np.sqrt(np.square(vectors).sum(axis=1, keepdims=True)), 1e-12)
    return vectors


def as_bytes(vectors: NDArray[Any]) -> Bytes:
    """Quantise each row to int8. Only its direction is kept, which `unit_rows` restores."""
    return np.rint(vectors * (127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12))).astype(np.int8)


def as_half_bytes(vectors: Bytes) -> Bytes:
    """Quantise the rows of `as_bytes` further, to values from -7 to 7."""
    return (np.arange(-128, 128) * 7 / 127).round().astype(np.int8)[vectors.view(np.uint8) ^ 128]


def put_vectors(stored: StateDict, vectors: Bytes) -> None:
    """Store vectors. Those from `as_half_bytes` are packed two numbers to a byte."""
    if vectors.size and vectors.shape[1] % 2 == 0 and -8 < vectors.min() <= vectors.max() < 8:
        halves = (vectors + 8).view(np.uint8)
        stored.arrays["packed_vectors"] = halves[:, ::2] << 4 | halves[:, 1::2]
    else:
        stored.arrays["vectors"] = vectors


def stored_vectors(stored: StateDict) -> Bytes | None:
    if "packed_vectors" in stored.arrays:
        packed = stored.array("packed_vectors", np.uint8, (None, None))
        return np.stack([packed >> 4, packed & 15], axis=2).reshape(len(packed), -1).view(np.int8) - np.int8(8)
    return stored.array("vectors", np.int8, (None, None)) if "vectors" in stored.arrays else None


@kernel
def _buckets(codes: NDArray[np.uint32], start: int, end: int, found: NDArray[np.int64]) -> int:
    """Write the hash buckets of one word's n-grams into `found`, and return their number. A word's edge is code 0."""
    count = 0
    for first in range(start - 1, end):
        key = SEED
        for at in range(first, min(first + _LONGEST, end + 1)):
            key = mixed(key, codes[at] if start <= at < end else np.uint32(0))
            if at - first + 1 >= _SHORTEST and count < len(found):
                found[count] = key % np.uint64(_BUCKETS)
                count += 1
    return count


@kernel
def _ngram_table(codes: NDArray[np.uint32], starts: NDArray[np.int64], vectors: Floats) -> Bytes:
    sums, counts = np.zeros((_BUCKETS, vectors.shape[1]), np.float32), np.zeros(_BUCKETS, np.float32)
    found = np.empty(128, np.int64)
    for word in range(len(vectors)):
        for bucket in found[: _buckets(codes, starts[word], starts[word + 1] - 1, found)]:
            counts[bucket] += 1
            for place in range(vectors.shape[1]):
                sums[bucket, place] += vectors[word, place]
    table = np.empty(sums.shape, np.int8)
    for bucket in range(_BUCKETS):
        scale = np.float32(400) / (counts[bucket] + _SMOOTHING)
        for place in range(vectors.shape[1]):
            table[bucket, place] = np.rint(min(max(sums[bucket, place] * scale, -127), 127))
    return table


def ngram_table(words: Spelt, vectors: Bytes) -> Bytes:
    """Return, for each n-gram bucket, the mean vector of the words in it. Words past the last vector are ignored."""
    return _ngram_table(*words, unit_rows(vectors))


@kernel
def write_vectors(
    codes: NDArray[np.uint32],
    starts: NDArray[np.int64],
    ids: NDArray[np.int32],
    own: Bytes,
    table: Bytes,
    vectors: Floats,
) -> None:
    """Start each word's row with unit(unit(own[ids[word, 0]]) + _NGRAM_SHARE * unit(its n-grams' rows of `table`))."""
    found, ahead, width = np.empty(128, np.int64), np.empty(128, np.int64), table.shape[1]
    whole = width - width % LANES
    coming = _buckets(codes, starts[0], starts[1] - 1, ahead) if len(ids) else 0
    for word in range(len(ids)):
        vector, count = vectors[word, :width], coming
        found, ahead = ahead, found
        if word + 1 < len(ids):  # the next word's rows are fetched while this one's are summed
            coming = _buckets(codes, starts[word + 1], starts[word + 2] - 1, ahead)
            for at in range(coming):
                prefetch_row(table, ahead[at])
            prefetch_row(own, ids[word + 1, 0])
        for block in range(0, whole, LANES):
            summed = splat(0.0)
            for at in range(count):
                summed = summed + load(table, found[at] * width + block)
            store(vector, block, summed)
        for place in range(whole, width):
            number = 0
            for at in range(count):
                number += table[np.uint64(found[at]), np.uint64(place)]
            vector[place] = number
        _scale_to(vector, 1.0)
        if 0 <= ids[word, 0] < len(own):
            row, square = own[ids[word, 0]], 0
            for place in range(len(vector)):
                square += int(row[place]) ** 2
            _scale_to(vector, _NGRAM_SHARE * np.sqrt(max(square, 1)))
            for place in range(len(vector)):
                vector[place] += row[place]
            _scale_to(vector, 1.0)


@register_jitable
def _scale_to(vector: Any, length: float) -> None:
    square = np.float32(0)
    for place in range(len(vector)):
        square += vector[place] * vector[place]
    factor = np.float32(length / max(np.sqrt(square), 1e-12))
    for place in range(len(vector)):
        vector[place] *= factor
