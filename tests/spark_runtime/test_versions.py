"""The forms for older Sparks, held against what this one does by itself. `make test-spark` runs the older Sparks."""

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from lexitag.spark_runtime import versions


@pytest.fixture
def as_on_3_5(monkeypatch):
    monkeypatch.setattr(versions, "minor_version", lambda version: (3, 5))


@pytest.mark.parametrize("count", [1, 7])
def test_each_row_goes_to_the_partition_that_it_names(spark, as_on_3_5, count):
    rows = spark.range(20).select((F.col("id") % count).cast("int").alias("place"))
    placed = versions.repartition_by_id(rows, count, "place").select("place", F.spark_partition_id())
    assert sorted(map(tuple, placed.collect())) == sorted((n % count,) * 2 for n in range(20))


@pytest.mark.parametrize("rows", [0, 3])
def test_arrow_tables_go_there_and_back(spark, as_on_3_5, rows):
    table = pa.table({"word": ["é", None, ""], "ids": pa.array([[1], [], [2, 3]], pa.list_(pa.int16()))})[:rows]
    back = versions.to_arrow(versions.from_arrow(spark, table))
    assert (back.schema.types, back.to_pylist()) == (table.schema.types, table.to_pylist())
