"""Stores the [output] section in the trained model. It trains nothing."""

from typing import Any

from lexitag.pipeline.stages.stage import STAGED_OUTPUT, Job, Stage
from lexitag.training.budgets import check_still_fits
from lexitag.training.inputs import Inputs
from lexitag.training.output import check_output, with_output


def run(job: Job) -> dict[str, Any]:
    dev = job.splits.dev if job.splits.measure == "F1" else None
    model = with_output(job.staged_model(), job.project.output, dev, job.before_refit())
    check_still_fits(model, job.project.search)
    with job.workspace.writing_folder(STAGED_OUTPUT) as folder:
        model.save(folder)
    values = model.corrections.to_values()
    return values | {name: len(values[name]) for name in ("always", "never", "ids") if name in values}


STAGE = Stage(
    run,
    version=2,
    needs=("train", "estimate"),
    settings=("output",),
    splits=("dev",),
    files=(STAGED_OUTPUT,),
    applies=lambda project: project.output.is_set,
    check=lambda job: check_output(job.project.output, Inputs(job.project, job.splits).data),
)
