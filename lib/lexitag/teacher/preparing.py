"""Makes a teacher ready to label: finds it, and fine-tunes it if it is only an encoder."""

import hashlib
import inspect
import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.lexicon.pretrained_sources import file_digest, origin_of, source_identity
from lexitag.teacher.function import FunctionTeacher, load_function
from lexitag.teacher.hub import find_checkpoint, is_ready_made
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)


class Teacher(Protocol):
    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with the teacher's labels and doubts, or None where the teacher failed."""
        ...


class TeacherFacts(NamedTuple):
    """What is known about a teacher that is ready. All values are JSON's."""

    origin: dict[str, str | None]
    """Its `source`, `revision` and `licence`."""
    megabytes: float | None = None
    speed: float | None = None
    """The tokens that it labels in a second on one core."""
    failed: int = 0
    """How many sentences it failed on, the last time that it labelled any."""
    is_fine_tuned: bool = False

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> "TeacherFacts":
        return cls(**{name: values[name] for name in cls._fields if name in values})


def needs_labels(settings: TeacherSettings) -> bool:
    """Whether the teacher is an encoder, which must first be fine-tuned."""
    return bool(settings.model) and not is_ready_made(settings.model or "")


def check_teacher(settings: TeacherSettings, train: Dataset, folder: str) -> None:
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
    if needs_labels(settings) and len(train.sentences) < 2:
        message = "this encoder must be fine-tuned on your labels. Give some, or name a ready-made tagger"
        raise LexitagError(f"{message} such as dslim/bert-base-NER.", settings.model)
    if needs_labels(settings) and settings.label_map:
        raise LexitagError("an encoder learns the types of your labels. Rename those with labelled.label_map or --map.")
    if train.column_count:
        raise LexitagError("raw text lacks this file's further columns, so no teacher can help.", train.source)
    if not settings.model and train.sentences and train.scheme is Scheme.PLAIN:
        message = "a function or a list gives entities, and this file has a plain tag for each token."
        raise LexitagError(message, train.source)


def teacher_identity(settings: TeacherSettings, plan: Plan, folder: str) -> str:
    """A hash that changes whenever the teacher's labels would. Labels that it gave under the same hash are reused."""
    parts: list[Any] = [settings.model_dump(mode="json", exclude={"tokens", "cache", "names", "modules"})]
    if settings.model:
        parts.append(source_identity(settings.model))
    if settings.names:
        parts.append(file_digest(settings.names))
    if settings.function:
        parts.append(_code_digest(load_function(settings.function, folder)))
    if needs_labels(settings):
        sets = plan.train, plan.tuning
        parts += [
            plan.settings.seed,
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


def prepare_teacher(plan: Plan, settings: TeacherSettings, folder: Path, modules: str) -> TeacherFacts:
    """Leave a transformer's files in the empty `folder`, for `load_teacher`. Other teachers leave nothing there."""
    if settings.names:
        return TeacherFacts(origin_of(settings.names.name, file_digest(settings.names), None))
    if settings.model:
        from lexitag.teacher.fine_tuning import fine_tune
        from lexitag.teacher.transformer import copy_transformer

        checkpoint = find_checkpoint(settings.model)
        if checkpoint.has_head:
            copy_transformer(checkpoint.folder, settings.precision, folder)
        else:
            fine_tune(checkpoint.folder, plan.train, plan.tuning, settings, plan.settings.seed, folder)
        megabytes = round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)
        return TeacherFacts(checkpoint.origin, megabytes, is_fine_tuned=not checkpoint.has_head)
    revision = _code_digest(load_function(settings.function or "", modules))
    return TeacherFacts({"source": settings.function_name, "revision": revision, "licence": None})


def load_teacher(settings: TeacherSettings, folder: Path, modules: str) -> Teacher:
    """The model that `prepare_teacher` left in `folder`, or the function, whose module may be in `modules`."""
    if settings.function:
        return FunctionTeacher(load_function(settings.function, modules), settings.label_map)
    from lexitag.teacher.transformer import TransformerTeacher

    return TransformerTeacher(folder, settings.label_map, settings.precision)
