"""Raw files as tokenised sentences, read and split on the executors."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, reduce
from itertools import islice
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError
from lexitag.formats.raw import CorpusSettings, file_records, texts_of
from lexitag.text.normalise import normalise
from lexitag.text.tokeniser import Tokeniser

UNREADABLE = "unreadable: "
"""Starts the reason of a file that could not be read at all."""
WHOLE_FILE_BYTES = 64 << 20
"""A task reads a smaller file whole. Spark splits a larger one into lines, if it is UTF-8 and not CSV or xz."""

_RECORDS = pa.schema({"file": pa.string(), "record": pa.binary(), "fault": pa.string()})
_SENTENCES = pa.schema({"file": pa.string(), "line": pa.string(), "reason": pa.string(), "count": pa.int64()})
_TASK_BYTES = 16 << 20


def raw_sentences(
    spark: SparkSession, sizes: Mapping[str, int], settings: CorpusSettings, tokeniser: Tokeniser
) -> DataFrame:
    """`file, line, reason, count` from the files that `sizes` names.

    A row is a sentence, as `count` normalised tokens with tabs between them, or else `count` lines dropped for a
    reason.
    """
    cores = spark.sparkContext.defaultParallelism
    tasks = cores * (1 + sum(sizes.values()) // _TASK_BYTES // cores)

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        normal = lru_cache(1 << 18)(normalise)
        for batch in batches:
            for uri in pc.unique(batch["file"]).to_pylist():
                rows, file = batch.filter(pc.equal(batch["file"], uri)), _location(uri)
                dropped = Counter(UNREADABLE + fault for fault in rows["fault"].drop_null().to_pylist())
                texts = texts_of(rows["record"].drop_null().to_pylist(), settings.format_of(file), settings, dropped)
                sentences = [tokens for text in texts for tokens in tokeniser.split(text)]
                lines = ["\t".join(map(normal, tokens)) for tokens in sentences]
                files = [file] * (len(lines) + len(dropped))
                counts = [*map(len, sentences), *dropped.values()]
                columns = [files, lines + [None] * len(dropped), [None] * len(lines) + list(dropped), counts]
                yield pa.record_batch(columns, schema=_SENTENCES)

    records = _records(spark, sizes, settings).repartition(tasks)
    return records.mapInArrow(split, "file string, line string, reason string, count long")


def _records(spark: SparkSession, sizes: Mapping[str, int], settings: CorpusSettings) -> DataFrame:
    groups: dict[str, list[str]] = {}
    for location, size in sizes.items():
        kind = settings.format_of(location)
        by_line = kind != "csv" and settings.encoding.lower() in ("utf-8", "utf8") and not location.endswith(".xz")
        reader = "parquet" if kind == "parquet" else "text" if by_line and size > WHOLE_FILE_BYTES else "binaryFile"
        escaped = re.sub(r"([\[\]{}*?\\])", r"\\\1", location)
        groups.setdefault(reader, []).append(f"file:{escaped}" if location.startswith("/") else escaped)

    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for uri, content in zip(batch["file"].to_pylist(), batch["record"].to_pylist(), strict=True):
                try:
                    records = file_records(io.BytesIO(content), _location(uri), settings)
                    while some := list(islice(records, 10_000)):
                        yield pa.record_batch([[uri] * len(some), some, [None] * len(some)], schema=_RECORDS)
                except LexitagError as error:
                    yield pa.record_batch([[uri], [None], [str(error)]], schema=_RECORDS)

    def read(reader: str, paths: list[str]) -> DataFrame:
        frame = spark.read.format(reader).option("mergeSchema", "true").load(paths)
        name = {"text": "value", "binaryFile": "content"}.get(reader, settings.text_column)
        if name.lower() not in map(str.lower, frame.columns):
            message = f"there is no column {name} among {', '.join(frame.columns)}. Name one as corpus.text_column."
            raise LexitagError(message, _location(paths[0]))
        value = frame["`" + name.replace("`", "``") + "`"]
        record = value if reader == "binaryFile" else F.coalesce(value.cast("string"), F.lit("")).cast("binary")
        rows = frame.select(F.col("_metadata.file_path"), record, F.lit(None).cast("string")).toDF(*_RECORDS.names)
        return rows.mapInArrow(unpack, rows.schema) if reader == "binaryFile" else rows

    return reduce(DataFrame.union, [read(reader, paths) for reader, paths in groups.items()])


def _location(uri: str) -> str:
    return re.sub(r"^file:/+", "/", unquote(uri))
