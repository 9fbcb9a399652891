"""Makes the new model the workspace's current one, unless it is worse, or is built alike and no better."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lexitag.building.planning import served
from lexitag.data.tasks import Task
from lexitag.data.text.printing import printed
from lexitag.errors import LexitagError, NotPublished
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.publishing.gate import Comparison, Contestant, departure
from lexitag.pipeline.publishing.releases import Release
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_REPORT, Job, digest
from lexitag.pipeline.stages.output import STAGE as OUTPUT
from lexitag.pipeline.stages.report import compare, report_of
from lexitag.pipeline.stages.stage import Stage

log = logging.getLogger(__name__)

REFUSED = "state/refused.json"
_NOT_OF_THE_MODEL = {"workspace", "corpus", "labelled", "report", "rebuild", "publish", "mlflow", "spark"}
_ANY_LOSS = 100
"""A margin that allows any loss of F1 allows that of a type too."""


def run(job: Job) -> dict[str, Any]:
    workspace, project = job.workspace, job.project
    new = Contestant.read(workspace, job.finished, STAGED_GATE)
    current = releases.current(workspace)
    record = _record(job, new, workspace.read_json("state/report.json")["results"], _grounds(job))
    results: dict[str, Any] = {"version": record.version, "model": None}
    is_best = True
    if current and current.version != record.version and not project.publish.force:
        try:
            is_better, is_best = _pass_gate(job, new, current)
        except NotPublished as refusal:
            return _correct_current_model(job, current, refusal)
        if not is_better and record.grounds == current.grounds and not project.rebuild.purge:
            log.info("the labels and settings are the same, and the new model is no better, so the current one stays")
            return results
    elif current and not project.publish.force:
        is_best = False
    job.check_lock()
    report = workspace.read_bytes(STAGED_REPORT) or b""
    with workspace.reading_folder(job.finished) as folder, workspace.reading_folder(STAGED_GATE) as gate:
        release = releases.publish(workspace, folder, gate, report, record, is_best or project.rebuild.purge)
    workspace.remove(REFUSED)
    return results | {"model": release.number}


def _record(job: Job, model: Contestant, reported: Mapping[str, Any], grounds: str) -> Release:
    measure = "agreement" if "dev agreement" in reported else "F1"
    output = {key: value for key, value in OUTPUT.dependencies(job).items() if key.startswith("output.")}
    targets = job.project.output.targets
    return Release(
        0, model.model.version, "", reported.get(f"dev {measure}"), grounds, measure, digest(output), targets
    )


def _grounds(job: Job) -> str:
    """A hash of the labels, the settings and the versions of the code that made the model, but not of the corpus."""
    own = [_own_grounds(job, name) for name in ("teacher", "train", "estimate", "output")]
    settings = job.project.model_dump(mode="json", exclude=_NOT_OF_THE_MODEL)
    return digest([own, settings, job.project.has_corpus])


def _own_grounds(job: Job, stage: str) -> dict[str, Any]:
    state = job.workspace.read_json(f"state/{stage}.json") or {}
    return {key: value for key, value in state.get("grounds", {}).items() if not key.startswith("the stage ")}


def _pass_gate(job: Job, new: Contestant, current: Release) -> tuple[bool, bool]:
    """Raise if the new model is worse. Return whether it may be better than the current one, and than the best."""
    best = releases.best(job.workspace)
    against_current = against_best = _check_against(job, new, current, "current")
    if best and best != current:
        against_best = _check_against(job, new, best, "best")
    return not against_current or against_current.is_better, not against_best or against_best.gain.value >= 0


def _check_against(job: Job, new: Contestant, release: Release, role: str) -> Comparison | None:
    """Raise if the new model may not follow that one. Return their comparison, if checked sentences allow any."""
    project = job.project
    try:
        old = Contestant.read(job.workspace, release.folder, release.gate)
        comparison = compare(job, new, old, release)
    except LexitagError as error:
        log.warning("the %s model cannot be scored on today's dev set: %s", role, error)
        return None
    files = [*project.labelled.train, *project.labelled.model_labelled]
    mapped = {*project.teacher.label_map, *(name for each in (project.labelled, *files) for name in each.label_map)}
    lost = sorted({*old.model.uncorrected().labels} - {*new.model.labels} - mapped)
    fault = None
    way = "See its report, " + job.workspace.location(STAGED_REPORT)
    if lost and role == "current" and project.kind.fit:
        fault = f"has lost the type {lost[0]}"
    elif comparison:
        fault = comparison.objection(project.publish.margin, is_against_best=role == "best")
    elif role == "current" and (text := _unchecked_text(job, new, old)):
        fault = departure(new.model, old.model, text)
        way = f"To learn which is better, call `lexitag check {shlex.quote(job.file)}` and run again"
    if fault and project.publish.margin < _ANY_LOSS:
        first, _, examples = fault.partition("\n")
        verdict = f"beside the {role} model, number {release.number}, the new one {first}, so the current one stays."
        lines = [verdict, *examples.splitlines(), f"{way}. To publish it anyway, add --set publish.force=true."]
        raise NotPublished("\n".join(lines))
    return comparison


def _unchecked_text(job: Job, new: Contestant, old: Contestant) -> Sequence[Task]:
    """The text on which two models are compared if no checked sentence can judge between them."""
    if new.model.column_count or old.model.column_count or not job.project.kind.fit:
        return []
    return job.sample.reserved or [Task(printed(each)[0]) for each in job.plan.held_out.sentences]


def _correct_current_model(job: Job, current: Release, refusal: NotPublished) -> dict[str, Any]:
    """The new model is refused. If [output] has changed, that change is given to the current model instead.

    The refusal still ends the run, unless an earlier run has reported it.
    """
    workspace = job.workspace
    trained = job.staged_model().version
    is_reported = workspace.read_json(REFUSED) == trained
    workspace.write_json(REFUSED, trained)
    old = Contestant.read(workspace, current.folder, current.gate)
    if _record(job, old, {}, "").output == current.output or job.project.rebuild.purge:
        raise refusal
    plain = old.model.with_corrections(old.own_lists)
    before_refit = old.before_refit and old.before_refit.with_corrections(old.own_lists)
    model = served(job.plan, plain, before_refit)
    if model.version in (current.version, job.staged_model(job.finished).version):
        raise refusal
    corrected = old._replace(
        model=model, before_refit=before_refit and before_refit.with_corrections(model.corrections)
    )
    _check_against(job, corrected, current, "current")
    page, reported = report_of(job, corrected, is_new=False)
    job.check_lock()
    with TemporaryDirectory(prefix="lexitag-") as scratch, workspace.reading_folder(current.gate) as gate:
        model.save(folder := Path(scratch, "model"))
        is_best = releases.best(workspace) == current
        release = releases.publish(workspace, folder, gate, page, _record(job, corrected, reported, ""), is_best)
    log.warning("the newly trained model is kept back, so the change of [output] is published on the current one")
    if not is_reported:
        raise refusal
    return {"version": model.version, "model": release.number}


def _must_replace(job: Job, results: Mapping[str, Any]) -> str | None:
    """A model that was kept back as no better, or was rolled back, is published after all if the user insists."""
    if not job.project.publish.force and not job.project.rebuild.purge:
        return None
    current = releases.current(job.workspace)
    is_done = current and current.version == results["version"] and not job.workspace.exists(REFUSED)
    return None if is_done else "the newest model is to be the current one"


STAGE = Stage(
    run,
    needs=("train", "estimate", "output", "report"),
    sees_all=True,
    files=(releases.MODEL, releases.REPORT),
    is_due=_must_replace,
)
