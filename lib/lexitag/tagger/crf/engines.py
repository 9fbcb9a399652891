"""The three ways to train a CRF. Each gives the same kind of model."""

import tempfile
from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.kernels.lanes import aligned_zeros, padded
from lexitag.tagger.crf.adagrad import train_adagrad
from lexitag.tagger.crf.decoding import Crf, Examples, masked
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.table import Slots


def check_size(weight_count: int) -> None:
    if weight_count > limits.WEIGHTS:
        raise LexitagError(
            f"this model would have {weight_count:,} weights, and the limit is {limits.WEIGHTS:,}. Use fewer templates "
            "or labels, or leave out rare values with features.min_count (-f in crf-learn)."
        )


def train_crf(examples: Examples, slots: Slots, states: States, settings: CrfSettings, seed: int) -> Crf:
    check_size(slots.attribute_count * padded(len(states) - 1))
    if settings.engine == "compiled":
        return train_adagrad(examples, slots, states, settings, seed)
    examples = examples.certain_runs(states)
    weights, links = (_lbfgs if settings.engine == "lbfgs" else _crfsuite)(examples, slots, states, settings)
    pinned = aligned_zeros(len(weights), padded(len(states) - 1))
    pinned[:, : len(states) - 1] = weights[:, :-1] - weights[:, -1:]
    return Crf(states, pinned, masked(np.vstack([links, np.zeros((2, len(states)))]), states))


def _lbfgs(examples: Examples, slots: Slots, states: States, settings: CrfSettings) -> tuple[Floats, Floats]:
    from lexitag.tagger.crf.likelihood import Problem, solutions

    table = examples.table
    one_link = np.zeros((1, 1), np.int32)
    gold = examples.gold[table.token_rows()]
    problem = Problem(table.attributes(slots), slots.attribute_count, one_link, 1, gold, table.bounds(), states.allowed)
    last = deque(solutions(problem, settings.l1, settings.l2, settings.iterations), maxlen=1)[0]
    return last.weights, last.link_weights[0]


def _crfsuite(examples: Examples, slots: Slots, states: States, settings: CrfSettings) -> tuple[Floats, Floats]:
    import pycrfsuite

    table = examples.table
    attributes, gold = table.attributes(slots), examples.gold[table.token_rows()]
    options = {"c1": settings.l1, "c2": settings.l2, "max_iterations": settings.iterations}
    trainer = pycrfsuite.Trainer("lbfgs", options | {"feature.possible_transitions": True}, verbose=False)
    for start, end in pairwise(table.bounds()):
        trainer.append(attributes[start:end].astype(str).tolist(), gold[start:end].astype(str).tolist())
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(file := str(Path(scratch, "model")))
        with pycrfsuite.Tagger().open(file) as tagger:
            learned = tagger.info()
    weights = np.zeros((slots.attribute_count, len(states)), np.float32)
    links = np.zeros((len(states), len(states)), np.float32)
    for matrix, found in ((weights, learned.state_features), (links, learned.transitions)):
        for (row, state), weight in found.items():
            matrix[int(row), int(state)] = weight
    return weights, links
