"""Builds the small model from a teacher's labels, and keeps it only if that clearly beats learning without them."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from lexitag.building.building import Built, Searched, build
from lexitag.building.planning import for_thresholds
from lexitag.data.label_sources import types_in
from lexitag.data.splits import no_labels
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import OUTSIDE, Scheme, split_label
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.evaluation.intervals import paired_difference
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.calling import Calling
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.overruling import overruled
from lexitag.teacher.preparing import wanted_types
from lexitag.teacher.resplitting import with_finer_tokens, with_other_quotes
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import Taught
from lexitag.teacher.weighing import USUAL_WEIGHT, Hearing, doubt_quantiles, second_opinions
from lexitag.training.budgets import fits
from lexitag.training.plan import Plan, entity_count

log = logging.getLogger(__name__)

_LIST_WEIGHTS = {"network": 2.0, "context": 4.0}
"""A list is learned by heart, so its own sentences cannot show what these scorers are worth."""
_SOURCE = "the teacher"
_FOUND_NOTHING = "the teacher found no entity in the raw text"
_FEWEST_TO_WEIGH = 50
"""Fewer checked entities say too little about the teacher's worth."""
_MOST_P_VALUE = 0.2
"""The student is used only if luck would show its gain on dev, or as great a loss, at most this often."""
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
    is_used: bool = True
    """Whether the model is the student. It is not if the teacher found nothing, or the gain may well be luck."""
    weight: float | None = None
    """The teacher's part in the taught labels, if the rest came from the model without a teacher."""
    measure: str = "F1"
    on_call: Sequence[Sequence[float]] = ()
    """Shares of the tokens for a teacher on call, each with the score that it gives in that `measure`."""


def with_taught(plan: Plan, settings: TeacherSettings, taught: Taught) -> Plan:
    """Return the plan with the teacher's sentences among the model-labelled ones."""
    name = f"{_SOURCE} {taught.facts.origin['source']}"
    # Sentences that label only some types are another source than the rest, as a file with stated types is.
    stated = {each.source.types for each in taught.sentences}
    names = {types: name if types is None else f"{name}, for {', '.join(sorted(types))}" for types in stated}
    sentences = [replace(each, source=each.source._replace(name=names[each.source.types])) for each in taught.sentences]
    if not (labels := _given_labels(taught)):
        raise LexitagError(f"{_FOUND_NOTHING}, so there is nothing to learn from it.")
    scheme = Scheme.IOB2 if all(split_label(label)[0] for label in labels) else Scheme.PLAIN
    data = overruled(Dataset(sentences, scheme, name), plan, taught.opinions)
    # A teacher that learned from these labels knows their types, even those that it finds nowhere in the raw text.
    plan = plan.with_model_labelled(data, infer_types=not taught.facts.is_fine_tuned)
    plan = replace(plan, teacher=taught.facts.origin, inherited=taught.vectors).tuned_on_taught()
    if not plan.has_training_file and not plan.dev.sentences:
        plan = replace(plan, model_labelled=with_other_quotes(with_finer_tokens(plan.model_labelled)))
    return _with_list(plan, settings, data) if settings.is_only_a_list else plan


def _given_labels(taught: Taught) -> set[str]:
    return {label for each in taught.sentences for label in each.labels} - {OUTSIDE}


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
    built_from = partial(build, lexicon=lexicon, searched=searched, with_front=with_front)
    is_needed = not plan.has_training_file or _adds_types(plan, settings)
    weight = gain = None
    if not (is_used := is_needed or bool(_given_labels(taught))):
        log.warning("%s, so the model is built without it", _FOUND_NOTHING)
        built = built_from(plan)
    elif is_needed or not plan.is_tuned_on_checked:
        built = built_from(with_taught(plan, settings, taught))
    else:
        student_plan = with_taught(plan, settings, taught)
        alone = built_from(replace(plan, held_out=no_labels()))
        student_plan, weight = _weighed(student_plan, alone.tuned, taught)
        built = built_from(student_plan)
        without, student = (evaluate(each.tuned.outer_layer, student_plan.tuning) for each in (alone, built))
        gain, _, _, p_value = paired_difference(without, student)
        if not (is_used := gain > 0 and p_value <= _MOST_P_VALUE):
            log.warning("the student is not clearly better on dev than the model without a teacher, so it is not used")
            built = built_from(plan) if plan.held_out.sentences else alone
    text = next(batches(taught.sentences, _TIMED_TOKENS))
    started = time.process_time()
    built.model.predict(text)
    speed = sum(map(len, text)) / max(time.process_time() - started, 1e-6)
    tokens = sum(map(len, taught.sentences))
    return built, Teaching(tokens, tokens >= _SPENT * settings.tokens, round(speed), gain, is_used, weight)


def _adds_types(plan: Plan, settings: TeacherSettings) -> bool:
    """Whether the user has described or listed a type that a model without the teacher would lack."""
    checked = set(map(str.casefold, types_in(plan.data.sentences)))
    return any(name.casefold() not in checked for name in wanted_types(settings))


def _weighed(plan: Plan, alone: Model, taught: Taught) -> tuple[Plan, float | None]:
    """Join the taught labels with the scores of the model without a teacher, by the weight that is best on dev.

    So a poor teacher has little say, and a good one is still helped where the user's own labels know better.
    """
    hearing = Hearing.of(alone, plan.tuning, taught.opinions)
    theirs = types_in(taught.sentences)
    if entity_count(hearing.data) < _FEWEST_TO_WEIGH or (
        alone.scheme is not Scheme.PLAIN and theirs.keys() - alone.labels
    ):
        return plan, None
    weight = hearing.best_weight(alone)
    log.info("the teacher's labels count for %.0f%%, and those of the model without it for the rest", 100 * weight)
    own = [each for each in plan.model_labelled.sentences if each.source.name.startswith(_SOURCE)]
    others = [each for each in plan.model_labelled.sentences if not each.source.name.startswith(_SOURCE)]
    data = replace(plan.model_labelled, sentences=[*others, *second_opinions(alone, weight, own)])
    return replace(plan, model_labelled=data), weight


def with_calling(
    plan: Plan, settings: TeacherSettings, taught: Taught, built: Built, teaching: Teaching
) -> tuple[Built, Teaching]:
    """Fit what the model needs to have its teacher on call, and score it at some shares of the tokens."""
    if settings.is_only_a_list:
        return built, teaching
    model = built.tuned.outer_layer
    plan = plan.judging_a_model_of(model.labels)
    reserved = [task.sentence(plan.tokeniser, number) for number, task in enumerate(taught.sample.reserved)]
    hearing = Hearing.of(model, for_thresholds(plan), taught.opinions)
    if not (is_checked := entity_count(hearing.data) >= _FEWEST_TO_WEIGH):
        answers = filter(None, (taught.opinions.get(printed(each)[0]) for each in reserved))
        labelled = [replace(each.decided(), document=number) for number, each in enumerate(answers)]
        hearing = Hearing.of(model, Dataset(labelled, model.scheme), taught.opinions)
    # A student of the teacher alone keeps the usual weight, so that sentences which only judge never change it.
    is_weighed = is_checked and bool(plan.train.sentences or plan.dev.sentences)
    # Where its answers cannot be weighed, a teacher whose labels did not help is not asked.
    unweighed = USUAL_WEIGHT if teaching.is_used else 0.0
    calling = Calling(
        doubt_quantiles(built.model, reserved or next(batches(taught.sentences, _TIMED_TOKENS))),
        hearing.best_weight(model) if is_weighed else unweighed,
        settings.label_map,
        settings.types,
        settings.language_model.name if settings.language_model else None,
        {kind: sorted(types) for kind, types in taught.types.items()},
    )
    if not fits(ready := replace(built.model, calling=calling, loaded_version=""), plan.settings.search):
        log.info("search.max_size_mb leaves no room for what a teacher on call needs")
        return built, teaching
    curve = hearing.curve(model, calling.weight)
    return built._replace(model=ready), teaching._replace(measure="F1" if is_checked else "agreement", on_call=curve)
