"""Makes the teacher ready, on the driver: the folder `teacher` gets a model's files, fine-tuned if need be."""

import json
from typing import Any

from lexitag.errors import LexitagError
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage
from lexitag.teacher.preparing import needs_labels, prepare_teacher
from lexitag.teacher.settings import TeacherSettings

TEACHER_FOLDER = "teacher"
FACTS = "facts.json"


def run(job: Job) -> dict[str, Any]:
    with job.workspace.writing_folder(TEACHER_FOLDER) as folder:
        facts = prepare_teacher(job.plan, job.project.teacher, folder, job.modules)
        (folder / FACTS).write_text(json.dumps(facts._asdict()), encoding="utf-8")
    return {}


def _check(job: Job) -> None:
    if not job.project.has_corpus:
        raise LexitagError("a teacher labels raw text. Name that as corpus.paths.")


STAGE = Stage(
    run,
    settings=("seed", *(f"teacher.{name}" for name in TeacherSettings.model_fields if name != "tokens")),
    parts=lambda project: ("train", "tuning") if needs_labels(project.teacher) else (),
    inputs=lambda job: {"the teacher": job.teacher_identity},
    files=(TEACHER_FOLDER,),
    applies=lambda project: project.teacher.is_set,
    check=_check,
)
