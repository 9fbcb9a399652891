"""Keeps a Delta table of entities in step with a table of documents, tagging only what is new or changed."""

import hashlib
import logging
import re
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.evaluation.drift import Drift, drift
from lexitag.progress import Progress
from lexitag.spark import Options, Tagging, tag_rows, text_of
from lexitag.spark_runtime.versions import is_valid_utf8
from lexitag.tables.names import CATALOG_PREFIX, catalog_name, quoted
from lexitag.tables.outputs import OutputTable, uri_of
from lexitag.tables.reading import catalog_frame, named_column, newest_delta_commit
from lexitag.tables.sources import delta_commits, enclosing_table, refuse_hudi_and_iceberg, refuse_part_of
from lexitag.tables.spark_files import SparkFiles, read_path
from lexitag.tagger.calling import COUNTS
from lexitag.tagger.model import Model
from lexitag.tagger.redaction import Redactor

if TYPE_CHECKING:
    from lexitag.pipeline.spark_teacher import SparkCall

log = logging.getLogger(__name__)

_COLUMNS = ["text_hash", "reason", "entities", "redacted", "model_version", "tagged_at", "on_call"]
"""The columns of a table of entities that follow the id. Not every table has `redacted` and `on_call`."""
_TABLE_NAME = re.compile(r"\w+(\.\w+){0,2}")
_SAMPLE_DOCUMENTS = 500
_SAMPLE_CHARACTERS = 20_000


class Changes(NamedTuple):
    """What `update_entities` did, in rows."""

    tagged: int
    removed: int
    by_other_models: int = 0
    """The rows that stay in the table as another model tagged them."""
    drift: Drift | None = None
    """The drift of a sample of the documents that were tagged."""
    model_version: str = ""
    on_call: Mapping[str, int] | None = None
    """What a teacher on call did, in tokens."""


def is_catalog_table(source: str) -> bool:
    """Whether this is `table:NAME`, or a name such as `news.articles` that is not a path on this machine."""
    return source.startswith(CATALOG_PREFIX) or bool(_TABLE_NAME.fullmatch(source) and not Path(source).exists())


def read_documents(spark: SparkSession, source: str) -> DataFrame:
    """Read a Delta or Parquet path, or a catalog table. A Delta table stays at the version that is newest now."""
    if is_catalog_table(source):
        if source.startswith(CATALOG_PREFIX) or spark.catalog.tableExists(catalog_name(source)):
            frame = catalog_frame(spark, source)
            commit = newest_delta_commit(spark, source)
            return catalog_frame(spark, source, commit.version) if commit else frame
    else:
        uri = uri_of(source)
        files = SparkFiles(spark)
        if table := enclosing_table(uri, files.exists):
            refuse_part_of(table, uri)
            version = int(delta_commits(uri, files)[-1].removesuffix(".json"))
            return spark.read.format("delta").option("versionAsOf", version).load(uri)
        refuse_hudi_and_iceberg([uri.rpartition("/")[0] if uri.endswith(".parquet") else uri], files, uri)
        if files.exists(uri):
            return read_path(spark, "parquet", uri)
    raise LexitagError("there is no such Delta or Parquet path, and no such table.", source)


def update_entities(
    documents: DataFrame,
    model: Model,
    table: OutputTable,
    id_column: str,
    text_column: str,
    retag: bool = False,
    options: Options = Options(),  # noqa: B008 (a tuple)
    call: "SparkCall | None" = None,
) -> Changes:
    """Give the table a row for each row of `documents`, duplicates too, in one commit or not at all.

    Documents that share an id are tagged again together. With `retag`, so is whatever another model tagged.
    """
    text = text_of(documents, text_column)
    ids = named_column(documents, id_column)
    if options.redacts and id_column.lower() == text_column.lower():
        raise LexitagError("the id column is not redacted, so it cannot be the text. Name another.")
    if options.redacts:
        Redactor(model, options.types, options.key)  # checks those before anything is written
    key = F.struct(ids.alias("id"), _text_hash(text, options, table).alias("text_hash"))
    rows = documents.select(key.alias("key"), text.alias("text"))
    tagging = Tagging(model, options, call, always_ids=True)
    # Delta takes only plain names for columns, unless a table maps them.
    is_plain = re.fullmatch(r"\w+", id_column) and id_column.lower() not in [*_COLUMNS, "is_new"]
    id_name = id_column if is_plain else "id"
    if not table.exists():
        count = rows.count()
        with _showing_progress(table.spark, count) as on_batch:
            table.create(_tag(rows, tagging, on_batch).withColumnRenamed("id", id_name))
        return Changes(count, 0, 0, _sample_drift(rows, model, options), tagging.version, _calls(table, tagging, count))
    stored = read_documents(table.spark, table.source)
    tagging = tagging._replace(always_calls="on_call" in stored.columns)
    _match_schema(table, stored, _tag(rows, tagging), id_name)
    compared = _compare(rows, stored, tagging.version, retag).persist()
    try:
        return _merge(table, stored.columns[0], rows, compared, tagging)
    finally:
        compared.unpersist()


def record_drift(entities: OutputTable, changes: Changes) -> None:
    """Add a row to the table of each run's drift. The entities are committed by now, so a failure here only warns."""
    table = entities.beside("drift")
    if not (measured := changes.drift):
        return
    values = {"model_version": changes.model_version, "documents": measured.documents, "tokens": measured.tokens}
    figures = measured.found._asdict() | {
        f"expected_{name}": value for name, value in measured.expected._asdict().items()
    }
    drifted = F.lit(None) if measured.drifted is None else F.array(*map(F.lit, measured.drifted))
    row = table.spark.range(1, numPartitions=1).select(
        F.current_timestamp().alias("measured_at"),
        *(F.lit(value).alias(name) for name, value in values.items()),
        *(F.lit(value).cast("double").alias(name) for name, value in figures.items()),
        F.lit(measured.baseline).cast("string").alias("baseline"),
        drifted.cast("array<string>").alias("drifted"),
    )
    try:
        table.write(row, "append", {})
    except (Py4JError, PySparkException, WorkspaceBusy) as error:
        log.warning("%s: the drift was not recorded: %s", table.name, str(error).splitlines()[0])


def _text_hash(text: Column, options: Options, table: OutputTable) -> Column:
    """Hash a text together with any options, so that a change in those makes every row stale."""
    if options != Options():
        types = options.types and sorted(set(options.types))
        secret = _salt(table.beside("salt")) if options.redacts and not options.key else options.key
        grounds = options.markup, options.redacts, types, secret
        text = F.concat(F.lit(hashlib.sha256(repr(grounds).encode()).hexdigest()), text)
    return F.coalesce(F.sha2(text.cast("string"), 256), F.lit("null"))


def _salt(table: OutputTable) -> str:
    """Return a secret that is kept apart from the redacted table, whose hashes would else confirm a guessed name."""
    if table.exists():
        return str(read_documents(table.spark, table.source).collect()[0][0])
    salt = secrets.token_hex()
    table.create(table.spark.range(1, numPartitions=1).select(F.lit(salt).alias("salt")))
    return salt


def _calls(table: OutputTable, tagging: Tagging, tagged: int) -> dict[str, int] | None:
    """Sum what the teacher did for the rows that were tagged last."""
    if not tagging.call or not tagged:
        return None
    stored = read_documents(table.spark, table.source)
    sums = stored.groupBy("tagged_at").agg(*(F.sum(f"on_call.{name}").alias(name) for name in COUNTS))
    newest = sums.orderBy(F.desc("tagged_at")).limit(1).collect()[0]
    return {name: newest[name] or 0 for name in COUNTS}


def _tag(rows: DataFrame, tagging: Tagging, on_batch: Callable[[int], None] | None = None) -> DataFrame:
    tagged = tag_rows(rows, tagging, "text", "key", on_batch)
    timed = tagged.select("key.*", "*", F.current_timestamp().alias("tagged_at"))
    return timed.select("id", *(name for name in _COLUMNS if name in timed.columns))


def _match_schema(table: OutputTable, stored: DataFrame, tagged: DataFrame, id_name: str) -> None:
    """Refuse a table that holds something else, and let Delta add any field that it lacks. That rewrites no row."""
    own_id = stored.schema.fields[0]
    same_ids = own_id.name.lower() in ("id", id_name.lower()) and own_id.dataType == tagged.schema["id"].dataType
    if "entities" in stored.columns and ("redacted" in stored.columns) != ("redacted" in tagged.columns):
        how = "with" if "redacted" in stored.columns else "without"
        raise LexitagError(f"this table was written {how} --redact, and must stay so. Name another.", table.name)
    same_columns = stored.columns[1:] == tagged.columns[1 : len(stored.columns)] and "model_version" in stored.columns
    if not same_ids or not same_columns:
        raise LexitagError(
            "this table was not written by tagging documents with ids of this name and type. Name another.", table.name
        )
    if len(stored.columns) < len(tagged.columns):
        table.write(tagged.limit(0).withColumnRenamed("id", own_id.name), "append", {"mergeSchema": "true"})


def _compare(rows: DataFrame, stored: DataFrame, version: str, retag: bool) -> DataFrame:
    """A row for each id that `is_stale` or has `old` rows by another model, with the rows `wanted` and `held`.

    The hashes of an id's texts are added and those of its stored rows taken away, so they cancel if nothing changed.
    """
    number = F.xxhash64("text_hash").cast("decimal(20)")
    is_old = (F.col("model_version") != version).cast("int")
    wanted = rows.select("key.*").select("id", F.lit(1), F.lit(0), F.lit(0), number)
    held = stored.select(quoted(stored.columns[0]), F.lit(0), F.lit(1), is_old, -number)
    names = "wanted", "held", "old", "balance"
    sums = wanted.union(held).toDF("id", *names).groupBy("id").agg(*(F.sum(name).alias(name) for name in names))
    has_changed = (F.col("wanted") != F.col("held")) | (F.col("balance") != 0)
    return sums.where(has_changed | (F.col("old") > 0)).withColumn("is_stale", has_changed | F.lit(retag))


def _merge(table: OutputTable, id_name: str, rows: DataFrame, compared: DataFrame, tagging: Tagging) -> Changes:
    stale = compared.where("is_stale").select(F.col("id").alias("stale_id"))
    sums = "sum(if(is_stale, wanted, 0))", "sum(if(is_stale, held, 0))", "sum(if(is_stale, 0, old))"
    tagged, removed, by_other_models = (count or 0 for count in compared.selectExpr(*sums).collect()[0])
    if removed and not tagged and rows.isEmpty():
        raise LexitagError("there are no documents, so this table would be emptied. It was left as it is.", table.name)
    wanted = rows.join(stale, F.expr("key.id <=> stale_id"), "left_semi")
    measured = _sample_drift(wanted, tagging.model, tagging.options) if tagged else None
    if tagged or removed:
        with _showing_progress(table.spark, tagged) as on_batch:
            table.replace(stale, _tag(wanted, tagging, on_batch).withColumnRenamed("id", id_name))
    return Changes(tagged, removed, by_other_models, measured, tagging.version, _calls(table, tagging, tagged))


def _sample_drift(rows: DataFrame, model: Model, options: Options) -> Drift | None:
    """Measure drift on the beginnings of the documents whose hashes are lowest."""
    usable = rows.where(is_valid_utf8(rows.sparkSession, F.col("text")) & (F.length("text") > 0))
    beginnings = usable.select("key.text_hash", F.substring("text", 1, _SAMPLE_CHARACTERS).alias("text"))
    sample = beginnings.orderBy("text_hash").limit(_SAMPLE_DOCUMENTS).collect()
    return drift(model, [row.text for row in sample], options.markup)


@contextmanager
def _showing_progress(spark: SparkSession, total: int) -> Iterator[Callable[[int], None] | None]:
    """Log the share of `total` documents that finished tasks have tagged. Tasks report to the function that it gives.

    Spark Connect has no accumulators, so there only the total is logged.
    """
    log.info("%s document(s) to tag", f"{total:,}")
    if not total or not isinstance(spark, SparkSession):
        yield None
        return
    count = spark.sparkContext.accumulator(0)
    progress = Progress("tagging")
    done = threading.Event()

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
