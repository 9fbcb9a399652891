"""Context vectors: count each word's contexts, score them, and keep the most significant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame

from lexitag.lexicon.induction.counting import PACKED, Keys, Values, bucket_count, gather, group_starts, scatter, tally
from lexitag.lexicon.induction.settings import ContextKind, ThesaurusSettings
from lexitag.lexicon.induction.vocabulary import token_runs

ANY = -3
"""A wildcard for one side of a context: (w, ANY) is "after w", and (ANY, w) is "before w"."""

ID_BITS = 21
"""The bits of one word id, chosen so that a word and the two sides of its context fit in one int64."""
ID_MASK = (1 << ID_BITS) - 1

_SCHEMA = "word int, before array<int>, after array<int>, significance array<float>"

Measure = Callable[[Values, Values, Values, float], Values]
"""Significance from the counts of the pair, the word, the context and all tokens."""


def lmi(pair: Values, word: Values, context: Values, total: float) -> Values:
    """Lexicographer's mutual information."""
    return pair * np.log2(pair * total / (word * context))


def log_likelihood(pair: Values, word: Values, context: Values, total: float) -> Values:
    """Dunning's G², negated where the pair is rarer than chance."""

    def term(count: Values, row: Values, column: Values) -> Values:
        return count * np.log(np.maximum(count, 1) * total / np.maximum(row * column, 1))

    cells = (
        term(pair, word, context)
        + term(word - pair, word, total - context)
        + term(context - pair, total - word, context)
        + term(total - word - context + pair, total - word, total - context)
    )
    return 2 * cells * np.sign(pair * total - word * context)


@dataclass(frozen=True)
class Pruning:
    """Rules for which contexts a word keeps. A context of only one word is dropped, since it makes no words similar."""

    kinds: tuple[ContextKind, ...]
    measure: Measure
    min_significance: float
    min_pair_count: int
    max_context_words: int
    contexts_per_word: int
    first_word: int = 0
    """Words with lower ids serve as contexts, but get no vector."""

    @classmethod
    def for_thesaurus(cls, settings: ThesaurusSettings) -> "Pruning":
        limits = settings.min_pair_count, settings.max_context_words, settings.contexts_per_word
        return cls(settings.contexts, lmi, 0.0, *limits)


def context_vectors(sentences: DataFrame, counts: NDArray[np.int64], pruning: Pruning) -> DataFrame:
    """A row for each word that keeps a context: `word, before[], after[], significance[]`, strongest first."""
    spark = sentences.sparkSession
    buckets = bucket_count(spark, int(counts.sum()) * len(pruning.kinds) // 2)
    word_counts = spark.sparkContext.broadcast(counts.astype(np.float64))

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for run in token_runs(batches):
            for kind in set(pruning.kinds):
                pairs, pair_counts = tally(_pairs(run, kind))
                yield from scatter(pairs, pair_counts, pairs >> ID_BITS, buckets)

    def score(pairs: Keys, pair_counts: Values) -> Iterator[pa.RecordBatch]:
        words, contexts, significance = _score_pairs(pairs, pair_counts, word_counts.value, pruning)
        return scatter(words << 2 * ID_BITS | contexts, significance, words, buckets)

    def keep_strongest(pairs: Keys, significance: Values) -> Iterator[pa.RecordBatch]:
        yield _keep_top_contexts(pairs, significance, pruning.contexts_per_word)

    scored = gather(sentences.mapInArrow(count, PACKED), buckets, score, PACKED)
    return gather(scored, buckets, keep_strongest, _SCHEMA)


def context_keys(before: NDArray[np.integer] | int, after: NDArray[np.integer] | int) -> Keys:
    return (np.asarray(before, np.int64) - ANY) << ID_BITS | (np.asarray(after, np.int64) - ANY)


def _pairs(run: NDArray[np.int32], kind: ContextKind) -> Keys:
    """Return a packed (context, word) key for each known word in the run."""
    places = np.flatnonzero(run >= 0)
    before = ANY if kind == "right" else run[places - 1]
    after = ANY if kind == "left" else run[places + 1]
    return context_keys(before, after) << ID_BITS | run[places]


def _score_pairs(pairs: Keys, pair_counts: Values, word_counts: Values, pruning: Pruning) -> tuple[Keys, Keys, Values]:
    """Score all pairs of some contexts by their unpruned counts. Return the significant words, contexts and scores."""
    words, contexts = pairs & ID_MASK, pairs >> ID_BITS
    firsts = group_starts(contexts)
    sizes = np.diff(firsts, append=len(pairs))
    eligible = (pair_counts >= pruning.min_pair_count) & (words >= pruning.first_word)
    spread = np.add.reduceat(eligible, firsts, dtype=np.int32)
    kept = np.flatnonzero(eligible & np.repeat((spread > 1) & (spread <= pruning.max_context_words), sizes))
    context_counts = np.repeat(np.add.reduceat(pair_counts, firsts), sizes)
    scores = pruning.measure(pair_counts[kept], word_counts[words[kept]], context_counts[kept], word_counts.sum())
    significant = scores > pruning.min_significance
    return words[kept[significant]], contexts[kept[significant]], scores[significant]


def _keep_top_contexts(pairs: Keys, significance: Values, per_word: int) -> pa.RecordBatch:
    """Keep each word's best contexts, from its sorted pairs. Ties go to the lower context, so runs agree."""
    words, scores = pairs >> 2 * ID_BITS, significance.astype(np.float32)
    order = np.argsort((words << 32) - scores.view(np.int32), kind="stable")  # positive floats sort as their bits do
    firsts = group_starts(words)
    sizes = np.diff(firsts, append=len(pairs))
    kept = order[np.arange(len(pairs)) - np.repeat(firsts, sizes) < per_word]
    offsets = np.concatenate([[0], np.cumsum(np.minimum(sizes, per_word))]).astype(np.int32)
    before, after = ((pairs[kept] >> shift & ID_MASK).astype(np.int32) + ANY for shift in (ID_BITS, 0))
    lists = [pa.ListArray.from_arrays(offsets, values) for values in (before, after, scores[kept])]
    return pa.record_batch([words[firsts].astype(np.int32), *lists], names=["word", "before", "after", "significance"])
