"""Probable mistakes in a labelled file: where a model that never saw the sentence is sure of something else."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.errors import LexitagError
from lexitag.features.pool import Pool
from lexitag.models.crf.engines import train_chain
from lexitag.models.crf.settings import CrfSettings
from lexitag.models.crf.training import Prepared
from lexitag.text.sentence import Dataset

_FOLDS = 5


class Doubt(NamedTuple):
    sentence: int
    start: int
    end: int
    proposed: list[str]
    log_odds: float
    """Of the proposed labels against the file's."""


def doubts(data: Dataset, pool: Pool, settings: CrfSettings, seed: int) -> list[Doubt]:
    """The strongest first. Folds are dealt out in turn, since a name's other mentions are good evidence."""
    if len(data.sentences) < _FOLDS:
        raise LexitagError(f"an audit needs at least {_FOLDS} sentences.", data.source)
    encoder, states, examples = Prepared.of(data, pool)
    slots, found = encoder.layout.slots(), []
    folds = np.arange(len(data.sentences)) % _FOLDS
    for fold in range(_FOLDS):
        chain = train_chain(examples.subset(folds != fold), slots, states, settings, seed)
        table = examples.subset(folds == fold).table
        path = chain.decode(table, slots)
        gains = chain.path_scores(table, slots, path) - chain.path_scores(table, slots, examples.gold)
        for number, first, last in zip(np.flatnonzero(folds == fold).tolist(), table.starts, table.ends, strict=True):
            for start, end in _stretches(path[first:last] != examples.gold[first:last]):
                gain = float(gains[first + start : min(first + end + 1, last)].sum())
                found.append(
                    Doubt(number, start, end, states.written[path[first + start : first + end]].tolist(), gain)
                )
    # Odds for each step into or out of a token: their sum would put every long, unusual name first.
    return sorted(found, key=lambda doubt: -doubt.log_odds / (doubt.end - doubt.start + 1))


def _stretches(flags: NDArray[np.bool_]) -> Iterator[list[int]]:
    return iter(np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist())
