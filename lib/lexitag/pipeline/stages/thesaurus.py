"""The tables `contexts` and `thesaurus`."""

from typing import Any

from lexitag.lexicon.induction.contexts import Pruning, context_vectors
from lexitag.lexicon.induction.thesaurus import similar_words, spelt_out
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage


def run(job: Job) -> dict[str, Any]:
    workspace, settings, vocabulary = job.workspace, job.project.thesaurus, job.vocabulary
    workspace.write_table(
        "contexts", context_vectors(job.sentences, vocabulary.counts, Pruning.for_thesaurus(settings))
    )
    similar = similar_words(workspace.read_table("contexts"), settings.neighbours, settings.block_pairs)
    workspace.write_table("thesaurus", spelt_out(similar, vocabulary.words))
    return {}


STAGE = Stage(
    run,
    needs=("vocabulary",),
    settings=("thesaurus",),
    tables=("contexts", "thesaurus"),
    applies=lambda project: project.has_lexicon,
)
