"""One run of a project: its plan, its workspace, and what the stages have left there."""

import hashlib
import json
import logging
import math
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lexitag.building.planning import make_plan
from lexitag.classic.hmm.training import raw_tokeniser
from lexitag.data.raw_sample import Documents, Sample
from lexitag.data.splits import read_splits
from lexitag.data.tasks import ANSWERS, read_tasks
from lexitag.evaluation.judging import Opinions
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.storage import LEXICON_FOLDER, load_lexicon
from lexitag.pipeline.corpus.tokeniser import CorpusTokeniser
from lexitag.pipeline.project import Project
from lexitag.pipeline.workspace import Workspace
from lexitag.storage.failures import short_errors
from lexitag.storage.files import Files, FileStatus, is_uri, split_uri
from lexitag.storage.locations import files_at
from lexitag.tables.names import CATALOG_PREFIX
from lexitag.tables.sources import Source, catalog_table, sources_at
from lexitag.tagger.model import Model
from lexitag.teacher.records import sentence_of
from lexitag.training.plan import Plan

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from lexitag.lexicon.induction.vocabulary import Vocabulary

log = logging.getLogger(__name__)

STAGED_MODEL = "staging/model"
STAGED_OUTPUT = "staging/output"
STAGED_GATE = "staging/gate"
STAGED_REPORT = "staging/report.html"
SAMPLE = "state/sentences-to-check.json"
OPINIONS = "state/opinions.json"

_SMALL_CORPUS_BYTES = 30_000_000
"""Past about this size, the JVM's optimising compiler saves more time than it takes."""


def digest(values: Any) -> str:
    return hashlib.blake2b(json.dumps(values, sort_keys=True).encode(), digest_size=8).hexdigest()


class Job:
    """Each thing is read or started when a stage first asks for it."""

    def __init__(
        self, project: Project, file: str | PathLike[str] = "project.toml", assignments: Sequence[str] = ()
    ) -> None:
        """`assignments` are the `--set` options that `project` was read with."""
        self.project = project
        self.file = str(file) if is_uri(str(file)) else str(Path(file).absolute())
        self.assignments = assignments
        catalog = any(path.startswith(CATALOG_PREFIX) for path in project.corpus.paths)
        self.workspace = Workspace(project.workspace, project.spark, catalog)
        self.check_lock: Callable[[], None] = lambda: None
        self.visible_stages: Collection[str] | None = None
        """If the job is one stage's view: the stages whose outputs it may read."""
        self.digests: dict[str, str] = {}
        """The digests of the plan's parts, by their names, as far as they have been worked out."""
        self._whole = self
        self._file_systems: dict[str, Files] = {}

    def view(self, settings: Collection[str], parts: Collection[str], stages: Collection[str]) -> Self:
        """The job as one stage sees it: with only those settings, those parts of the plan and those stages' outputs.

        Reading any other setting or part raises AttributeError. So a stage's fingerprint, which is made of the same
        three lists, cannot lack anything that the stage reads.
        """
        view = copy(self)
        view.project = self.project.only(settings)
        view.visible_stages = stages
        hidden: dict[str, Any] = {each.name: _Hidden(each.name) for each in fields(Plan)}
        hidden["inherited"] = None  # only a student's plan has any, and those come from the stage `inherit`
        view.plan = Plan(**hidden)
        vars(view.plan).update({name: getattr(self.plan, name) for name in parts}, settings=view.project)
        return view

    def sees(self, stage: str) -> bool:
        return self.visible_stages is None or stage in self.visible_stages

    @property
    def spark(self) -> "SparkSession":
        return self.workspace.spark

    @cached_property
    def plan(self) -> Plan:
        project = self.project
        answers = read_tasks(project.labelled.checked / ANSWERS) if project.labelled.checked else []
        return make_plan(
            project,
            read_splits(project.labelled, project.tokeniser),
            answers,
            dev_share=project.labelled.dev_share,
            needs_score=True,
            units=self.stored_tokeniser.tokeniser.conventions.units if self.stored_tokeniser else "",
            modules=self.modules,
        )

    @cached_property
    def stored_tokeniser(self) -> CorpusTokeniser | None:
        return CorpusTokeniser.read(self.workspace)

    @cached_property
    def corpus_tokeniser(self) -> CorpusTokeniser:
        """The one that split the corpus so far or, if the labels or settings now call for another, that one."""
        project, plan, stored = self.project, self.plan, self.stored_tokeniser
        train = plan.training_file
        tokeniser = raw_tokeniser(plan.tokeniser, project.tokeniser) if project.kind.takes("raw") else plan.tokeniser
        settings = project.tokeniser.model_dump(exclude_none=True) | {"for EM": project.kind.takes("raw")}
        newest = CorpusTokeniser(tokeniser, settings, train.token_count)
        return stored if stored and not project.rebuild.purge and stored.can_stand_for(newest, train) else newest

    @property
    def modules(self) -> str:
        """The folder in which a teacher's function is looked for: by default that of the project file."""
        return self._whole.project.teacher.modules or str(Path.cwd() if is_uri(self.file) else Path(self.file).parent)

    @cached_property
    def raw_files(self) -> list[Source]:
        """The corpus's files and tables. The stage `ingest` follows their changes."""
        if self._whole is not self:
            return self._whole.raw_files
        corpus = self.project.corpus
        found: set[Source] = set()
        for pattern in corpus.paths:
            if pattern.startswith(CATALOG_PREFIX):
                with short_errors(f"reading {pattern}"):
                    found.add(catalog_table(self.spark, pattern, corpus.text_column))
            else:
                found.update(sources_at(pattern, self.files_of(pattern)))
        return sorted(found, key=lambda source: source.location)

    def raw_sample(self, tokens: int, wanted: Collection[int] = ()) -> Documents:
        """The documents of the corpus that have the lowest hashes or are `wanted`."""
        from lexitag.pipeline.corpus.ledger import Ledger
        from lexitag.pipeline.corpus.sampling import corpus_sample

        size = Ledger.read(self.workspace).tokens or None
        return corpus_sample(
            self.spark, self.raw_files, self._whole.project.corpus, self.files_of, tokens, size, wanted
        )

    @property
    def has_small_corpus(self) -> bool:
        sizes = (file.size if isinstance(file, FileStatus) else math.inf for file in self.raw_files)
        return sum(sizes) < _SMALL_CORPUS_BYTES

    def files_of(self, location: str) -> Files:
        root = split_uri(location)[0]
        if root not in self._file_systems:
            self._file_systems[root] = files_at(location, self._whole.project.spark)
        return self._file_systems[root]

    @property
    def vocabulary(self) -> "Vocabulary":
        return self._whole._vocabulary

    @cached_property
    def _vocabulary(self) -> "Vocabulary":
        from lexitag.lexicon.induction.vocabulary import Vocabulary

        return Vocabulary.from_frame(self.workspace.read_table("vocabulary"))

    @property
    def sentences(self) -> "DataFrame":
        return self.workspace.read_table("sentences")

    @property
    def lexicon(self) -> Lexicon | None:
        return self._whole._lexicon if self._whole.project.has_lexicon and self.sees("lexicon") else None

    @cached_property
    def _lexicon(self) -> Lexicon:
        with self.workspace.reading_folder(LEXICON_FOLDER) as folder:
            return load_lexicon(folder)

    @property
    def sample(self) -> Sample:
        """The sentences that people may be asked to check. There are none without a corpus."""
        values = self.workspace.read_json(SAMPLE) if self._whole.project.has_sample and self.sees("sample") else None
        return Sample.from_values(values or [])

    @property
    def opinions(self) -> Opinions:
        """The teacher's labels for sentences that do not teach. There are none without a teacher."""
        values = (
            self.workspace.read_json(OPINIONS) if self._whole.project.teacher.is_set and self.sees("teach") else None
        )
        return {row["text"]: sentence_of(row) for row in values["rows"]} if values else {}

    def fingerprint_of(self, stage: str) -> str | None:
        """The fingerprint with which a stage last ran to its end."""
        return (self.workspace.read_json(f"state/{stage}.json") or {}).get("fingerprint")

    def staged_model(self, name: str = STAGED_MODEL) -> Model:
        with self.workspace.reading_folder(name) as folder:
            return Model.load(folder)

    @property
    def labels_slack(self) -> float:
        """The share of the labels that must change before a costly part of the report is measured again."""
        rebuild = self._whole.project.rebuild
        return 0 if rebuild.purge else rebuild.labels

    @property
    def finished(self) -> str:
        """The folder of the new model as it is to be published, with any corrections."""
        return STAGED_OUTPUT if self._whole.project.output.is_set else STAGED_MODEL


class _Hidden:
    """Stands for a part of the plan that a stage has not declared."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        raise AttributeError(f"the stage reads the plan's {self._name}, and must name it among its parts")

    def __bool__(self) -> bool:
        return bool(self.anything)
