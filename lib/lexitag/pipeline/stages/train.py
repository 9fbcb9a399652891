"""Hands the search's candidates, or the teacher's labels, to the one training function. Then it may try an ensemble."""

import logging
from dataclasses import replace
from typing import Any

from lexitag.evaluation.drift import profiled_on_corpus
from lexitag.evaluation.predicting import evaluate
from lexitag.pipeline.selections import STAGED_OPTIONS, required_selection
from lexitag.pipeline.stages.stage import CORPUS_SAMPLE, STAGED_COMPARISON, STAGED_GATE, STAGED_MODEL, Job, Stage
from lexitag.pipeline.stages.teach import read_taught
from lexitag.search.ensembles import build_ensemble, retrained, with_scorers_of
from lexitag.search.finalists import configuration_of
from lexitag.search.selection import Selection, ranked
from lexitag.search.settings import SearchSettings
from lexitag.tagger.features.templates import Template
from lexitag.teacher.student import train_student
from lexitag.training.budgets import fits
from lexitag.training.inputs import Inputs
from lexitag.training.pruning import Pruner
from lexitag.training.train import Trained, check_partial_labels, train_model, with_inner_layers

log = logging.getLogger(__name__)


def run(job: Job) -> dict[str, Any]:
    project, inputs = job.project, Inputs(job.project, job.splits, job.lexicon, with_front=True)
    selection = required_selection(job.workspace) if project.has_search else None
    if selection:
        trained = train_model(replace(inputs, pool=job.pool), selection.recipes(project.search))
    else:
        trained, comparison = train_student(inputs, project.teacher, read_taught(job))
        job.workspace.write_json(STAGED_COMPARISON, comparison)
    job.workspace.write_json(STAGED_OPTIONS, [each._asdict() for each in trained.options])
    option, tagger = trained.chosen, trained.judged.crf_tagger
    dev = job.splits.dev if job.splits.dev.sentences else trained.splits.dev
    f1 = evaluate(trained.judged, dev).f1
    results: dict[str, Any] = {"templates": option.templates, f"dev {trained.splits.measure}": round(100 * f1, 2)}
    results["speed"] = option.speed
    results |= {f"{name} weight": weight for name, weight in (tagger.weights._asdict() if tagger else {}).items()}
    if project.ensemble.crfs and (project.search.has_budget or not selection):
        log.warning("no ensemble is tried, since the project has a teacher, or a budget for size or speed")
    elif project.ensemble.crfs and selection:
        rival, votes = _ensemble(job, selection, trained)
        rival = with_inner_layers(rival, inputs)
        rival_f1 = evaluate(rival.judged, dev).f1
        results |= {
            "votes out of fold": votes,
            "ensemble dev F1": round(100 * rival_f1, 2),
            "ensemble kept": rival_f1 > f1,
        }
        trained = rival if rival_f1 > f1 else trained
    model = trained.model
    if job.lexicon:
        sample = [line.split("\t") for line in job.workspace.read_json(CORPUS_SAMPLE)]
        model = profiled_on_corpus(model, sample, job.lexicon)
        model = model if fits(model, project.search) else trained.model
    job.stage_model(model, trained.before_refit)
    return results


def _ensemble(job: Job, selection: Selection, single: Trained) -> tuple[Trained, dict[str, Any]]:
    """Ensembles in the place of the single models, with their pruned lexicon, and each vote's F1 out of fold."""
    project, splits, pool = job.project, job.splits, job.pool.only(map(Template.parse, selection.pool))
    pool = replace(pool, columns=Pruner(job.lexicon).columns(pool.columns, single.chosen.level))
    others = [*(each.candidate for each in selection.finalists), *ranked(selection.front, "f1")]
    configurations = list(dict.fromkeys(map(configuration_of, [selection.choose(project.search), *others])))
    ensemble, entrants, votes = build_ensemble(
        job.spark,
        splits.train,
        splits.dev,
        pool,
        configurations[: project.ensemble.crfs],
        project.crf,
        project.ensemble,
        project.seed,
    )
    assert single.judged.crf_tagger and single.model.crf_tagger
    rival = replace(single.judged, tagger=with_scorers_of(single.judged.crf_tagger, ensemble, pool))
    if not splits.whole:
        return single._replace(model=rival, before_refit=None), votes
    refitted = retrained(ensemble, entrants, splits.whole, pool, project.crf, project.seed)
    final = replace(single.model, tagger=with_scorers_of(single.model.crf_tagger, refitted, pool))
    return single._replace(model=final, before_refit=rival), votes


STAGE = Stage(
    run,
    version=8,
    needs=("lexicon", "select", "teach"),
    settings=(
        *("model", "features", "crf", "seed", "vectors", "network", "context", "ensemble"),
        *(f"search.{name}" for name in sorted(SearchSettings.CHOICE)),
    ),
    splits=("train", "dev", "model-labelled"),
    inputs=lambda job: {"the tokeniser": job.tokeniser.to_values()},
    files=(STAGED_MODEL, STAGED_GATE, STAGED_OPTIONS),
    applies=lambda project: bool(project.kind.fit),
    check=lambda job: check_partial_labels(job.project, job.splits),
)
