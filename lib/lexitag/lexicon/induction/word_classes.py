"""Unsupervised parts of speech (Biemann 2006): two partitions of the vocabulary, merged into one lexicon."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from threadpoolctl import threadpool_limits

from lexitag.lexicon.class_affixes import likeliest
from lexitag.lexicon.classes import MOST_CLASSES
from lexitag.lexicon.induction.chinese_whispers import chinese_whispers, whisper_in_memory
from lexitag.lexicon.induction.contexts import Pruning, context_vectors, log_likelihood
from lexitag.lexicon.induction.counting import tally
from lexitag.lexicon.induction.settings import ClassSettings
from lexitag.lexicon.induction.thesaurus import similar_words
from lexitag.lexicon.induction.vocabulary import EDGE, UNKNOWN, token_runs
from lexitag.lexicon.induction.windows import OFFSETS, as_matrix, window_counts
from lexitag.spark_runtime.versions import from_arrow, to_arrow

Labels = NDArray[np.int64]
"""A cluster for each word of the vocabulary, or -1."""

_LEAST_TARGET_COUNT = 10
_FEATURE_WORDS = 200
"""A context vector counts this many of the commonest words."""
_NEIGHBOURS = 20
_LINKED_SHARE = 0.6
"""The cosine threshold is set so that this share of the target words get an edge."""
_SIGNIFICANT = 3.84
_PROFILE_SIZE = 400
_LEAST_SHARED = 2
_LEAST_RARE_CLASS = 5


class Nearest(NamedTuple):
    """For each target word, the others with the highest cosines."""

    words: NDArray[np.int64]
    cosines: NDArray[np.float32]


def class_lexicon(
    sentences: DataFrame, counts: NDArray[np.int64], settings: ClassSettings, block_pairs: int, seed: int
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Each word's classes and their shares, as `WordClasses` holds them. Classes are numbered by falling frequency."""
    nearest = _nearest_by_context(sentences, counts, settings)
    frequent = _partition(_strong_edges(nearest, settings.neighbours, sentences), len(counts), settings, seed)
    rare = _partition(_profile_edges(sentences, counts, settings, block_pairs), len(counts), settings, seed)
    merged = _merge(frequent, rare, len(nearest.words), settings.rounds, seed)
    alone = np.flatnonzero(merged[:_FEATURE_WORDS] < 0)
    merged[alone] = merged.max(initial=0) + 1 + np.arange(len(alone))
    return _with_ambiguous_words(_number_by_frequency(merged, counts), nearest)


def class_trigrams(sentences: DataFrame, classes: NDArray[np.int16], class_count: int) -> DataFrame:
    """Count trigrams of classes as `first, second, third, count`. The class `class_count` is a sentence's edge."""
    lookup = np.concatenate([classes, [0, 0]]).astype(np.int64)
    lookup[[EDGE, UNKNOWN]] = class_count, -1
    shared, size = sentences.sparkSession.sparkContext.broadcast(lookup), class_count + 1

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for run in token_runs(batches):
            tags = shared.value[run]
            first, second, third = tags[:-2], tags[1:-1], tags[2:]
            inside = (second != class_count) | (third != class_count) & (first == class_count)
            known = (first >= 0) & (second >= 0) & (third >= 0) & inside
            keys, seen = tally(((first * size + second) * size + third)[known])
            columns = [part.astype(np.int32) for part in np.unravel_index(keys, (size, size, size))]
            yield pa.record_batch([*columns, seen.astype(np.int64)], names=["first", "second", "third", "count"])

    partial = sentences.mapInArrow(count, "first int, second int, third int, count long")
    return partial.groupBy("first", "second", "third").agg(F.sum("count").alias("count"))


def _nearest_by_context(sentences: DataFrame, counts: NDArray[np.int64], settings: ClassSettings) -> Nearest:
    from sklearn.preprocessing import normalize  # it takes a second, which a run that skips this stage is spared

    targets = min(settings.target_words, int((counts >= _LEAST_TARGET_COUNT).sum()))
    width = min(_NEIGHBOURS, targets - 1)
    if width < 1:
        return Nearest(np.zeros((0, 1), np.int64), np.zeros((0, 1), np.float32))
    rows = to_arrow(window_counts(sentences, counts, targets, _FEATURE_WORDS)).sort_by("word")
    vectors = np.sqrt(as_matrix(rows, _FEATURE_WORDS).toarray())
    vectors.reshape(targets, len(OFFSETS), -1)[:, :, UNKNOWN - EDGE] = 0
    vectors = normalize(vectors)
    nearest = Nearest(np.empty((targets, width), np.int64), np.empty((targets, width), np.float32))
    with threadpool_limits(1):
        for start in range(0, targets, 1000):
            cosines = vectors[start : start + 1000] @ vectors.T
            np.fill_diagonal(cosines[:, start:], -1)
            best = nearest.words[start : start + 1000] = np.argpartition(-cosines, width - 1)[:, :width]
            nearest.cosines[start : start + 1000] = np.take_along_axis(cosines, best, axis=1)
    return nearest


def _strong_edges(nearest: Nearest, neighbours: int, sentences: DataFrame) -> DataFrame:
    """Return edges from each word to its nearest few, with the weight 10 / (1 - cosine) as an integer."""
    threshold = np.quantile(nearest.cosines.max(axis=1), 1 - _LINKED_SHARE) if len(nearest.words) else 1
    ranks = np.argsort(-nearest.cosines, kind="stable").argsort()
    sources, places = np.nonzero((nearest.cosines >= max(threshold, 1e-6)) & (ranks < neighbours))
    weights = 10 / np.maximum(1 - nearest.cosines[sources, places], 0.01)
    edges = {"source": sources, "target": nearest.words[sources, places], "weight": weights.astype(np.int64)}
    return from_arrow(sentences.sparkSession, pa.table(edges))


def _profile_edges(
    sentences: DataFrame, counts: NDArray[np.int64], settings: ClassSettings, block_pairs: int
) -> DataFrame:
    """Return edges between rarer words that share significant neighbours on both the left and the right."""
    pruning = Pruning(("left", "right"), log_likelihood, _SIGNIFICANT, 1, 1000, _PROFILE_SIZE, settings.rare_rank)
    profiles = context_vectors(sentences, counts, pruning).drop("significance").checkpoint()
    similar = similar_words(profiles, settings.neighbours, block_pairs, both_sides=True)
    links = similar.select(F.col("word").alias("source"), F.inline(F.arrays_zip("similar", "shared")))
    return links.where(F.col("shared") >= _LEAST_SHARED).toDF("source", "target", "weight")


def _partition(edges: DataFrame, word_count: int, settings: ClassSettings, seed: int) -> Labels:
    found = to_arrow(chinese_whispers(edges, settings.rounds, settings.driver_edges, seed))
    labels = np.full(word_count, -1, np.int64)
    labels[found["node"].to_numpy()] = found["label"].to_numpy()
    return labels


def _merge(frequent: Labels, rare: Labels, targets: int, rounds: int, seed: int) -> Labels:
    """Merge two partitions by clustering their clusters, linked by shared words. Target words use `frequent` only."""
    size = len(frequent)
    both = (frequent >= 0) & (rare >= 0)
    pairs, common = np.unique(np.stack([frequent[both], rare[both] + size]), axis=1, return_counts=True)
    strong = common >= _LEAST_SHARED
    nodes, labels = whisper_in_memory(pairs[0, strong], pairs[1, strong], common[strong], rounds, seed)
    joined = np.arange(2 * size)
    joined[nodes] = labels
    large = np.bincount(rare + 1, minlength=size + 1)[rare + 1] >= _LEAST_RARE_CLASS
    by_profile = np.where((rare >= 0) & large & (np.arange(size) >= targets), joined[rare + size], -1)
    return np.where(frequent >= 0, joined[frequent], by_profile)


def _number_by_frequency(labels: Labels, counts: NDArray[np.int64]) -> Labels:
    weights = np.bincount(labels + 1, counts, minlength=1)[1:]
    order = np.argsort(-weights, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(weights))]
    numbers = np.full(len(weights) + 1, -1)
    numbers[order] = np.arange(len(order))
    return numbers[labels]


def _with_ambiguous_words(classes: Labels, nearest: Nearest) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """Return each word's classes and shares. An unclustered target word gets the classes of its nearest words."""
    left_out = np.flatnonzero(classes[: len(nearest.words)] < 0)
    theirs = classes[nearest.words[left_out]]
    rows, places = np.nonzero((theirs >= 0) & (nearest.cosines[left_out] > 0))
    cells, cell_of = np.unique(left_out[rows] * MOST_CLASSES + theirs[rows, places], return_inverse=True)
    votes = np.bincount(cell_of, nearest.cosines[left_out[rows], places].astype(np.float64) ** 8)
    sure = np.flatnonzero(classes >= 0)
    words, candidates = np.r_[sure, cells // MOST_CLASSES], np.r_[classes[sure], cells % MOST_CLASSES]
    return likeliest(words, candidates, np.r_[np.ones(len(sure)), votes], len(classes))
