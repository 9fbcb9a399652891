"""Numbers the words of the corpus and the training file, and writes their distinct sentences as those numbers.

All that the lexicon is learned from passes through here, so this stage's slack decides when that is learned again.
"""

from typing import Any

import pyarrow as pa
from pyspark.sql import Window
from pyspark.sql import functions as F

from lexitag.errors import LexitagError
from lexitag.lexicon.induction.sentences import TRAINING_FILE
from lexitag.lexicon.induction.vocabulary import number_words
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.slack import corpus_slack
from lexitag.pipeline.stages.stage import Stage, part_name
from lexitag.spark_runtime.versions import from_arrow

_SAMPLE_SENTENCES = 3000
CORPUS_SAMPLE = "state/corpus-sample.json"


def run(job: Job) -> dict[str, Any]:
    corpus = job.workspace.read_table("corpus").select("file", "tokens")
    copy = F.row_number().over(Window.partitionBy("tokens").orderBy("file"))  # so that each is drawn by itself
    numbered = corpus.select("tokens", copy.alias("copy"))
    sample = numbered.orderBy(F.xxhash64("tokens", "copy")).limit(_SAMPLE_SENTENCES).collect()
    job.workspace.write_json(CORPUS_SAMPLE, ["\t".join(row.tokens) for row in sample])
    lines = from_arrow(job.spark, pa.table({"line": pa.array(job.plan.training_words, pa.string())})).coalesce(1)
    labelled = lines.select(F.lit(TRAINING_FILE), F.split("line", "\t"))
    vocabulary, sentences = number_words(corpus.union(labelled), job.project.vocabulary)
    if not len(vocabulary):
        raise LexitagError("no word of the corpus reaches vocabulary.min_count. Add raw text, or lower that setting.")
    job.workspace.write_table("vocabulary", vocabulary.to_frame(job.spark).coalesce(1))
    job.workspace.write_table("sentences", sentences)
    return {"words": len(vocabulary), "tokens": int(vocabulary.counts.sum())}


STAGE = Stage(
    run,
    version=3,
    checkpoints=True,
    needs=("ingest",),
    settings=("vocabulary",),
    parts=("training_words",),
    tables=("vocabulary", "sentences"),
    files=(CORPUS_SAMPLE,),
    slack=corpus_slack(part_name("training_words")),
    applies=lambda project: project.has_lexicon,
)
