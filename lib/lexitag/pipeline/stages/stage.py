"""What a stage declares. The same declaration gives its fingerprint, and limits what it is given to work with."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from lexitag.data.tasks import Task
from lexitag.data.text.documents import document_numbers
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.pipeline.project import Project, dotted
from lexitag.pipeline.stages.job import Job, digest
from lexitag.tagger.corrections import Corrections

SETS = ("train", "tuning", "model_labelled", "held_out", "dev", "test", "checked", "tokeniser")
"""The parts of the plan that say which sentences teach and which never may."""


class Slack(NamedTuple):
    """Lets a stage keep its outputs while only some of its dependencies have changed, and only a little."""

    keys: tuple[str, ...]
    limit: Literal["corpus", "labels"]
    """The setting of [rebuild] that says how much is too much."""
    basis: Callable[[Job], Any]
    """What to note when the stage runs, as JSON values."""
    change: Callable[[Job, Any], float]
    """The share that has changed since that basis."""


@dataclass(frozen=True)
class Stage:
    """Each module of `stages` defines one, as STAGE. It runs again when anything that it declares here changes."""

    run: Callable[..., Mapping[str, Any]]
    """Does the stage's work with a `Job`. It returns a few counts or scores, as JSON values, for the run's record."""
    version: int = 1
    """Raise it whenever the same inputs would give other outputs, so that an upgrade runs the stage again."""
    checkpoints: bool = False
    """Whether it calls `DataFrame.checkpoint`."""
    needs: tuple[str, ...] = ()
    """The stages whose outputs it reads. Those that do not apply to the project are left out."""
    settings: tuple[str, ...] = ()
    """The sections or dotted keys of the project that it reads. A `Path` among them stands for the file's content."""
    parts: tuple[str, ...] | Callable[[Project], tuple[str, ...]] = ()
    """The fields of the plan that it reads."""
    inputs: Callable[[Job], Mapping[str, Any]] = lambda job: {}
    """Whatever it depends on outside the project, such as a model's revision, as JSON values by name."""
    sees_all: bool = False
    """Whether it gets the whole job. That is for a stage which keeps a record of its own, or changes no model."""
    tables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files and folders that it leaves in the workspace."""
    applies: Callable[[Project], bool] = lambda project: True
    check: Callable[[Job], object] = lambda job: None
    """Raises at a user's mistake. Called before any stage runs and before Spark starts."""
    look: Callable[[Job, bool], object] = lambda job, is_current: None
    """Called once in a run, before any stage. It may note in the workspace what `inputs` cannot afford to find out."""
    slack: Slack | None = None
    is_due: Callable[[Job, Mapping[str, Any]], str | None] = lambda job, results: None
    """Gives any further reason to run it, from its last results."""

    def given(self, job: Job, planned: Collection[str]) -> Job:
        """What the stage is run with. `planned` are the stages that apply to the project."""
        if self.sees_all:
            return job
        return job.view(self.settings, self._parts(job), [name for name in self.needs if name in planned])

    def dependencies(self, job: Job) -> dict[str, Any]:
        """What it declares, as JSON values by name."""
        found: dict[str, Any] = {"the version of its code": self.version} if self.version > 1 else {}
        for key in self.settings:
            value: Any = job.project
            for name in key.split("."):
                value = getattr(value, name)
            found |= dotted({key: value.model_dump() if isinstance(value, BaseModel) else value})
        for name in self._parts(job):
            if name not in job.digests:
                job.digests[name] = _digest_of(getattr(job.plan, name))
            found[part_name(name)] = job.digests[name]
        return dict(json.loads(json.dumps(found | dict(self.inputs(job)), default=_content_hash)))

    def _parts(self, job: Job) -> tuple[str, ...]:
        return self.parts(job.project) if callable(self.parts) else self.parts


def part_name(field: str) -> str:
    """What `status` calls a field of the plan."""
    if field == "training_words":
        return "the training file's words"
    words = field.replace("_", "-")
    return f"the {words} set" if field in SETS[:-1] else f"the {words}"


def _content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _digest_of(part: Any) -> str:
    """A digest of all that training can read of a part of the plan."""
    if isinstance(part, Dataset):
        documents = document_numbers(part.sentences).tolist()
        sources = [
            (each.source.checked, each.source.weight, sorted(each.source.types or ())) for each in part.sentences
        ]
        rows = [(each.tokens, each.columns, each.labels, each.inner, each.open_tokens) for each in part.sentences]
        return digest([part.scheme, rows, documents, sources])
    if isinstance(part, Tokeniser | Corrections):
        return digest(part.to_values())
    if isinstance(part, list | tuple):
        return digest([each.to_values() if isinstance(each, Task) else each for each in part])
    return digest(part)
