"""The corpus table as the HMM kinds read it: the expectation step runs in Spark tasks."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pyspark import Broadcast, StorageLevel, cloudpickle
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from lexitag.classic.hmm.corpus import BATCH_TOKENS, MOST_WORDS, Encode, SentenceBatch, Total, added
from lexitag.data.text import documents


class _Closure:
    """A broadcast uses plain pickle, which cannot take a local function. This arrives as the function itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (cloudpickle.dumps(self._function),)


class SparkCorpus:
    def __init__(self, corpus: DataFrame) -> None:
        self._sentences = corpus.select("tokens")
        self._context = corpus.sparkSession.sparkContext

    def word_counts(self) -> Counter[str]:
        counts = self._sentences.select(F.explode("tokens").alias("word")).groupBy("word").count()
        return Counter(dict(map(tuple, counts.orderBy(F.desc("count"), "word").limit(MOST_WORDS).collect())))

    @contextmanager
    def encoded(self, encode: Encode) -> Iterator[Total]:
        encoder: Broadcast[Any] = self._context.broadcast(_Closure(encode))

        def batches(rows: Iterable[Row]) -> Iterator[SentenceBatch]:
            return (
                SentenceBatch.of(sentences, encoder.value)
                for sentences in documents.batches((row.tokens for row in rows), BATCH_TOKENS)
            )

        spread = self._sentences.repartition(self._context.defaultParallelism)
        stored = spread.rdd.mapPartitions(batches).persist(StorageLevel.DISK_ONLY)

        def total(function: Callable[[SentenceBatch], Any]) -> Any:
            parameters: Broadcast[Any] = self._context.broadcast(_Closure(function))
            found = stored.map(lambda batch: parameters.value(batch)).treeReduce(added)
            parameters.destroy()
            return found

        yield total
        stored.unpersist()
