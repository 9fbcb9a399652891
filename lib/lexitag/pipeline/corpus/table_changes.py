"""What must leave the corpus, and what must be read into it, for it to match a source table again.

Whatever is worked out from the corpus is checkpointed: Spark would compute a cached frame anew once that table changes.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from lexitag.data.formats.raw import CorpusSettings
from lexitag.lexicon.induction.sentences import RECORDS, text_hash
from lexitag.pipeline.corpus.records import FilesOf, table_file_records, table_records
from lexitag.storage.files import absolute
from lexitag.tables.delta_log import Bookmark, bookmark_at
from lexitag.tables.names import CATALOG_PREFIX, catalog_name, delta_name
from lexitag.tables.reading import named_column
from lexitag.tables.sources import CorpusTable


class TableChange(NamedTuple):
    added: DataFrame
    """The rows to read, as `RECORDS`."""
    gone: DataFrame | None
    """Each `text_hash` whose sentences must all go first, with the number of those `sentences` and their `tokens`."""
    unused: DataFrame | None = None
    """The removed rows that gave no sentence, such as empty ones, as `RECORDS`."""


def bookmark_of(
    spark: SparkSession, table: CorpusTable, settings: CorpusSettings, files_of: FilesOf
) -> Bookmark | None:
    """A bookmark at the table's version. None unless it is Delta, and its files have the text column by its name."""
    if table.version is None:
        return None
    in_catalog = table.location.startswith(CATALOG_PREFIX)
    name = catalog_name(table.location) if in_catalog else delta_name(files_of(table.location).uri(table.location))
    (detail,) = spark.sql(f"DESCRIBE DETAIL {name}").collect()
    frame = spark.table(name)
    is_text = isinstance(frame.select(named_column(frame, settings.text_column)).schema[0].dataType, StringType)
    is_renamed = detail.properties.get("delta.columnMapping.mode", "none") != "none"
    if not is_text or is_renamed or settings.text_column.lower() in map(str.lower, detail.partitionColumns):
        return None
    folder = absolute(detail.location, Path()) if in_catalog else table.location
    try:
        return bookmark_at(folder, table.version, files_of(folder))
    except OSError:  # a catalog may grant the table, and not its files
        return None


def change_by_files(
    table: CorpusTable, signs: Mapping[str, int], held: DataFrame, settings: CorpusSettings, files_of: FilesOf
) -> TableChange:
    """Read only the files that were added or removed. `held` is the table's part of the corpus.

    An update rewrites whole files, so most rows of a removed file come back in an added one, and those cancel.
    """

    def rows(sign: int) -> DataFrame:
        uris = [files_of(location).uri(location) for location, own in signs.items() if own == sign]
        return table_file_records(held.sparkSession, table, uris, settings).select(
            "*", text_hash(), F.lit(sign).alias("sign")
        )

    if min(signs.values()) > 0:
        return TableChange(rows(1).select(*RECORDS.names), None)
    signed = rows(-1).union(rows(1)) if max(signs.values()) > 0 else rows(-1)
    net = (
        signed.groupBy("text_hash", *RECORDS.names).agg(F.sum("sign").alias("change")).where("change != 0").checkpoint()
    )
    gone = _held_texts(held.join(net.where("change < 0").select("text_hash"), "text_hash")).checkpoint()
    rows_held = net.join(gone, "text_hash", "left")
    copies = F.coalesce("copies", F.lit(0)) + F.col("change")
    return TableChange(_repeated(rows_held, copies), gone, _repeated(rows_held, -copies))


def _repeated(rows: DataFrame, times: Column) -> DataFrame:
    """Return each row's record that many times, and not at all if the number is 0 or less."""
    return rows.where(times > 0).withColumn("copy", F.explode(F.sequence(F.lit(1), times))).select(*RECORDS.names)


def change_by_hashes(table: CorpusTable, held: DataFrame, settings: CorpusSettings, files_of: FilesOf) -> TableChange:
    """Read the whole table, and compare the hashes of its texts with the corpus's. This is right from any state."""
    rows = table_records(held.sparkSession, table, settings, files_of).select("*", text_hash())
    both = rows.groupBy("text_hash").count().join(_held_texts(held), "text_hash", "full")
    changed = both.where(~F.col("count").eqNullSafe(F.col("copies"))).checkpoint()
    return TableChange(rows.join(changed, "text_hash", "left_semi").select(*RECORDS.names), changed.where("copies > 0"))


def _held_texts(held: DataFrame) -> DataFrame:
    """For each text in the corpus: how many `copies` of it there are, and all their `sentences` and `tokens`."""
    copies = F.sum((F.col("position") == 0).cast("long")).alias("copies")
    return held.groupBy("text_hash").agg(
        copies, F.count("*").alias("sentences"), F.sum(F.size("tokens")).alias("tokens")
    )
