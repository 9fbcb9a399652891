"""Reads the arguments of `lexitag train` and `lexitag.train`, and builds a model from them in this process."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from lexitag.building.building import Built, build
from lexitag.building.planning import make_plan, served
from lexitag.building.student import Teaching, build_student, with_calling
from lexitag.classic.hmm.corpus import LocalCorpus, lines_as_sentences
from lexitag.classic.hmm.training import raw_tokeniser
from lexitag.data.formats.label_checks import check_has_entities
from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.in_memory import dataset_of, read_options
from lexitag.data.label_sources import with_types
from lexitag.data.raw_sample import local_documents
from lexitag.data.splits import Splits, check_alike, no_labels, read_rounds
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.review.suitability import checked_lexicon
from lexitag.settings import merged
from lexitag.tagger.kinds import check_inputs
from lexitag.tagger.model import Model
from lexitag.teacher.in_process import cache_folder, teach_locally
from lexitag.teacher.settings import TrainingWithTeacher, teacher_key
from lexitag.teacher.teaching import Taught
from lexitag.training.plan import Plan

Location = str | PathLike[str]


class Request(NamedTuple):
    """The data that `lexitag.train` was given, under the names of its arguments."""

    data: Any
    dev: Any
    model_labelled: Any
    types: Mapping[Location, Iterable[str]]
    rounds: Location | None
    raw: Location | Iterable[Location]
    tokenise: bool
    lexicon: Location | None
    options: dict[str, Any]
    destination: Path | None = None
    """The folder that the model will be written to, if that is known."""


class LocalResult(NamedTuple):
    model: Model
    """The model as it is served, with the [output] settings."""
    built: Built
    plan: Plan
    taught: Taught | None = None
    teaching: Teaching | None = None


def train_locally(request: Request, flags: Mapping[str, Any], changes: Mapping[str, Any]) -> LocalResult:
    """`flags` holds the `kind`, `teacher`, `names` and `pretrained`, and `changes` any other settings."""
    reading = read_options(request.options)
    settings = _settings(flags, changes)
    files = list(map(Path, [request.raw] if isinstance(request.raw, str | PathLike) else request.raw))
    _check(request, settings, files)
    splits = _splits(request, settings, reading)
    if not any(each is not None for each in (request.data, request.dev, request.model_labelled, request.rounds)):
        settings = _without_labelled_files(settings, reading)
    lexicon = checked_lexicon(request.lexicon, splits.train)
    plan = make_plan(settings, splits, lexicon=lexicon, modules=settings.teacher.modules or str(Path.cwd()))

    taught = teaching = None
    if settings.teacher.is_set:
        documents = local_documents(files, CorpusSettings(encoding=reading.encoding))
        taught = teach_locally(plan, settings.teacher, documents, lexicon)
        built, teaching = build_student(plan, settings.teacher, taught, lexicon)
        built, teaching = with_calling(plan, settings.teacher, taught, built, teaching)
    else:
        splitter = raw_tokeniser(plan.tokeniser, settings.tokeniser, request.tokenise)
        corpus = LocalCorpus(lambda: lines_as_sentences(files, splitter, reading.encoding)) if files else None
        built = build(plan, lexicon, corpus)
    return LocalResult(served(plan, built.model, built.before_refit), built, plan, taught, teaching)


def _settings(flags: Mapping[str, Any], changes: Mapping[str, Any]) -> TrainingWithTeacher:
    given = {name: fspath(value) if isinstance(value, PathLike) else value for name, value in flags.items() if value}
    keys = {
        "kind": "model.kind",
        "names": "teacher.names",
        "pretrained": "vectors.pretrained",
        "teacher": teacher_key(given.get("teacher", "")),
    }
    return TrainingWithTeacher.parse(merged(merged({}, {keys[name]: value for name, value in given.items()}), changes))


def _without_labelled_files(settings: TrainingWithTeacher, reading: ReadOptions) -> TrainingWithTeacher:
    """With no labelled file to read, a map of labels is the teacher's, and the other options of reading are refused."""
    unused = ["format", "token_column", "label_column", "whole_records"]
    if not settings.teacher.is_set:
        unused.append("label_map")
    for name in unused:
        if getattr(reading, name):
            flag = "map" if name == "label_map" else name.replace("_", "-")
            raise LexitagError(f"--{flag} says how to read a labelled file, and none is given.")
    return settings.with_teacher_map(reading.label_map)


def _check(request: Request, settings: TrainingWithTeacher, files: Sequence[Path]) -> None:
    has_teacher = settings.teacher.is_set
    if has_teacher and not files:
        raise LexitagError("a teacher, or a list of --names, labels raw text. Give that with --raw.")
    cache = cache_folder(settings.teacher)
    if cache and request.destination and cache.resolve().is_relative_to(request.destination.resolve()):
        raise LexitagError("teacher.cache holds raw text, so name a folder outside the model's folder.", cache)
    if request.tokenise and (not files or has_teacher):
        raise LexitagError("--tokenise applies to the --raw text of an HMM kind. A teacher's text is always tokenised.")
    given = {
        "train": request.data is not None or request.model_labelled is not None or has_teacher,
        "dev": request.dev is not None and not settings.output.targets,
        "lexicon": request.lexicon,
        "raw": files and not has_teacher,
        "template": settings.features.template,
        "dictionary": settings.hmm.dictionary,
        "states": settings.hmm.states,
        "pretrained": settings.vectors.pretrained,
    }
    check_inputs(settings.model.kind, given)
    if missing := [file for file in files if not file.exists()]:
        raise LexitagError("there is no such file.", missing[0])


def _splits(request: Request, settings: TrainingWithTeacher, reading: ReadOptions) -> Splits:
    reading = replace(reading, tokeniser=settings.tokeniser.model_dump(exclude_none=True))
    types = {str(Path(path)): [own] if isinstance(own, str) else list(own) for path, own in request.types.items()}
    sets: dict[str, Dataset] = {}
    like = None
    for name in ("data", "model_labelled", "dev"):
        given = getattr(request, name)
        plain = Scheme.PLAIN if like and like.scheme is Scheme.PLAIN else None
        sets[name] = no_labels() if given is None else with_types(dataset_of(given, name, reading, plain), types)
        if sets[name].sentences:
            like = like or sets[name]
            check_alike(sets[name], like)
    names = {each.source.name for data in sets.values() for each in data.sentences}
    if unknown := sorted(types.keys() - names):
        raise LexitagError("types are given for this file, but it is none of the labelled files.", unknown[0])
    check_has_entities(like or no_labels())
    folder = Path(request.rounds) if request.rounds else None
    rounds = read_rounds(folder, like or no_labels(), reading.label_map, settings.tokeniser)
    return Splits(sets["data"], sets["dev"], no_labels(), sets["model_labelled"], rounds)
