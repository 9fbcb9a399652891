"""The one way from a plan to a finished model. `lexitag train`, `lexitag.train` and the pipeline all take it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, NamedTuple, cast

from lexitag.classic.hmm.corpus import Corpus
from lexitag.data.splits import joined
from lexitag.errors import LexitagError
from lexitag.evaluation.drift import profiled
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.lexicon import Lexicon
from lexitag.storage.model_folder import megabytes_of
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import calibrated
from lexitag.tagger.ensemble import EnsembleTagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from lexitag.tagger.model import Model
from lexitag.tagger.network.training import WIDTH
from lexitag.training.budgets import (
    Scales,
    Tradeoff,
    best_tradeoff,
    fits,
    harmless_pruning,
    load,
    megabytes,
    worth_showing,
)
from lexitag.training.costs import further_time, tagging_time
from lexitag.training.designs import Design, usual_designs
from lexitag.training.fitting import Fitter, fit_model
from lexitag.training.letter_case import train_restorer
from lexitag.training.nesting import inner_token_share, supported_depth, train_inner_tagger
from lexitag.training.plan import Plan
from lexitag.training.pruning import Pruner, with_fewer_weights
from lexitag.training.settings import BudgetSettings
from lexitag.training.surroundings import surroundings_of
from lexitag.training.units import as_segmented

if TYPE_CHECKING:
    from lexitag.search.ensembles import Ensemble

log = logging.getLogger(__name__)

_OUTER_SHARE = 0.85
"""If entities nest, the outer tagger gets this share of a budget for size."""
_SPARE = 0.03
"""A searched design leaves this share of a size for what later joins a model, such as the profile of its corpus."""
_MOST_FINALISTS = 5


class Searched(NamedTuple):
    """What a search over templates hands to the builder."""

    templates: Sequence[Template]
    """The pool that the designs' positions are in."""
    designs: Sequence[Design]
    """The one to take, and then cheaper ones that a budget may take instead."""
    ensemble: "Ensemble | None" = None


class Built(NamedTuple):
    model: Model
    before_refit: Model | None = None
    """If sentences were held out: the model from before it learned from those too."""
    tradeoffs: Sequence[Tradeoff] = ()
    """The models worth choosing among by size and speed. One of them is marked as chosen."""

    @property
    def tuned(self) -> Model:
        """The model that has not learned from the sentences that tune."""
        return self.before_refit or self.model

    @property
    def chosen(self) -> Tradeoff:
        return next(each for each in self.tradeoffs if each.chosen)


def build(
    plan: Plan,
    lexicon: Lexicon | None = None,
    raw: Corpus | None = None,
    searched: Searched | None = None,
    with_front: bool = False,
) -> Built:
    """Fit, prune, meet the budget, calibrate, add the further parts, and fit again on the held-out sentences too.

    `with_front` also measures smaller and faster models that no budget asks for, so that a report can show them.
    """
    if not plan.settings.kind.fit:  # an HMM holds sentences out only for a threshold, which a refit would undo
        return Built(profiled(fit_model(plan, raw=raw), plan.data, plan.held_out))
    pool = plan.pool(lexicon)
    fitter = _fitter(plan, pool, searched)
    usual = fitter.fit(fitter.designs[0])
    scales = _scales(plan, pool, usual)
    fitter.megabytes = (1 - _SPARE) * (_outer_budget(plan).max_size_mb or inf) - _frame_megabytes(scales.frame)

    chosen, tradeoffs = _choose(fitter, scales, usual, with_front)
    single = calibrated(scales.tagger(chosen), plan.tuning)
    ensemble = searched.ensemble if searched else None
    voters_pool = replace(fitter.pool, columns=scales.pruner.columns(pool.columns, chosen.level))
    voted = _better_ensemble(ensemble, plan, voters_pool, scales.model(single)) if ensemble else None
    tuned = _finish(plan, pool, replace(scales.frame, tagger=voted or single))
    if not plan.held_out.sentences:
        return Built(tuned, None, tradeoffs)

    whole = plan.undivided()
    design = scales.designs[chosen.model]
    refitted = fitter.on(_with_copies(whole), [design]).fit(design, like=single)
    if not (pruned := scales.pruned_like(chosen, refitted, _outer_budget(plan))):
        log.info("trained on the held-out sentences too, the model suits the budget less, so the one before is kept")
        return Built(tuned, tuned, tradeoffs)
    tagger = ensemble.refit(whole, voters_pool, pruned, voted) if ensemble and voted else pruned
    return Built(_finish(whole, pool, replace(scales.frame, tagger=tagger), like=tuned), tuned, tradeoffs)


def _fitter(plan: Plan, pool: Pool, searched: Searched | None) -> Fitter:
    designs = searched.designs if searched else usual_designs(pool)
    log.info("training on %s tokens with %d templates", f"{plan.data.token_count:,}", len(designs[0].templates))
    return Fitter(_with_copies(plan), pool.only(searched.templates) if searched else pool, designs)


def _with_copies(plan: Plan) -> Plan:
    """The plan with further sentences for the outer tagger, which are made from its own."""
    copies = joined(as_segmented(plan), surroundings_of(plan))
    return replace(plan, model_labelled=joined(plan.model_labelled, copies))


def _scales(plan: Plan, pool: Pool, usual: CrfTagger) -> Scales:
    """Scales for the plan's taggers, in a model that has all else which counts towards a budget."""
    frame = replace(Model.trained(usual, plan.data, plan.tokeniser), corrections=plan.names, teacher=plan.teacher)
    frame = profiled(frame, plan.training_file)
    states = len(usual.tags)
    fullest = tagging_time(pool.columns, pool.templates, states, WIDTH if plan.settings.has_network else 0)
    inner = inner_token_share(plan.data) * tagging_time(pool.columns, pool.templates, states)
    tuning = plan.tuning if plan.tuning.sentences else plan.data
    further = further_time(inner, plan.settings.features.restore_case)
    return Scales(frame, tuning, plan.main_set, Pruner(pool.columns.lexicon), fullest, further)


def _frame_megabytes(frame: Model) -> float:
    return megabytes(frame) - megabytes_of(frame.tagger.to_state_dict())


def _budget(plan: Plan, share: float = 1.0) -> BudgetSettings:
    """The plan's budget, with that share of the room that the lists of [output] leave."""
    budget = plan.settings.search
    size = budget.max_size_mb and share * (budget.max_size_mb - plan.list_megabytes)
    return budget.model_copy(update={"max_size_mb": size, "prune": budget.prune and bool(plan.tuning.sentences)})


def _outer_budget(plan: Plan) -> BudgetSettings:
    return _budget(plan, _OUTER_SHARE if supported_depth(plan.data) > 1 else 1.0)


def _choose(fitter: Fitter, scales: Scales, usual: CrfTagger, with_front: bool) -> tuple[Tradeoff, list[Tradeoff]]:
    """Measure the usual tagger and, if they are wanted, cheaper ones. Return the choice, and those worth showing."""
    budget = _outer_budget(fitter.plan)
    first, *cheaper = fitter.designs
    ladder = scales.add(first, usual)
    if not with_front and not budget.has_budget:
        measured = harmless_pruning(ladder) if budget.prune else [next(ladder)]
    else:
        measured = list(ladder)
        if usual.network:
            measured += scales.add(first._replace(width=0), fitter.with_scorer_weights(usual.with_network(None)))
        for design in (each._replace(width=0) for each in cheaper):
            measured += scales.add(design, fitter.fit(design))
    harmless = harmless_pruning(each for each in measured if each.model == 0)[-1]
    if load(harmless.megabytes, harmless.speed, budget) > 1:
        measured += _search_whole_models(fitter, scales, budget)
    chosen = best_tradeoff(measured, budget)
    saved = 1 - chosen.megabytes / measured[0].megabytes
    log.info("the model has %g MB, %.0f%% less than before pruning", chosen.megabytes, 100 * saved)
    return chosen, worth_showing(measured, chosen)


def _search_whole_models(fitter: Fitter, scales: Scales, budget: BudgetSettings) -> list[Tradeoff]:
    """The measures of the best design that NSGA-II finds within the budget, if a search is allowed and finds any."""
    from lexitag.search.whole_models import WholeModelSearch

    if not budget.generations or not fitter.plan.tuning.sentences or fitter.plan.settings.crf.engine != "compiled":
        return []
    search = WholeModelSearch(fitter, scales, budget)
    search.run()
    for design in search.best()[:_MOST_FINALISTS]:
        own = search.fitter if search.fitter.plan is fitter.plan else fitter
        tradeoff = next(scales.add(design, own.fit(design)))
        if load(tradeoff.megabytes, tradeoff.speed, budget) <= 1:
            return [tradeoff]
    return []


def _better_ensemble(ensemble: "Ensemble", plan: Plan, pool: Pool, single: Model) -> EnsembleTagger | None:
    """Fit the ensemble, and return it if it beats the single model on the sentences that tune."""
    voted = ensemble.fit(plan, pool, cast(CrfTagger, single.tagger))
    f1 = evaluate(replace(single, tagger=voted), plan.tuning).f1
    is_kept = f1 > evaluate(single, plan.tuning).f1
    ensemble.results |= {"ensemble dev F1": round(100 * f1, 2), "ensemble kept": is_kept}
    return voted if is_kept else None


def _finish(plan: Plan, pool: Pool, model: Model, like: Model | None = None) -> Model:
    """Add the profile that drift is measured against, the tagger of nested entities, and the restorer of letter case.

    `like` is the model from before a refit, which gives whatever was fitted on the sentences that tune.
    """
    budget = _budget(plan)
    model = replace(model, profile=like.profile) if like else profiled(model, plan.training_file, plan.tuning)
    columns = cast(CrfTagger, model.tagger).columns  # an ensemble has them too
    if (depth := supported_depth(plan.data)) > 1:
        inner = train_inner_tagger(plan, columns, depth, like.inner if like else None)
        smaller = (replace(model, inner=inner._replace(tagger=each)) for each in with_fewer_weights(inner.tagger))
        if not (nested := next((each for each in smaller if fits(each, budget)), None)):
            raise LexitagError("search.max_size_mb leaves no room for the nested entities. Raise it.")
        model = nested
    if not plan.settings.features.restore_case:
        return model
    restorer = like.restorer if like else train_restorer(plan.data, columns.lexicon, pool.min_count, plan.settings.seed)
    if fits(restored := replace(model, restorer=restorer), budget):
        return restored
    log.info("search.max_size_mb leaves no room for restoring letter case")
    return model
