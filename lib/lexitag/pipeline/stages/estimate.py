"""Trains a kind that has no templates to search, such as an HMM. Each pass over the corpus table is a Spark job."""

from typing import Any

from lexitag.building.building import build
from lexitag.classic.hmm.dictionary import read_dictionary
from lexitag.pipeline.corpus.for_hmm import SparkCorpus
from lexitag.pipeline.stages.job import STAGED_GATE, STAGED_MODEL, Job
from lexitag.pipeline.stages.slack import corpus_slack
from lexitag.pipeline.stages.stage import Stage
from lexitag.pipeline.stages.train import stage_model
from lexitag.tagger.kinds import check_inputs

_KEYS = {
    "train": "labelled.train",
    "raw": "corpus.paths",
    "dictionary": "hmm.dictionary",
    "states": "hmm.states",
    "pretrained": "vectors.pretrained",
}


def run(job: Job) -> dict[str, Any]:
    corpus = SparkCorpus(job.workspace.read_table("corpus")) if job.sees("ingest") else None
    stage_model(job, build(job.plan, raw=corpus), job.plan)
    return {}


def _check(job: Job) -> None:
    project, hmm = job.project, job.project.hmm
    inputs = {
        "train": project.has_labels,
        "raw": project.has_corpus,
        "dictionary": hmm.dictionary,
        "states": hmm.states,
        "pretrained": project.vectors.pretrained,
    }
    check_inputs(project.model.kind, inputs, _KEYS.__getitem__)
    if hmm.dictionary:
        read_dictionary(hmm.dictionary)


STAGE = Stage(
    run,
    version=4,
    needs=("ingest",),
    settings=("model", "hmm", "seed"),
    parts=("train", "model_labelled", "held_out", "tokeniser"),
    files=(STAGED_MODEL, STAGED_GATE),
    applies=lambda project: not project.kind.fit,
    check=_check,
    slack=corpus_slack(),
)
