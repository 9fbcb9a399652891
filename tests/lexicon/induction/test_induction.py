import math
from collections import Counter, defaultdict
from itertools import combinations

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from chinese_whispers import chinese_whispers as published_whispers
from sklearn.metrics import adjusted_rand_score

from lexitag.lexicon.induction.chinese_whispers import chinese_whispers
from lexitag.lexicon.induction.contexts import ANY, Pruning, context_vectors
from lexitag.lexicon.induction.settings import ThesaurusSettings, VocabularySettings
from lexitag.lexicon.induction.thesaurus import Grid, similar_words
from lexitag.lexicon.induction.vocabulary import EDGE, UNKNOWN, number_words


def thesaurus_by_dictionaries(sentences, settings):
    sentences = set(map(tuple, sentences))
    counts = Counter(word for sentence in sentences for word in sentence)
    holders = Counter(word for sentence in sentences for word in set(sentence))
    words = sorted((word for word in counts if holders[word] >= 2), key=lambda word: (-counts[word], word))
    ids, total, pairs = (
        {word: place for place, word in enumerate(words)},
        sum(counts[word] for word in words),
        Counter(),
    )
    for sentence in sentences:
        row = [EDGE, *(ids.get(word, UNKNOWN) for word in sentence), EDGE]
        for before, word, after in zip(row, row[1:], row[2:], strict=False):
            contexts = {"left": (before, ANY), "right": (ANY, after), "both": (before, after)}
            pairs.update((word, contexts[kind]) for kind in settings.contexts if word >= 0)
    seen, spread, scored = Counter(), Counter(), defaultdict(list)
    for (_, context), count in pairs.items():
        seen[context] += count
        spread[context] += count >= settings.min_pair_count
    for (word, context), count in pairs.items():
        lmi = count * math.log2(count * total / (counts[words[word]] * seen[context]))
        if lmi > 0 and count >= settings.min_pair_count and 1 < spread[context] <= settings.max_context_words:
            scored[word].append((-np.float32(lmi), context))
    kept = {
        word: {context for _, context in sorted(rows)[: settings.contexts_per_word]} for word, rows in scored.items()
    }
    ranked = {
        word: sorted((-len(own & kept[other]), other) for other in kept if other != word and own & kept[other])
        for word, own in kept.items()
    }
    return {word: [(other, -shared) for shared, other in rows[:5]] for word, rows in ranked.items() if rows}


@pytest.mark.parametrize(
    ("seed", "given", "block_pairs"), [(0, {}, 10**6), (1, {"contexts": ["left", "right"], "min_pair_count": 2}, 150)]
)
def test_the_thesaurus_equals_dictionary_counting_also_in_blocks(spark, seed, given, block_pairs):
    random = np.random.default_rng(seed)
    sentences = [[f"w{number % 150}" for number in random.zipf(1.3, random.integers(1, 9))] for _ in range(900)]
    settings = ThesaurusSettings(max_context_words=25, contexts_per_word=12, **given)
    vocabulary, encoded = number_words(
        spark.createDataFrame(pa.table({"file": ["raw"] * len(sentences), "tokens": sentences})).repartition(3),
        VocabularySettings(),
    )
    vectors = context_vectors(encoded, vocabulary.counts, Pruning.for_thesaurus(settings)).checkpoint()
    assert (sum(len(row.before) for row in vectors.collect()) > block_pairs) == (seed == 1)
    ours = {
        row.word: list(zip(row.similar, row.shared, strict=True))
        for row in similar_words(vectors, 5, block_pairs).collect()
    }
    assert len(ours) > 30
    assert ours == thesaurus_by_dictionaries(sentences, settings)


@pytest.mark.parametrize(("pairs", "cores"), [(0, 1), (10, 2), (125, 2), (125, 100), (10, 100), (10_000, 100)])
def test_blocks_and_groups_keep_to_the_limit_and_use_most_cores(pairs, cores):
    blocks, groups = Grid.of(pairs, 20, cores)
    assert pairs / min(blocks, groups) <= 20
    assert blocks * groups >= 0.8 * cores


def test_both_forms_of_chinese_whispers_recover_planted_clusters_and_settle_small_graphs(spark):
    groups = [range(10), range(10, 20), range(20, 30), range(30, 32), range(32, 35), range(35, 41)]
    edges = [(*pair, 3) for group in groups[:5] for pair in combinations(group, 2)]
    edges += [(35, leaf, 1) for leaf in range(36, 41)] + [(0, 10, 2), (11, 20, 2), (21, 1, 2)]
    frame = spark.createDataFrame(edges, "source int, target int, weight int")
    in_memory, in_frames = (dict(map(tuple, chinese_whispers(frame, 40, limit, 0).collect())) for limit in (10**6, 0))
    assert in_memory == in_frames
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    published = published_whispers(graph, seed=0)
    ours = [in_memory[node] for node in range(41)]
    assert adjusted_rand_score(ours, [number for number, group in enumerate(groups) for _ in group]) == 1
    assert adjusted_rand_score(ours, [published.nodes[node]["label"] for node in range(41)]) == 1
