"""What a stage declares, and what it is given to work with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lexitag.config import Project
from lexitag.formats.splits import Splits, read_splits
from lexitag.text.tokeniser import Tokeniser
from lexitag.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

STAGED_MODEL = "staging/model"
STAGED_REPORT = "staging/report.html"


class Job:
    """One run of a project. Each thing is read or started when a stage first asks for it."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.workspace = Workspace(project.workspace, project.spark)

    @property
    def spark(self) -> "SparkSession":
        return self.workspace.spark

    @cached_property
    def splits(self) -> Splits:
        return read_splits(self.project.labelled)

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return Tokeniser.learn(self.splits.train.sentences, self.project.tokeniser)


@dataclass(frozen=True)
class Stage:
    """Each module of `stages` defines one, as STAGE. It runs again when anything that it declares here changes."""

    run: Callable[[Job], Mapping[str, Any]]
    """Read, call, write. Returns a few counts or scores, as JSON values, for the log and the run's record."""
    needs: tuple[str, ...] = ()
    """The stages whose outputs it reads. Those that do not apply to the project are left out."""
    settings: tuple[str, ...] = ()
    """The sections or dotted keys of the project that it reads. A `Path` among them stands for the file's content."""
    splits: tuple[str, ...] = ()
    """Which of train, dev and test it reads."""
    inputs: Callable[[Job], Mapping[str, Any]] = lambda job: {}
    """Anything else that it depends on, as JSON values by name."""
    tables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files and folders that it leaves in the workspace."""
    applies: Callable[[Project], bool] = lambda project: True
    check: Callable[[Job], object] = lambda job: None
    """Raises at a user's mistake. Called before any stage runs and before Spark starts."""
