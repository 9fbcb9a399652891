"""Makes the teacher ready, on the driver: the folder `teacher` gets a model's files, fine-tuned if need be."""

import json
from typing import Any

from lexitag.errors import LexitagError
from lexitag.pipeline.stages.stage import Job, Stage
from lexitag.teacher.preparing import check_teacher, prepare_teacher
from lexitag.training.inputs import Inputs

TEACHER_FOLDER = "teacher"
FACTS = "facts.json"


def run(job: Job) -> dict[str, Any]:
    with job.workspace.writing_folder(TEACHER_FOLDER) as folder:
        facts = prepare_teacher(Inputs(job.project, job.splits), job.project.teacher, folder, job.modules)
        (folder / FACTS).write_text(json.dumps(facts._asdict()), encoding="utf-8")
    return {} if facts.dev_f1 is None else {"dev F1": round(100 * facts.dev_f1, 2)}


def _check(job: Job) -> None:
    if not job.project.has_corpus:
        raise LexitagError("a teacher labels raw text. Name that as corpus.paths.")
    check_teacher(job.project.teacher, job.splits, job.modules)


STAGE = Stage(
    run,
    splits=("dev",),
    inputs=lambda job: {"the teacher, or the labels that it is fine-tuned on": job.teacher_identity},
    files=(TEACHER_FOLDER,),
    applies=lambda project: project.teacher.is_set,
    check=_check,
)
