"""Compares a new model with an earlier one on sentences that neither trained on, and keeps what that takes."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.intervals import paired_difference
from lexitag.evaluation.predicting import counts_all_layers, entity_pairs
from lexitag.evaluation.scores import Scores, score_spans
from lexitag.tagger.model import Model

HASHES = "trained.npy"
"""The last of the folder's files to be written."""
_MODEL = "before-refit"
_CHANCE = 0.1
"""A difference is beyond chance if a one-sided paired test gives it a lower probability than this."""
_FEWEST_FOUND = 5
"""A type is lost if the old model finds this many of it on dev, and the new one none."""


class Contestant(NamedTuple):
    model: Model
    """The model itself or, if it was refitted on the held-out sentences too, the one from before that."""
    trained_on: Callable[[Sentence], bool]

    @classmethod
    def read(cls, folder: Path, model: Callable[[], Model]) -> Self:
        hashes = set(np.load(folder / HASHES).tolist())
        own = Model.load(folder / _MODEL) if (folder / _MODEL).is_dir() else model()
        return cls(own, lambda sentence: sentence_hash(sentence) in hashes)


def write_contestant(folder: Path, train: Dataset, before_refit: Model | None) -> None:
    np.save(folder / HASHES, np.unique(list(map(sentence_hash, train.sentences))))
    if before_refit:
        before_refit.save(folder / _MODEL)


def unseen_scores(contestants: list[Contestant], dev: Dataset) -> list[Scores] | None:
    """Each model's scores on the dev sentences that none of them trained on, or None if there are none."""
    unseen = [
        n for n, sentence in enumerate(dev.sentences) if not any(each.trained_on(sentence) for each in contestants)
    ]
    if not unseen:
        return None
    is_nested = any(counts_all_layers(each.model, dev) for each in contestants)
    found = (entity_pairs(each.model, dev) for each in contestants)
    gold = [[*units_of(each.labels, dev.scheme), *each.inner[: None if is_nested else 0]] for each in dev.sentences]
    return [score_spans((gold[n], pairs[n][1]) for n in unseen) for pairs in found]


def objection(new: Scores, old: Scores, margin: float, allows_for_chance: bool) -> str | None:
    """Why a new model may not follow an old one with these scores on the same sentences, or None if it may.

    The best of many models owes part of its score to luck. So against that one, the loss must also be beyond chance.
    """
    is_real = not allows_for_chance or paired_difference(old, new).p_value < 2 * _CHANCE
    if 100 * (old.f1 - new.f1) > margin + 1e-9 and is_real:
        return f"scores {100 * new.f1:.2f} on dev, against {100 * old.f1:.2f}"
    for name, counts in old.by_type.items():
        if counts.correct >= _FEWEST_FOUND and not new.by_type[name].correct:
            return f"finds no {name} on dev, against {counts.correct:,}"
    return None


def is_better(new: Scores, old: Scores) -> bool:
    """Whether a new model's lead on the same sentences is beyond chance."""
    return new.f1 > old.f1 and paired_difference(old, new).p_value < 2 * _CHANCE
