"""A sample of the corpus's lines and rows as they were written, with their ids. The table `corpus` keeps neither."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.raw_sample import (
    HASHES,
    Documents,
    RawDocument,
    file_documents,
    id_column,
    record_documents,
    sampled_documents,
    text_hash,
)
from lexitag.lexicon.induction.sentences import location_of
from lexitag.pipeline.corpus.records import FilesOf, reader_of, table_frame
from lexitag.spark_runtime.versions import to_arrow
from lexitag.tables.reading import named_column
from lexitag.tables.sources import CorpusTable, Source
from lexitag.tables.spark_files import read_files, read_path

_TOKEN_BYTES = 6
_SPARE = 1.5
"""The corpus is sampled this much more richly than its size calls for, since it may repeat itself."""


def corpus_sample(
    spark: SparkSession,
    sources: Sequence[Source],
    corpus: CorpusSettings,
    files_of: FilesOf,
    tokens: int,
    corpus_tokens: int | None = None,
    wanted: Collection[int] = (),
) -> Documents:
    """Return what `sampled_documents` would of the whole corpus. Only about so many tokens reach the driver.

    Unless `corpus_tokens` gives the size of the corpus, that is estimated in a pass of its own.
    """
    frames = list(_frames(spark, sources, corpus, files_of))
    if corpus_tokens is None:
        corpus_tokens = (
            sum(each.agg(F.sum(F.length("content"))).collect()[0][0] or 0 for each in frames) // _TOKEN_BYTES
        )
    bound = _SPARE * tokens / max(corpus_tokens, 1) * HASHES

    def sample(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            documents = (each for row in batch.to_pylist() for each in _documents(corpus=corpus, **row))
            kept = [each for each in documents if (number := text_hash(each.text)) < bound or number in wanted]
            columns = {name: [getattr(each, name).encode(errors="replace") for each in kept] for name in ("id", "text")}
            yield pa.record_batch(columns, pa.schema({"id": pa.binary(), "text": pa.binary()}))

    rows = (row for each in frames for row in to_arrow(each.mapInArrow(sample, "id binary, text binary")).to_pylist())
    return sampled_documents(
        sorted(RawDocument(row["id"].decode(), row["text"].decode()) for row in rows), tokens, wanted
    )


def _documents(file: str, reader: str, id: str | None, content: bytes, corpus: CorpusSettings) -> Iterator[RawDocument]:
    """The documents of a whole file, or of one line or row."""
    location = location_of(file)
    if reader == "binaryFile":
        return file_documents(io.BytesIO(content), location, corpus, Counter())
    kind = corpus.format_of(location) if reader == "text" else "parquet"
    place = f"{PurePath(location).name}#{text_hash(content.decode(errors='replace')):016x}"
    return record_documents(content, id, place, kind, corpus, Counter())


def _frames(
    spark: SparkSession, sources: Sequence[Source], corpus: CorpusSettings, files_of: FilesOf
) -> Iterator[DataFrame]:
    """Yield the sources as frames whose columns are the arguments of `_documents`."""

    def selected(frame: DataFrame, file: Column, reader: str, content: Column, id_name: str | None = None) -> DataFrame:
        own_id = named_column(frame, id_name) if id_name else F.lit(None)
        rows = frame.select(file, F.lit(reader), own_id.cast("string"), content.cast("binary"))
        return rows.toDF("file", "reader", "id", "content").where(F.col("content").isNotNull())

    groups: dict[str, list[str]] = defaultdict(list)
    for source in sources:
        if isinstance(source, CorpusTable):
            frame = table_frame(spark, source, files_of)
            text = named_column(frame, corpus.text_column, source.location).cast("string")
            yield selected(frame, F.lit(source.location.replace("%", "%25")), "table", text, id_column(frame.columns))
        elif source.size:
            files = files_of(source.location)
            groups[reader_of(source, corpus, files)].append(files.uri(source.location))
    for reader, uris in groups.items():
        if reader != "parquet":
            content = F.col("content" if reader == "binaryFile" else "value")
            yield selected(read_files(spark, reader, uris), F.col("file_path"), reader, content)
            continue
        schemas: dict[StructType, list[str]] = defaultdict(list)
        for folder in {uri.rpartition("/")[0] for uri in uris}:
            shards = [uri for uri in uris if uri.rpartition("/")[0] == folder]
            schemas[read_path(spark, reader, shards[0]).schema] += shards
        for schema, shards in schemas.items():
            ids = [field for field in schema if field.name == id_column(schema.names)]
            frame = read_files(spark, reader, shards, StructType([*ids, StructField(corpus.text_column, StringType())]))
            text = named_column(frame, corpus.text_column)
            yield selected(frame, F.col("file_path"), reader, text, id_column(schema.names))
