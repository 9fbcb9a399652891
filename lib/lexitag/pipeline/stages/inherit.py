"""Works out, on the driver, the vectors that the student inherits from `teacher.model`."""

from typing import Any

from lexitag.lexicon.pretrained import Pretrained
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage
from lexitag.pipeline.stages.teacher import FACTS, TEACHER_FOLDER
from lexitag.teacher.vectors import corpus_words, inherited_vectors, load_vectors, save_vectors

_VECTORS = "state/teacher-vectors"


def run(job: Job) -> dict[str, Any]:
    workspace = job.workspace
    origin = workspace.read_json(f"{TEACHER_FOLDER}/{FACTS}")["origin"]
    words = corpus_words(job.sample, job.lexicon)
    with workspace.reading_folder(TEACHER_FOLDER) as folder:
        vectors = inherited_vectors(folder, job.project.teacher.precision, origin, words)
    with workspace.writing_folder(_VECTORS) as folder:
        save_vectors(vectors, folder)
    return {}


def read_inherited(job: Job) -> Pretrained | None:
    if not job.sees("inherit"):
        return None
    with job.workspace.reading_folder(_VECTORS) as folder:
        return load_vectors(folder)


STAGE = Stage(
    run,
    needs=("lexicon", "sample", "teacher"),
    settings=("teacher.precision",),
    files=(_VECTORS,),
    applies=lambda project: project.inherits_vectors,
)
