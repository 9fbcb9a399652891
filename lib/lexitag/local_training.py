"""Reads the arguments of `lexitag train` and `lexitag.train`, and trains from them in this process."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from lexitag.classic.hmm.corpus import LocalCorpus, lines_as_sentences
from lexitag.data.formats.label_checks import check_has_entities
from lexitag.data.formats.raw import FAULTS, CorpusSettings, file_records, texts_of
from lexitag.data.in_memory import dataset_of, read_options
from lexitag.data.label_sources import with_types
from lexitag.data.splits import Splits, check_alike, no_labels, read_rounds
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.review.suitability import checked_lexicon
from lexitag.settings import merged
from lexitag.tagger.kinds import check_inputs
from lexitag.teacher.preparing import check_teacher, dev_share
from lexitag.teacher.settings import TrainingWithTeacher
from lexitag.teacher.student import Comparison, train_student
from lexitag.teacher.teaching import teach_locally
from lexitag.training.budgets import check_still_fits
from lexitag.training.hmm import raw_tokeniser
from lexitag.training.inputs import Inputs
from lexitag.training.output import check_output, with_output
from lexitag.training.train import Trained, train_model
from lexitag.training.units import with_units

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


class LocalResult(NamedTuple):
    trained: Trained
    """Its model has the [output] settings."""
    inputs: Inputs
    comparison: Comparison | None


def train_locally(request: Request, flags: Mapping[str, Any], changes: Mapping[str, Any]) -> LocalResult:
    """`flags` holds the `kind`, `teacher`, `names` and `pretrained`, and `changes` any other settings."""
    settings = _settings(flags, changes)
    files = list(map(Path, [request.raw] if isinstance(request.raw, str | PathLike) else request.raw))
    _check(request, settings, files)
    splits, teacher, encoding = _splits(request, settings), settings.teacher, read_options(request.options).encoding
    check_output(settings.output, splits.train)
    lexicon = checked_lexicon(request.lexicon, splits.train)
    splits = with_units(splits, settings, lexicon)
    inputs, comparison = Inputs(settings, splits, lexicon), None
    if teacher.is_set:
        check_teacher(teacher, splits, str(Path.cwd()))
        if len(splits.train.sentences) > 1 and not splits.dev.sentences:
            inputs = replace(inputs, splits=splits.holding_out(dev_share(teacher, splits.train)))
        trained, comparison = train_student(inputs, teacher, teach_locally(inputs, teacher, raw_texts(files, encoding)))
    else:
        splitter = raw_tokeniser(inputs.tokeniser, settings.tokeniser, request.tokenise)
        corpus = LocalCorpus(lambda: lines_as_sentences(files, splitter, encoding)) if files else None
        trained = train_model(replace(inputs, raw=corpus))
    judging = trained.splits.dev if trained.splits.measure == "F1" else None
    model = with_output(trained.model, settings.output, judging, trained.before_refit)
    check_still_fits(model, settings.search)
    return LocalResult(trained._replace(model=model), inputs, comparison)


def _settings(flags: Mapping[str, Any], changes: Mapping[str, Any]) -> TrainingWithTeacher:
    """A teacher with a colon in its name is a function, unless a folder has that name."""
    keys = {
        "kind": "model.kind",
        "names": "teacher.names",
        "pretrained": "vectors.pretrained",
        "teacher": "teacher.model",
    }
    given = {name: fspath(value) if isinstance(value, PathLike) else value for name, value in flags.items() if value}
    teacher = given.get("teacher")
    if callable(teacher) or (isinstance(teacher, str) and ":" in teacher and not Path(teacher).exists()):
        keys["teacher"] = "teacher.function"
    return TrainingWithTeacher.parse(merged(merged({}, {keys[name]: value for name, value in given.items()}), changes))


def _check(request: Request, settings: TrainingWithTeacher, files: Sequence[Path]) -> None:
    has_teacher = settings.teacher.is_set
    if has_teacher and not files:
        raise LexitagError("a teacher, or a list of --names, labels raw text. Give that with --raw.")
    if request.tokenise and not files:
        raise LexitagError("--tokenise applies to --raw, which is not given.")
    given = {
        "train": request.data is not None or request.model_labelled is not None or has_teacher,
        "dev": request.dev is not None,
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
    if settings.search.has_budget and not settings.kind.fit:
        raise LexitagError(f"a budget for size or speed is for the kinds with templates, not {settings.model.kind}.")


def _splits(request: Request, settings: TrainingWithTeacher) -> Splits:
    reading = replace(read_options(request.options), tokeniser=settings.tokeniser.model_dump(exclude_none=True))
    names, like = set[str](), None
    types = {str(Path(path)): [own] if isinstance(own, str) else list(own) for path, own in request.types.items()}
    sets: dict[str, Dataset] = {}
    for name in ("data", "model_labelled", "dev"):
        given, plain = getattr(request, name), Scheme.PLAIN if like and like.scheme is Scheme.PLAIN else None
        sets[name] = data = no_labels() if given is None else with_types(dataset_of(given, name, reading, plain), types)
        if data.sentences:
            check_alike(data, like := like or data)
            names |= {each.source.name for each in data.sentences}
    if unknown := sorted(types.keys() - names):
        raise LexitagError("types are given for this file, but it is none of the labelled files.", unknown[0])
    check_has_entities(like or no_labels())
    splits = Splits(sets["data"], sets["dev"]).with_model_labelled(sets["model_labelled"])
    if request.rounds:
        newer = read_rounds(Path(request.rounds), splits.train, reading.label_map, settings.tokeniser)
        if not splits.dev.sentences and settings.kind.fit and len(splits.train.sentences) > 1:
            splits = splits.holding_out(dev_share(settings.teacher, splits.train))
        splits = splits.with_rounds(newer)
    return splits


def raw_texts(paths: Sequence[Path], encoding: str) -> Iterator[str]:
    """The lines or rows of files and folders, which are read as those of a project's corpus are."""
    corpus = CorpusSettings(encoding=encoding)
    for path in paths:
        for file in sorted(each for each in path.rglob("[!._]*") if each.is_file()) if path.is_dir() else [path]:
            dropped, kind, count = Counter[str](), corpus.format_of(str(file)), 0
            if kind == "parquet":
                raise LexitagError("Parquet is read on Spark. Name it in a project's corpus.paths.", file)
            with file.open("rb") as opened:
                for text in texts_of(file_records(opened, str(file), corpus), kind, corpus, dropped):
                    count += 1
                    yield text
            if (bad := sum(dropped[fault] for fault in FAULTS)) > corpus.max_bad_share * (count + bad):
                cause = max(FAULTS, key=dropped.__getitem__)
                raise LexitagError(f"{bad:,} lines of this file cannot be used ({cause}). Check --encoding.", file)
