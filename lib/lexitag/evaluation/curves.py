"""What raw text adds: learning curves, and the gain from each kind of lexical feature. All scores are on dev."""

import os
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.intervals import Difference, paired_difference
from lexitag.evaluation.scores import Scores, score
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset, fit
from lexitag.tagger.features.lexical import FAMILIES, family_of
from lexitag.tagger.features.pool import Pool

SHARES = (0.1, 0.25, 0.5, 1.0)
_MOST_THREADS = 4


class Point(NamedTuple):
    share: float
    tokens: int
    spelling: Scores
    with_lexicon: Scores | None


class Gain(NamedTuple):
    family: str
    scores: Scores
    difference: Difference
    """The gain in F1 over a model with spelling features alone."""


class LearningCurves:
    """Trains on samples of a training set, with and without each family of lexicon features, and scores on dev."""

    def __init__(self, train: Dataset, dev: Dataset, pool: Pool, kind: str, settings: CrfSettings, seed: int) -> None:
        self._kind = kind
        self._train, self._dev, self._settings, self._seed = train, dev, settings, seed
        self._encoded = EncodedDataset.of(train, pool)
        self._table = self._encoded.encoder.encode(dev.sentences)
        lexical = pool.columns.lexical
        self._needs = [{family_of(name) for _, name in each.cells if name in lexical} for each in pool.templates]
        self._families = tuple(family for family in FAMILIES if any(family in needs for needs in self._needs))
        self._known: dict[tuple[float, tuple[str, ...]], Scores] = {}

    def curve(self, shares: Sequence[float] = SHARES) -> list[Point]:
        self._train_all([(share, families) for share in shares for families in ((), self._families)])
        return [
            Point(
                share,
                self._train.subset(self._sample(share)).token_count,
                self._known[share, ()],
                self._known[share, self._families] if self._families else None,
            )
            for share in shares
        ]

    def gains(self) -> list[Gain]:
        arms = {family: (family,) for family in self._families} | {"all of them": self._families}
        self._train_all([(1.0, families) for families in [(), *arms.values()]])
        found = {name: self._known[1.0, families] for name, families in arms.items() if families}
        return [Gain(name, scores, paired_difference(self._known[1.0, ()], scores)) for name, scores in found.items()]

    def _sample(self, share: float) -> list[int]:
        return sample_of(self._train, share * self._train.token_count, self._seed).tolist()

    def _train_all(self, arms: list[tuple[float, tuple[str, ...]]]) -> None:
        new = [arm for arm in dict.fromkeys(arms) if arm not in self._known]
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
            self._known |= zip(new, threads.map(lambda arm: self._scores(*arm), new), strict=True)

    def _scores(self, share: float, families: Collection[str]) -> Scores:
        encoder, states, examples = self._encoded
        slots = encoder.layout.slots([place for place, needs in enumerate(self._needs) if needs.issubset(families)])
        crf = fit(self._kind, examples.subset(self._sample(share)), slots, states, self._settings, self._seed)
        predicted = self._table.by_sentence(states.written[crf.decode(self._table, slots)])
        return score(self._dev.labels, predicted, self._dev.scheme)
