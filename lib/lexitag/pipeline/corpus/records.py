"""The lines and rows of a corpus's files and tables, as one DataFrame for `induction.sentences`."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from lexitag.data.formats.raw import HEAD_BYTES, CorpusSettings, file_records, is_utf16
from lexitag.errors import LexitagError
from lexitag.lexicon.induction.sentences import RECORDS, location_of
from lexitag.storage.files import Files, FileStatus
from lexitag.tables.names import CATALOG_PREFIX
from lexitag.tables.reading import catalog_frame, named_column
from lexitag.tables.sources import CorpusTable, Source
from lexitag.tables.spark_files import read_files, read_path

WHOLE_FILE_BYTES = 64 << 20
"""A task reads a smaller file whole. Spark splits a larger one into lines, if it is UTF-8 and not CSV or xz."""
_LARGEST_WHOLE_FILE = 2_000_000_000
_TASK_BYTES = 16 << 20

FilesOf = Callable[[str], Files]


def corpus_records(
    spark: SparkSession, sources: Sequence[Source], settings: CorpusSettings, files_of: FilesOf
) -> DataFrame:
    """Every line or row of the sources, in the schema `RECORDS`, spread evenly over the tasks."""
    groups: dict[str, list[str]] = {}
    frames, size = [], 0
    for source in sources:
        if isinstance(source, CorpusTable):
            frames.append(table_records(spark, source, settings, files_of))
            size += frames[-1].rdd.getNumPartitions() * _TASK_BYTES
        else:
            files = files_of(source.location)
            groups.setdefault(reader_of(source, settings, files), []).append(files.uri(source.location))
            size += source.size
    frames += [_file_records(spark, reader, uris, settings) for reader, uris in groups.items()]
    cores = spark.sparkContext.defaultParallelism
    return reduce(DataFrame.union, frames).repartition(cores * (1 + size // _TASK_BYTES // cores))


def check_text_column(spark: SparkSession, location: str, settings: CorpusSettings, files: Files) -> None:
    """Refuse a Parquet file that lacks the text column. Spark reads such a file as nulls, without complaint."""
    columns = read_path(spark, "parquet", files.uri(location)).columns
    if settings.text_column.lower() not in map(str.lower, columns):
        message = f"there is no column {settings.text_column} among {', '.join(columns)}."
        raise LexitagError(f"{message} Name one as corpus.text_column.", location)


def reader_of(file: FileStatus, settings: CorpusSettings, files: Files) -> str:
    """The format in which Spark reads the file: `parquet`, `text` for its lines, or `binaryFile` for all of it."""
    kind = settings.format_of(file.location)
    if kind == "parquet":
        return kind
    by_line = kind != "csv" and settings.encoding.lower() in ("utf-8", "utf8") and not file.location.endswith(".xz")
    if by_line and file.size > WHOLE_FILE_BYTES and not is_utf16(files.head(file.location, HEAD_BYTES), file.location):
        return "text"
    if file.size > _LARGEST_WHOLE_FILE:
        message = f"this file is over the limit of {_LARGEST_WHOLE_FILE:,} bytes for one that is not UTF-8 lines."
        raise LexitagError(f"{message} Split it, or convert it.", file.location)
    return "binaryFile"


def table_records(spark: SparkSession, table: CorpusTable, settings: CorpusSettings, files_of: FilesOf) -> DataFrame:
    """Every row of a table, in the schema `RECORDS`."""
    frame = table_frame(spark, table, files_of)
    return _as_records(frame, _name(table), named_column(frame, settings.text_column, table.location), in_table=True)


def table_frame(spark: SparkSession, table: CorpusTable, files_of: FilesOf) -> DataFrame:
    """The table with all its columns, at the version that the run has seen."""
    if table.location.startswith(CATALOG_PREFIX):
        return catalog_frame(spark, table.location, table.version)
    uri = files_of(table.location).uri(table.location)
    return spark.read.format("delta").option("versionAsOf", table.version).load(uri)


def table_file_records(spark: SparkSession, table: CorpusTable, uris: list[str], settings: CorpusSettings) -> DataFrame:
    """The rows of some of a table's Parquet files, as `table_records` gives them."""
    rows = _file_records(spark, "parquet", uris, settings)
    return rows.withColumn("file", _name(table)).withColumn("in_table", F.lit(True))


def _name(table: CorpusTable) -> Column:
    return F.lit(table.location.replace("%", "%25"))  # as a file's URI would be


def _file_records(spark: SparkSession, reader: str, uris: list[str], settings: CorpusSettings) -> DataFrame:
    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for uri, content in zip(batch["file"].to_pylist(), batch["record"].to_pylist(), strict=True):
                try:
                    records = file_records(io.BytesIO(content), location_of(uri), settings)
                    while some := list(islice(records, 10_000)):
                        blank = [None] * len(some)
                        yield pa.record_batch([[uri] * len(some), some, blank, [False] * len(some)], schema=RECORDS)
                except LexitagError as error:
                    yield pa.record_batch([[uri], [None], [str(error)], [False]], schema=RECORDS)

    # With the text column alone, it does not matter what else a Parquet shard holds.
    schema = StructType([StructField(settings.text_column, StringType())]) if reader == "parquet" else None
    frame = read_files(spark, reader, uris, schema)
    frame = frame.toDF("file", *frame.columns[1:-1], "text")
    rows = _as_records(frame, F.col("file"), F.col("text"), in_table=False)
    nullable = StructType([StructField(each.name, each.dataType) for each in rows.schema])  # a fault has no record
    return rows.mapInArrow(unpack, nullable) if reader == "binaryFile" else rows


def _as_records(frame: DataFrame, file: Column, text: Column, in_table: bool) -> DataFrame:
    record = F.coalesce(text.cast("string"), F.lit("")).cast("binary")
    return frame.select(file, record, F.lit(None).cast("string"), F.lit(in_table)).toDF(*RECORDS.names)
