"""Keeps some of the corpus's sentences at hand, so that scoring and `lexitag check` need no Spark to read them."""

from typing import Any

from lexitag.data.raw_sample import SAMPLE_TOKENS, Sample
from lexitag.pipeline.stages.job import SAMPLE, Job
from lexitag.pipeline.stages.slack import corpus_slack
from lexitag.pipeline.stages.stage import Stage, part_name
from lexitag.teacher.teaching import reserved_tokens


def run(job: Job) -> dict[str, Any]:
    documents = job.raw_sample(SAMPLE_TOKENS)
    sample = Sample.of(documents, job.plan.tokeniser, reserved_tokens(job.project.teacher))
    job.workspace.write_json(SAMPLE, sample.to_values())
    return {"reserved sentences": len(sample.reserved)}


STAGE = Stage(
    run,
    needs=("ingest",),
    settings=("teacher.tokens",),
    parts=("tokeniser",),
    files=(SAMPLE,),
    applies=lambda project: project.has_sample,
    slack=corpus_slack(part_name("tokeniser")),
)
