"""From tokenised sentences to numbered words, and to the distinct sentences as arrays of those numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.lexicon.induction.settings import VocabularySettings
from lexitag.spark_versions import from_arrow, to_arrow

UNKNOWN = -1
"""Stands for a word that is too rare for the vocabulary."""
EDGE = -2
"""Stands for the places before and after a sentence."""
MARGIN = 2
"""The number of EDGE places around each sentence of a run."""

_CHUNK_BYTES = 8 << 20
_SEPARATOR = "\t"  # which no normalised token holds


@dataclass(frozen=True)
class Vocabulary:
    """A word's id is its place here: by falling count, then by spelling."""

    words: list[str]
    counts: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def from_frame(cls, frame: DataFrame) -> Self:
        table = to_arrow(frame).sort_by("id")
        return cls(table["word"].to_pylist(), table["count"].to_numpy())

    def to_frame(self, spark: SparkSession) -> DataFrame:
        ids = np.arange(len(self), dtype=np.int32)
        table = pa.table({"id": ids, "word": pa.array(self.words, pa.string()), "count": self.counts})
        return from_arrow(spark, table)


def number_words(corpus: DataFrame, settings: VocabularySettings) -> tuple[Vocabulary, DataFrame]:
    """The vocabulary of `corpus(tokens)`, and `sentences(words: array<int>)`. A repeated sentence counts once."""
    # One string a sentence: the JVM shuffles and hands over strings several times faster than arrays of them.
    lines = corpus.where(F.size("tokens") > 0).select(F.concat_ws(_SEPARATOR, "tokens").alias("line"))
    distinct = lines.distinct().checkpoint()
    vocabulary = _count_words(distinct, settings)
    return vocabulary, _encode(distinct, vocabulary)


def token_runs(batches: Iterable[pa.RecordBatch]) -> Iterator[NDArray[np.int32]]:
    """Batches of the `sentences` table as flat runs of about two million ids, with margins of EDGE."""
    for sentences in _chunks(batches):
        lengths = pc.list_value_length(sentences).to_numpy()
        words = sentences.flatten().to_numpy()
        run = np.full(len(words) + MARGIN * (len(lengths) + 1), EDGE, np.int32)
        run[np.arange(len(words)) + np.repeat(MARGIN * np.arange(1, len(lengths) + 1), lengths)] = words
        yield run


def _count_words(lines: DataFrame, settings: VocabularySettings) -> Vocabulary:
    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in _chunks(batches):
            counted = pc.value_counts(pc.split_pattern(chunk, _SEPARATOR).flatten())
            yield pa.record_batch(counted.flatten(), names=["word", "count"])

    counts = lines.mapInArrow(count, "word string, count long").groupBy("word").agg(F.sum("count").alias("count"))
    frequent = counts.where(F.col("count") >= settings.min_count)
    table = to_arrow(frequent.orderBy(F.desc("count"), "word").limit(settings.max_words))
    return Vocabulary(table["word"].to_pylist(), table["count"].to_numpy())


def _encode(lines: DataFrame, vocabulary: Vocabulary) -> DataFrame:
    words = lines.sparkSession.sparkContext.broadcast(pa.array(vocabulary.words, pa.string()))

    def encode(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in _chunks(batches):
            tokens = pc.split_pattern(chunk, _SEPARATOR)
            ids = pc.index_in(tokens.flatten(), value_set=words.value).fill_null(UNKNOWN)
            yield pa.record_batch({"words": pa.ListArray.from_arrays(tokens.offsets, ids)})

    return lines.mapInArrow(encode, "words array<int>")


def _chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Array]:
    """The batches' one column, in pieces large enough for counting within a piece to pay."""
    held: list[pa.Array] = []
    size = 0
    for batch in batches:
        held.append(batch.column(0))
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield pa.concat_arrays(held)
            held, size = [], 0
    if held:
        yield pa.concat_arrays(held)
