"""Keeps a Delta table of entities in step with a table of documents, tagging only what is new or changed."""

import re
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError
from lexitag.evaluation.drift import Drift, drift
from lexitag.pipeline.workspace.files import LocalFiles, absolute, is_uri
from lexitag.pipeline.workspace.reading import catalog_frame, named_column
from lexitag.pipeline.workspace.sources import DELTA_LOG, enclosing_table, refuse_part_of
from lexitag.pipeline.workspace.spark_files import SparkFiles, read_path
from lexitag.pipeline.workspace.table_names import CATALOG_PREFIX, catalog_name, delta_name
from lexitag.spark import load_through_spark, tag_rows
from lexitag.spark_versions import is_valid_utf8
from lexitag.tagger.model import Model

_COLUMNS = ["id", "text_hash", "reason", "entities", "model_version"]
_TABLE_NAME = re.compile(r"\w+(\.\w+){0,2}")
_SAMPLE_DOCUMENTS = 500
_SAMPLE_CHARACTERS = 3000
_MERGE = f"""
MERGE INTO {{table}} AS stored USING {{changes}} AS source
ON NOT source.is_new AND stored.id <=> source.id AND stored.text_hash = source.text_hash
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND source.is_new THEN
INSERT ({", ".join(_COLUMNS)}) VALUES ({", ".join(f"source.{name}" for name in _COLUMNS)})
"""


class Changes(NamedTuple):
    tagged: int
    removed: int
    drift: Drift | None = None
    """Of a sample of the documents that were tagged."""


def is_catalog_table(source: str) -> bool:
    """A name with the prefix; or one such as `news.articles`, where there is no such path."""
    return source.startswith(CATALOG_PREFIX) or bool(_TABLE_NAME.fullmatch(source) and not Path(source).exists())


def _uri(location: str) -> str:
    location = absolute(location, Path.cwd())
    return location if is_uri(location) else LocalFiles().uri(location)


def read_documents(spark: SparkSession, source: str) -> DataFrame:
    """From a Delta or Parquet path, or from a catalog table."""
    if is_catalog_table(source):
        if source.startswith(CATALOG_PREFIX) or spark.catalog.tableExists(catalog_name(source)):
            return catalog_frame(spark, source)
    else:
        uri, files = _uri(source), SparkFiles(spark)
        if table := enclosing_table(uri, files.exists):
            refuse_part_of(table, uri)
            return spark.read.format("delta").load(uri)
        if files.exists(uri):
            return read_path(spark, "parquet", uri)
    raise LexitagError("there is no such Delta or Parquet path, and no such table.", source)


def update_entities(
    documents: DataFrame, model_folder: str, target: str, id_column: str, text_column: str, retag: bool = False
) -> Changes:
    """Afterwards `target` has a row for each row of `documents`, duplicates too. Its rows change in one commit, or
    not at all. A table whose entities lack `id` first gains that field, which rewrites no row."""
    spark, in_catalog = documents.sparkSession, target.startswith(CATALOG_PREFIX)
    table, model = (
        catalog_name(target) if in_catalog else delta_name(_uri(target)),
        load_through_spark(spark, model_folder),
    )
    rows = documents.select(
        named_column(documents, id_column).alias("id"), named_column(documents, text_column).alias("text")
    )
    key = F.struct("id", F.coalesce(F.sha2(F.col("text").cast("string"), 256), F.lit("null")).alias("text_hash"))
    rows = rows.select(key.alias("key"), "text")
    if not (spark.catalog.tableExists(table) if in_catalog else SparkFiles(spark).names(f"{_uri(target)}/{DELTA_LOG}")):
        writer = _tagged(rows, model).write.format("delta")
        try:
            writer.saveAsTable(table) if in_catalog else writer.save(_uri(target))
        except AnalysisException as error:
            raise LexitagError(
                f"a table of entities cannot be made here: {str(error).splitlines()[0]}", target
            ) from error
        return Changes(spark.table(table).count(), 0, _drift(rows, model))
    stored = spark.table(table)
    if stored.columns != _COLUMNS or stored.schema["id"].dataType != rows.select("key.id").schema[0].dataType:
        raise LexitagError(
            "this table was not written by tagging documents with ids of this type. Name another.", target
        )
    if rows.isEmpty() and not stored.isEmpty():
        raise LexitagError("there are no documents, so this table would be emptied. It was left as it is.", target)
    if "id" not in stored.select(F.inline("entities")).columns:
        spark.sql(f"ALTER TABLE {table} ADD COLUMNS (entities.element.id STRING)")
    stale = _stale(rows, spark.table(table), model.version if retag else None).persist()
    try:
        return _replace(table, rows, stale, model)
    finally:
        stale.unpersist()


def _replace(table: str, rows: DataFrame, stale: DataFrame, model: Model) -> Changes:
    """`stale` is worked out from the table, so all that needs it is done before the table changes."""
    tagged, removed = (count or 0 for count in stale.agg(F.sum("wanted"), F.sum("held")).collect()[0])
    wanted = rows.join(stale, "key", "left_semi")
    changes = Changes(tagged, removed, _drift(wanted, model) if tagged else None)
    if tagged or removed:
        fresh, view = _tagged(wanted, model).withColumn("is_new", F.lit(True)), f"lexitag_{uuid4().hex}"
        gone = stale.where("held > 0").select("key.*", F.lit(False).alias("is_new"))
        fresh.unionByName(gone, allowMissingColumns=True).createTempView(view)
        try:
            rows.sparkSession.sql(_MERGE.format(table=table, changes=view))
        finally:
            rows.sparkSession.catalog.dropTempView(view)
    return changes


def _drift(rows: DataFrame, model: Model) -> Drift | None:
    """From the beginnings of those documents whose hashes are lowest."""
    usable = rows.where(is_valid_utf8(rows.sparkSession, F.col("text")) & (F.length("text") > 0))
    beginnings = usable.select("key.text_hash", F.substring("text", 1, _SAMPLE_CHARACTERS).alias("text"))
    return drift(model, [row.text for row in beginnings.orderBy("text_hash").limit(_SAMPLE_DOCUMENTS).collect()])


def _tagged(rows: DataFrame, model: Model) -> DataFrame:
    return tag_rows(rows, model, "text", "key", always_ids=True).select("key.*", *_COLUMNS[2:])


def _stale(rows: DataFrame, stored: DataFrame, version: str | None) -> DataFrame:
    """`key, wanted, held` of each id and text whose stored rows are too few, too many, or not by model `version`."""
    is_old = F.col("model_version") != version if version else F.lit(False)
    held = stored.groupBy(F.struct("id", "text_hash").alias("key")).agg(
        F.count("*").alias("held"), F.max(is_old).alias("old")
    )
    both = rows.groupBy("key").agg(F.count("*").alias("wanted")).join(held, "key", "full").fillna(0)
    return both.where((F.col("wanted") != F.col("held")) | F.col("old")).select("key", "wanted", "held")
