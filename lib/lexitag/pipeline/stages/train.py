"""Trains the chosen candidate and cheaper ones, and takes one within the budgets, or an ensemble if that wins.

Then it refits on the held-out sentences too.
"""

import logging
from dataclasses import replace
from typing import Any

from lexitag.evaluation.drift import profiled
from lexitag.evaluation.predicting import evaluate
from lexitag.pipeline.stages.stage import STAGED_GATE, STAGED_MODEL, Job, Stage
from lexitag.pipeline.workspace.selections import STAGED_OPTIONS, required_selection
from lexitag.search.ensembles import build_ensemble, retrained, with_scorers_of
from lexitag.search.finalists import configuration_of
from lexitag.search.selection import Candidate, Selection, cheaper_candidates, ranked
from lexitag.search.settings import SearchSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from lexitag.tagger.model import Model
from lexitag.training.budgets import Options, Trained, chosen_option, worth_showing
from lexitag.training.costs import tagging_time
from lexitag.training.fitting import without_network
from lexitag.training.inputs import Inputs, train_model
from lexitag.training.pruning import Pruner

log = logging.getLogger(__name__)


def run(job: Job) -> dict[str, Any]:
    project, dev, selection = job.project, job.splits.dev, required_selection(job.workspace)
    options = _options(job, selection)
    option = chosen_option(options.all, project.search)
    job.workspace.write_json(STAGED_OPTIONS, [each._asdict() for each in worth_showing(options.all, option)])
    (number, whole), model = options.trained[option.model], options.model(option)
    candidate = next(
        each for each in [*selection.front, *(f.candidate for f in selection.finalists)] if each.number == number
    )
    final = model
    if job.holds_out:
        inputs = _inputs(job, selection, candidate, option.network, option.pretrained)
        refitted = train_model(replace(inputs, train=job.given.train, dev=None, fitted=whole))
        final = options.shrunk(replace(refitted, profile=whole.profile), option, project.search)
    assert isinstance(model.tagger, CrfTagger)
    f1 = evaluate(model, dev).f1
    results: dict[str, Any] = {"templates": option.templates, "dev F1": round(100 * f1, 2), "speed": option.speed}
    results |= {f"{name} weight": weight for name, weight in model.tagger.weights._asdict().items()}
    if project.ensemble.crfs and project.search.has_budget:
        log.warning("no ensemble is tried, since the project has a budget for size or speed")
    elif project.ensemble.crfs:
        rival, final_rival, votes = _ensemble(job, selection, candidate, model, final)
        rival_f1 = evaluate(rival, dev).f1
        kept = rival_f1 > f1
        results |= {"votes out of fold": votes, "ensemble dev F1": round(100 * rival_f1, 2), "ensemble kept": kept}
        model, final = (rival, final_rival) if kept else (model, final)
    job.stage_model(final, model if job.holds_out else None)
    return results


def _options(job: Job, selection: Selection) -> Options:
    """The chosen candidate with and without the network and the pretrained vectors, and cheaper ones without either.

    With speed or size as an objective they are the same whatever the budgets, so the report can name each one's budget.
    """
    search, dev = job.project.search, job.splits.dev
    chosen = selection.choose(search)
    first = profiled(train_model(_inputs(job, selection, chosen, True, True)), job.given.train, dev)
    assert isinstance(first.tagger, CrfTagger)
    trained = [Trained(chosen.number, first)]
    if first.tagger.network:
        trained.append(Trained(chosen.number, replace(first, tagger=without_network(first.tagger, dev, job.project))))
    weighs_costs = search.has_budget or not {"speed", "size"}.isdisjoint(search.objectives)
    cheaper = cheaper_candidates(selection, chosen) if weighs_costs and not search.member else []
    others = [(each, False, True) for each in cheaper]
    if first.tagger.encoder.columns.pretrained:
        others.append((chosen, bool(first.tagger.network), False))
    for candidate, network, pretrained in others:
        inputs = _inputs(job, selection, candidate, network, pretrained)
        if inputs.chosen_pool().templates:
            trained.append(Trained(candidate.number, replace(train_model(inputs), profile=first.profile)))
    fullest = tagging_time(job.pool.columns, job.pool.templates, len(first.tagger.tags), job.project.has_network)
    return Options(trained, Pruner(job.lexicon), dev, fullest)


def _inputs(job: Job, selection: Selection, candidate: Candidate, network: bool, pretrained: bool) -> Inputs:
    project, pool = job.project, job.pool.only(map(Template.parse, selection.templates(candidate)))
    changes: dict[str, Any] = {"crf": project.crf.model_copy(update=candidate.settings)}
    if not network:
        changes["network"] = project.network.model_copy(update={"enabled": False})
    if not pretrained:
        kept = [each for each in pool.templates if not any(name in pool.columns.pieces for _, name in each.cells)]
        pool = Pool(replace(pool.columns, pretrained=None), kept, pool.min_count)
    return Inputs(project.model_copy(update=changes), job.splits.train, job.splits.dev, job.lexicon, pool=pool)


def _ensemble(
    job: Job, selection: Selection, chosen: Candidate, model: Model, final: Model
) -> tuple[Model, Model, dict[str, Any]]:
    """Ensembles in the place of `model` and of `final`, and each vote's F1 out of fold."""
    project, pool = job.project, job.pool.only(map(Template.parse, selection.pool))
    others = [*(each.candidate for each in selection.finalists), *ranked(selection.front, "f1")]
    configurations = list(dict.fromkeys(map(configuration_of, [chosen, *others])))[: project.ensemble.crfs]
    ensemble, entrants, votes = build_ensemble(
        job.spark, job.splits.train, job.splits.dev, pool, configurations, project.crf, project.ensemble, project.seed
    )
    refitted = (
        retrained(ensemble, entrants, job.given.train, pool, project.crf, project.seed) if job.holds_out else None
    )
    assert isinstance(model.tagger, CrfTagger) and isinstance(final.tagger, CrfTagger)
    rival = replace(model, tagger=with_scorers_of(model.tagger, ensemble, pool))
    return rival, replace(final, tagger=with_scorers_of(final.tagger, refitted or ensemble, pool)), votes


STAGE = Stage(
    run,
    version=4,
    needs=("lexicon", "select"),
    settings=("model", "network", "context", "ensemble", *(f"search.{name}" for name in sorted(SearchSettings.CHOICE))),
    inputs=lambda job: {"the tokeniser": job.tokeniser.to_values()},
    files=(STAGED_MODEL, STAGED_GATE, STAGED_OPTIONS),
    applies=lambda project: bool(project.kind.fit),
)
