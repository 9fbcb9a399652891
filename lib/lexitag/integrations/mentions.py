"""Keeps the flat table, with a row for each mention, in step with the table of entities."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lexitag.errors import LexitagError
from lexitag.integrations.table_tagging import read_documents
from lexitag.tables.names import quoted
from lexitag.tables.outputs import OutputTable
from lexitag.tagger.linking import normalised_name

_FIELDS = ["start", "end", "label", "text", "id", "confidence"]
_COLUMNS = ["document_id", "start", "end", "label", "text", "name", "id", "confidence"]


def update_mentions(entities: OutputTable) -> OutputTable:
    """Rewrite the mentions of each document whose entities differ from them. So any run mends one that was killed."""
    table = entities.beside("mentions")
    stored = read_documents(entities.spark, entities.source)
    exploded = stored.select(F.col(quoted(stored.columns[0])).alias("document_id"), F.explode("entities").alias("each"))
    wanted = exploded.select("document_id", *(f"each.{name}" for name in _FIELDS))
    if not table.exists():
        table.create(_with_names(wanted))
        return table
    held = read_documents(table.spark, table.source)
    if held.columns != _COLUMNS or held.dtypes[0] != wanted.dtypes[0]:
        raise LexitagError("this is not the table of mentions that belongs here. Move it away.", table.name)
    number = F.xxhash64(*_FIELDS).cast("decimal(20)")
    signed = wanted.select("document_id", number.alias("hash")).union(held.select("document_id", -number))
    sums = signed.groupBy("document_id").agg(F.sum("hash").alias("balance"))
    stale = sums.where("balance != 0").select(F.col("document_id").alias("stale_id")).persist()
    try:
        if stale.count():
            table.replace(stale, _with_names(wanted.join(stale, F.expr("document_id <=> stale_id"), "left_semi")))
    finally:
        stale.unpersist()
    return table


def _with_names(mentions: DataFrame) -> DataFrame:
    def add_names(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            texts = batch["text"].to_pylist()
            names = {text: normalised_name(text) for text in set(texts) if text}
            yield batch.append_column("name", pa.array(map(names.get, texts), pa.string()))

    schema = mentions.withColumn("name", F.lit(None).cast("string")).schema
    return mentions.mapInArrow(add_names, schema).select(*_COLUMNS)
