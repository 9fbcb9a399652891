"""How often each common word stands one or two places from each word."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from lexitag.lexicon.induction.counting import PACKED, Keys, Values, bucket_count, gather, group_starts, scatter, tally
from lexitag.lexicon.induction.vocabulary import EDGE, UNKNOWN, token_runs

OFFSETS = (-2, -1, 1, 2)
_FEATURE_BITS = 24
_SCHEMA = "word int, features array<int>, counts array<float>"


def feature_count(feature_words: int) -> int:
    """Return the number of window features: at each offset, the edge, any other word and each feature word."""
    return len(OFFSETS) * (feature_words - EDGE)


def window_counts(
    sentences: DataFrame, counts: NDArray[np.int64], words: int, feature_words: int, longest: int | None = None
) -> DataFrame:
    """Return `word, features[], counts[]` for the `words` commonest words. Each keeps its `longest` highest counts."""
    buckets = bucket_count(sentences.sparkSession, int(counts.sum()))

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for run in token_runs(batches):
            places = np.flatnonzero((run >= 0) & (run < words))
            features = np.where(run < feature_words, run, UNKNOWN) - EDGE
            rows = run[places].astype(np.int64) << _FEATURE_BITS
            for number, offset in enumerate(OFFSETS):
                pairs, pair_counts = tally(rows | features[places + offset] + number * (feature_words - EDGE))
                yield from scatter(pairs, pair_counts, pairs >> _FEATURE_BITS, buckets)

    def as_rows(pairs: Keys, pair_counts: Values) -> Iterator[pa.RecordBatch]:
        if longest:
            rows = pairs >> _FEATURE_BITS
            order = np.argsort((rows << 40) - pair_counts.astype(np.int64), kind="stable")
            kept = np.sort(order[np.arange(len(rows)) - np.searchsorted(rows, rows) < longest])
            pairs, pair_counts = pairs[kept], pair_counts[kept]
        firsts = group_starts(pairs >> _FEATURE_BITS)
        offsets = np.append(firsts, len(pairs)).astype(np.int32)
        columns = (pairs & (1 << _FEATURE_BITS) - 1).astype(np.int32), pair_counts.astype(np.float32)
        lists = [pa.ListArray.from_arrays(offsets, column) for column in columns]
        ids = (pairs[firsts] >> _FEATURE_BITS).astype(np.int32)
        yield pa.record_batch([ids, *lists], names=["word", "features", "counts"])

    return gather(sentences.mapInArrow(count, PACKED), buckets, as_rows, _SCHEMA)


def as_matrix(rows: pa.Table | pa.RecordBatch, feature_words: int) -> scipy.sparse.csr_array:
    offsets = np.concatenate([[0], np.cumsum(pc.list_value_length(rows["features"]).to_numpy())])
    features, counts = (pc.list_flatten(rows[name]).to_numpy() for name in ("features", "counts"))
    return scipy.sparse.csr_array((counts, features, offsets), shape=(len(rows), feature_count(feature_words)))
