"""Raw lines and rows as tokenised sentences, split on the executors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from lexitag.data.formats.raw import CorpusSettings, texts_of
from lexitag.data.text.normalise import normalise
from lexitag.data.text.tokeniser import Tokeniser

TRAINING_FILE = "(training file)"
"""The `file` of those sentences of the corpus that came from the training file."""
UNREADABLE = "unreadable: "
"""Starts the reason of a file that could not be read at all."""
RECORDS = pa.schema({"file": pa.string(), "record": pa.binary(), "fault": pa.string(), "in_table": pa.bool_()})
"""The schema of raw input: a line or row of the file with that URI, or else why the file could not be read."""

_SENTENCES = pa.schema({"file": pa.string(), "line": pa.string(), "reason": pa.string(), "count": pa.int64()})


def raw_sentences(records: DataFrame, settings: CorpusSettings, tokeniser: Tokeniser) -> DataFrame:
    """Split `RECORDS` into sentences, and return the columns `file, line, reason, count`.

    A row is a sentence, as `count` normalised tokens with tabs between them, or else `count` lines dropped for a
    reason.
    """

    def split(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        normal = lru_cache(1 << 18)(normalise)
        for batch in batches:
            for uri in pc.unique(batch["file"]).to_pylist():
                rows, file = batch.filter(pc.equal(batch["file"], uri)), location_of(uri)
                kind = "parquet" if rows["in_table"][0].as_py() else settings.format_of(file)
                dropped = Counter(UNREADABLE + fault for fault in rows["fault"].drop_null().to_pylist())
                texts = texts_of(rows["record"].drop_null().to_pylist(), kind, settings, dropped)
                sentences = [tokens for text in texts for tokens in tokeniser.split(tokeniser.plain(text).text)]
                lines = ["\t".join(map(normal, tokens)) for tokens in sentences]
                files = [file] * (len(lines) + len(dropped))
                counts = [*map(len, sentences), *dropped.values()]
                columns = [files, lines + [None] * len(dropped), [None] * len(lines) + list(dropped), counts]
                yield pa.record_batch(columns, schema=_SENTENCES)

    return records.mapInArrow(split, "file string, line string, reason string, count long")


def location_of(uri: str) -> str:
    return re.sub(r"^file:/+", "/", unquote(uri))
