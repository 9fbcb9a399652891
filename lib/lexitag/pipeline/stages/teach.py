"""The table `taught`: some of the corpus with the teacher's labels and probabilities. Only what is new is labelled."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F

from lexitag.data.text.sentence import Sentence
from lexitag.pipeline.corpus.ledger import Ledger
from lexitag.pipeline.corpus.records import corpus_records
from lexitag.pipeline.spark_teacher import SparkTeacher, corpus_sample
from lexitag.pipeline.stages.stage import Job, Stage, digest
from lexitag.pipeline.stages.teacher import FACTS, TEACHER_FOLDER
from lexitag.spark_runtime.versions import to_arrow
from lexitag.teacher.picking import sample_tokens, sampled_documents
from lexitag.teacher.preparing import TeacherFacts
from lexitag.teacher.records import row_of, sentence_of
from lexitag.teacher.teaching import (
    Taught,
    in_document_order,
    new_picks,
    still_valid,
    taught_by_list,
    teach,
    with_precision,
)
from lexitag.training.inputs import Inputs

TAUGHT = "taught"
_MEASURED = "state/teacher-facts.json"
_SPARE = 1.5
"""The corpus is sampled this much more richly than its size calls for, since it may repeat itself."""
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
    workspace, settings, inputs = job.workspace, job.project.teacher, Inputs(job.project, job.splits, job.lexicon)
    facts = TeacherFacts(**workspace.read_json(f"{TEACHER_FOLDER}/{FACTS}"))
    key = digest([job.teacher_identity, facts.origin])
    stored = _stored(job, key) if workspace.has_table(TAUGHT) and not settings.names else []
    documents = _documents(job, {each.document for each in stored})
    taught = still_valid(stored, documents, inputs)
    if settings.names:
        taught, facts = taught_by_list(inputs, settings, documents, facts)
    if not stored or len(taught) != workspace.read_table(TAUGHT).count():
        workspace.write_table(TAUGHT, _table(taught, key, 0))
    reused = 0 if settings.names else len(taught)

    def keep(sentences: list[Sentence]) -> None:
        job.check_lock()
        workspace.write_table(TAUGHT, _table(sentences, key, len(taught)), append=True)
        taught.extend(sentences)

    if reused and (earlier := workspace.read_json(_MEASURED)):
        facts = facts._replace(speed=earlier["speed"])
    if picks := [] if settings.names else new_picks(inputs, settings, documents, taught):
        with workspace.reading_folder(TEACHER_FOLDER) as folder:
            settings = with_precision(settings, folder, picks)
        teacher = SparkTeacher(job.spark, settings, workspace.location(TEACHER_FOLDER), job.modules, key)
        facts = facts._replace(**teach(picks, settings, teacher.label, keep, teacher.cores))
    workspace.write_json(_MEASURED, facts._asdict())
    used = in_document_order(taught, settings)
    return {"sentences": len(used), "tokens": sum(map(len, used)), "sentences reused": reused, "failed": facts.failed}


def read_taught(job: Job) -> Taught:
    """What this stage has left, as far as the budget goes."""
    return Taught(
        in_document_order(_stored(job), job.project.teacher), TeacherFacts(**job.workspace.read_json(_MEASURED))
    )


def _stored(job: Job, key: str | None = None) -> list[Sentence]:
    """The table's sentences in the order in which they were taught; with `key`, only that teacher's."""
    rows = job.workspace.read_table(TAUGHT)
    table = to_arrow(rows.where(F.col("teacher") == key) if key else rows).sort_by("rank")
    return [sentence_of(row) for batch in table.to_batches(5000) for row in batch.to_pylist()]


def _table(sentences: Sequence[Sentence], key: str, first_rank: int) -> pa.Table:
    rows = [row_of(each) | {"teacher": key, "rank": rank} for rank, each in enumerate(sentences, first_rank)]
    return pa.Table.from_pylist(rows, _SCHEMA)


def _documents(job: Job, wanted: set[int]) -> dict[int, str]:
    """The corpus table holds normalised words in no order, so the sample comes from the raw files and tables."""
    corpus, tokens = job.project.corpus, sample_tokens(job.project.teacher)
    share = _SPARE * tokens / Ledger.read(job.workspace).tokens
    records = corpus_records(
        job.spark, [each for each in job.raw_files if getattr(each, "size", 1)], corpus, job.files_of
    )
    return sampled_documents(corpus_sample(records, corpus, share, wanted), tokens, wanted)


STAGE = Stage(
    run,
    version=2,
    needs=("lexicon", "teacher"),
    settings=("teacher.tokens",),
    splits=("train", "dev", "test", "model-labelled"),
    tables=(TAUGHT,),
    files=(_MEASURED,),
    applies=lambda project: project.teacher.is_set,
)
