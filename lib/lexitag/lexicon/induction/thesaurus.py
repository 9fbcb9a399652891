"""Similar words: those that share the most contexts.

This is a row-wise sparse product with a dense accumulator. Words are dealt into blocks, and again into groups. There is
a task for each block and group, which is sent the contexts of both, indexes the block, compares the group with it and
keeps the best at once. So pairs of words are never written down or shuffled, and no context passes through the driver.
"""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.induction.contexts import ID_BITS, ID_MASK, context_keys
from lexitag.lexicon.induction.counting import (
    PACKED,
    Keys,
    Values,
    as_lists,
    bucket_count,
    gather,
    group_starts,
    scatter,
)
from lexitag.spark_runtime.versions import repartition_by_id

log = logging.getLogger(__name__)

_SCHEMA = "word int, similar array<int>, shared array<int>"
_SIDE_BITS = 15
_BATCH_NEIGHBOURS = 1_000_000

Best = NDArray[np.int64]
"""Each word's nearest neighbours, packed as `shared << ID_BITS | ID_MASK - other`, best first and padded with 0."""


class Grid(NamedTuple):
    """Assigns words to blocks and groups round-robin. Ids follow frequency, so the tasks share the frequent words."""

    blocks: int
    groups: int

    @classmethod
    def of(cls, pair_count: int, block_pairs: int, cores: int) -> "Grid":
        """Choose the grid. Each pair goes to about `blocks + groups` tasks, which is fewest when the two are equal."""
        fewest = max(1, math.ceil(pair_count / block_pairs))
        blocks = max(fewest, math.isqrt(cores))
        return cls(blocks, max(fewest, cores // blocks))

    def block_of(self, words: NDArray[np.int32]) -> NDArray[np.integer]:
        return words % self.blocks

    def group_of(self, words: NDArray[np.int32]) -> NDArray[np.integer]:
        return words // self.blocks % self.groups


def similar_words(vectors: DataFrame, neighbours: int, block_pairs: int, both_sides: bool = False) -> DataFrame:
    """Return `word, similar[], shared[]`, most similar first; ties go to the commoner word. `vectors` is read twice.

    With `both_sides`, left and right contexts are counted apart and the smaller count is the similarity.
    """
    spark = vectors.sparkSession
    word_count, pair_count = (each or 0 for each in vectors.agg(F.count("*"), F.sum(F.size("before"))).collect()[0])
    grid = Grid.of(pair_count, block_pairs, spark.sparkContext.defaultParallelism)
    log.info("comparing %s word-context pairs in %d task(s)", f"{pair_count:,}", grid.blocks * grid.groups)
    buckets = bucket_count(spark, word_count * neighbours * grid.blocks)

    def deal(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (dealt for batch in batches for dealt in _deal_pairs(batch, grid))

    def compare(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if received := _receive_pairs(batches):
            for words, best in _compare_group(*received, grid, neighbours, both_sides):
                yield from [_as_rows(words, best)] if grid.blocks == 1 else _pack_neighbours(words, best, buckets)

    def merge(keys: Keys, _: Values) -> Iterator[pa.RecordBatch]:
        yield _as_rows(*_best_of_blocks(keys, neighbours))

    dealt = vectors.select("word", "before", "after").mapInArrow(deal, "task int, pairs binary")
    tasks = repartition_by_id(dealt, grid.blocks * grid.groups, "task")
    if grid.blocks == 1:
        return tasks.mapInArrow(compare, _SCHEMA)
    return gather(tasks.mapInArrow(compare, PACKED), buckets, merge, _SCHEMA)


def spelt_out(similar: DataFrame, words: list[str]) -> DataFrame:
    """Add spellings to the ids, for people to query. The columns are `id, word, similar[], similar_ids[], shared[]`."""
    spellings = similar.sparkSession.sparkContext.broadcast(pa.array(words, pa.string()))

    def spell(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for ids, others, shared in (batch.columns for batch in batches):
            names = pa.ListArray.from_arrays(others.offsets, spellings.value.take(others.values))
            columns = [ids, spellings.value.take(ids), names, others, shared]
            yield pa.record_batch(columns, names=["id", "word", "similar", "similar_ids", "shared"])

    return similar.mapInArrow(
        spell, "id int, word string, similar array<string>, similar_ids array<int>, shared array<int>"
    )


def _deal_pairs(vectors: pa.RecordBatch, grid: Grid) -> Iterator[pa.RecordBatch]:
    """For each task, the `context << ID_BITS | word` of the words that are in its block or in its group."""
    before, after = (pc.list_flatten(vectors[side]).to_numpy() for side in ("before", "after"))
    words = np.repeat(vectors["word"].to_numpy(), pc.list_value_length(vectors["before"]).to_numpy())
    pairs, blocks, groups = context_keys(before, after) << ID_BITS | words, grid.block_of(words), grid.group_of(words)
    by_group = [np.flatnonzero(groups == group) for group in range(grid.groups)]
    for block in range(grid.blocks):
        indexed = pairs[blocks == block].tobytes()
        for group, places in enumerate(by_group):
            both = indexed + pairs[places[blocks[places] != block]].tobytes()
            task = pa.array([block * grid.groups + group], pa.int32())
            yield pa.record_batch({"task": task, "pairs": pa.array([both], pa.binary())})


def _receive_pairs(batches: Iterable[pa.RecordBatch]) -> tuple[int, Keys] | None:
    """Return the number of the task that was sent these batches and its pairs, sorted, or None if it got none."""
    held = list(batches)
    if not held:
        return None
    pairs = np.concatenate([np.frombuffer(row.as_buffer(), np.int64) for batch in held for row in batch["pairs"]])
    pairs.sort()
    return held[0]["task"][0].as_py(), pairs


def _compare_group(
    task: int, pairs: Keys, grid: Grid, neighbours: int, both_sides: bool
) -> Iterator[tuple[NDArray[np.int32], Best]]:
    """Yield the words of the task's group in batches, each with its nearest neighbours in the task's block."""
    block, group = divmod(task, grid.groups)
    words = (pairs & ID_MASK).astype(np.int32)
    pairs >>= ID_BITS
    firsts = group_starts(pairs)
    # The block's words that have the context of row r are members[offsets[r]:offsets[r + 1]].
    is_indexed = grid.block_of(words) == block
    members = words[is_indexed].view(np.uint32)
    offsets = np.concatenate([[0], np.cumsum(np.add.reduceat(is_indexed, firsts, dtype=np.int32), dtype=np.int64)])
    on_right = both_sides & (pairs[firsts] >> ID_BITS == 0)  # ANY comes before
    steps = np.where(on_right, 1 << _SIDE_BITS, 1).astype(np.int32)
    rows = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=len(pairs)))
    is_asked = grid.group_of(words) == group
    asked = words[is_asked].astype(np.int64) << 32 | rows[is_asked]
    asked.sort()
    starts, rows = group_starts(asked >> 32), asked.astype(np.int32)
    queries, bounds = (asked[starts] >> 32).astype(np.int32), np.append(starts, len(asked))
    id_limit, size = int(words.max(initial=0)) + 1, _BATCH_NEIGHBOURS // neighbours
    for first in range(0, len(queries), size):
        some, their_bounds = queries[first : first + size], bounds[first : first + size + 1]
        yield some, _most_similar(some, their_bounds, rows, steps, offsets, members, id_limit, neighbours, both_sides)


def _as_rows(words: NDArray[np.int32], best: Best) -> pa.RecordBatch:
    found = best[:, 0] > 0
    best = best[found]
    similar, shared = (ID_MASK - (best & ID_MASK)).astype(np.int32), (best >> ID_BITS).astype(np.int32)
    return pa.record_batch(
        {"word": words[found], "similar": as_lists(similar, best > 0), "shared": as_lists(shared, best > 0)}
    )


def _pack_neighbours(words: NDArray[np.int32], best: Best, buckets: int) -> Iterator[pa.RecordBatch]:
    """Pack neighbours as keys for `gather`. They sort by word, and then from the worst neighbour to the best."""
    keys = (words.astype(np.int64)[:, None] << 2 * ID_BITS | best)[best > 0]
    return scatter(keys, np.zeros(len(keys)), keys >> 2 * ID_BITS, buckets)


def _best_of_blocks(keys: Keys, neighbours: int) -> tuple[NDArray[np.int32], Best]:
    firsts = group_starts(keys >> 2 * ID_BITS)
    places = np.append(firsts[1:], len(keys))[:, None] - 1 - np.arange(neighbours)
    best = np.where(places >= firsts[:, None], keys[np.maximum(places, 0)] & (1 << 2 * ID_BITS) - 1, 0)
    return (keys[firsts] >> 2 * ID_BITS).astype(np.int32), best


@kernel
def _most_similar(
    words: NDArray[np.int32],
    bounds: NDArray[np.int64],
    rows: NDArray[np.int32],
    steps: NDArray[np.int32],
    offsets: NDArray[np.int64],
    members: NDArray[np.uint32],
    id_limit: int,
    neighbours: int,
    both_sides: bool,
) -> Best:
    """Return each word's nearest neighbours. The contexts of `words[q]` are `rows[bounds[q]:bounds[q + 1]]`."""
    best = np.zeros((len(words), neighbours), np.int64)
    shared = np.zeros(id_limit, np.int32)
    touched = np.empty(id_limit + 1, np.uint32)
    for query, word in enumerate(words):
        # shared[other] = sum over the word's contexts c of step(c) * [other has c]
        count = 0
        for row in rows[bounds[query] : bounds[query + 1]]:
            step = steps[row]
            for other in members[offsets[row] : offsets[row + 1]]:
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
