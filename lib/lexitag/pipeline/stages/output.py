"""Stores the [output] section in the trained model. It trains nothing."""

from typing import Any

from lexitag.building.planning import served
from lexitag.pipeline.publishing.gate import Contestant
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_MODEL, STAGED_OUTPUT, Job
from lexitag.pipeline.stages.stage import SETS, Stage


def run(job: Job) -> dict[str, Any]:
    trained = Contestant.read(job.workspace, STAGED_MODEL, STAGED_GATE)
    model = served(job.plan, trained.model, trained.before_refit)
    with job.workspace.writing_folder(STAGED_OUTPUT) as folder:
        model.save(folder)
    values = model.corrections.to_values()
    return values | {name: len(values[name]) for name in ("always", "never", "ids") if name in values}


STAGE = Stage(
    run,
    version=3,
    needs=("train", "estimate"),
    settings=("output", "search.max_size_mb"),
    parts=SETS,
    files=(STAGED_OUTPUT,),
    applies=lambda project: project.output.is_set,
)
