"""Field segmentation of Cora's citations: the models of Grenager, Klein and Manning, and ours."""

from collections.abc import Callable, Iterator
from pathlib import Path
from string import punctuation

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.accuracy.hmm import trained, words_of
from benchmarks.tables import print_table
from lexitag.data.formats.files import text_lines
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate
from lexitag.tagger.model import Model

SEEDS = 5
DEFAULT_SEEDS = 20
PUBLISHED = {"start": "random", "verbatim": True, "raw_weight": 1}
"""What makes each of our models the paper's."""
DIAGONAL = {"transitions": "diagonal", "boundary": "none"}
UNSUPERVISED = {
    "commonest field": ({"states": 1, "iterations": 1}, 27.9),
    "segment and cluster": ({"transitions": "segments"}, 46.5),
    "learned transitions": ({"transitions": "learned", "boundary": "none"}, 49.7),
    "diagonal transitions": (DIAGONAL, 66.3),
    "+ hierarchical, learned": (DIAGONAL | {"common": "learned"}, 39.1),
    "+ hierarchical, given": (
        DIAGONAL | {"common": "given", "common_words": [*ENGLISH_STOP_WORDS, *punctuation]},
        62.1,
    ),
    "+ boundary, learned": (DIAGONAL | {"boundary": "learned"}, 64.3),
    "+ boundary, given": (DIAGONAL | {"boundary": "given"}, 68.2),
}
SUPERVISED = {(100, 0): 72.5, (20, 0): 65.2, (20, 300): 71.3}
"""By the numbers of labelled and of unlabelled records."""


def one_to_one(model: Model, data: Dataset) -> float:
    """Accuracy under the best mapping that gives no two states the same field."""
    pairs = contingency_matrix(np.concatenate(data.labels), np.concatenate(model.predict(data.sentences)))
    return pairs[linear_sum_assignment(pairs, maximize=True)].sum() / pairs.sum()


def compare(data: Path) -> None:
    train, test = (read_labelled(data / f"fields/citations-{name}.conll") for name in ("train", "test"))

    def accuracies(settings: dict, seeds: int = SEEDS) -> np.ndarray:
        """[seed, mapping]"""
        models = (
            trained("fields", None, words_of(train, test), seed, **{"states": 13} | settings) for seed in range(seeds)
        )
        return 100 * np.array([[evaluate(model, test).accuracy, one_to_one(model, test)] for model in models])

    print_table(
        f"fields, without labels: token accuracy on Cora's test set, mean of {SEEDS} seeds",
        ["Model", "Paper", "Its settings, many-to-one", "One-to-one", "Ours, many-to-one", "One-to-one"],
        (
            [name, paper, *accuracies(settings | PUBLISHED).mean(axis=0), *accuracies(settings).mean(axis=0)]
            for name, (settings, paper) in UNSUPERVISED.items()
        ),
    )
    found = accuracies({}, DEFAULT_SEEDS)
    summaries: dict[str, Callable] = {"mean": np.mean, "lowest": np.min, "highest": np.max}
    rows = ([name, *summary(found, axis=0)] for name, summary in summaries.items())
    print_table(f"The default, over {DEFAULT_SEEDS} seeds", ["", "Many-to-one", "One-to-one"], rows)
    unlabelled = [line.split() for line in text_lines(data / "fields/citations-unlabelled.txt")]
    header = ["Labelled and unlabelled records", "Paper", "Its settings", "Ours"]
    print_table(f"With labels, mean of {SEEDS} samples", header, _with_labels(train, unlabelled, test))


def _with_labels(train: Dataset, unlabelled: list, test: Dataset) -> Iterator[list]:
    for (count, raw_count), paper in SUPERVISED.items():
        found = []
        for random in map(np.random.default_rng, range(SEEDS)):
            labelled = train.subset(random.permutation(len(train.sentences))[:count])
            raw = [unlabelled[place] for place in random.permutation(len(unlabelled))[:raw_count]]
            models = (
                trained("fields", labelled, raw, **settings) for settings in (PUBLISHED | {"boundary": "none"}, {})
            )
            found.append([100 * evaluate(model, test).accuracy for model in models])
        yield [f"{count} and {raw_count}", paper, *np.mean(found, axis=0)]
