"""A whole selection on Spark: the search on a sample, and then its finalists by cross-validation on more."""

import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of, sample_of
from lexitag.search.chromosome import Chromosome
from lexitag.search.evaluator import Evaluator, SparkEvaluator, Trial
from lexitag.search.finalists import finalists
from lexitag.search.racing import Racing
from lexitag.search.selection import Candidate, Quality, Selection
from lexitag.search.settings import COSTS, SearchSettings
from lexitag.search.templates import CostFunction, FitnessFunction, TemplateSearch
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.network.training import WIDTH
from lexitag.training.costs import CostModel, tagging_time
from lexitag.training.designs import Design

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)

_FINALISTS_TOKENS = 200_000


@dataclass(frozen=True)
class SparkSearch:
    spark: "SparkSession"
    kind: str
    pool: Pool
    crf: CrfSettings
    settings: SearchSettings
    seed: int
    counts: dict[str, Sequence[int]]
    """The counts of every trial so far. They are all that is needed to replay an interrupted search."""
    save: Callable[[list[Candidate]], None] = lambda candidates: None
    """Called after each generation, with all candidates so far."""
    seconds: Counter[str] = field(default_factory=Counter)
    """The time spent in `generations`, and in `training` within them. The first, which compiles, is left out."""
    network: bool = False
    """Whether the fullest model, against which speeds are measured, has a network."""

    def run(self, train: Dataset, dev: Dataset) -> tuple[Selection, list[Candidate]]:
        settings = self.settings
        offered = self.pool if settings.generations else self.pool.only(self.pool.templates)
        chromosome = Chromosome.of(offered, settings.tuned(self.kind, self.crf), self.crf.model_dump())
        tuning = dev
        dev = dev if dev.sentences else train  # too few labels to hold any out
        sample, dev = (data.subset(sample_of(data, settings.sample, self.seed)) for data in (train, dev))
        pool, folds = offered.widened(), min(settings.folds, len(sample.sentences))
        encoder, states, examples = encoded = EncodedDataset.of(sample, pool)
        fullest = tagging_time(pool.columns, offered.templates, len(states), WIDTH * self.network)
        model = CostModel(encoder, len(states), fullest, train.token_count / sample.token_count)
        costs = cache(lambda templates: (model.speed(templates), model.megabytes(templates)))
        quick = settings.trainer(self.crf).model_copy(update={"epochs": settings.epochs})
        on_dev = settings.score_on == "dev" or folds < 2
        held_out = (encoded.encode(dev), None) if on_dev else (None, folds_of(sample, folds))
        evaluator = Evaluator(examples, held_out[0], encoder.layout, states, quick, self.seed, held_out[1])
        with SparkEvaluator(self.spark, evaluator) as workers:
            evaluate = self._on_dev(workers, dev) if on_dev else self._racing(workers, chromosome, costs, folds)
            search = TemplateSearch(chromosome, evaluate, costs, settings, self.seed)
            self._run_search(search, workers)
            designs = finalists(search.candidates, search.front, chromosome, settings)
            chosen = search.score(designs)
        can_validate = chosen and len(train.sentences) > 1
        selection = Selection(
            pool=list(map(str, pool.templates)),
            objectives=settings.objectives,
            front=search.front,
            finalists=self._cross_validate(train, tuning, pool, chosen) if can_validate else [],
            history=search.history,
            cloud=[
                (len(each.templates), each.dev.precision, each.dev.recall, each.dev.f1) for each in search.candidates
            ],
        )
        return selection, search.candidates

    def _on_dev(self, workers: SparkEvaluator, dev: Dataset) -> FitnessFunction:
        gold = sum(len(units_of(labels, dev.scheme)) for labels in dev.labels)

        def evaluate(designs: Sequence[Design]) -> list[Quality]:
            found = self._counts(workers, Evaluator.counts, [Trial(self.kind, each) for each in designs])
            return [Quality.of(correct, predicted, gold) for correct, predicted in found]

        return evaluate

    def _racing(self, workers: SparkEvaluator, chromosome: Chromosome, costs: CostFunction, folds: int) -> Racing:
        settings = self.settings

        def race(entries: list[tuple[Design, tuple[float, ...]]]) -> list[Sequence[int]]:
            trials = [Trial(self.kind, each, None, bars, settings.measure) for each, bars in entries]
            return self._counts(workers, Evaluator.race, trials)

        def costs_in_play(design: Design) -> list[float]:
            speed, megabytes = costs(design.templates)
            found = zip(COSTS, (len(design.templates), -speed, megabytes), strict=True)
            return [cost for name, cost in found if name in settings.objectives]

        baselines = chromosome.baselines if settings.generations else [chromosome.seed]
        return Racing(race, baselines, costs_in_play, folds, settings.measure)

    def _run_search(self, search: TemplateSearch, workers: SparkEvaluator) -> None:
        started = time.monotonic()
        for step in search.generations():
            self.save(search.candidates)
            if step.generation > 1:
                self.seconds.update({"generations": time.monotonic() - started, "training": workers.busy_seconds})
            started, workers.busy_seconds, most = time.monotonic(), 0, self.settings.generations
            log.info("generation %d of at most %d: best F1 %.2f", step.generation, most, 100 * step.best_f1)

    def _cross_validate(self, train: Dataset, dev: Dataset, pool: Pool, candidates: list[Candidate]) -> list[Candidate]:
        """Cross-validate the candidates on a large sample of the training file, and score them on any dev set."""
        train = train.subset(sample_of(train, _FINALISTS_TOKENS, self.seed))
        folds = min(self.settings.folds, len(train.sentences))
        log.info("scoring %d finalists on %d folds of the training file", len(candidates), folds)
        used = sorted({template for each in candidates for template in each.templates})
        encoder, states, examples = encoded = EncodedDataset.of(train, pool.only(pool.templates[n] for n in used))
        unseen = encoded.encode(dev.head(_FINALISTS_TOKENS)) if dev.sentences else None
        trainer = self.settings.trainer(self.crf)
        evaluator = Evaluator(examples, unseen, encoder.layout, states, trainer, self.seed + 1, folds_of(train, folds))
        designs = [each.design.within(used) for each in candidates]
        trials = [Trial(self.kind, each, fold) for each in designs for fold in range(folds)]
        with SparkEvaluator(self.spark, evaluator) as workers:
            found = np.reshape(self._counts(workers, Evaluator.blocks, trials), (len(candidates), -1, 3))
            on_dev = self._counts(workers, Evaluator.blocks, [Trial(self.kind, each) for each in designs if unseen])
        self.save([])
        scored = []
        for each, blocks, own in zip_longest(candidates, found, on_dev):
            scores = {"held_out": Quality.of_blocks(blocks), "tuning": own and Quality.of_blocks(own)}
            scored.append(each.model_copy(update={**scores, "blocks": blocks.ravel().tolist()}))
        return scored

    def _counts(
        self, workers: SparkEvaluator, work: Callable[[Evaluator, Trial], Sequence[int]], trials: list[Trial]
    ) -> list[Sequence[int]]:
        keys = [
            json.dumps([f"{sum(1 << template for template in templates):x}", settings, fold, work.__name__])
            for _, (templates, settings, *_), fold, *_ in trials
        ]
        new = {key: trial for key, trial in zip(keys, trials, strict=True) if key not in self.counts}
        self.counts.update(zip(new, workers.map(work, list(new.values())), strict=True))
        return [self.counts[key] for key in keys]
