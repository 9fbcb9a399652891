"""What is kept beside a model, so that it can be compared with a later one on sentences that neither trained on."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.predicting import predictions
from lexitag.evaluation.scores import score
from lexitag.tagger.model import Model

HASHES = "trained.npy"
"""The last of the folder's files to be written."""
_MODEL = "before-refit"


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


def unseen_f1(contestants: list[Contestant], dev: Dataset) -> list[float] | None:
    """Each model's F1 in points on the dev sentences that none of them trained on, or None if there are none."""
    unseen = [
        n for n, sentence in enumerate(dev.sentences) if not any(each.trained_on(sentence) for each in contestants)
    ]
    if not unseen:
        return None
    predicted, gold = [predictions(each.model, dev) for each in contestants], dev.subset(unseen).labels
    return [round(100 * score(gold, [labels[n] for n in unseen], dev.scheme).f1, 2) for labels in predicted]
