"""The two ways to train a CRF. Each gives the same kind of model."""

from collections import deque

import numpy as np

from lexitag import limits
from lexitag.errors import LexitagError
from lexitag.kernels.lanes import padded
from lexitag.tagger.crf.adagrad import train_adagrad
from lexitag.tagger.crf.decoding import Crf, Examples
from lexitag.tagger.crf.likelihood import Problem, solutions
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
    table = examples.table
    one_link = np.zeros((1, 1), np.int32)
    gold = examples.gold[table.token_rows()]
    problem = Problem(table.attributes(slots), slots.attribute_count, one_link, 1, gold, table.bounds(), states.allowed)
    last = deque(solutions(problem, settings.l1, settings.l2, settings.iterations), maxlen=1)[0]
    return Crf.of(states, last.weights, np.vstack([last.link_weights[0], np.zeros((2, len(states)))]))
