"""Scores the new model and writes its report. This is the only stage that reads the test set's labels."""

from dataclasses import replace
from typing import Any

from lexitag.data.splits import options_of
from lexitag.evaluation.curves import LearningCurves
from lexitag.evaluation.thresholds import without_thresholds
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.selections import STAGED_OPTIONS, chosen_candidate, required_selection
from lexitag.pipeline.stages.stage import STAGED_ADVICE, STAGED_COMPARISON, STAGED_REPORT, Job, Stage
from lexitag.pipeline.stages.teach import read_taught
from lexitag.report.data import Front, ReportData
from lexitag.report.page import report_page
from lexitag.review.advice import Step
from lexitag.review.commands import Commands
from lexitag.review.next_steps import advice_for
from lexitag.storage.copies import lasting_name
from lexitag.teacher.advice import with_teacher_steps
from lexitag.teacher.student import Comparison, with_taught
from lexitag.training.budgets import Option
from lexitag.training.estimating import estimated

_ONCE = ("rebuild.purge", "publish.force")
"""Settings that are meant for one run, and that advice does not repeat."""


def run(job: Job) -> dict[str, Any]:
    project, splits = job.project, job.splits
    model, before_refit = job.staged_model(job.finished), None if project.output.targets else job.before_refit()
    if project.teacher.is_set and model.teacher:
        splits = with_taught(splits, read_taught(job))
    data = ReportData(model, splits, job.lexicon, before_refit and replace(before_refit, corrections=model.corrections))
    if splits.dev.sentences:
        data.estimate = estimated(data.before_refit or model, splits, project)
    if project.teacher.is_set:
        data.comparison = Comparison.from_json(job.workspace.read_json(STAGED_COMPARISON))
    if project.has_search:
        selection = required_selection(job.workspace)
        history = [(step.generation, step.hypervolume, step.spacing) for step in selection.history]
        cloud = [(size, f1) for size, _, _, f1 in selection.cloud]
        chosen = chosen_candidate(job.workspace, selection, project.search)
        data.front = Front(selection.members(chosen), cloud, history)
    if project.kind.fit:
        data.options = [Option(**each) for each in job.workspace.read_json(STAGED_OPTIONS) or []]
    if _has_curves(job):
        quick = project.crf.model_copy(update={"engine": "compiled", "epochs": project.report.epochs})
        curves = LearningCurves(splits.train, splits.dev, job.pool, project.model.kind, quick, project.seed)
        data.curve, data.gains = curves.curve(), curves.gains()
    data.steps = _steps(job, data)
    job.workspace.write_json(STAGED_ADVICE, [step._asdict() for step in data.steps])
    job.workspace.write_bytes(STAGED_REPORT, report_page(data).encode(errors="replace"))
    return {
        f"{name} {data.measure(name) if measure == 'f1' else measure}": round(100 * getattr(scores, measure), 2)
        for name, scores in data.scores.items()
        for measure in ("precision", "recall", "f1")
    }


def _has_curves(job: Job) -> bool:
    """Learning curves show what checked labels add."""
    return bool(job.project.kind.fit and job.project.report.curves and job.project.labelled.train)


def _steps(job: Job, data: ReportData) -> list[Step]:
    project, splits = job.project, data.splits
    if not splits.dev.sentences or not splits.train.sentences:
        return []
    labelled, estimate = project.labelled, data.estimate
    assert estimate
    train, dev, test = ([lasting_name(each.path) for each in getattr(labelled, name)] for name in splits.named)
    again = [
        "run",
        job.file,
        *(word for each in job.assignments if not each.startswith(_ONCE) for word in ("--set", each)),
    ]
    commands = Commands(
        again,
        job.workspace.location(releases.MODEL),
        train,
        next(iter(dev), None),
        job.file,
        next(iter(test), "test.conll"),
    )
    if labelled.train:
        commands = commands._replace(reading=options_of(labelled.train[0], labelled))
    if data.model.corrections != (plain := without_thresholds(data.before_refit or data.model)).corrections:
        estimate = estimated(plain, splits, project)
    advice = advice_for(estimate, project, commands, job.lexicon, project.corpus.paths, _has_curves(job))
    return with_teacher_steps(advice, data.comparison)


STAGE = Stage(
    run,
    version=6,
    needs=("train", "estimate", "output"),
    settings=("report",),
    splits=("dev", "test"),
    files=(STAGED_REPORT, STAGED_ADVICE),
)
