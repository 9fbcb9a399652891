"""Makes the new model the workspace's current one, unless it is worse.

Models are compared without their corrections, since a threshold gives up F1 on purpose.
"""

import logging
from typing import Any

from lexitag.errors import LexitagError, NotPublished
from lexitag.evaluation.predicting import evaluate
from lexitag.pipeline.stages.stage import STAGED_GATE, STAGED_REPORT, Job, Stage
from lexitag.pipeline.workspace import releases
from lexitag.pipeline.workspace.gate import HASHES, Contestant, unseen_f1
from lexitag.tagger.model import Model

log = logging.getLogger(__name__)


def run(job: Job) -> dict[str, Any]:
    workspace, dev, version = job.workspace, job.splits.dev, job.staged_model(job.finished).version
    new, current = job.staged_contestant(), releases.current(workspace)
    f1 = round(100 * evaluate(new.model, dev).f1, 2) if dev.sentences else None
    scores = _score_both(job, new, current) if dev.sentences and current and current.version != version else None
    if scores and scores[0] < scores[1] - job.project.publish.margin:
        raise NotPublished(
            f"the new model scores {scores[0]:.2f} on dev and the current one {scores[1]:.2f}, so the current one "
            f"stays. See {workspace.location(STAGED_REPORT)}; to publish it anyway, raise publish.margin."
        )
    job.check_lock()
    with workspace.reading_folder(job.finished) as folder, workspace.reading_folder(STAGED_GATE) as gate:
        release = releases.publish(workspace, folder, version, workspace.read_bytes(STAGED_REPORT) or b"", f1, gate)
    old = scores[1] if scores else None
    return {"model": release.number, "version": release.version, "dev F1": f1, "dev F1 of the model before": old}


def _score_both(job: Job, new: Contestant, current: releases.Release) -> list[float] | None:
    try:
        scores = unseen_f1([new, _load_contestant(job, current)], job.splits.dev)
    except LexitagError as error:
        log.warning("the current model cannot be scored on today's dev set, so it is replaced: %s", error)
        return None
    if scores is None:
        log.warning("every dev sentence has trained one of the two models, so the current one is replaced unscored")
    return scores


def _load_contestant(job: Job, release: releases.Release) -> Contestant:
    def model() -> Model:
        with job.workspace.reading_folder(release.folder) as folder:
            return Model.load(folder).uncorrected()

    if job.workspace.exists(f"{release.gate}/{HASHES}"):
        with job.workspace.reading_folder(release.gate) as folder:
            return Contestant.read(folder, model)
    return Contestant(model(), lambda sentence: job.holds_out)  # with no record, it may have seen all but a dev file


STAGE = Stage(
    run,
    needs=("train", "estimate", "output", "report"),
    files=(releases.MODEL, releases.REPORT),
)
