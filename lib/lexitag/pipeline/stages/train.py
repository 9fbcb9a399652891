"""Hands the plan to the builder, with the search's designs and the teacher's labels if there are any."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lexitag.building.building import Built, Searched, build
from lexitag.building.student import Teaching, build_student, with_calling
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.drift import profiled_on_corpus
from lexitag.lexicon.pretrained_sources import source_identity
from lexitag.pipeline.project import Project
from lexitag.pipeline.publishing.gate import Contestant, write_gate_folder
from lexitag.pipeline.selections import STAGED_TRADEOFFS, required_selection
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_MODEL, Job, digest
from lexitag.pipeline.stages.slack import Measurement
from lexitag.pipeline.stages.stage import SETS, Stage, part_name
from lexitag.pipeline.stages.teach import read_taught
from lexitag.pipeline.stages.vocabulary import CORPUS_SAMPLE
from lexitag.search.ensembles import Ensemble
from lexitag.search.selection import ranked
from lexitag.tagger.features.templates import Template
from lexitag.teacher.records import row_of
from lexitag.teacher.teaching import Taught
from lexitag.training.budgets import Tradeoff, fits
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

STAGED_TEACHING = "staging/teacher.json"
_GROUNDS = "staging/grounds.json"
_FRONT = "state/front.json"


def run(job: Job) -> dict[str, Any]:
    project, plan = job.project, job.plan
    searched = _searched(job) if job.sees("select") else None
    taught = read_taught(job) if job.sees("teach") else None
    grounds = _grounds(job, taught) if taught else None
    kept = _kept_student(job, grounds) if grounds else None
    job.workspace.remove(STAGED_TEACHING)  # it is written last, so nothing that a killed run leaves is kept
    front = _front(job, taught)
    tradeoffs = None if project.search.has_budget else front.kept()
    if taught:
        built, teaching = kept or build_student(plan, project.teacher, taught, job.lexicon, searched, not tradeoffs)
        built, teaching = with_calling(plan, project.teacher, taught, _with_corpus_profile(job, built), teaching)
    else:
        built = _with_corpus_profile(job, build(plan, job.lexicon, None, searched, with_front=not tradeoffs))
    if not tradeoffs:
        tradeoffs = [each._asdict() for each in built.tradeoffs]
        front.keep(tradeoffs)
    job.workspace.write_json(STAGED_TRADEOFFS, tradeoffs)
    stage_model(job, built, plan, taught.sentences if taught else ())
    job.workspace.write_json(_GROUNDS, grounds)
    job.workspace.write_json(STAGED_TEACHING, teaching._asdict() if taught else None)

    results: dict[str, Any] = {"templates": built.chosen.templates, "speed": built.chosen.speed}
    if tagger := built.tuned.crf_tagger:
        results |= {f"{name} weight": weight for name, weight in tagger.weights._asdict().items()}
    return results | (searched.ensemble.results if searched and searched.ensemble else {})


def _with_corpus_profile(job: Job, built: Built) -> Built:
    if not job.lexicon:
        return built
    sample = [line.split("\t") for line in job.workspace.read_json(CORPUS_SAMPLE)]
    model = profiled_on_corpus(built.model, sample, job.lexicon)
    return built._replace(model=model) if fits(model, job.project.search) else built


def _front(job: Job, taught: Taught | None) -> Measurement:
    """The smaller and faster models that the report shows. Without a budget, they have no part in the model."""
    sets = set(map(part_name, SETS))
    own = {key: value for key, value in STAGE.dependencies(job).items() if key not in sets}
    grounds = digest([own, _earlier_stages(job), job.plan.is_tuned_on_checked])
    return Measurement(job, _FRONT, grounds, taught.sentences if taught else ())


def _earlier_stages(job: Job) -> list[str | None]:
    """The fingerprints of the stages that it needs, but for `teach`, which runs after every round of checks."""
    return [job.fingerprint_of(name) for name in STAGE.needs if name != "teach" and job.sees(name)]


def _grounds(job: Job, taught: Taught) -> str:
    """A hash of all that the student is built from. Sentences that only judge count as far as they displace others."""
    plan = job.plan
    own = {key: value for key, value in STAGE.dependencies(job).items() if key != part_name("checked")}
    teaching = (each for each in taught.sentences if each.tokens not in plan.judging_text)
    answers = (taught.opinions.get(printed(each)[0]) for each in [*plan.train.sentences, *plan.tuning.sentences])
    rows = [(row_of(each), sorted(each.source.types or ())) for each in [*teaching, *filter(None, answers)]]
    return digest([own, _earlier_stages(job), taught.facts.origin, rows])


def _kept_student(job: Job, grounds: str) -> tuple[Built, Teaching] | None:
    """The last student, if it was built from the same, as it is after a round of sentences that only judge."""
    workspace = job.workspace
    is_whole = all(map(workspace.exists, STAGE.files))
    if not is_whole or workspace.read_json(_GROUNDS) != grounds:
        return None
    log.info("the model would learn from the same sentences, so it is not trained again")
    kept = Contestant.read(workspace, STAGED_MODEL, STAGED_GATE)
    model = replace(kept.model, calling=None, loaded_version="")
    tradeoffs = [Tradeoff(**each) for each in workspace.read_json(STAGED_TRADEOFFS)]
    return Built(model, kept.before_refit, tradeoffs), Teaching(**workspace.read_json(STAGED_TEACHING))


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
    version=11,
    needs=("lexicon", "select", "teach", "inherit"),
    settings=("model", "features", "crf", "seed", "vectors", "network", "context", "ensemble", "search", "teacher"),
    parts=_parts,
    inputs=pretrained_identity,
    files=(STAGED_MODEL, STAGED_GATE, STAGED_TRADEOFFS, STAGED_TEACHING),
    applies=lambda project: bool(project.kind.fit),
)
