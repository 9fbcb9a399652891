"""Spectral word vectors and clusters (Stratos et al. 2014): the leading singular vectors of window counts, and k-means.

The projection and the centres are learned from the commonest words, a matrix of bounded size. Tasks then place
every word of the vocabulary.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from threadpoolctl import threadpool_limits

from lexitag.lexicon.clustering import k_means, nearest_centres
from lexitag.lexicon.induction.settings import ClusterSettings
from lexitag.lexicon.induction.windows import as_matrix, window_counts
from lexitag.lexicon.vectors import Floats, unit_rows
from lexitag.spark_runtime.versions import to_arrow

_FEATURE_WORDS = 10_000
"""This many of the commonest words are counted at one and two places away."""
_FITTED_WORDS = 40_000
"""The projection and the centres are learned from this many of the commonest words."""
_LONGEST_ROW = 2000


class Space(NamedTuple):
    projection: Floats
    """The matrix that turns the square roots of a word's window counts into its vector."""
    centres: dict[str, Floats]
    """The cluster centres of each partition, as unit vectors."""

    def columns(self, counts: scipy.sparse.csr_array) -> dict[str, Any]:
        """For each row of window counts, its cluster in each partition and its unit `vector`."""
        vectors = counts.sqrt() @ self.projection
        found = {name: nearest_centres(vectors, centres).astype(np.int16) for name, centres in self.centres.items()}
        offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
        return {**found, "vector": pa.ListArray.from_arrays(offsets, unit_rows(vectors).ravel())}


def spectral_clusters(
    sentences: DataFrame, words: list[str], counts: NDArray[np.int64], settings: ClusterSettings, seed: int
) -> DataFrame:
    """Return each word's vector and clusters: `id, word`, a column for each of `settings.names`, and `vector`."""
    features = min(_FEATURE_WORDS, len(words))
    rows = window_counts(sentences, counts, len(words), features, _LONGEST_ROW).checkpoint()
    common = to_arrow(rows.where(F.col("word") < _FITTED_WORDS)).sort_by("word")
    space = learn_space(as_matrix(common, features), settings, seed)
    shared = sentences.sparkSession.sparkContext.broadcast((space, pa.array(words, pa.string())))

    def place(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        space, spellings = shared.value
        for batch in batches:
            found = space.columns(as_matrix(batch, features))
            yield pa.record_batch({"id": batch["word"], "word": spellings.take(batch["word"]), **found})

    clusters = [f"{name} short" for name in settings.names]
    return rows.mapInArrow(place, ", ".join(["id int", "word string", *clusters, "vector array<float>"]))


def learn_space(counts: scipy.sparse.csr_array, settings: ClusterSettings, seed: int) -> Space:
    """Fit the projection and the centres. It uses one thread, so the result does not depend on the number of cores."""
    from sklearn.utils.extmath import randomized_svd  # it takes a second, which a run that skips this stage is spared

    # matrix[w, c] = sqrt(n(w, c)) / sqrt(sqrt(n(w)) sqrt(n(c)))
    by_word, by_feature = (np.maximum(counts.sum(axis=axis), 1) ** np.float32(-0.25) for axis in (1, 0))
    matrix = scipy.sparse.diags_array(by_word) @ counts.sqrt() @ scipy.sparse.diags_array(by_feature)
    with threadpool_limits(1):
        rank = min(settings.dimensions, *matrix.shape)
        _, strengths, directions = randomized_svd(matrix, rank, n_iter=3, random_state=seed)
        projection = np.ascontiguousarray(by_feature[:, None] * directions.T / np.maximum(strengths, 1e-4), np.float32)
        vectors = counts.sqrt() @ projection
        random = np.random.default_rng(seed)
        centres = {name: k_means(vectors, size, random) for name, size in settings.names.items()}
    return Space(projection, centres)
