"""Trains a kind that has no templates to search, such as an HMM. Each pass over the corpus table is a Spark job."""

from typing import Any

from lexitag.classic.hmm.dictionary import read_dictionary
from lexitag.pipeline.corpus.for_hmm import SparkCorpus
from lexitag.pipeline.stages.slack import corpus_slack
from lexitag.pipeline.stages.stage import STAGED_GATE, STAGED_MODEL, Job, Stage
from lexitag.tagger.kinds import check_inputs
from lexitag.training.inputs import Inputs
from lexitag.training.train import check_partial_labels, train_model

_KEYS = {
    "train": "labelled.train",
    "raw": "corpus.paths",
    "dictionary": "hmm.dictionary",
    "states": "hmm.states",
    "pretrained": "vectors.pretrained",
}


def run(job: Job) -> dict[str, Any]:
    project = job.project
    corpus = SparkCorpus(job.workspace.read_table("corpus")) if project.has_corpus else None
    job.stage_model(train_model(Inputs(project, job.splits, raw=corpus)).model)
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
    check_partial_labels(project, job.splits)
    if hmm.dictionary:
        read_dictionary(hmm.dictionary)


STAGE = Stage(
    run,
    version=3,
    needs=("ingest",),
    settings=("model", "hmm", "seed"),
    splits=("train",),
    inputs=lambda job: {"the tokeniser": job.tokeniser.to_values()},
    files=(STAGED_MODEL, STAGED_GATE),
    applies=lambda project: not project.kind.fit,
    check=_check,
    slack=corpus_slack(),
)
