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

from lexitag.lexicon.induction.sentences import TRAINING_FILE
from lexitag.lexicon.induction.settings import VocabularySettings
from lexitag.spark_runtime.versions import from_arrow, to_arrow

UNKNOWN = -1
"""Stands for a word that is too rare for the vocabulary."""
EDGE = -2
"""Stands for the places before and after a sentence."""
MARGIN = 2
"""The number of EDGE places around each sentence of a run."""

_CHUNK_BYTES = 8 << 20
_SEPARATOR = "\t"  # which no normalised token holds
_IDENTIFIER = r"^(?:\P{Nd}*+\p{Nd}){6}|.@[^@.]++\."
"""A word with six or more digits, such as a date or a card number, or an e-mail address."""
_IDENTIFIER_FACTOR = 10


@dataclass(frozen=True)
class Vocabulary:
    """The corpus's words, sorted by falling count and then by spelling. A word's id is its position."""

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
    """Return the vocabulary of `corpus(file, tokens)`, and its distinct sentences as `sentences(words: array<int>)`."""
    # One string a sentence: the JVM shuffles and hands over strings several times faster than arrays of them.
    lines = corpus.where(F.size("tokens") > 0).groupBy(F.concat_ws(_SEPARATOR, "tokens").alias("line"))
    is_labelled = F.col("file") == TRAINING_FILE
    distinct = lines.agg(F.max(~is_labelled).alias("raw"), F.max(is_labelled).alias("labelled")).checkpoint()
    vocabulary = _count_words(distinct, settings)
    return vocabulary, _encode(distinct.select("line"), vocabulary)


def token_runs(batches: Iterable[pa.RecordBatch]) -> Iterator[NDArray[np.int32]]:
    """Batches of the `sentences` table as flat runs of about two million ids, with margins of EDGE."""
    for sentences, *_ in _chunks(batches):
        lengths = pc.list_value_length(sentences).to_numpy()
        words = sentences.flatten().to_numpy()
        run = np.full(len(words) + MARGIN * (len(lengths) + 1), EDGE, np.int32)
        run[np.arange(len(words)) + np.repeat(MARGIN * np.arange(1, len(lengths) + 1), lengths)] = words
        yield run


def _count_words(lines: DataFrame, settings: VocabularySettings) -> Vocabulary:
    """Count the words of `lines(line, raw, labelled)`, and keep those that enough sentences hold.

    A model spells out its vocabulary, so a word of one sentence must stay out. Labelled sentences are often taken from
    the raw text and tokenised in another way, so the two sources' sentences are not added up.
    """

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (_word_counts(*columns) for columns in _chunks(batches))

    parts = lines.mapInArrow(count, "word string, count long, raw long, labelled long")
    counts = parts.groupBy("word").agg(*(F.sum(name).alias(name) for name in ("count", "raw", "labelled")))
    least = F.when(F.col("word").rlike(_IDENTIFIER), _IDENTIFIER_FACTOR).otherwise(1) * settings.min_count
    frequent = counts.where(F.greatest("raw", "labelled") >= least).select("word", "count")
    table = to_arrow(frequent.orderBy(F.desc("count"), "word").limit(settings.max_words))
    return Vocabulary(table["word"].to_pylist(), table["count"].to_numpy())


def _word_counts(lines: pa.Array, raw: pa.Array, labelled: pa.Array) -> pa.RecordBatch:
    """Count each word's tokens, and the raw and the labelled sentences that hold it."""
    tokens = pc.split_pattern(lines, _SEPARATOR)
    words = tokens.flatten().dictionary_encode()
    ids, size = words.indices.to_numpy(), len(words.dictionary)
    pairs = np.sort(pc.list_parent_indices(tokens).to_numpy().astype(np.int64) * size + ids)
    sentence, word = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], size)
    counts = {"word": words.dictionary, "count": np.bincount(ids, minlength=size)}
    for name, flags in (("raw", raw), ("labelled", labelled)):
        counts[name] = np.bincount(word[flags.to_numpy(zero_copy_only=False)[sentence]], minlength=size)
    return pa.record_batch(counts)


def _encode(lines: DataFrame, vocabulary: Vocabulary) -> DataFrame:
    words = lines.sparkSession.sparkContext.broadcast(pa.array(vocabulary.words, pa.string()))

    def encode(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for (chunk,) in _chunks(batches):
            tokens = pc.split_pattern(chunk, _SEPARATOR)
            ids = pc.index_in(tokens.flatten(), value_set=words.value).fill_null(UNKNOWN)
            yield pa.record_batch({"words": pa.ListArray.from_arrays(tokens.offsets, ids)})

    return lines.mapInArrow(encode, "words array<int>")


def _chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.Array]]:
    """Yield the batches' columns, joined into pieces large enough for counting within a piece to pay."""
    held: list[list[pa.Array]] = []
    size = 0
    for batch in batches:
        held.append(batch.columns)
        size += batch.nbytes
        if size >= _CHUNK_BYTES:
            yield list(map(pa.concat_arrays, zip(*held, strict=True)))
            held, size = [], 0
    if held:
        yield list(map(pa.concat_arrays, zip(*held, strict=True)))
