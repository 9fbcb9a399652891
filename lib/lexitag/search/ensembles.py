"""An ensemble of a search's best CRFs and the two linear taggers, whose votes are chosen on out-of-fold predictions."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lexitag.data.text.labels import units_of
from lexitag.evaluation.folds import folds_of
from lexitag.search.evaluator import Evaluator, SparkEvaluator, Trial
from lexitag.search.settings import EnsembleSettings
from lexitag.search.voting import votes
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import EncodedDataset, train_tagger
from lexitag.tagger.ensemble import Ballot, EnsembleTagger, vote_types
from lexitag.tagger.features.pool import Pool
from lexitag.training.designs import Design
from lexitag.training.plan import Plan

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

log = logging.getLogger(__name__)


@dataclass
class Ensemble:
    """Fits an ensemble whose CRFs share a single model's network and document context."""

    spark: "SparkSession"
    designs: Sequence[Design]
    """Those of the CRFs that may vote. The linear taggers take the first one's templates."""
    settings: EnsembleSettings
    results: dict[str, Any] = field(default_factory=dict)
    """What fitting it has shown, for the run's record."""
    _voters: Sequence[Trial] = ()

    def fit(self, plan: Plan, pool: Pool, single: CrfTagger) -> EnsembleTagger:
        """Choose the members and their votes on folds of the training set, and then fit those members."""
        train, settings = plan.data, self.settings
        entered = [Trial("crf", design) for design in self.designs]
        entered += [Trial(kind, self.designs[0]) for kind in settings.linear]
        used = sorted({template for each in self.designs for template in each.templates})
        encoder, states, examples = EncodedDataset.of(train, pool.only(pool.templates[place] for place in used))
        trials = [
            Trial(each.kind, each.design.within(used), fold) for each in entered for fold in range(settings.folds)
        ]
        folds = folds_of(train, settings.folds)
        shared = Evaluator(examples, None, encoder.layout, states, plan.settings.crf, plan.settings.seed, folds)
        with SparkEvaluator(self.spark, shared) as evaluator:
            paths = np.reshape(evaluator.map(Evaluator.path, trials), (len(entered), settings.folds, -1)).max(axis=1)

        types = vote_types(states)
        ballot = Ballot.of([examples.table.by_sentence(states.written[path]) for path in paths], types, train.scheme)
        gold = {(number, span) for number, labels in enumerate(train.labels) for span in units_of(labels, train.scheme)}
        right = np.array([each in gold for each in ballot.entities], bool)
        found = votes(ballot, right, len(gold), len(types), settings, plan.settings.seed)
        self.results["votes out of fold"] = {name: round(100 * vote.counts.f1, 2) for name, vote in found.items()}
        weights = max(found.values(), key=lambda vote: vote.counts.f1).weights
        voting = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
        self._voters = [entered[place] for place in voting]
        return _with_scorers_of(single, EnsembleTagger(self._members(plan, pool), weights[voting]), pool)

    def refit(self, plan: Plan, pool: Pool, single: CrfTagger, like: EnsembleTagger) -> EnsembleTagger:
        """Fit the same members on other sentences, and keep their votes and calibrations."""
        pairs = zip(self._members(plan, pool), like.members, strict=True)
        members = [replace(new, calibration=old.calibration) for new, old in pairs]
        return _with_scorers_of(single, replace(like, members=members), pool)

    def _members(self, plan: Plan, pool: Pool) -> list[CrfTagger]:
        members = []
        for kind, design, *_ in self._voters:
            own = pool.only(pool.templates[position] for position in design.templates)
            trainer = plan.settings.crf.model_copy(update=dict(design.settings))
            members.append(train_tagger(kind, plan.data, own, trainer, plan.settings.seed, plan.tuning))
        return members


def _with_scorers_of(single: CrfTagger, ensemble: EnsembleTagger, pool: Pool) -> EnsembleTagger:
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
