"""Trains a model of an HMM kind. Each pass over the corpus table is a Spark job."""

from typing import Any

from lexitag.induction.spark_corpus import SparkCorpus
from lexitag.models.hmm.dictionary import read_dictionary
from lexitag.models.hmm.training import train_hmm
from lexitag.models.kinds import check_inputs
from lexitag.stages.stage import STAGED_MODEL, Job, Stage

_KEYS = {"train": "labelled.train", "raw": "corpus.paths", "dictionary": "hmm.dictionary", "states": "hmm.states"}


def run(job: Job) -> dict[str, Any]:
    project, train = job.project, job.splits.train
    corpus = SparkCorpus(job.workspace.read_table("corpus")) if project.has_corpus else None
    bundle = train_hmm(
        project.model.kind, train if train.sentences else None, corpus, job.tokeniser, project.hmm, project.seed
    )
    with job.workspace.writing_folder(STAGED_MODEL) as folder:
        bundle.save(folder)
    return {}


def _check(job: Job) -> None:
    project, hmm = job.project, job.project.hmm
    inputs = {
        "train": project.labelled.train,
        "raw": project.has_corpus,
        "dictionary": hmm.dictionary,
        "states": hmm.states,
    }
    check_inputs(project.model.kind, inputs, _KEYS.__getitem__)
    if hmm.dictionary:
        read_dictionary(hmm.dictionary)


STAGE = Stage(
    run,
    needs=("ingest",),
    settings=("model", "hmm", "seed"),
    splits=("train",),
    inputs=lambda job: {"the tokeniser": job.tokeniser.to_values()},
    files=(STAGED_MODEL,),
    applies=lambda project: not project.has_templates,
    check=_check,
)
