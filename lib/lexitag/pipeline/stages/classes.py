"""The tables `classes` and `class_trigrams`: unsupervised parts of speech."""

from typing import Any

import numpy as np
import pyarrow as pa

from lexitag.lexicon.induction.counting import as_lists
from lexitag.lexicon.induction.word_classes import class_lexicon, class_trigrams
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import Stage


def run(job: Job) -> dict[str, Any]:
    vocabulary, sentences = job.vocabulary, job.sentences
    project = job.project
    candidates, shares = class_lexicon(
        sentences, vocabulary.counts, project.classes, project.thesaurus.block_pairs, project.seed
    )
    ids = np.flatnonzero(candidates[:, 0] >= 0).astype(np.int32)
    given = candidates[ids] >= 0
    table = {
        "id": ids,
        "word": pa.array(vocabulary.words, pa.string()).take(ids),
        "classes": as_lists(candidates[ids], given),
        "shares": as_lists(shares[ids].astype(np.int16), given),
    }
    job.workspace.write_table("classes", pa.table(table))
    class_count = int(candidates.max()) + 1
    job.workspace.write_table("class_trigrams", class_trigrams(sentences, candidates[:, 0], class_count))
    return {"classes": class_count, "words": len(ids), "ambiguous words": int(given[:, 1].sum())}


STAGE = Stage(
    run,
    checkpoints=True,
    version=2,
    needs=("vocabulary",),
    settings=("classes", "thesaurus.block_pairs", "seed"),
    tables=("classes", "class_trigrams"),
    applies=lambda project: project.has_lexicon,
)
