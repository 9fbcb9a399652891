"""Maximum-entropy and SVM taggers: scikit-learn classifiers that see a token's attributes and the previous label."""

import warnings
from typing import ClassVar

import numpy as np

from lexitag.tagger.crf.decoding import Crf, Examples
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.table import Slots

_LEAST_COUNT = 2
_MARGIN_TO_LOG_ODDS = 3.0
_UNSEEN_STATE = -10.0


class MaxentTagger(CrfTagger):
    kind: ClassVar[str] = "maxent"


class SvmTagger(CrfTagger):
    kind: ClassVar[str] = "svm"


def train_maxent(examples: Examples, slots: Slots, states: States, _: object, seed: int) -> Crf:
    return _train_classifier("maxent", examples, slots, states, seed)


def train_svm(examples: Examples, slots: Slots, states: States, _: object, seed: int) -> Crf:
    return _train_classifier("svm", examples, slots, states, seed)


def _train_classifier(kind: str, examples: Examples, slots: Slots, states: States, seed: int) -> Crf:
    """Train a classifier. Its weights for the previous label become transitions, so Viterbi can decode it."""
    import scipy.sparse
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    from lexitag.tagger.crf.engines import check_size

    check_size(slots.attribute_count * len(states))
    examples = examples.certain_runs(states)
    table, count = examples.table, slots.attribute_count
    gold = examples.gold[table.token_rows()]
    previous = np.roll(gold, 1)
    previous[table.bounds()[:-1]] = len(states)
    attributes = np.column_stack([table.attributes(slots), count + previous])
    rows = np.arange(0, attributes.size + 1, attributes.shape[1], dtype=np.int32)
    matrix = scipy.sparse.csr_array((np.ones(attributes.size, np.float32), attributes.ravel(), rows))
    matrix.sum_duplicates()
    used = np.flatnonzero(matrix.sum(axis=0) >= min(_LEAST_COUNT, len(gold)))
    weights = np.zeros((count + len(states) + 1, len(states)), np.float32)
    weights[0] = _UNSEEN_STATE * ~np.isin(np.arange(len(states)), gold)
    if len(np.unique(gold)) > 1:
        classifier = (
            LinearSVC(C=0.05, tol=0.05, fit_intercept=False, dual=True, random_state=seed)
            if kind == "svm"
            else LogisticRegression(C=1.0, solver="saga", max_iter=15, fit_intercept=False, random_state=seed)
        )
        with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
            classifier.fit(matrix[:, used], gold)
        learned = classifier.coef_.T * (_MARGIN_TO_LOG_ODDS if kind == "svm" else 1)
        classes = classifier.classes_[-learned.shape[1] :]  # of two classes, only the second has weights
        weights[np.ix_(used, classes)] = learned
    return Crf.of(states, weights[:count], np.vstack([weights[count:], np.zeros(len(states))]), local=True)
