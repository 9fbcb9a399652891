"""The one way from labels to a finished model. `lexitag train`, `lexitag.train` and the pipeline all call it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

from lexitag.data.splits import DEV_SHARE, Splits, joined, no_labels
from lexitag.data.text.labels import units_of
from lexitag.errors import LexitagError
from lexitag.evaluation.drift import profiled
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import calibrated
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.tagger.network.training import WIDTH
from lexitag.training.budgets import Option, Options, chosen_option, fits, harmless_pruning, load, worth_showing
from lexitag.training.cleaning import with_doubts
from lexitag.training.costs import tagging_time
from lexitag.training.fitting import MANY_STATES, without_network
from lexitag.training.inputs import Inputs, Recipe, fit_model
from lexitag.training.letter_case import train_restorer
from lexitag.training.nesting import supported_depth, train_inner_tagger, warn_of_unlearned_layers
from lexitag.training.pruning import Pruner, with_fewer_weights
from lexitag.training.settings import Training
from lexitag.training.units import as_segmented

log = logging.getLogger(__name__)

_FEWEST_HELD_OUT = 10
"""Entities, or plain tags. Fewer say nothing about weights or confidences."""
_OUTER_SHARE = 0.85
"""If entities nest, the outer tagger gets this share of a budget for size."""


class Trained(NamedTuple):
    model: Model
    before_refit: Model | None
    """If dev was held out of the training set: the model from before it learned from those sentences too."""
    splits: Splits
    """The sets as they were used, with any dev set that was held out."""
    options: Sequence[Option] = ()
    """The models worth choosing among by size and speed. One of them is marked as chosen."""

    @property
    def judged(self) -> Model:
        """The model that may be scored on dev."""
        return self.before_refit or self.model

    @property
    def chosen(self) -> Option:
        return next(each for each in self.options if each.chosen)


def train_model(inputs: Inputs, recipes: Sequence[Recipe] = ()) -> Trained:
    """Hold out a dev set if there is none, train, fit weights and confidences, prune, and refit on all the labels.

    The first of `recipes` is the one to take. The others are cheaper ones, which a budget may pick instead. Without
    any, the default templates are used.
    """
    check_partial_labels(inputs.settings, inputs.splits)
    inputs = replace(inputs, splits=(splits := with_dev(inputs.splits, inputs.settings)))
    if not inputs.settings.kind.fit:  # it holds out only for a threshold, which would not hold after a refit
        warn_of_unlearned_layers(inputs.data, 1)
        return Trained(profiled(fit_model(inputs), splits.whole or splits.train, splits.dev), None, splits)
    pool = inputs.chosen_pool()
    if splits.model_labelled.sentences:
        splits = replace(
            splits, model_labelled=with_doubts(splits.model_labelled, splits.train, pool, inputs.settings.seed)
        )
    inputs = replace(inputs, splits=splits, pool=pool)
    budget, depth = inputs.settings.search, supported_depth(inputs.data)
    warn_of_unlearned_layers(inputs.data, depth)
    if depth > 1 and budget.max_size_mb:
        budget = budget.model_copy(update={"max_size_mb": _OUTER_SHARE * budget.max_size_mb})
    taught = replace(splits, model_labelled=joined(splits.model_labelled, as_segmented(inputs)))
    outer = replace(inputs, splits=taught, settings=inputs.settings.model_copy(update={"search": budget}))
    trained = _train_within_budgets(outer, recipes)._replace(splits=splits)
    return _with_restorer(with_inner_layers(trained, inputs), inputs)


def with_inner_layers(trained: Trained, inputs: Inputs) -> Trained:
    """The models with a tagger for nested entities, if their data has any. It reads what their own taggers hold."""
    splits, budget = trained.splits, inputs.settings.search
    if (depth := supported_depth(replace(inputs, splits=splits).data)) == 1:
        return trained

    def nested(model: Model, own: Splits) -> Model:
        outer = cast(CrfTagger, model.tagger)  # an ensemble has `columns` too
        inner = train_inner_tagger(replace(inputs, splits=own), outer.columns, depth)
        for tagger in with_fewer_weights(inner.tagger):
            if fits(smaller := replace(model, inner=inner._replace(tagger=tagger)), budget):
                return smaller
        raise LexitagError("search.max_size_mb leaves no room for the nested entities. Raise it.")

    judged = nested(trained.judged, splits)
    if not trained.before_refit or not splits.whole:
        return trained._replace(model=judged)
    return trained._replace(model=nested(trained.model, splits.undivided), before_refit=judged)


def check_partial_labels(settings: Training, splits: Splits) -> None:
    """Refuse labels that only the default trainer can learn from rightly."""
    if settings.model.kind == "crf" and settings.crf.engine == "compiled":
        return
    faults = [(each.source, "labels only some types") for each in splits.train.sentences if each.source.types]
    faults += [(each.source, "has a weight") for each in splits.train.sentences if each.source.weight != 1]
    faults += [(each.source, "is model-labelled, beside checked labels") for each in splits.model_labelled.sentences]
    for source, fault in faults[:1]:
        raise LexitagError(f"this file {fault}. Only the kind crf, with its default engine, can use that.", source.name)


def with_dev(splits: Splits, settings: Training) -> Splits:
    """The sets with a dev set that is large enough to fit on, held out if need be, or else with none."""
    if not settings.kind.fit and not settings.output.targets:
        return replace(splits, whole=None)
    if _can_fit(splits) or (splits.dev.sentences and not settings.kind.fit):
        return splits
    if splits.whole:  # the caller held these out, and will score the model from before the refit on them
        return splits if settings.output.targets else replace(splits, dev=no_labels())
    if splits.dev.sentences:
        advice = "so it is not used to fit weights or confidences. Label more of it"
        log.warning("the dev set has under %d labelled spans of known types, %s", _FEWEST_HELD_OUT, advice)
    alone, is_asked_for = replace(splits, dev=no_labels()), settings.output.targets or settings.search.has_budget
    if len(alone.train.sentences) < 2 or (len(States.of(alone.train)) > MANY_STATES and not is_asked_for):
        return alone
    held_out = alone.holding_out(DEV_SHARE)
    return held_out if _can_fit(held_out) or settings.output.targets else alone


def _can_fit(splits: Splits) -> bool:
    train, scheme = [*splits.train.labels, *splits.model_labelled.labels], splits.train.scheme
    known = {span.label for labels in train if splits.dev.sentences for span in units_of(labels, scheme)}
    spans = (span for labels in splits.dev.labels for span in units_of(labels, scheme))
    return sum(span.label in known for span in spans) >= _FEWEST_HELD_OUT


def _train_within_budgets(inputs: Inputs, recipes: Sequence[Recipe]) -> Trained:
    settings, splits, pool = inputs.settings, inputs.splits, inputs.chosen_pool()
    budget, variants = settings.search, list[Inputs]()
    fullest = fullest_time(inputs)
    options, scored = Options(Pruner(inputs.lexicon), splits.dev if splits.dev.sentences else splits.train, fullest), []
    for variant, model, candidate in trained_variants(inputs, recipes or usual_recipes(pool)):
        variants.append(variant)
        ladder = options.add(model, candidate)
        if not inputs.with_front and not budget.has_budget:  # nobody will see the other options
            scored += harmless_pruning(ladder) if budget.prune and splits.dev.sentences else [next(ladder)]
            break
        scored += ladder
    if _is_worth_a_search(inputs, scored) and (
        searched := _searched(inputs, recipes or usual_recipes(pool), options, scored)
    ):
        return searched
    option = chosen_option(scored, budget if splits.dev.sentences else budget.model_copy(update={"prune": False}))
    model, shown, whole = options.model(option), worth_showing(scored, option), options.models[option.model]
    if not splits.whole:
        return Trained(model, None, splits, shown)
    refitted = replace(
        fit_model(replace(variants[option.model], splits=splits.undivided, fitted=whole)), profile=whole.profile
    )
    if not (final := options.shrunk(refitted, option, budget)):
        log.info("trained on the held-out sentences too, the model suits the budget less, so the one before is kept")
    return Trained(final or model, model, splits, shown)


def fullest_time(inputs: Inputs) -> float:
    """The `tagging_time` of the model whose speed is 1: it has all the templates, and its network always runs."""
    pool = inputs.chosen_pool()
    return tagging_time(pool.columns, pool.templates, len(States.of(inputs.data)), WIDTH * inputs.settings.has_network)


def _is_worth_a_search(inputs: Inputs, scored: Sequence[Option]) -> bool:
    """Whether there is a budget that the usual model misses, and held-out sentences to tell better models by."""
    budget, usual = inputs.settings.search, harmless_pruning(each for each in scored if each.model == 0)[-1]
    is_allowed = budget.generations and inputs.splits.dev.sentences and inputs.settings.crf.engine == "compiled"
    return bool(is_allowed) and load(usual.megabytes, usual.speed, budget) > 1


def _searched(inputs: Inputs, recipes: Sequence[Recipe], options: Options, scored: list[Option]) -> Trained | None:
    """Add the winner of a search over whole models to `scored`. Finish it if it is the one to take."""
    from lexitag.training.model_search import ModelSearch

    splits, budget = inputs.splits, inputs.settings.search
    (search := ModelSearch(inputs, recipes, options, options.models[0])).run()
    if not (winner := search.winner()):
        return None
    design, model, option = winner
    scored.append(option)
    if chosen_option(scored, budget) != option:
        return None
    model, shown = (
        replace(model, tagger=calibrated(cast(CrfTagger, model.tagger), splits.dev)),
        worth_showing(scored, option),
    )
    if not splits.whole:
        return Trained(model, None, splits, shown)
    refitted = search.refitted(design, model)
    return Trained(refitted if fits(refitted, budget) else model, model, splits, shown)


def _with_restorer(trained: Trained, inputs: Inputs) -> Trained:
    """The models with a restorer of letter case, if they are to have one and the budget leaves room for it."""
    settings, tagger = inputs.settings, trained.model.crf_tagger
    if not settings.features.restore_case or not tagger:
        return trained
    restorer = train_restorer(inputs.data, tagger.lexicon, inputs.chosen_pool().min_count, settings.seed)
    if not fits(model := replace(trained.model, restorer=restorer), settings.search):
        log.info("search.max_size_mb leaves no room for restoring letter case")
        return trained
    before_refit = trained.before_refit and replace(trained.before_refit, restorer=restorer)
    return trained._replace(model=model, before_refit=before_refit)


def trained_variants(inputs: Inputs, recipes: Sequence[Recipe]) -> Iterator[tuple[Inputs, Model, int]]:
    """The first recipe with and without the network and the pretrained vectors, and the others without the network."""
    chosen, fullest = recipes[0], _variant(inputs, recipes[0], network=True, pretrained=True)
    first = profiled(fit_model(fullest), inputs.splits.whole or inputs.splits.train, inputs.splits.dev)
    yield fullest, first, chosen.candidate
    tagger = first.crf_tagger
    assert tagger
    if tagger.network:
        linear = without_network(tagger, inputs.splits.dev, inputs.settings)
        yield fullest, replace(first, tagger=linear), chosen.candidate
    others = [(recipe, False, True) for recipe in recipes[1:]]
    others += [(chosen, bool(tagger.network), False)] * bool(tagger.encoder.columns.pretrained)
    for recipe, network, pretrained in others:
        if (variant := _variant(inputs, recipe, network, pretrained)).chosen_pool().templates:
            yield variant, replace(fit_model(variant), profile=first.profile), recipe.candidate


def usual_recipes(pool: Pool) -> list[Recipe]:
    """Without a search: all templates, the core ones, and each of those sets without the lexicon."""
    sets = [list(pool.templates), [pool.templates[position] for position in pool.core]]
    sets += [[each for each in own if not any(name in pool.columns.lexical for _, name in each.cells)] for own in sets]
    return [Recipe(templates) for templates in dict.fromkeys(map(tuple, sets))]


def _variant(inputs: Inputs, recipe: Recipe, network: bool, pretrained: bool) -> Inputs:
    settings, pool = inputs.settings, inputs.chosen_pool().only(recipe.templates)
    changes: dict[str, Any] = {"crf": settings.crf.model_copy(update=recipe.settings)}
    if not network:
        changes["network"] = settings.network.model_copy(update={"enabled": False})
    if not pretrained:
        kept = [each for each in pool.templates if not any(name in pool.columns.pieces for _, name in each.cells)]
        pool = Pool(replace(pool.columns, pretrained=None), kept, pool.min_count)
    return replace(inputs, settings=settings.model_copy(update=changes), pool=pool)
