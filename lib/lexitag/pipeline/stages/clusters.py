"""The tables `vectors` and `clusters`: each word's spectral vector, and its cluster at several sizes."""

from typing import Any

from lexitag.lexicon.induction.spectral import spectral_clusters
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage


def run(job: Job) -> dict[str, Any]:
    vocabulary, project = job.vocabulary, job.project
    words = spectral_clusters(job.sentences, vocabulary.words, vocabulary.counts, project.clusters, project.seed)
    job.workspace.write_table("vectors", words.select("id", "word", "vector"))
    job.workspace.write_table("clusters", words.drop("vector"))
    return {}


STAGE = Stage(
    run,
    checkpoints=True,
    version=2,
    needs=("vocabulary",),
    settings=("clusters", "seed"),
    tables=("clusters", "vectors"),
    applies=lambda project: project.has_lexicon and bool(project.clusters.sizes),
)
