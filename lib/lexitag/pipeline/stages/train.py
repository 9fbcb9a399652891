"""Hands the plan to the builder, with the search's designs and the teacher's labels if there are any."""

import logging
from collections.abc import Sequence
from typing import Any

from lexitag.building.building import Built, Searched, build
from lexitag.building.student import build_student
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.drift import profiled_on_corpus
from lexitag.lexicon.pretrained_sources import source_identity
from lexitag.pipeline.project import Project
from lexitag.pipeline.publishing.gate import write_gate_folder
from lexitag.pipeline.selections import STAGED_TRADEOFFS, required_selection
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_MODEL, Job
from lexitag.pipeline.stages.stage import SETS, Stage
from lexitag.pipeline.stages.teach import read_taught
from lexitag.pipeline.stages.vocabulary import CORPUS_SAMPLE
from lexitag.search.ensembles import Ensemble
from lexitag.search.selection import ranked
from lexitag.tagger.features.templates import Template
from lexitag.training.budgets import fits
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

STAGED_TEACHING = "staging/teacher.json"


def run(job: Job) -> dict[str, Any]:
    project, plan = job.project, job.plan
    searched = _searched(job) if job.sees("select") else None
    taught = read_taught(job) if job.sees("teach") else None
    if taught:
        built, teaching = build_student(plan, project.teacher, taught, job.lexicon, searched, with_front=True)
    else:
        built = build(plan, job.lexicon, None, searched, with_front=True)
    job.workspace.write_json(STAGED_TEACHING, teaching._asdict() if taught else None)
    if job.lexicon:
        sample = [line.split("\t") for line in job.workspace.read_json(CORPUS_SAMPLE)]
        if fits(model := profiled_on_corpus(built.model, sample, job.lexicon), project.search):
            built = built._replace(model=model)
    job.workspace.write_json(STAGED_TRADEOFFS, [each._asdict() for each in built.tradeoffs])
    stage_model(job, built, plan, taught.sentences if taught else ())

    results: dict[str, Any] = {"templates": built.chosen.templates, "speed": built.chosen.speed}
    if tagger := built.tuned.crf_tagger:
        results |= {f"{name} weight": weight for name, weight in tagger.weights._asdict().items()}
    return results | (searched.ensemble.results if searched and searched.ensemble else {})


def stage_model(job: Job, built: Built, plan: Plan, taught: Sequence[Sentence] = ()) -> None:
    """Keep the new model, and what the gate needs to score it on sentences that it has not seen."""
    with job.workspace.writing_folder(STAGED_MODEL) as folder:
        built.model.save(folder)
    with job.workspace.writing_folder(STAGED_GATE) as folder:
        write_gate_folder(
            folder, built.model, built.before_refit, [*plan.data.sentences, *taught], plan.held_out.sentences
        )


def _searched(job: Job) -> Searched:
    project, selection = job.project, required_selection(job.workspace)
    chosen = selection.choose(project.search)
    if project.search.generations and not project.search.has_budget:
        log.info(selection.gain(chosen))
    best = dict.fromkeys(each.design for each in [chosen, *selection.finalists, *ranked(selection.front, "f1")])
    ensemble = (
        Ensemble(job.spark, list(best)[: project.ensemble.crfs], project.ensemble) if project.ensemble.crfs else None
    )
    return Searched(list(map(Template.parse, selection.pool)), selection.designs(project.search), ensemble)


def pretrained_identity(job: Job) -> dict[str, Any]:
    source = job.project.vectors.pretrained
    return {"the pretrained vectors": source_identity(source)} if source else {}


def _parts(project: Project) -> tuple[str, ...]:
    """A teacher's sentences are kept apart from all that judges. Without one, nothing that judges is read."""
    sets = SETS if project.teacher.is_set else ("train", "tuning", "model_labelled", "held_out", "tokeniser")
    return *sets, "names", "teacher", "list_megabytes"


STAGE = Stage(
    run,
    version=10,
    needs=("lexicon", "select", "teach", "inherit"),
    settings=("model", "features", "crf", "seed", "vectors", "network", "context", "ensemble", "search", "teacher"),
    parts=_parts,
    inputs=pretrained_identity,
    files=(STAGED_MODEL, STAGED_GATE, STAGED_TRADEOFFS, STAGED_TEACHING),
    applies=lambda project: bool(project.kind.fit),
)
