"""The table `clusters`: each word's spectral cluster at several sizes."""

from typing import Any

from lexitag.induction.spectral import spectral_clusters
from lexitag.stages.stage import Job, Stage


def run(job: Job) -> dict[str, Any]:
    vocabulary, project = job.vocabulary, job.project
    clusters = spectral_clusters(job.sentences, vocabulary.words, vocabulary.counts, project.clusters, project.seed)
    job.workspace.write_table("clusters", clusters)
    return {}


STAGE = Stage(
    run,
    needs=("vocabulary",),
    settings=("clusters", "seed"),
    tables=("clusters",),
    applies=lambda project: project.has_lexicon and bool(project.clusters.sizes),
)
