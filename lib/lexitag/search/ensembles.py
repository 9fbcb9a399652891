"""Builds an ensemble of a search's best CRFs and the two linear taggers, from out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pyspark.sql import SparkSession

from lexitag.data.text.labels import units_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of
from lexitag.search.chromosome import Configuration
from lexitag.search.evaluator import Evaluator, SparkEvaluator, Trial
from lexitag.search.settings import EnsembleSettings
from lexitag.search.voting import votes
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import EncodedDataset, train_tagger
from lexitag.tagger.ensemble import Ballot, EnsembleTagger, vote_types
from lexitag.tagger.features.pool import Pool

Entrant = tuple[str, Configuration]
"""A kind and its configuration."""


def build_ensemble(
    spark: SparkSession,
    train: Dataset,
    dev: Dataset,
    pool: Pool,
    configurations: Sequence[Configuration],
    crf: CrfSettings,
    settings: EnsembleSettings,
    seed: int,
) -> tuple[EnsembleTagger, list[Entrant], dict[str, Any]]:
    """Return the ensemble, each member's kind and configuration, and the out-of-fold F1 of each way of voting.

    The linear taggers take the first configuration's templates.
    """
    entrants = [("crf", configuration) for configuration in configurations] + [
        (kind, configurations[0]) for kind in settings.linear
    ]
    used = sorted({template for each in configurations for template in each.templates})
    encoder, states, examples = EncodedDataset.of(train, pool.only(pool.templates[place] for place in used))
    trials = [Trial(kind, each.within(used), fold) for kind, each in entrants for fold in range(settings.folds)]
    folds = folds_of(train, settings.folds)
    with SparkEvaluator(spark, Evaluator(examples, None, encoder.layout, states, crf, seed, folds)) as evaluator:
        paths = np.reshape(evaluator.map(Evaluator.path, trials), (len(entrants), settings.folds, -1)).max(axis=1)
    types = vote_types(states)
    ballot = Ballot.of([examples.table.by_sentence(states.written[path]) for path in paths], types, train.scheme)
    gold = {(number, span) for number, labels in enumerate(train.labels) for span in units_of(labels, train.scheme)}
    found = votes(
        ballot, np.array([each in gold for each in ballot.entities], bool), len(gold), len(types), settings, seed
    )
    weights = max(found.values(), key=lambda vote: vote.counts.f1).weights
    voting = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
    entrants = [entrants[place] for place in voting]
    members = [_member(entrant, train, pool, crf, seed, dev) for entrant in entrants]
    scores = {name: round(100 * vote.counts.f1, 2) for name, vote in found.items()}
    return EnsembleTagger(members, weights[voting]), entrants, scores


def _member(
    entrant: Entrant, train: Dataset, pool: Pool, crf: CrfSettings, seed: int, dev: Dataset | None
) -> CrfTagger:
    kind, (positions, changes) = entrant
    templates = pool.only(pool.templates[position] for position in positions)
    return train_tagger(kind, train, templates, crf.model_copy(update=dict(changes)), seed, dev)


def retrained(
    ensemble: EnsembleTagger, entrants: list[Entrant], data: Dataset, pool: Pool, crf: CrfSettings, seed: int
) -> EnsembleTagger:
    """Retrain the members on other data, and keep their voting weights and calibrations."""
    pairs = zip(entrants, ensemble.members, strict=True)
    members = [replace(_member(each, data, pool, crf, seed, None), calibration=old.calibration) for each, old in pairs]
    return replace(ensemble, members=members)


def with_scorers_of(single: CrfTagger, ensemble: EnsembleTagger, pool: Pool) -> EnsembleTagger:
    """Give each CRF member the single model's network and document context. All members then share their columns."""
    encoders = [each.encoder for each in ensemble.members] + ([single.network.encoder] if single.network else [])
    names = {name for each in encoders for template in each.templates for _, name in template.cells}
    columns = pool.columns.only(names, dense=bool(single.network))
    network = single.network and replace(single.network, encoder=replace(single.network.encoder, columns=columns))
    members = [replace(each, encoder=replace(each.encoder, columns=columns)) for each in ensemble.members]
    if not any(single.weights):
        return replace(ensemble, members=members)
    scorers: dict[str, Any] = {"network": network, "weights": single.weights, "calibration": single.calibration}
    return replace(ensemble, members=[replace(each, **scorers) if each.kind == "crf" else each for each in members])
