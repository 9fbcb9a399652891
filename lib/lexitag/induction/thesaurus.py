"""Similar words: those that share the most contexts.

This is a row-wise sparse product with a dense accumulator. Each task compares some words with a broadcast
index of the others and keeps the best at once, so pairs of words are never written down or shuffled.
"""

import logging
import math
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.compiled import kernel
from lexitag.induction.contexts import ID_BITS, ID_MASK, context_keys
from lexitag.induction.counting import Keys, as_lists, bucket_count, group_starts

log = logging.getLogger(__name__)

_SCHEMA = "word int, similar array<int>, shared array<int>"
_SIDE_BITS = 15
_PAST_CONTEXTS = 1 << 2 * ID_BITS


class _Index(NamedTuple):
    """The words that have context `contexts[c]` are `words[offsets[c]:offsets[c + 1]]`."""

    contexts: Keys
    """Sorted, and closed by one that no word has."""
    offsets: NDArray[np.int64]
    words: NDArray[np.uint32]
    id_limit: int


def similar_words(vectors: DataFrame, neighbours: int, block_pairs: int, both_sides: bool = False) -> DataFrame:
    """`word, similar[], shared[]`: most similar first, and the commoner of two that tie. `vectors` is read repeatedly.

    With `both_sides`, left and right contexts are counted apart and the smaller count is the similarity.
    """
    spark = vectors.sparkSession
    vectors = vectors.select("word", "before", "after")
    pair_count = vectors.agg(F.sum(F.size("before"))).collect()[0][0] or 0
    blocks = max(1, math.ceil(pair_count / block_pairs))
    # Ids follow frequency, so dealing them out in turn gives each task its share of the heavy words.
    queries = vectors.repartitionById(bucket_count(spark, pair_count), "word")

    def against(block: int) -> tuple[DataFrame, Broadcast[_Index]]:
        index = _index(vectors.where(F.col("word") % blocks == block).toArrow())
        volume = blocks * np.square(np.diff(index.offsets), dtype=np.float64).sum()
        log.info("comparing words: block %d of %d, about %s steps", block + 1, blocks, f"{volume:,.0f}")
        shared = spark.sparkContext.broadcast(index)

        def compare(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            return (_compare(batch, shared.value, neighbours, both_sides) for batch in batches)

        return queries.mapInArrow(compare, _SCHEMA), shared

    if blocks == 1:
        return against(0)[0]
    finished = []
    for block in range(blocks):
        similar, shared = against(block)
        finished.append(similar.localCheckpoint())
        shared.destroy()
    return _merge(reduce(DataFrame.union, finished), neighbours)


def spelt_out(similar: DataFrame, words: list[str]) -> DataFrame:
    """`id, word, similar[], similar_ids[], shared[]`, for people to query."""
    spellings = similar.sparkSession.sparkContext.broadcast(pa.array(words, pa.string()))

    def spell(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for ids, others, shared in (batch.columns for batch in batches):
            names = pa.ListArray.from_arrays(others.offsets, spellings.value.take(others.values))
            columns = [ids, spellings.value.take(ids), names, others, shared]
            yield pa.record_batch(columns, names=["id", "word", "similar", "similar_ids", "shared"])

    return similar.mapInArrow(
        spell, "id int, word string, similar array<string>, similar_ids array<int>, shared array<int>"
    )


def _merge(partial: DataFrame, neighbours: int) -> DataFrame:
    ranked = F.zip_with("shared", "similar", lambda shared, word: F.struct((-shared).alias("rank"), word.alias("word")))
    best = F.slice(F.sort_array(F.flatten(F.collect_list(ranked))), 1, neighbours)
    merged = partial.groupBy("word").agg(best.alias("best"))
    shared = F.transform("best.rank", lambda rank: -rank)
    return merged.select("word", F.col("best.word").alias("similar"), shared.alias("shared"))


def _flat_contexts(vectors: pa.Table | pa.RecordBatch) -> tuple[Keys, NDArray[np.int32]]:
    """All the rows' contexts, and how many each row has."""
    before, after = (pc.list_flatten(vectors[side]).to_numpy() for side in ("before", "after"))
    return context_keys(before, after), pc.list_value_length(vectors["before"]).to_numpy()


def _index(vectors: pa.Table) -> _Index:
    pairs, sizes = _flat_contexts(vectors)
    words = vectors["word"].to_numpy()
    pairs <<= ID_BITS
    pairs |= np.repeat(words, sizes)
    pairs.sort()
    members = pairs.astype(np.uint32) & np.uint32(ID_MASK)
    pairs >>= ID_BITS
    firsts = group_starts(pairs)
    contexts = np.append(pairs[firsts], _PAST_CONTEXTS)
    return _Index(contexts, np.append(firsts, len(pairs)), members, int(words.max(initial=0)) + 1)


def _compare(vectors: pa.RecordBatch, index: _Index, neighbours: int, both_sides: bool) -> pa.RecordBatch:
    contexts, sizes = _flat_contexts(vectors)
    order = np.argsort(contexts)  # sorted look-ups stay in the cache
    rows = np.empty(len(contexts), np.int64)
    rows[order] = np.searchsorted(index.contexts, contexts[order])
    rows[index.contexts[rows] != contexts] = -1
    on_right = both_sides & (contexts >> ID_BITS == 0)  # ANY comes before
    steps = np.where(on_right, 1 << _SIDE_BITS, 1).astype(np.int32)
    words = vectors["word"].to_numpy()
    ends = np.cumsum(sizes, dtype=np.int64)
    best = _most_similar(words, ends, rows, steps, index.offsets, index.words, index.id_limit, neighbours, both_sides)
    found = best[:, 0] > 0
    best = best[found]
    similar, shared = (ID_MASK - (best & ID_MASK)).astype(np.int32), (best >> ID_BITS).astype(np.int32)
    return pa.record_batch(
        {"word": words[found], "similar": as_lists(similar, best > 0), "shared": as_lists(shared, best > 0)}
    )


@kernel
def _most_similar(
    words: NDArray[np.int32],
    ends: NDArray[np.int64],
    rows: NDArray[np.int64],
    steps: NDArray[np.int32],
    offsets: NDArray[np.int64],
    members: NDArray[np.uint32],
    id_limit: int,
    neighbours: int,
    both_sides: bool,
) -> NDArray[np.int64]:
    """Each word's best `shared << ID_BITS | ID_MASK - other`, falling, padded with 0."""
    best = np.zeros((len(words), neighbours), np.int64)
    shared = np.zeros(id_limit, np.int32)
    touched = np.empty(id_limit + 1, np.uint32)
    for query, word in enumerate(words):
        # shared[other] = sum over the word's contexts c of step(c) * [other has c]
        count = 0
        for place in range(ends[query - 1] if query else 0, ends[query]):
            if rows[place] >= 0:
                step = steps[place]
                for other in members[offsets[rows[place]] : offsets[rows[place] + 1]]:
                    touched[count] = other
                    count += shared[other] == 0
                    shared[other] += step
        # heap = the highest keys so far, the least of them at its root
        heap = best[query]
        for other in touched[:count]:
            score = np.int64(shared[other])
            shared[other] = 0
            if both_sides:
                score = min(score >> _SIDE_BITS, score & (1 << _SIDE_BITS) - 1)
            key = score << ID_BITS | ID_MASK - np.int64(other)
            if key > heap[0] and score > 0 and other != word:
                _replace_least(heap, neighbours, key)
        for size in range(neighbours - 1, 0, -1):
            key, heap[size] = heap[size], heap[0]
            _replace_least(heap, size, key)
    return best


@kernel
def _replace_least(heap: NDArray[np.int64], size: int, key: np.int64) -> None:
    # heap[i] <= heap[2i + 1], heap[2i + 2]
    parent, child = 0, 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= key:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = key
