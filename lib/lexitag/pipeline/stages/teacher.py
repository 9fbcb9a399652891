"""Makes `teacher.model` ready, on the driver: the folder `teacher` gets its files, fine-tuned if need be."""

import json
from typing import Any

from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage
from lexitag.teacher.preparing import needs_labels, prepare_model, teacher_identities

TEACHER_FOLDER = "teacher"
FACTS = "facts.json"


def run(job: Job) -> dict[str, Any]:
    with job.workspace.writing_folder(TEACHER_FOLDER) as folder:
        facts = prepare_model(job.plan, job.project.teacher, folder)
        (folder / FACTS).write_text(json.dumps(facts._asdict()), encoding="utf-8")
    return {}


STAGE = Stage(
    run,
    settings=("seed", "teacher.model", "teacher.epochs", "teacher.precision"),
    parts=lambda project: ("train", "tuning") if needs_labels(project.teacher) else (),
    inputs=lambda job: {"the teacher": teacher_identities(job.project.teacher, job.plan, job.modules)["model"]},
    files=(TEACHER_FOLDER,),
    applies=lambda project: bool(project.teacher.model),
)
