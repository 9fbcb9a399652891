"""What a stage declares, and what it is given to work with."""

import hashlib
import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from pyspark.sql import DataFrame, SparkSession

from lexitag.data.splits import Splits, read_rounds, read_splits
from lexitag.data.text.documents import document_numbers
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.lexicon.induction.vocabulary import Vocabulary
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.storage import LEXICON_FOLDER, load_lexicon
from lexitag.pipeline.corpus.tokeniser import CorpusTokeniser
from lexitag.pipeline.project import Project, dotted
from lexitag.pipeline.publishing.gate import Contestant, write_contestant
from lexitag.pipeline.workspace import Workspace
from lexitag.review.suitability import mismatches
from lexitag.storage.failures import short_errors
from lexitag.storage.files import Files, FileStatus, is_uri, split_uri
from lexitag.storage.locations import files_at
from lexitag.tables.names import CATALOG_PREFIX
from lexitag.tables.sources import Source, catalog_table, sources_at
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from lexitag.teacher.preparing import dev_share, teacher_identity
from lexitag.training.hmm import raw_tokeniser
from lexitag.training.inputs import Inputs
from lexitag.training.units import with_units

log = logging.getLogger(__name__)

STAGED_MODEL = "staging/model"
STAGED_OUTPUT = "staging/output"
STAGED_GATE = "staging/gate"
STAGED_REPORT = "staging/report.html"
STAGED_COMPARISON = "staging/teacher.json"
CORPUS_SAMPLE = "state/corpus-sample.json"
STAGED_ADVICE = "staging/advice.json"
_SMALL_CORPUS_BYTES = 30_000_000
"""Past about this size, the JVM's optimising compiler saves more time than it takes."""


def digest(values: Any) -> str:
    return hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=8).hexdigest()


class Job:
    """One run of a project. Each thing is read or started when a stage first asks for it."""

    def __init__(
        self, project: Project, file: str | PathLike[str] = "project.toml", assignments: Sequence[str] = ()
    ) -> None:
        """`assignments` are the `--set` options that `project` was read with."""
        self.assignments = assignments
        self.project, self.file = project, str(file) if is_uri(str(file)) else str(Path(file).absolute())
        catalog = any(path.startswith(CATALOG_PREFIX) for path in project.corpus.paths)
        self.workspace = Workspace(project.workspace, project.spark, catalog)
        self._file_systems: dict[str, Files] = {}
        self.check_lock: Callable[[], None] = lambda: None

    @property
    def spark(self) -> SparkSession:
        return self.workspace.spark

    @cached_property
    def splits(self) -> Splits:
        """The sets of the project's files and rounds. Without a dev file, a part of train is held out."""
        labelled, splits = self.project.labelled, read_splits(self.project.labelled, self.project.tokeniser)
        newer = read_rounds(labelled.rounds, splits.train, labelled.label_map, self.project.tokeniser)
        if self.holds_out:
            splits = splits.holding_out(dev_share(self.project.teacher, splits.train, labelled.dev_share))
        earlier = self.stored_tokeniser.tokeniser.conventions.units if self.stored_tokeniser else ""
        return with_units(splits.with_rounds(newer), self.project, earlier=earlier)

    @property
    def holds_out(self) -> bool:
        """Whether dev is a part of the training file."""
        return self.project.kind.takes("dev") and self.project.has_labels and not self.project.labelled.dev

    @cached_property
    def split_digests(self) -> dict[str, str]:
        def of(data: Dataset) -> str:
            rows = [(each.tokens, each.columns, each.labels, *each.inner) for each in data.sentences]
            numbers = document_numbers(data.sentences)
            doubts = [
                (number, each.open_tokens, sorted(each.source.types or ()), each.source.checked, each.source.weight)
                for number, each in enumerate(data.sentences)
                if each.is_partial or not each.source.checked or each.source.weight != 1
            ]
            return digest([data.scheme, rows, *([numbers.tolist()] if numbers.any() else []), *doubts])

        return {
            name: of(data)
            for name, data in (self.splits.named | {"model-labelled": self.splits.model_labelled}).items()
        }

    @cached_property
    def tokeniser(self) -> Tokeniser:
        return Inputs(self.project, self.splits).tokeniser

    @cached_property
    def stored_tokeniser(self) -> CorpusTokeniser | None:
        return CorpusTokeniser.read(self.workspace)

    @cached_property
    def corpus_tokeniser(self) -> CorpusTokeniser:
        """The one that split the corpus so far or, if the labels or settings now call for another, that one."""
        project, train, stored = self.project, self.splits.whole or self.splits.train, self.stored_tokeniser
        tokeniser = raw_tokeniser(self.tokeniser, project.tokeniser) if project.kind.takes("raw") else self.tokeniser
        settings = project.tokeniser.model_dump(exclude_none=True) | {"for EM": project.kind.takes("raw")}
        newest = CorpusTokeniser(tokeniser, settings, train.token_count)
        return stored if stored and not project.rebuild.purge and stored.can_stand_for(newest, train) else newest

    @property
    def modules(self) -> str:
        """The folder in which a teacher's function is looked for: that of the project file."""
        return str(Path.cwd() if is_uri(self.file) else Path(self.file).parent)

    @cached_property
    def teacher_identity(self) -> str:
        return teacher_identity(self.project.teacher, self.splits, self.project.seed, self.modules)

    @cached_property
    def raw_files(self) -> list[Source]:
        """The corpus's files and tables."""
        corpus, found = self.project.corpus, set[Source]()
        for pattern in corpus.paths:
            if pattern.startswith(CATALOG_PREFIX):
                with short_errors(f"reading {pattern}"):
                    found.add(catalog_table(self.spark, pattern, corpus.text_column))
            else:
                found.update(sources_at(pattern, self.files_of(pattern)))
        return sorted(found, key=lambda source: source.location)

    @property
    def has_small_corpus(self) -> bool:
        sizes = (file.size if isinstance(file, FileStatus) else math.inf for file in self.raw_files)
        return sum(sizes) < _SMALL_CORPUS_BYTES

    def files_of(self, location: str) -> Files:
        root = split_uri(location)[0]
        if root not in self._file_systems:
            self._file_systems[root] = files_at(location, self.project.spark)
        return self._file_systems[root]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.from_frame(self.workspace.read_table("vocabulary"))

    @property
    def sentences(self) -> DataFrame:
        return self.workspace.read_table("sentences")

    @cached_property
    def lexicon(self) -> Lexicon | None:
        if not self.project.has_lexicon:
            return None
        with self.workspace.reading_folder(LEXICON_FOLDER) as folder:
            return load_lexicon(folder)

    @cached_property
    def pool(self) -> Pool:
        """The templates on offer for the labelled files."""
        for warning in mismatches(self.lexicon, self.splits.train, self.splits.dev) if self.lexicon else []:
            log.warning(warning)
        return Inputs(self.project, self.splits, self.lexicon).chosen_pool()

    def stage_model(self, model: Model, before_refit: Model | None = None) -> None:
        """Keep the new model, and what the publishing gate needs to score it on sentences that it has not seen."""
        with self.workspace.writing_folder(STAGED_MODEL) as folder:
            model.save(folder)
        with self.workspace.writing_folder(STAGED_GATE) as folder:
            write_contestant(folder, self.splits.train, before_refit)

    def staged_contestant(self) -> Contestant:
        """The new model as it may be scored on dev."""
        with self.workspace.reading_folder(STAGED_GATE) as folder:
            return Contestant.read(folder, self.staged_model)

    def before_refit(self) -> Model | None:
        """The new model as it was before it was trained on dev too, if it was."""
        return self.staged_contestant().model if self.holds_out else None

    def staged_model(self, name: str = STAGED_MODEL) -> Model:
        with self.workspace.reading_folder(name) as folder:
            return Model.load(folder)

    @property
    def finished(self) -> str:
        """The folder of the new model as it is to be published, with any corrections."""
        return STAGED_OUTPUT if self.project.output.is_set else STAGED_MODEL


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

    run: Callable[[Job], Mapping[str, Any]]
    """Does the stage's work. It returns a few counts or scores, as JSON values, for the log and the run's record."""
    version: int = 1
    """Raise it whenever the same inputs would give other outputs, so that an upgrade runs the stage again."""
    checkpoints: bool = False
    """Whether it calls `DataFrame.checkpoint`."""
    needs: tuple[str, ...] = ()
    """The stages whose outputs it reads. Those that do not apply to the project are left out."""
    settings: tuple[str, ...] = ()
    """The sections or dotted keys of the project that it reads. A `Path` among them stands for the file's content."""
    splits: tuple[str, ...] = ()
    """Which of the sets train, dev, test and model-labelled it reads."""
    inputs: Callable[[Job], Mapping[str, Any]] = lambda job: {}
    """Anything else that it depends on, as JSON values by name."""
    tables: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files and folders that it leaves in the workspace."""
    applies: Callable[[Project], bool] = lambda project: True
    check: Callable[[Job], object] = lambda job: None
    """Raises at a user's mistake. Called before any stage runs and before Spark starts."""
    slack: Slack | None = None
    is_due: Callable[[Job, Mapping[str, Any]], str | None] = lambda job, results: None
    """Gives any further reason to run it, from its last results."""

    def dependencies(self, job: Job) -> dict[str, Any]:
        """What it declares, as JSON values by name."""
        found: dict[str, Any] = {"the version of its code": self.version} if self.version > 1 else {}
        for key in self.settings:
            value: Any = job.project
            for name in key.split("."):
                value = getattr(value, name)
            found |= dotted({key: value.model_dump() if isinstance(value, BaseModel) else value})
        found |= {f"the {name} set": job.split_digests[name] for name in self.splits} | dict(self.inputs(job))
        return dict(json.loads(json.dumps(found, default=lambda path: hashlib.sha256(path.read_bytes()).hexdigest())))
