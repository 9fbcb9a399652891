"""The project file, put together from the parts' settings."""

import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike, environ, fspath
from pathlib import Path
from typing import Any, Self

import webencodings
from pydantic import BaseModel, Field, field_validator

from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.splits import LabelledSettings
from lexitag.errors import LexitagError
from lexitag.lexicon.induction.settings import ClassSettings, ClusterSettings, ThesaurusSettings, VocabularySettings
from lexitag.pipeline.settings import MlflowSettings, PublishSettings, RebuildSettings
from lexitag.report.settings import ReportSettings
from lexitag.search.settings import EnsembleSettings, SearchSettings
from lexitag.settings import merged, overridden
from lexitag.storage.copies import local_copy
from lexitag.storage.files import absolute, is_uri, joined
from lexitag.storage.locations import files_at
from lexitag.tables.names import CATALOG_PREFIX
from lexitag.teacher.settings import TrainingWithTeacher

PROJECT_FILE = "project.toml"
WRITTEN_PROJECT = "state/project.toml"
"""In a workspace: the file that `lexitag run` writes if it is given none, and a copy that shows any edit."""
FOR_ONE_RUN = ("rebuild.purge", "publish.force")
"""Settings that are meant for one run, and that no file or advice repeats."""


class Project(TrainingWithTeacher):
    workspace: str = Field(min_length=1, description="The folder or URI that holds the tables, models and report.")
    corpus: CorpusSettings = CorpusSettings()
    labelled: LabelledSettings = LabelledSettings()
    vocabulary: VocabularySettings = VocabularySettings()
    thesaurus: ThesaurusSettings = ThesaurusSettings()
    classes: ClassSettings = ClassSettings()
    clusters: ClusterSettings = ClusterSettings()
    search: SearchSettings = SearchSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    report: ReportSettings = ReportSettings()
    rebuild: RebuildSettings = RebuildSettings()
    publish: PublishSettings = PublishSettings()
    mlflow: MlflowSettings = MlflowSettings()
    spark: dict[str, str] = Field(
        {}, description="Spark's own settings, with or without `spark.` in front. Those given to spark-submit win."
    )

    @field_validator("spark", mode="before")
    @classmethod
    def _flatten(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {
            f"spark.{key.removeprefix('spark.')}": str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in dotted(values)
        }

    @property
    def has_corpus(self) -> bool:
        return bool(self.corpus.paths)

    @property
    def has_lexicon(self) -> bool:
        return self.has_corpus and self.kind.takes("lexicon")

    @property
    def has_labels(self) -> bool:
        return bool(self.labelled.train or self.labelled.model_labelled)

    @property
    def has_sample(self) -> bool:
        return self.has_corpus and bool(self.kind.fit)

    @property
    def has_search(self) -> bool:
        """A student takes the default templates, unless the project has settings for their search."""
        is_asked_for = self.search.model_fields_set - {"max_size_mb", "min_speed", "prune"} and self.search.generations
        return bool(self.kind.fit and (is_asked_for or not self.teacher.is_set))

    def relative_to(self, folder: str, uris: Iterable[str] = ()) -> Self:
        """The same project with every path made absolute from `folder`, which may be a URI.

        Inputs at URIs, other than the corpus, are replaced by local copies. `uris` are those that the file spells out,
        which a `Path` has lost a slash of.
        """
        spelt = {Path(uri): uri for uri in uris}

        def local(path: Path) -> Path:
            location = joined(folder, spelt.get(path, str(path)))
            return local_copy(location, self.spark) if is_uri(location) else Path(location)

        def with_folder(section: BaseModel, key: str) -> BaseModel:
            """A Hugging Face name stays as it is, unless a file or folder has that name."""
            source = getattr(section, key)
            if source and not is_uri(location := joined(folder, source)) and Path(location).exists():
                return section.model_copy(update={key: location})
            return section

        paths = [path if path.startswith(CATALOG_PREFIX) else joined(folder, path) for path in self.corpus.paths]
        vectors = with_folder(self.vectors, "pretrained")
        teacher = with_folder(with_folder(with_folder(self.teacher, "model"), "modules"), "cache")
        corpus = self.corpus.model_copy(update={"paths": paths})
        located = self.model_copy(
            update={
                "workspace": joined(folder, self.workspace),
                "corpus": corpus,
                "vectors": vectors,
                "teacher": teacher,
            }
        )
        return _with_paths(located, local)


def read_project(
    path: str | PathLike[str], assignments: Iterable[str] = (), settings: Mapping[str, Any] | None = None
) -> Project:
    """Read a project file, with each `dotted.key=value` of `assignments`, and `settings`, laid over it."""
    assignments, location = list(assignments), absolute(fspath(path), Path.cwd())

    def laid_over(values: Mapping[str, Any]) -> dict[str, Any]:
        return merged(overridden(values, assignments), settings or {})

    if not is_uri(location) and Path(location, PROJECT_FILE).is_file():
        raise LexitagError(f"this is a folder. Its project file is {Path(path, PROJECT_FILE)}.", path)
    if is_uri(location):  # the file's own [spark] section cannot help to fetch it
        given = Project.parse({"workspace": location, "spark": laid_over({}).get("spark", {})}, path)
        content = files_at(location, given.spark).read(location)
    else:
        content = Path(location).read_bytes() if Path(location).is_file() else None
    if content is None:
        raise LexitagError("there is no such project file. `lexitag init` writes one.", path)
    try:
        values = laid_over(tomllib.loads(webencodings.decode(content, "utf-8", errors="strict")[0]))
    except UnicodeDecodeError as error:
        raise LexitagError("this is not UTF-8 text. Name a project file, saved as UTF-8.", path) from error
    except tomllib.TOMLDecodeError as error:
        raise LexitagError(f"this is not valid TOML: {error}.", path) from error
    folder = location.rpartition("/")[0] if is_uri(location) else str(Path(location).parent)
    project = Project.parse(values, path).relative_to(folder, _uris(values))
    _check_outlives_container(project, path)
    labelled = project.labelled
    if not labelled.checked and not is_uri(location):
        labelled = labelled.model_copy(update={"checked": Path(location).with_suffix(".checked")})
    if not (project.has_labels or labelled.dev or labelled.test or labelled.rounds):
        project = project.with_teacher_map(labelled.label_map)
    return project.model_copy(update={"labelled": labelled})


def _check_outlives_container(project: Project, path: str | PathLike[str]) -> None:
    """In cluster mode, `--files` puts a project file into a folder that no other node sees, and that YARN deletes."""
    for location in [project.workspace, *project.corpus.paths] if "CONTAINER_ID" in environ else []:
        if Path(location).is_relative_to(Path.cwd()):
            name = Path(location).relative_to(Path.cwd())
            raise LexitagError(f"{name} would be in YARN's container. Name it by a URI, such as hdfs:///{name}.", path)


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested sections, each with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _uris(value: Any) -> Iterator[str]:
    if isinstance(value, str) and is_uri(value):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _uris(item)


def _with_paths(value: Any, changed: Callable[[Path], Path]) -> Any:
    if isinstance(value, Path):
        return changed(value)
    if isinstance(value, BaseModel):
        fields = {name: _with_paths(getattr(value, name), changed) for name in value.model_fields_set}
        return value.model_copy(update=fields)
    if isinstance(value, dict):
        return {key: _with_paths(item, changed) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_with_paths(item, changed) for item in value)
    return value
