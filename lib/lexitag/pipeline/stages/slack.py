"""How much of the corpus and of the labels has changed since a stage ran, for stages that can wait until it matters."""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from lexitag.pipeline.corpus.ledger import Ledger
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.stage import SETS, Slack, part_name


def corpus_slack(*other_keys: str) -> Slack:
    """Wait until `rebuild.corpus` of the corpus has changed. The dependencies `other_keys` never count."""

    def basis(job: Job) -> dict[str, int]:
        ledger = Ledger.read(job.workspace)
        return {"churn": ledger.churn, "tokens": ledger.tokens}

    def change(job: Job, then: dict[str, int]) -> float:
        return abs(Ledger.read(job.workspace).churn - then["churn"]) / max(then["tokens"], 1)

    return Slack(("the stage ingest", *other_keys), "corpus", basis, change)


def _labelled_hashes(job: Job) -> NDArray[np.uint32]:
    sentences = [*job.plan.data.sentences, *job.plan.tuning.sentences]
    rows = ("\t".join([*each.tokens, *each.labels]).encode(errors="replace") for each in sentences)
    return np.unique(np.array(list(map(zlib.crc32, rows)), np.uint32))


def _labels_change(job: Job, then: str) -> float:
    """A corrected sentence counts once, as one that is added or removed does."""
    old, new = np.frombuffer(base64.b64decode(then), np.uint32), _labelled_hashes(job)
    return (max(len(old), len(new)) - len(np.intersect1d(old, new))) / max(len(old), 1)


LABELS_SLACK = Slack(
    tuple(map(part_name, SETS)),
    "labels",
    lambda job: base64.b64encode(_labelled_hashes(job).tobytes()).decode(),
    _labels_change,
)
"""Wait until `rebuild.labels` of the labelled sentences have changed."""
