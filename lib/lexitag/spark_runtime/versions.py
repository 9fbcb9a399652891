"""What Spark 3.5, 4.0, 4.1 and 4.2 do in different ways. No other module asks for Spark's version to choose a call."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema


def minor_version(version: str) -> tuple[int, int]:
    """(3, 5) from `3.5.1-amzn-0`."""
    major, minor = version.split(".")[:2]
    return int(major), int(minor)


def to_arrow(frame: DataFrame) -> pa.Table:
    if minor_version(frame.sparkSession.version) >= (4, 0):
        return frame.toArrow()
    older: Any = frame
    batches = older._collect_as_arrow()
    return pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()


def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    if minor_version(spark.version) >= (4, 0):
        return spark.createDataFrame(table)
    with pa.ipc.new_stream(stream := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table, max_chunksize=10_000)

    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for row in batch["stream"]:
                yield from pa.ipc.open_stream(row.as_buffer())

    packed = spark.sparkContext.parallelize([(bytearray(stream.getvalue()),)], 1)
    return spark.createDataFrame(packed, "stream binary").mapInArrow(unpack, from_arrow_schema(table.schema))


def is_valid_utf8(spark: SparkSession, text: Column) -> Column:
    if minor_version(spark.version) >= (4, 0):
        return F.is_valid_utf8(text)
    return F.decode(text.cast("binary"), "UTF-8") == text  # decoding replaces a bad byte


def repartition_by_id(frame: DataFrame, count: int, column: str) -> DataFrame:
    """Each row goes to the partition that `column` names, from 0 to `count` - 1."""
    if minor_version(frame.sparkSession.version) >= (4, 1):
        return frame.repartitionById(count, column)
    keys = ", ".join(map(str, keys_of_partitions(count)))
    return frame.repartition(count, F.expr(f"array({keys})")[F.col(column)])


def keys_of_partitions(count: int) -> NDArray[np.intp]:
    """For each of `count` partitions, an int that Spark's hash partitioning sends to it."""

    def rotated(bits: NDArray[Any], places: int) -> NDArray[Any]:
        return bits << places | bits >> 32 - places

    # MurmurHash3 of four bytes, with Spark's seed of 42
    bits = rotated(np.arange(40 * count, dtype=np.uint32) * 0xCC9E2D51, 15) * 0x1B873593
    bits = (rotated(bits ^ 42, 13) * 5 + 0xE6546B64) ^ 4
    bits = (bits ^ bits >> 16) * 0x85EBCA6B
    bits = (bits ^ bits >> 13) * 0xC2B2AE35
    return np.unique((bits ^ bits >> 16).view(np.int32) % count, return_index=True)[1]
