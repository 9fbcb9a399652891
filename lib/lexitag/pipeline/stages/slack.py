"""How much of the corpus and of the labels has changed since a stage ran, for stages that can wait until it matters."""

import base64
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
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


def _labelled_hashes(job: Job, taught: Sequence[Sentence]) -> NDArray[np.uint32]:
    sentences = [*job.plan.data.sentences, *job.plan.tuning.sentences, *taught]
    rows = ("\t".join([*each.tokens, *each.labels]).encode(errors="replace") for each in sentences)
    return np.unique(np.array(list(map(zlib.crc32, rows)), np.uint32))


def _labels_basis(job: Job, taught: Sequence[Sentence] = ()) -> str:
    return base64.b64encode(_labelled_hashes(job, taught).tobytes()).decode()


def _labels_change(job: Job, then: str, taught: Sequence[Sentence] = ()) -> float:
    """A corrected sentence counts once, as one that is added or removed does."""
    old, new = np.frombuffer(base64.b64decode(then), np.uint32), _labelled_hashes(job, taught)
    return (max(len(old), len(new)) - len(np.intersect1d(old, new))) / max(len(old), 1)


LABELS_SLACK = Slack(tuple(map(part_name, SETS)), "labels", _labels_basis, _labels_change)
"""Wait until `rebuild.labels` of the labelled sentences have changed."""


class Measurement(NamedTuple):
    """Figures for the report that take several trainings, and so wait for labels as the search does."""

    job: Job
    file: str
    grounds: str
    """A hash of all else that the figures depend on."""
    taught: Sequence[Sentence] = ()

    def kept(self) -> Any:
        """The last figures, or None if it is time to measure them again."""
        stored = self.job.workspace.read_json(self.file)
        if not stored or stored["grounds"] != self.grounds:
            return None
        change = _labels_change(self.job, stored["labels"], self.taught)
        return None if change and change >= self.job.labels_slack else stored.get("figures")

    def keep(self, figures: Any) -> None:
        stored = {"grounds": self.grounds, "labels": _labels_basis(self.job, self.taught), "figures": figures}
        self.job.workspace.write_json(self.file, stored)
