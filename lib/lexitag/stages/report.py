"""Scores the new model and writes its report. This is the only stage that reads the test set."""

from typing import Any

from lexitag.evaluation.curves import Study
from lexitag.report.evidence import Evidence, Front, Member
from lexitag.report.page import report_page
from lexitag.stages.stage import STAGED_REPORT, Job, Stage
from lexitag.workspace.selections import required_selection


def run(job: Job) -> dict[str, Any]:
    project, splits = job.project, job.splits
    evidence = Evidence(job.staged_model(), splits, job.lexicon)
    if project.has_templates:
        evidence.front = _front(job)
        if project.report.curves:
            quick = project.crf.model_copy(update={"engine": "compiled", "epochs": project.report.epochs})
            study = Study(splits.train, splits.dev, job.pool, quick, project.seed)
            evidence.curve, evidence.gains = study.curve(), study.gains()
    job.workspace.write_bytes(STAGED_REPORT, report_page(evidence).encode(errors="replace"))
    return {
        f"{name} {measure}": round(100 * getattr(scores, measure.lower()), 2)
        for name, scores in evidence.scores.items()
        for measure in ("precision", "recall", "F1")
    }


def _front(job: Job) -> Front:
    selection = required_selection(job.workspace)
    chosen = selection.choose(job.project.search)
    held_out = {each.candidate.number: each.held_out.f1 for each in selection.finalists}
    places = {candidate.number: place for place, candidate in enumerate(selection.front, 1)}
    shown = {each.number: each for each in [*selection.front, *(each.candidate for each in selection.finalists)]}
    members = [
        Member(
            places.get(n),
            selection.templates(each),
            **each.dev.model_dump(),
            held_out=held_out.get(n),
            chosen=n == chosen.number,
        )
        for n, each in sorted(shown.items(), key=lambda entry: len(entry[1].templates))
    ]
    history = [(step.generation, step.hypervolume, step.spacing) for step in selection.history]
    return Front(members, [(size, f1) for size, _, _, f1 in selection.cloud], history)


STAGE = Stage(
    run,
    needs=("train", "estimate"),
    settings=("report",),
    splits=("dev", "test"),
    files=(STAGED_REPORT,),
)
