"""Stores the [output] section in the trained model. It trains nothing."""

from typing import Any

from lexitag.errors import LexitagError
from lexitag.pipeline.stages.stage import STAGED_OUTPUT, Job, Stage
from lexitag.training.budgets import fits
from lexitag.training.output import check_output, with_output


def run(job: Job) -> dict[str, Any]:
    model = with_output(job.staged_model(), job.project.output, job.splits.dev, job.before_refit())
    if not fits(model, job.project.search):
        raise LexitagError("with the lists of [output], the model outgrows search.max_size_mb. Shorten the lists.")
    with job.workspace.writing_folder(STAGED_OUTPUT) as folder:
        model.save(folder)
    values = model.corrections.to_values()
    return values | {name: len(values[name]) for name in ("always", "never", "ids") if name in values}


STAGE = Stage(
    run,
    needs=("train", "estimate"),
    settings=("output",),
    splits=("dev",),
    files=(STAGED_OUTPUT,),
    applies=lambda project: project.output.is_set,
    check=lambda job: check_output(job.project.output, job.given.train),
)
