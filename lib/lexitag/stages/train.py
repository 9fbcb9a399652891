"""Trains the chosen candidate on the whole training file, and an ensemble if one is asked for and wins."""

import logging
from dataclasses import replace
from typing import Any

from lexitag.evaluation.judging import judge
from lexitag.features.templates import Template
from lexitag.models.bundle import Bundle
from lexitag.models.crf.training import train_tagger
from lexitag.search.ensembles import build_ensemble
from lexitag.search.finalists import recipe_of
from lexitag.search.selection import ranked
from lexitag.search.settings import SearchSettings
from lexitag.stages.stage import STAGED_MODEL, Job, Stage
from lexitag.workspace.selections import required_selection

log = logging.getLogger(__name__)


def run(job: Job) -> dict[str, Any]:
    project, train, dev = job.project, job.splits.train, job.splits.dev
    selection = required_selection(job.workspace)
    chosen, pool = selection.choose(project.search), job.pool.only(map(Template.parse, selection.pool))
    settings = project.crf.model_copy(update=chosen.settings)
    templates = pool.only(map(Template.parse, selection.templates(chosen)))
    tagger = train_tagger(project.model.kind, train, templates, settings, project.seed, dev)
    bundle = Bundle.trained(tagger, train, job.tokeniser)
    f1 = judge(bundle, dev).f1
    results: dict[str, Any] = {"templates": len(chosen.templates), "dev F1": round(100 * f1, 2)}
    if project.ensemble.crfs:
        others = [*(each.candidate for each in selection.finalists), *ranked(selection.front, "f1")]
        recipes = list(dict.fromkeys(map(recipe_of, [chosen, *others])))[: project.ensemble.crfs]
        ensemble, votes = build_ensemble(
            job.spark, train, dev, pool, recipes, project.crf, project.ensemble, project.seed
        )
        rival = replace(bundle, tagger=ensemble)
        rival_f1 = judge(rival, dev).f1
        results |= {
            "votes out of fold": votes,
            "ensemble dev F1": round(100 * rival_f1, 2),
            "ensemble kept": rival_f1 > f1,
        }
        bundle = rival if rival_f1 > f1 else bundle
    with job.workspace.writing_folder(STAGED_MODEL) as folder:
        bundle.save(folder)
    return results


STAGE = Stage(
    run,
    needs=("lexicon", "select"),
    settings=("model", "ensemble", *(f"search.{name}" for name in sorted(SearchSettings.CHOICE))),
    inputs=lambda job: {"the tokeniser": job.tokeniser.to_values()},
    files=(STAGED_MODEL,),
    applies=lambda project: project.has_templates,
)
