"""Distributed sums by integer key.

A task sums what it can with numpy and sends one packed array to each bucket. Spark moves those arrays
as opaque values, so the JVM handles a few rows for each task instead of one for each key.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession

from lexitag.spark_runtime.versions import repartition_by_id

PACKED = "bucket int, keys binary, values binary"
"""The schema of what `scatter` yields."""

Keys = NDArray[np.int64]
Values = NDArray[np.float64]

_BUCKET_KEYS = 4_000_000


def bucket_count(spark: SparkSession, key_count: int) -> int:
    """Return a number of buckets that is a multiple of the cores, and large enough for each to fit a task's memory."""
    cores = spark.sparkContext.defaultParallelism
    return cores * max(1, math.ceil(key_count / _BUCKET_KEYS / cores))


def tally(keys: Keys) -> tuple[Keys, Values]:
    """The distinct keys, sorted, and how often each occurs."""
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct, counts.astype(np.float64)


def scatter(keys: Keys, values: Values, groups: Keys, buckets: int) -> Iterator[pa.RecordBatch]:
    """Pack keys and values for `gather`. All keys of one group go to the same bucket."""
    mixed = (groups.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    bucket = (mixed.astype(np.uint32) % np.uint32(buckets)).astype(np.min_scalar_type(buckets))
    order = np.argsort(bucket, kind="stable")
    sizes = np.bincount(bucket)
    used = np.flatnonzero(sizes)
    pieces = np.split(order, np.cumsum(sizes[used]))[:-1]
    yield pa.record_batch(
        {
            "bucket": used.astype(np.int32),
            "keys": pa.array([keys[piece].tobytes() for piece in pieces], pa.binary()),
            "values": pa.array([values[piece].tobytes() for piece in pieces], pa.binary()),
        }
    )


def gather(
    packed: DataFrame, buckets: int, finish: Callable[[Keys, Values], Iterable[pa.RecordBatch]], schema: str
) -> DataFrame:
    """Call `finish` once for each bucket that has keys, with its distinct keys, sorted, and their sums.

    Sums of whole numbers are exact, so counts do not depend on how the input was partitioned.
    """

    def add_up(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        held = list(batches)
        if held:
            keys = np.concatenate([np.frombuffer(row.as_buffer(), np.int64) for part in held for row in part["keys"]])
            values = np.concatenate([np.frombuffer(row.as_buffer()) for part in held for row in part["values"]])
            order = np.argsort(keys, kind="stable")  # which merges sorted runs, as most pieces are
            keys = keys[order]
            firsts = group_starts(keys)
            yield from finish(keys[firsts], np.add.reduceat(values[order], firsts))

    return repartition_by_id(packed, buckets, "bucket").mapInArrow(add_up, schema)


def group_starts(ordered: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each run of equal values begins."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def as_lists(values: NDArray[np.number], kept: NDArray[np.bool_]) -> pa.ListArray:
    """Return a list for each row of a matrix, with the cells that `kept` marks."""
    offsets = np.concatenate([[0], np.cumsum(kept.sum(axis=1))])
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values[kept])
