"""Keeps a Delta table of entities in step with a table of documents, tagging only what is new or changed."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.evaluation.drift import Drift, drift
from lexitag.progress import Progress
from lexitag.spark import load_through_spark, tag_rows
from lexitag.spark_runtime.versions import is_valid_utf8
from lexitag.storage.files import LocalFiles, absolute, is_uri
from lexitag.tables.names import CATALOG_PREFIX, catalog_name, delta_name, quoted
from lexitag.tables.reading import catalog_frame, named_column, newest_delta_commit
from lexitag.tables.sources import (
    DELTA_LOG,
    delta_commits,
    enclosing_table,
    refuse_hudi_and_iceberg,
    refuse_part_of,
)
from lexitag.tables.spark_files import SparkFiles, read_path
from lexitag.tagger.model import Model

log = logging.getLogger(__name__)

_COLUMNS = ["text_hash", "reason", "entities", "model_version", "tagged_at"]
"""The columns of a table of entities that follow the id."""
_TABLE_NAME = re.compile(r"\w+(\.\w+){0,2}")
_CONFLICT = re.compile(r"DELTA_(CONCURRENT_|PROTOCOL_CHANGED|METADATA_CHANGED)|Concurrent(Append|Delete\w+)Exception")
_SAMPLE_DOCUMENTS = 500
_SAMPLE_CHARACTERS = 3000
# Every id that gets new rows first loses all that it has, even if it had none when we looked. So rows that another run
# has committed since then are replaced and not doubled. If that run commits during this MERGE, Delta refuses ours.
_MERGE = f"""
MERGE INTO {{table}} AS stored USING {{changes}} AS source
ON NOT source.is_new AND stored.{{id}} <=> source.id
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND source.is_new THEN
INSERT ({{id}}, {", ".join(_COLUMNS)}) VALUES (source.id, {", ".join(f"source.{name}" for name in _COLUMNS)})
"""


class Changes(NamedTuple):
    """What `update_entities` did, in rows."""

    tagged: int
    removed: int
    by_other_models: int = 0
    """The rows that stay in the table as another model tagged them."""
    drift: Drift | None = None
    """The drift of a sample of the documents that were tagged."""
    model_version: str = ""


def is_catalog_table(source: str) -> bool:
    """Whether this is `table:NAME`, or a name such as `news.articles` that is not a path on this machine."""
    return source.startswith(CATALOG_PREFIX) or bool(_TABLE_NAME.fullmatch(source) and not Path(source).exists())


def read_documents(spark: SparkSession, source: str) -> DataFrame:
    """Read a Delta or Parquet path, or a catalog table. A Delta table stays at the version that is newest now."""
    if is_catalog_table(source):
        if source.startswith(CATALOG_PREFIX) or spark.catalog.tableExists(catalog_name(source)):
            frame, commit = catalog_frame(spark, source), newest_delta_commit(spark, source)
            return catalog_frame(spark, source, commit.version) if commit else frame
    else:
        uri, files = _uri(source), SparkFiles(spark)
        if table := enclosing_table(uri, files.exists):
            refuse_part_of(table, uri)
            version = int(delta_commits(uri, files)[-1].removesuffix(".json"))
            return spark.read.format("delta").option("versionAsOf", version).load(uri)
        refuse_hudi_and_iceberg([uri.rpartition("/")[0] if uri.endswith(".parquet") else uri], files, uri)
        if files.exists(uri):
            return read_path(spark, "parquet", uri)
    raise LexitagError("there is no such Delta or Parquet path, and no such table.", source)


def update_entities(
    documents: DataFrame, model_folder: str, target: str, id_column: str, text_column: str, retag: bool = False
) -> Changes:
    """Give the Delta table `target` a row for each row of `documents`, duplicates too, in one commit or not at all.

    Documents that share an id are tagged again together. With `retag`, so is whatever another model tagged.
    """
    spark, in_catalog = documents.sparkSession, target.startswith(CATALOG_PREFIX)
    table = catalog_name(target) if in_catalog else delta_name(_uri(target))
    model = load_through_spark(spark, model_folder)
    ids, text = named_column(documents, id_column), named_column(documents, text_column)
    text_hash = F.coalesce(F.sha2(text.cast("string"), 256), F.lit("null"))
    rows = documents.select(F.struct(ids.alias("id"), text_hash.alias("text_hash")).alias("key"), text.alias("text"))
    # Delta takes only plain names for columns, unless a table maps them.
    id_name = id_column if re.fullmatch(r"\w+", id_column) and id_column.lower() not in _COLUMNS else "id"
    with _explaining_conflicts(target):
        if spark.catalog.tableExists(table) if in_catalog else SparkFiles(spark).exists(f"{_uri(target)}/{DELTA_LOG}"):
            stored = read_documents(spark, target if in_catalog else _uri(target))
            _match_schema(target, stored, _tag(rows, model), id_name)
            stale = _compare(rows, stored, model.version, retag).persist()
            try:
                return _merge(target, table, stored.columns[0], rows, stale, model)
            finally:
                stale.unpersist()
        count = rows.count()
        with _showing_progress(spark, count) as on_batch:
            try:
                _write(_tag(rows, model, on_batch).withColumnRenamed("id", id_name), target, "error")
            except AnalysisException as error:
                reason = str(error).splitlines()[0]
                raise LexitagError(f"a table of entities cannot be made here: {reason}", target) from error
        return Changes(count, 0, 0, _sample_drift(rows, model), model.version)


def drift_table(target: str) -> str:
    """The table, beside the table of entities, that has each run's drift."""
    return f"{target.rstrip('/')}_drift"


def record_drift(spark: SparkSession, target: str, changes: Changes) -> None:
    """Add a row to the `drift_table`. The entities are committed by now, so a failure here only warns."""
    if not (measured := changes.drift):
        return
    values = {"model_version": changes.model_version, "documents": measured.documents, "tokens": measured.tokens}
    figures = measured.found._asdict() | {
        f"expected_{name}": value for name, value in measured.expected._asdict().items()
    }
    drifted = F.lit(None) if measured.drifted is None else F.array(*map(F.lit, measured.drifted))
    row = spark.range(1, numPartitions=1).select(
        F.current_timestamp().alias("measured_at"),
        *(F.lit(value).alias(name) for name, value in values.items()),
        *(F.lit(value).cast("double").alias(name) for name, value in figures.items()),
        F.lit(measured.baseline).cast("string").alias("baseline"),
        drifted.cast("array<string>").alias("drifted"),
    )
    try:
        _write(row, drift_table(target), "append", may_add_columns=False)
    except (Py4JError, PySparkException) as error:
        log.warning("%s: the drift was not recorded: %s", drift_table(target), str(error).splitlines()[0])


def _uri(location: str) -> str:
    location = absolute(location, Path.cwd())
    return location if is_uri(location) else LocalFiles().uri(location)


def _tag(rows: DataFrame, model: Model, on_batch: Callable[[int], None] | None = None) -> DataFrame:
    tagged = tag_rows(rows, model, "text", "key", always_ids=True, on_batch=on_batch)
    return tagged.withColumn("tagged_at", F.current_timestamp()).select("key.id", "key.text_hash", *_COLUMNS[1:])


def _write(rows: DataFrame, target: str, mode: str, may_add_columns: bool = True) -> None:
    writer = rows.write.format("delta").mode(mode).option("mergeSchema", may_add_columns)
    writer.saveAsTable(catalog_name(target)) if target.startswith(CATALOG_PREFIX) else writer.save(_uri(target))


def _match_schema(target: str, stored: DataFrame, tagged: DataFrame, id_name: str) -> None:
    """Refuse a table that holds something else, and let Delta add any field that it lacks. That rewrites no row."""
    own_id, *others = stored.schema.fields
    same_ids = own_id.name.lower() in ("id", id_name.lower()) and own_id.dataType == tagged.schema["id"].dataType
    if not same_ids or [field.name for field in others] not in (_COLUMNS, _COLUMNS[:-1]):
        raise LexitagError(
            "this table was not written by tagging documents with ids of this name and type. Name another.", target
        )
    if len(others) < len(_COLUMNS):
        _write(tagged.limit(0).withColumnRenamed("id", own_id.name), target, "append")


def _compare(rows: DataFrame, stored: DataFrame, version: str, retag: bool) -> DataFrame:
    """A row for each id that `is_stale` or has `old` rows by another model, with the rows `wanted` and `held`.

    The hashes of an id's texts are added and those of its stored rows taken away, so they cancel if nothing changed.
    """
    number = F.xxhash64("text_hash").cast("decimal(20)")
    one, zero, is_old = F.lit(1), F.lit(0), (F.col("model_version") != version).cast("int")
    wanted = rows.select("key.*").select("id", one, zero, zero, number)
    held = stored.select(quoted(stored.columns[0]), zero, one, is_old, -number)
    names = "wanted", "held", "old", "balance"
    sums = wanted.union(held).toDF("id", *names).groupBy("id").agg(*(F.sum(name).alias(name) for name in names))
    has_changed, has_old = (F.col("wanted") != F.col("held")) | (F.col("balance") != 0), F.col("old") > 0
    return sums.where(has_changed | has_old).withColumn("is_stale", has_changed | F.lit(retag))


def _merge(target: str, table: str, id_name: str, rows: DataFrame, compared: DataFrame, model: Model) -> Changes:
    spark, stale = rows.sparkSession, compared.where("is_stale")
    sums = "sum(if(is_stale, wanted, 0))", "sum(if(is_stale, held, 0))", "sum(if(is_stale, 0, old))"
    tagged, removed, by_other_models = (count or 0 for count in compared.selectExpr(*sums).collect()[0])
    if removed and not tagged and rows.isEmpty():
        raise LexitagError("there are no documents, so this table would be emptied. It was left as it is.", target)
    wanted = rows.join(stale.select(F.col("id").alias("stale_id")), F.expr("key.id <=> stale_id"), "left_semi")
    changes = Changes(tagged, removed, by_other_models, _sample_drift(wanted, model) if tagged else None, model.version)
    if tagged or removed:
        with _showing_progress(spark, tagged) as on_batch:
            fresh, view = _tag(wanted, model, on_batch).withColumn("is_new", F.lit(True)), f"lexitag_{uuid4().hex}"
            gone = stale.select("id", F.lit(False).alias("is_new"))
            fresh.unionByName(gone, allowMissingColumns=True).createTempView(view)
            try:
                spark.sql(_MERGE.format(table=table, changes=view, id=quoted(id_name)))
            finally:
                spark.catalog.dropTempView(view)
    return changes


def _sample_drift(rows: DataFrame, model: Model) -> Drift | None:
    """Measure drift on the beginnings of the documents whose hashes are lowest."""
    usable = rows.where(is_valid_utf8(rows.sparkSession, F.col("text")) & (F.length("text") > 0))
    beginnings = usable.select("key.text_hash", F.substring("text", 1, _SAMPLE_CHARACTERS).alias("text"))
    return drift(model, [row.text for row in beginnings.orderBy("text_hash").limit(_SAMPLE_DOCUMENTS).collect()])


@contextmanager
def _explaining_conflicts(target: str) -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException) as error:
        if not _CONFLICT.search(str(error)):
            raise
        raise WorkspaceBusy("another run wrote to this table meanwhile, so this one changed no row.", target) from error


@contextmanager
def _showing_progress(spark: SparkSession, total: int) -> Iterator[Callable[[int], None] | None]:
    """Log the share of `total` documents that finished tasks have tagged. Tasks report to the function that it gives.

    Spark Connect has no accumulators, so there only the total is logged.
    """
    log.info("%s document(s) to tag", f"{total:,}")
    if not total or not isinstance(spark, SparkSession):
        yield None
        return
    count, progress, done = spark.sparkContext.accumulator(0), Progress("tagging"), threading.Event()

    def watch() -> None:
        while not done.wait(1):
            progress(min(count.value / total, 0.99))

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield count.add
    finally:
        done.set()
        watcher.join()
    progress(min(count.value / total, 1))
