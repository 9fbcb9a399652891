"""Raw lines and rows as tokenised sentences, split on the executors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lexitag.data.formats.raw import CorpusSettings, RawFormat, texts_of
from lexitag.data.text.normalise import normalise
from lexitag.data.text.tokeniser import Tokeniser

TRAINING_FILE = "(training file)"
"""The `file` of those sentences of the corpus that came from the training file."""
UNREADABLE = "unreadable: "
"""Starts the reason of a file that could not be read at all."""
RECORDS = pa.schema({"file": pa.string(), "record": pa.binary(), "fault": pa.string(), "in_table": pa.bool_()})
"""The schema of raw input: a line or row of the file with that URI, or else why the file could not be read."""

_SENTENCES = pa.schema(
    {
        **dict.fromkeys(("file", "line", "reason"), pa.string()),
        **dict.fromkeys(("count", "text_hash"), pa.int64()),
        "position": pa.int32(),
    }
)


def text_hash() -> Column:
    """The hash by which the sentences of a table's row are found again, for a frame of `RECORDS`."""
    return F.when(F.col("in_table"), F.xxhash64("record")).alias("text_hash")


def raw_sentences(records: DataFrame, settings: CorpusSettings, tokeniser: Tokeniser) -> DataFrame:
    """Split `RECORDS` into sentences, and return the columns `file, line, reason, count, text_hash, position`.

    A row is a sentence, as `count` normalised tokens with tabs between them, or else `count` lines dropped for a
    reason. A sentence from a table has its row's `text_hash`, and its `position` among that row's sentences.
    """

    def sentences_of(found: list[bytes], kind: RawFormat, dropped: Counter[str]) -> list[list[str]]:
        texts = texts_of(found, kind, settings, dropped)
        return [tokens for text in texts for tokens in tokeniser.split(tokeniser.plain(text).text)]

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        normal = lru_cache(1 << 18)(normalise)
        for batch in batches:
            for uri in pc.unique(batch["file"]).to_pylist():
                rows, file = batch.filter(pc.equal(batch["file"], uri)), location_of(uri)
                dropped = Counter(UNREADABLE + fault for fault in rows["fault"].drop_null().to_pylist())
                found, hashes, positions = rows["record"].drop_null().to_pylist(), list[int](), list[int]()
                if rows["in_table"][0].as_py():
                    sentences = []
                    for record, number in zip(found, rows["text_hash"].to_pylist(), strict=True):
                        sentences += (own := sentences_of([record], "parquet", dropped))
                        hashes += [number] * len(own)
                        positions += range(len(own))
                else:
                    sentences = sentences_of(found, settings.format_of(file), dropped)
                lines, size = ["\t".join(map(normal, tokens)) for tokens in sentences], len(sentences) + len(dropped)
                reasons, counts = [None] * len(lines) + list(dropped), [*map(len, sentences), *dropped.values()]
                columns: list[list[Any]] = [[file] * size, lines, reasons, counts, hashes, positions]
                yield pa.record_batch([[*each, *[None] * (size - len(each))] for each in columns], schema=_SENTENCES)

    schema = "file string, line string, reason string, count long, text_hash long, position int"
    return records.select("*", text_hash()).mapInArrow(split, schema)


def location_of(uri: str) -> str:
    return re.sub(r"^file:/+", "/", unquote(uri))
