"""Builds the small model from a teacher's labels, and keeps it only if that beats learning without them."""

import logging
import time
from dataclasses import replace
from typing import Any, NamedTuple

from lexitag.building.building import Built, Searched, build
from lexitag.data.label_sources import types_in
from lexitag.data.splits import no_labels
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Scheme, split_label, units_of
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.corrections import Corrections
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.overruling import overruled
from lexitag.teacher.preparing import wanted_types
from lexitag.teacher.resplitting import with_finer_tokens
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Taught
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_LIST_WEIGHTS = {"network": 2.0, "context": 4.0}
"""A list is learned by heart, so its own sentences cannot show what these scorers are worth."""
_TIMED_TOKENS = 50_000
_SPENT = 0.8
"""The share of `teacher.tokens` that teaches at least, if there is text enough. The rest is for the reserved text."""


class Teaching(NamedTuple):
    """What the teacher did for the model. All values are JSON's."""

    tokens: int
    """How many were taught."""
    is_spent: bool
    """Whether `teacher.tokens` ended the teaching, and not the end of the raw text."""
    speed: float
    """The tokens that the model tags in a second on one core."""
    gain: float | None
    """The student's F1 less that of a model without a teacher, on the checked sentences that tune, if there are any."""

    @property
    def is_used(self) -> bool:
        return self.gain is None or self.gain > 0


def with_taught(plan: Plan, settings: TeacherSettings, taught: Taught) -> Plan:
    """Return the plan with the teacher's sentences among the model-labelled ones."""
    name = f"the teacher {taught.facts.origin['source']}"
    labels = {label for each in taught.sentences for label in each.labels}
    scheme = Scheme.PLAIN if any(label != "O" and not split_label(label)[0] for label in labels) else Scheme.IOB2
    # Sentences that label only some types are another source than the rest, as a file with stated types is.
    stated = {each.source.types for each in taught.sentences}
    names = {types: name if types is None else f"{name}, for {', '.join(sorted(types))}" for types in stated}
    sentences = [replace(each, source=each.source._replace(name=names[each.source.types])) for each in taught.sentences]
    if not any(units_of(each.labels, scheme) for each in sentences):
        raise LexitagError("the teacher found no entity in the raw text, so there is nothing to learn from it.")
    data = overruled(Dataset(sentences, scheme, name), plan, taught.opinions)
    # A teacher that learned from these labels knows their types, even those that it finds nowhere in the raw text.
    plan = plan.with_model_labelled(data, infer_types=not taught.facts.is_fine_tuned)
    plan = replace(plan, teacher=taught.facts.origin).tuned_on_taught()
    if not plan.has_training_file and not plan.dev.sentences:
        plan = replace(plan, model_labelled=with_finer_tokens(plan.model_labelled))
    return _with_list(plan, settings, data) if settings.is_only_a_list else plan


def _with_list(plan: Plan, settings: TeacherSettings, taught: Dataset) -> Plan:
    """A list that is the only source of labels is stored in the model, so that it always finds those names."""
    assert settings.names
    if not plan.has_training_file:
        names = ListTeacher(settings.names, settings.label_map)
        plan = replace(plan, names=Corrections(always=names.unambiguous([*plan.train.sentences, *taught.sentences])))
    if plan.is_tuned_on_checked:
        return plan
    sections: dict[str, Any] = {name: getattr(plan.settings, name) for name in _LIST_WEIGHTS}
    changes = {
        name: section.model_copy(update={"weight": _LIST_WEIGHTS[name]})
        for name, section in sections.items()
        if section.weight is None
    }
    return replace(plan, settings=plan.settings.model_copy(update=changes))


def build_student(
    plan: Plan,
    settings: TeacherSettings,
    taught: Taught,
    lexicon: Lexicon | None = None,
    searched: Searched | None = None,
    with_front: bool = False,
) -> tuple[Built, Teaching]:
    """Return the model to use, and what the teacher did for it. `plan` is the one from before any teaching."""
    student_plan = with_taught(plan, settings, taught)
    built = build(student_plan, lexicon, None, searched, with_front)
    gain = None
    # A model without the teacher is no rival if it would lack a type that the user has described or listed.
    checked = set(map(str.casefold, types_in(plan.data.sentences)))
    adds_types = any(name.casefold() not in checked for name in wanted_types(settings))
    if plan.has_training_file and plan.is_tuned_on_checked and not adds_types:
        alone = build(replace(plan, held_out=no_labels()), lexicon, None, searched, with_front)
        student_f1, alone_f1 = (evaluate(each.tuned.outer_layer, student_plan.tuning).f1 for each in (built, alone))
        if (gain := student_f1 - alone_f1) <= 0:
            log.warning("the student is no better on dev than the model without a teacher, so it is not used")
            built = build(plan, lexicon, None, searched, with_front) if plan.held_out.sentences else alone
    text = next(batches(taught.sentences, _TIMED_TOKENS))
    started = time.process_time()
    built.model.predict(text)
    speed = sum(map(len, text)) / max(time.process_time() - started, 1e-6)
    tokens = sum(map(len, taught.sentences))
    return built, Teaching(tokens, tokens >= _SPENT * settings.tokens, round(speed), gain)
