"""Scores the new model and writes its report. This is the only stage that reads the test set's labels."""

from contextlib import suppress
from typing import Any

from lexitag.building.student import Teaching
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.splits import options_of
from lexitag.errors import LexitagError
from lexitag.evaluation.curves import LearningCurves
from lexitag.evaluation.judging import Jury
from lexitag.pipeline.project import FOR_ONE_RUN
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.publishing.gate import Comparison, Contestant
from lexitag.pipeline.selections import STAGED_TRADEOFFS, chosen_candidate, required_selection
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_REPORT, Job, digest
from lexitag.pipeline.stages.slack import Measurement
from lexitag.pipeline.stages.stage import SETS, Stage
from lexitag.pipeline.stages.teach import MEASURED
from lexitag.pipeline.stages.train import STAGED_TEACHING
from lexitag.report.data import Front, ReportData
from lexitag.report.page import report_page
from lexitag.review.advice import Commands, next_steps
from lexitag.review.verdict import Change, Verdict
from lexitag.storage.copies import lasting_name
from lexitag.storage.files import is_uri
from lexitag.teacher.preparing import TeacherFacts
from lexitag.training.budgets import Tradeoff
from lexitag.training.plan import Plan

STAGED_SUMMARY = "staging/summary.json"
STAGED_ADVICE = "staging/advice.json"
_CURVES = "state/curves.json"


def run(job: Job) -> dict[str, Any]:
    page, results = report_of(job, Contestant.read(job.workspace, job.finished, STAGED_GATE))
    job.workspace.write_bytes(STAGED_REPORT, page)
    return results


def report_of(job: Job, model: Contestant, is_new: bool = True) -> tuple[bytes, dict[str, Any]]:
    """Return a model's report and its scores in points, and keep the summary that ends the run.

    Only for the model that `is_new` is it known how it was searched for, taught and pruned.
    """
    project, workspace = job.project, job.workspace
    plan = job.plan.judging_a_model_of(model.model.labels)
    judged = model.judged(plan.is_judged_before_refit)
    jury = _jury(job, plan)
    if jury and not is_new:
        jury = jury.without(lambda each: model.has_learned(each, plan.is_judged_before_refit), judged) or None
    verdicts = {"dev": Verdict(jury, judged, _change(job, model))} if jury else {}
    if plan.test.sentences:
        test = Jury("F1", f"{len(plan.test.sentences):,} sentences of the test file", plan.test)
        verdicts["test"] = Verdict(test, model.model)
    data = ReportData(model.model, model.before_refit, plan, verdicts, job.lexicon, project.report.examples)
    if is_new:
        _add_history(job, data)
    data.steps = next_steps(plan, verdicts.get("dev"), bool(data.teaching and data.teaching.is_spent), _commands(job))

    scores = {name: verdict.to_values() for name, verdict in verdicts.items()}
    lines = [line for name, verdict in verdicts.items() for line in verdict.lines(name)]
    workspace.write_json(STAGED_SUMMARY, {"scores": scores, "lines": lines})
    workspace.write_json(STAGED_ADVICE, [step._asdict() for step in data.steps])
    results = {
        f"{name} {each.score.measure if measure == 'f1' else measure}": round(100 * getattr(each.score, measure), 2)
        for name, each in verdicts.items()
        for measure in ("precision", "recall", "f1")
    }
    return report_page(data).encode(errors="replace"), results


def compare(job: Job, new: Contestant, old: Contestant, release: releases.Release) -> Comparison | None:
    """Set a model beside a published one, if there are checked sentences that taught neither."""
    plan = job.plan.judging_a_model_of([*new.model.labels, *old.model.labels])
    if not (jury := _jury(job, plan)) or jury.measure != "F1":
        return None
    return Comparison.of(jury, new, old, plan.is_judged_before_refit, job.project.output.targets, release.targets)


def _commands(job: Job) -> Commands:
    labelled = job.project.labelled
    again = ["run", job.file]
    again += [word for each in job.assignments if not each.startswith(FOR_ONE_RUN) for word in ("--set", each)]
    train, dev, test = (
        [lasting_name(each.path) for each in own] for own in (labelled.train, labelled.dev, labelled.test)
    )
    return Commands(
        again,
        job.workspace.location(releases.MODEL),
        train,
        dev,
        test,
        project=job.file if job.project.has_sample and not is_uri(job.file) else None,
        reading=options_of(labelled.train[0], labelled) if labelled.train else ReadOptions(),
    )


def _jury(job: Job, plan: Plan) -> Jury | None:
    return plan.jury(job.sample.reserved, job.opinions)


def _change(job: Job, model: Contestant) -> Change | None:
    """The change in F1 since the current model or, if that is the same one, since the one before it."""
    if not (current := releases.current(job.workspace)):
        return None
    earlier = [
        each for each in releases.history(job.workspace) if each <= current and each.version != model.model.version
    ]
    with suppress(LexitagError):  # the gate says why an old model cannot be scored
        for release in earlier[-1:]:
            old = Contestant.read(job.workspace, release.folder, release.gate)
            if comparison := compare(job, model, old, release):
                return Change(release.number, comparison.gain)
    return None


def _add_history(job: Job, data: ReportData) -> None:
    project, workspace, plan = job.project, job.workspace, job.plan
    if project.teacher.is_set:
        data.teaching = Teaching(**workspace.read_json(STAGED_TEACHING))
        data.facts = TeacherFacts.from_values(workspace.read_json(MEASURED))
    if project.has_search:
        selection = required_selection(workspace)
        data.front = Front.of(selection, chosen_candidate(workspace, selection, project.search))
    if project.kind.fit:
        data.tradeoffs = [Tradeoff(**each) for each in workspace.read_json(STAGED_TRADEOFFS) or []]
    if project.kind.fit and project.report.curves and plan.has_training_file and plan.is_tuned_on_checked:
        data.curve, data.gains = _curves(job)


def _curves(job: Job) -> tuple[list[Any], list[Any]]:
    """The learning curves and the gains, which take a dozen trainings."""
    project, plan = job.project, job.plan
    quick = project.crf.model_copy(update={"engine": "compiled", "epochs": project.report.epochs})
    settings = project.model_dump(mode="json", include={"model", "features", "vectors", "seed"})
    grounds = digest([STAGE.version, settings, quick.model_dump(), job.fingerprint_of("lexicon")])
    measurement = Measurement(job, _CURVES, grounds)
    if kept := measurement.kept():
        return kept[0], kept[1]
    curves = LearningCurves(plan.train, plan.tuning, plan.pool(job.lexicon), project.model.kind, quick, project.seed)
    points = [(each.tokens, each.spelling.f1, each.with_lexicon and each.with_lexicon.f1) for each in curves.curve()]
    gains = [(each.family, each.scores.f1, each.difference._asdict()) for each in curves.gains()]
    measurement.keep([points, gains])
    return points, gains


STAGE = Stage(
    run,
    version=8,
    needs=("estimate", "sample", "train", "output"),
    settings=("report",),
    parts=SETS,
    sees_all=True,
    files=(STAGED_REPORT, STAGED_ADVICE, STAGED_SUMMARY),
)
