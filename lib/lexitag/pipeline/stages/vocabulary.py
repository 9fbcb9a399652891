"""Numbers the corpus's words, and writes its distinct sentences as those numbers."""

from typing import Any

from lexitag.errors import LexitagError
from lexitag.lexicon.induction.vocabulary import number_words
from lexitag.pipeline.stages.stage import Job, Stage


def run(job: Job) -> dict[str, Any]:
    vocabulary, sentences = number_words(job.workspace.read_table("corpus"), job.project.vocabulary)
    if not len(vocabulary):
        raise LexitagError("no word of the corpus reaches vocabulary.min_count. Add raw text, or lower that setting.")
    job.workspace.write_table("vocabulary", vocabulary.to_frame(job.spark).coalesce(1))
    job.workspace.write_table("sentences", sentences)
    job.vocabulary = vocabulary
    return {"words": len(vocabulary), "tokens": int(vocabulary.counts.sum())}


STAGE = Stage(
    run,
    version=2,
    checkpoints=True,
    needs=("ingest",),
    settings=("vocabulary",),
    tables=("vocabulary", "sentences"),
    applies=lambda project: project.has_lexicon,
)
