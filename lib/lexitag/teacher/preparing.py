"""Makes a teacher ready to label: finds it, fine-tunes it if it is only an encoder, and scores it on dev."""

import hashlib
import inspect
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lexitag.data.label_sources import types_in, with_source
from lexitag.data.splits import DEV_SHARE, Splits
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import judged
from lexitag.evaluation.scores import score
from lexitag.lexicon.pretrained_sources import file_digest, origin_of, source_identity
from lexitag.teacher.function import FunctionTeacher, load_function
from lexitag.teacher.hub import find_checkpoint, is_ready_made
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.inputs import Inputs

log = logging.getLogger(__name__)

_DEV_TOKENS = 50_000
_DEV_SENTENCES, _LARGEST_DEV_SHARE = 300, 0.8
"""Beside a teacher that needs no labels, so many of the user's sentences are held out, up to this share of them."""


class Teacher(Protocol):
    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with the teacher's labels and doubts, or None where the teacher failed."""
        ...


class TeacherFacts(NamedTuple):
    """What is known about a teacher that is ready. All values are JSON's."""

    origin: dict[str, str | None]
    """Its `source`, `revision` and `licence`."""
    megabytes: float | None = None
    dev_f1: float | None = None
    speed: float | None = None
    """The tokens that it labels in a second on one core."""
    failed: int = 0
    """How many sentences it failed on, the last time that it labelled any."""
    is_fine_tuned: bool = False


def needs_labels(settings: TeacherSettings) -> bool:
    """Whether the teacher is an encoder, which must first be fine-tuned."""
    return bool(settings.model) and not is_ready_made(settings.model or "")


def dev_share(settings: TeacherSettings, train: Dataset, usual: float = DEV_SHARE) -> float:
    """How much of train to hold out. Labels beside a ready-made teacher are the dev set first, and teach second."""
    if not settings.is_set or needs_labels(settings):
        return usual
    return max(usual, min(_LARGEST_DEV_SHARE, _DEV_SENTENCES / len(train.sentences)))


def check_teacher(settings: TeacherSettings, splits: Splits, folder: str) -> None:
    """Raise at whatever would stop the teaching, before any long work. `folder` may hold the function's module."""
    if settings.model and not (find_spec("torch") and find_spec("transformers")):
        raise LexitagError(
            "a transformer as the teacher needs PyTorch: pip install 'lexitag[teacher]'. Without a GPU, first install "
            "PyTorch's much smaller build for CPUs, with the command that pytorch.org/get-started gives for CPU."
        )
    if settings.function:
        load_function(settings.function, folder)
    if settings.names:
        ListTeacher(settings.names, settings.label_map)
    if needs_labels(settings) and len(splits.train.sentences) < 2:
        message = "this encoder must be fine-tuned on your labels. Give some, or name a ready-made tagger"
        raise LexitagError(f"{message} such as dslim/bert-base-NER.", settings.model)
    if needs_labels(settings) and settings.label_map:
        raise LexitagError("an encoder learns the types of your labels. Rename those with labelled.label_map or --map.")
    if splits.train.column_count:
        raise LexitagError("raw text lacks this file's further columns, so no teacher can help.", splits.train.source)
    if not settings.model and splits.train.sentences and splits.train.scheme is Scheme.PLAIN:
        message = "a function or a list gives entities, and this file has a plain tag for each token."
        raise LexitagError(message, splits.train.source)


def teacher_identity(settings: TeacherSettings, splits: Splits, seed: int, folder: str) -> str:
    """A hash that changes whenever the teacher's labels would. Labels that it gave under the same hash are reused."""
    parts: list[Any] = [settings.model_dump(mode="json", exclude={"tokens", "cache", "names"})]
    if settings.model:
        parts.append(source_identity(settings.model))
    if settings.names:
        parts.append(file_digest(settings.names))
    if settings.function:
        parts.append(_code_digest(load_function(settings.function, folder)))
    if needs_labels(settings):
        sets = splits.train, splits.dev
        parts += [
            seed,
            [(s.tokens, s.labels, s.open_tokens, sorted(s.source.types or ())) for d in sets for s in d.sentences],
        ]
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()


def _code_digest(function: Any) -> str | None:
    """The hash of the function's module or, as in a notebook, of its own source. None if neither can be read."""
    named = function if inspect.isroutine(function) else type(function)
    for code in (inspect.getmodule(named), named):
        with suppress(TypeError, OSError):
            return hashlib.sha256(inspect.getsource(code or named).encode()).hexdigest()
    return None


def prepare_teacher(inputs: Inputs, settings: TeacherSettings, folder: Path, modules: str) -> TeacherFacts:
    """Leave a transformer's files in the empty `folder`, for `load_teacher`. Other teachers leave nothing there."""
    splits = inputs.splits
    if settings.names:
        return TeacherFacts(origin_of(settings.names.name, file_digest(settings.names), None))
    if settings.model:
        from lexitag.teacher.fine_tuning import fine_tune
        from lexitag.teacher.transformer import copy_transformer

        checkpoint = find_checkpoint(settings.model)
        if checkpoint.has_head:
            copy_transformer(checkpoint.folder, settings.precision, folder)
        else:
            fine_tune(checkpoint.folder, splits.train, splits.dev, settings, inputs.settings.seed, folder)
        megabytes = round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)
        facts = TeacherFacts(checkpoint.origin, megabytes, is_fine_tuned=not checkpoint.has_head)
    else:
        revision = _code_digest(load_function(settings.function or "", modules))
        facts = TeacherFacts({"source": settings.function_name, "revision": revision, "licence": None})
    return facts._replace(dev_f1=dev_f1(load_teacher(settings, folder, modules), splits, settings))


def load_teacher(settings: TeacherSettings, folder: Path, modules: str) -> Teacher:
    """The model that `prepare_teacher` left in `folder`, or the function, whose module may be in `modules`."""
    if settings.function:
        return FunctionTeacher(load_function(settings.function, modules), settings.label_map)
    from lexitag.teacher.transformer import TransformerTeacher

    return TransformerTeacher(folder, settings.label_map, settings.precision)


def compared_dev(dev: Dataset) -> Dataset:
    """The part of dev on which the teacher and the student are compared."""
    return dev.head(_DEV_TOKENS)


def dev_f1(teacher: Teacher, splits: Splits, settings: TeacherSettings) -> float | None:
    """The teacher's F1 on the dev sentences that it can label, or None without a dev set."""
    dev = compared_dev(splits.dev)
    if not dev.sentences:
        return None
    unlabelled = [Sentence(each.tokens, text=each.text) for each in dev.sentences]
    pairs = [(gold, found) for gold, found in zip(dev.sentences, teacher.label(unlabelled), strict=True) if found]
    gold, predicted = [each for each, _ in pairs], [each.labels for _, each in pairs]
    if dev.scheme is not Scheme.PLAIN and not needs_labels(settings):
        theirs, ours = types_in(found for _, found in pairs), types_in([*splits.train.sentences, *dev.sentences])
        if theirs and ours and theirs.keys().isdisjoint(ours):
            message = f"the teacher's types ({', '.join(theirs)}) are none of your labels' ({', '.join(ours)})."
            raise LexitagError(f"{message} Rename them with teacher.label_map.")
        gold = (
            with_source(replace(dev, sentences=gold), types=frozenset(ours)).sentences
            if theirs.keys() - ours.keys()
            else gold
        )
    f1 = score([each.labels for each in gold], judged(gold, predicted), dev.scheme).f1
    log.info("the teacher's dev %s is %.2f", splits.measure, 100 * f1)
    return f1
