"""Makes a teacher ready to label: finds it, and fine-tunes it if it is only an encoder."""

import hashlib
import inspect
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from lexitag.data.formats.rounds import ROUND
from lexitag.data.label_sources import types_in
from lexitag.data.splits import Splits
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError, suggest
from lexitag.lexicon.pretrained_sources import file_digest, origin_of, source_identity
from lexitag.teacher.function import FunctionTeacher, load_function
from lexitag.teacher.hub import find_checkpoint, is_ready_made, own_labels
from lexitag.teacher.lesson import Teacher
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.picking import within_budget
from lexitag.teacher.probabilities import ForeignLabels
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan

NEEDS_PYTORCH = (
    "a transformer as the teacher needs PyTorch: pip install 'lexitag[teacher]'. Without a GPU, first install "
    "PyTorch's much smaller build for CPUs, with the command that pytorch.org/get-started gives for CPU."
)
_PRECISION_TOKENS = 4000


class TeacherFacts(NamedTuple):
    """What is known about a teacher that is ready. All values are JSON's."""

    origin: dict[str, str | None]
    """Its `source`, `revision` and `licence`."""
    megabytes: float | None = None
    speed: float | None = None
    """The tokens that it labels in a second on one core."""
    failed: int = 0
    """How many sentences it has failed on."""
    is_fine_tuned: bool = False
    used: dict[str, int] | None = None
    """The requests and tokens that a server counted in the last teaching."""

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> "TeacherFacts":
        return cls(**{name: values[name] for name in cls._fields if name in values})


def needs_labels(settings: TeacherSettings) -> bool:
    """Whether the teacher is an encoder, which must first be fine-tuned."""
    return bool(settings.model) and not is_ready_made(settings.model or "")


def wanted_types(settings: TeacherSettings) -> list[str]:
    """The types that the user has described or listed."""
    entries = ListTeacher(settings.names, settings.label_map).entries if settings.names else []
    return [*settings.described_types, *dict.fromkeys(label for _, label in entries)]


def check_teacher(settings: TeacherSettings, splits: Splits, folder: str) -> None:
    """Raise at whatever would stop the teaching, before any long work. `folder` may hold the function's module."""
    train = splits.train
    if settings.model and not (find_spec("torch") and find_spec("transformers")):
        raise LexitagError(NEEDS_PYTORCH)
    if settings.function:
        load_function(settings.function, folder)
    types = wanted_types(settings)
    if needs_labels(settings) and len(train.sentences) < 2:
        message = "this encoder must be fine-tuned on your labels. Give some, or name a ready-made tagger"
        raise LexitagError(f"{message} such as dslim/bert-base-NER.", settings.model)
    if needs_labels(settings) and settings.label_map and len(settings.members) == 1:
        raise LexitagError("an encoder learns the types of your labels. Rename those with labelled.label_map or --map.")
    if train.column_count:
        raise LexitagError("raw text lacks this file's further columns, so no teacher can help.", train.source)
    is_plain = bool(train.sentences) and train.scheme is Scheme.PLAIN
    if settings.model and not needs_labels(settings):
        labels = _checked_labels(settings)
        is_plain = is_plain or not labels.states.spans
        types += labels.types
    if is_plain and list(settings.members) != ["model"]:
        message = "only a transformer can teach a plain tag for each token. Any other teacher gives entities."
        raise LexitagError(message, train.source or settings.model)
    is_function_free = settings.function and (settings.language_model or not settings.types)
    if not needs_labels(settings) and not is_function_free:
        check_types(types, train, splits.dev)


def _checked_labels(settings: TeacherSettings) -> ForeignLabels:
    """A ready-made tagger's labels. If it is the only teacher, all that `label_map` names must be among them."""
    written = own_labels(settings.model or "")
    labels = ForeignLabels(written, settings.label_map)
    unknown = sorted(settings.label_map.keys() - labels.own_types.union(written))
    if unknown and len(settings.members) == 1:
        hint = suggest(unknown[0], labels.own_types)
        raise LexitagError(f"teacher.label_map names {unknown[0]}, which the teacher lacks. {hint}")
    return labels


def check_types(theirs: Collection[str], *sets: Dataset) -> None:
    """Refuse teachers that share no type with the user's labels, unless those files state their own types."""
    sentences = (each for data in sets if data.scheme is not Scheme.PLAIN for each in data.sentences)
    ours = types_in(each for each in sentences if each.source.name != ROUND and each.source.types is None)
    if theirs and ours and set(map(str.casefold, theirs)).isdisjoint(map(str.casefold, ours)):
        message = (
            f"the teacher's types ({', '.join(sorted(set(theirs)))}) are none of your labels' ({', '.join(ours)})."
        )
        raise LexitagError(
            f"{message} Rename them with teacher.label_map or, if they are others, state the files' types."
        )


def teacher_identities(settings: TeacherSettings, plan: Plan, folder: str) -> dict[str, str]:
    """For each kind of teacher, a hash of what is known to decide its answers. Those under the same hash are reused."""
    identities = {}
    for kind, own in settings.members.items():
        values = own.model_dump(mode="json", include={"model", "function", "label_map", "epochs", "precision"})
        parts: list[Any] = [values if own.model else values | {"label_map": {}, "epochs": None, "precision": "auto"}]
        if own.model:
            parts.append(source_identity(own.model))
        if own.names:
            parts.append(file_digest(own.names))
        if own.language_model:  # not its address, since a server may move
            parts += [own.language_model.name, sorted(own.types.items())]
        if own.function:
            function = load_function(own.function, folder)
            parts += [_code_digest(function), *_bound_values(function)]
        if needs_labels(own):
            sentences = [*plan.train.sentences, *plan.tuning.sentences]
            rows = [(each.tokens, each.labels, each.open_tokens, sorted(each.source.types or ())) for each in sentences]
            parts += [plan.settings.seed, rows]
        identities[kind] = hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).hexdigest()
    return identities


def _code_digest(function: Any) -> str | None:
    """The hash of the function's module or, as in a notebook, of its own source. None if neither can be read."""
    function = function.func if isinstance(function, partial) else function
    named = function if inspect.isroutine(function) else type(function)
    for code in (inspect.getmodule(named), named):
        with suppress(TypeError, OSError):
            return hashlib.sha256(inspect.getsource(code or named).encode()).hexdigest()
    return None


def _bound_values(function: Any) -> list[Any]:
    """What tells a function from others of its name and module: a partial's plain arguments, or a lambda's line."""
    if not isinstance(function, partial):
        return [function.__code__.co_firstlineno] if getattr(function, "__name__", "") == "<lambda>" else []
    values = (
        each.pattern if isinstance(each, re.Pattern) else each for each in [*function.args, *function.keywords.values()]
    )
    return [each for each in values if isinstance(each, str | int | float)]


def prepare_model(plan: Plan, settings: TeacherSettings, folder: Path) -> TeacherFacts:
    """Leave the files of `teacher.model` in that folder, for `load_teacher`. An encoder is fine-tuned first."""
    from lexitag.teacher.fine_tuning import fine_tune
    from lexitag.teacher.transformer import copy_transformer

    checkpoint = find_checkpoint(settings.model or "")
    if checkpoint.has_head:
        copy_transformer(checkpoint.folder, settings.precision, folder)
    else:
        fine_tune(checkpoint.folder, plan.train, plan.tuning, settings, plan.settings.seed, folder)
    megabytes = round(sum(file.stat().st_size for file in folder.iterdir()) / 1e6)
    return TeacherFacts(checkpoint.origin, megabytes, is_fine_tuned=not checkpoint.has_head)


def origins_of(settings: TeacherSettings, model: TeacherFacts | None, modules: str) -> dict[str, dict[str, str | None]]:
    """For each kind of teacher, its origin. `model` is what `prepare_model` gave. A server's address is left out."""
    origins = {"model": model.origin} if model else {}
    if settings.function:
        revision = _code_digest(load_function(settings.function, modules))
        origins["function"] = {"source": settings.function_name, "revision": revision, "licence": None}
    if settings.language_model:
        origins["language_model"] = {"source": settings.language_model.name, "revision": None, "licence": None}
    if settings.names:
        origins["names"] = origin_of(settings.names.name, file_digest(settings.names), None)
    return origins


def joint_facts(settings: TeacherSettings, model: TeacherFacts | None, modules: str) -> TeacherFacts:
    """The facts of all the teachers together. Each field of the origin lists the teachers in the same order."""
    origins = list(origins_of(settings, model, modules).values())
    joint = {name: " + ".join(each[name] or "unknown" for each in origins) for name in origins[0]}
    return (model or TeacherFacts({}))._replace(origin=origins[0] if len(origins) == 1 else dict(joint))


def with_precision(settings: TeacherSettings, folder: Path, picks: Sequence[Sentence]) -> TeacherSettings:
    """The settings with the arithmetic that the model is to label in."""
    if not settings.model:
        return settings
    from lexitag.teacher.transformer import labelling_precision

    precision = labelling_precision(folder, settings.precision, within_budget(picks, _PRECISION_TOKENS))
    return settings.model_copy(update={"precision": precision})


def load_teacher(settings: TeacherSettings, folder: Path, modules: str) -> Teacher:
    """The model that `prepare_model` left in `folder`, or the function, whose module may be in `modules`."""
    if settings.function:
        return FunctionTeacher(load_function(settings.function, modules), settings.timeout)
    from lexitag.teacher.transformer import TransformerTeacher

    return TransformerTeacher(folder, settings.label_map, settings.precision)
