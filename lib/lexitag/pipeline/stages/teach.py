"""The table `taught`: some of the corpus with the teacher's labels and probabilities. Only what is new is labelled."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from lexitag.data.text.sentence import Sentence
from lexitag.pipeline.stages.job import OPINIONS, Job, digest
from lexitag.pipeline.stages.stage import SETS, Stage
from lexitag.pipeline.stages.teacher import FACTS, TEACHER_FOLDER
from lexitag.teacher.picking import sample_tokens
from lexitag.teacher.preparing import TeacherFacts
from lexitag.teacher.records import row_of, sentence_of
from lexitag.teacher.teaching import Classroom, Labeller, Taught, in_document_order, teach, with_precision

TAUGHT = "taught"
MEASURED = "state/teacher-facts.json"
_SCHEMA = pa.schema(
    {
        "teacher": pa.string(),
        **dict.fromkeys(("rank", "document", "position"), pa.int64()),
        "text": pa.string(),
        **dict.fromkeys(("tokens", "labels"), pa.list_(pa.string())),
        "inner": pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32(), "label": pa.string()})),
        "probabilities": pa.list_(pa.struct({"token": pa.int32(), "label": pa.string(), "probability": pa.float64()})),
    }
)


def run(job: Job) -> dict[str, Any]:
    from lexitag.pipeline.spark_teacher import SparkTeacher

    workspace, settings = job.workspace, job.project.teacher
    facts = TeacherFacts.from_values(workspace.read_json(f"{TEACHER_FOLDER}/{FACTS}"))
    key = digest([job.teacher_identity, facts.origin])
    table = _TaughtTable(job, key)
    if table.sentences and (earlier := workspace.read_json(MEASURED)):
        facts = facts._replace(speed=earlier["speed"])

    def start(first: Sequence[Sentence]) -> Labeller:
        with workspace.reading_folder(TEACHER_FOLDER) as folder:
            own = with_precision(settings, folder, first)
        teacher = SparkTeacher(job.spark, own, workspace.location(TEACHER_FOLDER), job.modules, key)
        return Labeller(teacher.label, teacher.cores)

    classroom = Classroom(partial(job.raw_sample, sample_tokens(settings)), table, _OpinionFile(job, key), start)
    taught = teach(job.plan, settings, facts, classroom, job.lexicon, job.sample)
    tokens = sum(map(len, taught.sentences))
    workspace.write_json(MEASURED, taught.facts._asdict() | {"tokens": tokens})
    return {
        "sentences": len(taught.sentences),
        "tokens": tokens,
        "sentences reused": table.reused,
        "failed": taught.facts.failed,
    }


def read_taught(job: Job) -> Taught:
    """What this stage has left, as far as the budget goes."""
    measured = job.workspace.read_json(MEASURED)
    sentences = in_document_order(_TaughtTable(job).sentences, measured["tokens"])
    return Taught(sentences, TeacherFacts.from_values(measured), job.opinions)


class _TaughtTable:
    """The table as a `Store` for the teacher of that key, or with all its rows if no key is given."""

    def __init__(self, job: Job, key: str | None = None) -> None:
        from lexitag.spark_runtime.versions import to_arrow

        self._job = job
        self._key = key
        self._is_there = job.workspace.has_table(TAUGHT)
        table = to_arrow(job.workspace.read_table(TAUGHT)) if self._is_there else _SCHEMA.empty_table()
        rows = (row for batch in table.sort_by("rank").to_batches(5000) for row in batch.to_pylist())
        self.sentences = [sentence_of(row) for row in rows if key in (None, row["teacher"])]
        self.reused = 0
        self._count = len(table)

    def read(self) -> list[Sentence]:
        return self.sentences

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        self.reused = len(sentences)
        if len(sentences) != self._count or not self._is_there:
            self._count = 0
            self._write(sentences, append=False)

    def add(self, sentences: Sequence[Sentence]) -> None:
        self._write(sentences, append=True)

    def _write(self, sentences: Sequence[Sentence], append: bool) -> None:
        self._job.check_lock()
        rows = [row_of(each) | {"teacher": self._key, "rank": rank} for rank, each in enumerate(sentences, self._count)]
        self._job.workspace.write_table(TAUGHT, pa.Table.from_pylist(rows, _SCHEMA), append=append)
        self._count += len(rows)


class _OpinionFile:
    """The file of the teacher's other labels, as a `Store`. It is small, and can be read without Spark."""

    def __init__(self, job: Job, key: str) -> None:
        self._workspace = job.workspace
        self._key = key
        stored = job.workspace.read_json(OPINIONS) or {}
        self._rows = stored["rows"] if stored.get("teacher") == key else []

    def read(self) -> list[Sentence]:
        return list(map(sentence_of, self._rows))

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        self._rows = []
        self.add(sentences)

    def add(self, sentences: Sequence[Sentence]) -> None:
        self._rows.extend(map(row_of, sentences))
        self._workspace.write_json(OPINIONS, {"teacher": self._key, "rows": self._rows})


STAGE = Stage(
    run,
    version=3,
    needs=("lexicon", "sample", "teacher"),
    settings=("teacher", "crf", "seed"),
    parts=SETS,
    tables=(TAUGHT,),
    files=(MEASURED, OPINIONS),
    applies=lambda project: project.teacher.is_set,
)
