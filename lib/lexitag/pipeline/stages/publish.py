"""Makes the new model the workspace's current one, unless it is worse, or is built alike and no better.

Models are compared without their corrections, since a threshold gives up F1 on purpose.
"""

import logging
from collections.abc import Mapping
from typing import Any

from lexitag.errors import LexitagError, NotPublished
from lexitag.evaluation.scores import Scores
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.publishing.gate import HASHES, Contestant, is_better, objection, unseen_scores
from lexitag.pipeline.stages.stage import STAGED_GATE, STAGED_REPORT, Job, Stage, digest
from lexitag.tagger.model import Model

log = logging.getLogger(__name__)

_NOT_OF_THE_MODEL = {"workspace", "corpus", "labelled", "report", "rebuild", "publish", "mlflow", "spark"}
_ANY_LOSS = 100
"""A margin that allows any loss of F1 allows that of a type too."""


def run(job: Job) -> dict[str, Any]:
    workspace, project, model = job.workspace, job.project, job.staged_model(job.finished)
    current, best, reported = releases.current(workspace), releases.best(workspace), _results(job, "report")
    record = releases.Release(
        0, model.version, "", reported.get("dev F1", reported.get("dev agreement")), _grounds(job)
    )
    results: dict[str, Any] = {"version": model.version, "dev F1": record.dev_f1, "dev F1 of the model before": None}
    is_best = project.publish.force or project.rebuild.purge or not current
    if current and current.version != model.version and not project.publish.force:
        new = job.staged_contestant()
        scores = _checked_scores(job, model, new, current, "current")
        against_best = _checked_scores(job, model, new, best, "best") if best and best != current else scores
        is_best = is_best or not against_best or against_best[0].f1 >= against_best[1].f1
        results["dev F1 of the model before"] = scores and round(100 * scores[1].f1, 2)
        if scores and record.grounds == current.grounds and not project.rebuild.purge and not is_better(*scores):
            log.info("the labels and settings are the same, and the new model is no better, so the current one stays")
            return {"model": None, **results}
    job.check_lock()
    with workspace.reading_folder(job.finished) as folder, workspace.reading_folder(STAGED_GATE) as gate:
        release = releases.publish(workspace, folder, gate, workspace.read_bytes(STAGED_REPORT) or b"", record, is_best)
    return {"model": release.number, **results}


def _results(job: Job, stage: str) -> dict[str, Any]:
    return dict(job.workspace.read_json(f"state/{stage}.json")["results"])


def _grounds(job: Job) -> str:
    """A hash of the labels, the settings and the versions of the code that made the model, but not of the corpus."""
    states = (
        job.workspace.read_json(f"state/{name}.json") or {} for name in ("teacher", "train", "estimate", "output")
    )
    own = [
        {key: value for key, value in each.get("grounds", {}).items() if not key.startswith("the stage ")}
        for each in states
    ]
    settings = job.project.model_dump(mode="json", exclude=_NOT_OF_THE_MODEL)
    return digest([own, settings, job.project.has_corpus])


def _checked_scores(
    job: Job, model: Model, new: Contestant, release: releases.Release, role: str
) -> list[Scores] | None:
    """The scores of the new model and of an earlier one, if they can be compared. It raises if the new one is worse."""
    project, dev, scores = job.project, job.splits.dev, None
    try:
        old = _load_contestant(job, release)
        scores = unseen_scores([new, old], dev) if dev.sentences else None
    except LexitagError as error:
        log.warning("the %s model cannot be scored on today's dev set: %s", role, error)
        return None
    if dev.sentences and not scores:
        log.warning("every dev sentence has trained the new or the %s model, so they are not compared", role)
    files = [*project.labelled.train, *project.labelled.model_labelled]
    mapped = {*project.teacher.label_map, *(name for each in (project.labelled, *files) for name in each.label_map)}
    lost = sorted({*old.model.labels} - {*model.labels} - mapped) if role == "current" and project.kind.fit else []
    fault = f"has lost the type {lost[0]}" if lost else None
    if scores and not fault:
        fault = objection(scores[0], scores[1], project.publish.margin, allows_for_chance=role == "best")
    if fault and project.publish.margin < _ANY_LOSS:
        raise NotPublished(
            f"beside the {role} model, number {release.number}, the new one {fault}, so the current one stays. See "
            f"{job.workspace.location(STAGED_REPORT)}; to publish it anyway, add --set publish.force=true."
        )
    return scores


def _load_contestant(job: Job, release: releases.Release) -> Contestant:
    def model() -> Model:
        with job.workspace.reading_folder(release.folder) as folder:
            return Model.load(folder).uncorrected()

    if job.workspace.exists(f"{release.gate}/{HASHES}"):
        with job.workspace.reading_folder(release.gate) as folder:
            return Contestant.read(folder, model)
    return Contestant(model(), lambda sentence: job.holds_out)  # with no record, it may have seen all but a dev file


def _must_replace(job: Job, results: Mapping[str, Any]) -> str | None:
    """A model that was kept back as no better, or was rolled back, is published after all if the user insists."""
    if not job.project.publish.force and not job.project.rebuild.purge:
        return None
    current = releases.current(job.workspace)
    return None if current and current.version == results["version"] else "the newest model is to be the current one"


STAGE = Stage(
    run,
    needs=("train", "estimate", "output", "report"),
    files=(releases.MODEL, releases.REPORT),
    is_due=_must_replace,
)
