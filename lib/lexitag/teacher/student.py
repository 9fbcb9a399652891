"""Trains the small model on a teacher's labels, and keeps it only if that beats learning without them."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lexitag.data.splits import Splits, hold_out
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Scheme, split_label, units_of
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.data.text.units import run_together
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.preparing import compared_dev
from lexitag.teacher.resplitting import with_finer_tokens
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Taught
from lexitag.training.budgets import megabytes
from lexitag.training.inputs import Inputs
from lexitag.training.settings import ContextSettings, Training
from lexitag.training.train import Trained, train_model

log = logging.getLogger(__name__)

_AGREEMENT_SHARE, _AGREEMENT_TOKENS = 0.15, 20_000
"""Without checked labels, this share of the taught sentences is held out, up to so many tokens."""
_USUAL_CONTEXT_WEIGHT, _LIST_NETWORK_WEIGHT = 4.0, 2.0
_TIMED_TOKENS = 50_000
_DISAGREEMENTS = 20


class Standing(NamedTuple):
    """One row of the comparison. A figure that is not known is None."""

    name: str
    f1: float | None
    speed: float | None
    """Tokens a second, on one core."""
    megabytes: float | None

    @property
    def hours(self) -> float | None:
        """How long one core takes to tag a billion tokens."""
        return 1e9 / 3600 / self.speed if self.speed else None


class Comparison(NamedTuple):
    """The teacher, the student and the model without a teacher, side by side. All values are JSON's."""

    teacher: Standing
    student: Standing
    alone: Standing | None
    student_is_used: bool
    tokens: int
    """How many were taught."""
    failed: int
    disagreements: list[tuple[str, str, str]]
    """Sentences to check: the text, the teacher's entities and the student's."""

    @property
    def rows(self) -> list[Standing]:
        return [each for each in (self.teacher, self.student, self.alone) if each]

    @classmethod
    def from_json(cls, values: list) -> "Comparison":
        return cls._make([*(each and Standing(*each) for each in values[:3]), *values[3:]])


def with_taught(splits: Splits, taught: Taught) -> Splits:
    """The sets with the taught sentences as model-labelled ones. Without any dev set, some of them are held out."""
    source, labels = LabelSource(f"the teacher {taught.facts.origin['source']}"), [s.labels for s in taught.sentences]
    is_plain = any(label != "O" and not split_label(label)[0] for each in labels for label in each)
    data = Dataset(
        [replace(each, source=source) for each in taught.sentences], Scheme.PLAIN if is_plain else Scheme.IOB2
    )
    if not any(units_of(each, data.scheme) for each in labels):
        raise LexitagError("the teacher found no entity in the raw text, so there is nothing to learn from it.")
    # A teacher that learned from these labels knows their types, even those that it finds nowhere in the raw text.
    found = splits.with_model_labelled(replace(data, source=source.name), not taught.facts.is_fine_tuned)
    if splits.train.sentences or splits.dev.sentences or len(found.train.sentences) < 2:
        return found
    train, dev = hold_out(found.train, min(_AGREEMENT_SHARE, _AGREEMENT_TOKENS / data.token_count))
    decided = [replace(each, possible={position: {} for position in each.open_tokens}) for each in dev.sentences]
    return replace(found, train=with_finer_tokens(train), dev=replace(dev, sentences=decided))


def train_student(inputs: Inputs, settings: TeacherSettings, taught: Taught) -> tuple[Trained, Comparison]:
    """The model to use, and how it stands beside the teacher. `inputs` has its dev set, if there are labels."""
    splits = with_taught(inputs.splits, taught)
    own = inputs.settings if splits.measure == "F1" else _with_usual_weights(inputs.settings, settings)
    trained = train_model(replace(inputs, settings=own, splits=splits))
    if own.context.weight != inputs.settings.context.weight and not settings.names:
        model, before_refit = trained.model, trained.before_refit
        trained = trained._replace(
            model=_with_scaled_context(model), before_refit=before_refit and _with_scaled_context(before_refit)
        )
    trained = _with_teacher(trained, inputs, settings, taught)
    dev, facts = compared_dev(trained.splits.dev), taught.facts
    text = next(batches(taught.sentences, _TIMED_TOKENS))
    student, alone = _standing("student", trained.judged, dev, text), None
    disagreements = _disagreements(trained.judged, text)
    if inputs.splits.train.sentences and dev.sentences and trained.splits.measure == "F1":
        rival = train_model(replace(inputs, splits=replace(inputs.splits, whole=None)))
        alone = _standing("without a teacher", rival.judged, dev, text)
        if (alone.f1 or 0) >= (student.f1 or 0):
            log.warning("the student is no better on dev than the model without a teacher, so it is not used")
            trained = train_model(inputs) if inputs.splits.whole else rival
    teacher = Standing("teacher", facts.dev_f1, facts.speed, facts.megabytes)
    tokens, is_used = sum(map(len, taught.sentences)), bool(trained.model.teacher)
    return trained, Comparison(teacher, student, alone, is_used, tokens, facts.failed, disagreements)


def _with_usual_weights(settings: Training, teacher: TeacherSettings) -> Training:
    """Weights that agreement cannot fit: taught sentences seldom share a document, and a list is learned by heart."""
    changes: dict[str, Any] = {}
    if settings.context.weight is None:
        changes["context"] = ContextSettings(weight=_USUAL_CONTEXT_WEIGHT)
    if teacher.names and settings.network.weight is None:
        changes["network"] = settings.network.model_copy(update={"weight": _LIST_NETWORK_WEIGHT})
    return settings.model_copy(update=changes)


def _with_scaled_context(model: Model) -> Model:
    """The model with its weight of the document context raised as far as its network enlarges the other scores."""
    tagger = model.crf_tagger
    assert tagger
    weights = tagger.weights._replace(context=tagger.weights.context * tagger.temperature)
    return replace(model, tagger=replace(tagger, weights=weights))


def _with_teacher(trained: Trained, inputs: Inputs, settings: TeacherSettings, taught: Taught) -> Trained:
    """The models with their teacher's name, and with the tokeniser that split the raw text for it.

    A list that was the only source of labels is stored too, so that the model always finds its names.
    """
    corrections, tokeniser = Corrections(), inputs.tokeniser
    if settings.names and not inputs.splits.train.sentences:
        names = ListTeacher(settings.names, settings.label_map)
        corrections, tokeniser = (
            Corrections(always=names.unambiguous(taught.sentences)),
            names.tokeniser(inputs.settings.tokeniser),
        )

    def finished(model: Model) -> Model:
        return replace(model, teacher=taught.facts.origin, tokeniser=tokeniser, corrections=corrections)

    return trained._replace(
        model=finished(trained.model), before_refit=trained.before_refit and finished(trained.before_refit)
    )


def _standing(name: str, model: Model, dev: Dataset, text: list[Sentence]) -> Standing:
    f1 = evaluate(model.outer_layer, dev).f1 if dev.sentences else None
    started = time.process_time()
    model.predict(text)
    speed = sum(map(len, text)) / max(time.process_time() - started, 1e-6)
    return Standing(name, f1, round(speed), megabytes(model))


def _disagreements(model: Model, taught: list[Sentence]) -> list[tuple[str, str, str]]:
    """The taught sentences in which the student is surest of something else than the teacher is, for their length."""
    assert model.crf_tagger

    def entities(sentence: Sentence, labels: Sequence[str], others: Sequence[str]) -> str:
        spans = sorted(set(model.entities_of(labels)) - set(model.entities_of(others)))
        return ", ".join(f"{run_together(sentence.tokens[start:end])} ({label})" for start, end, label in spans)

    pairs = [
        (max(found.gains) / (len(each) + 20), each, found.labels)
        for each, found in zip(taught, model.crf_tagger.disagreements(taught), strict=True)
        if any(differs and position not in each.open_tokens for position, differs in enumerate(found.differs))
    ]
    return [
        (each.text or "", entities(each, each.labels, labels), entities(each, labels, each.labels))
        for _, each, labels in sorted(pairs, key=lambda pair: -pair[0])[:_DISAGREEMENTS]
    ]
