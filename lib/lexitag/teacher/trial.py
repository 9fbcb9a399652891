"""A look at the teachers before they are paid for the whole: their labels, their score, and the cost."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lexitag.data.raw_sample import Documents, Sample
from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.judging import Jury, Score
from lexitag.progress import duration
from lexitag.teacher.in_process import start_here
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.picking import Teachable, within_budget
from lexitag.teacher.preparing import TeacherFacts, needs_labels, prepare_model
from lexitag.teacher.prompt import examples_of
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.teaching import (
    as_questions,
    by_kind,
    checked_sentences,
    lessons_of,
    marked,
    panel_of,
    reserved_to_ask,
    reserved_tokens,
    warn_of_types,
)
from lexitag.training.plan import Plan

_CHECKED = 200
"""The most checked sentences that a trial scores the teachers on."""


class Trial(NamedTuple):
    sentences: list[Sentence]
    """Sentences of the raw text, with the teachers' labels. One that a teacher failed on has none."""
    score: Score | None
    costs: list[str]
    """For each teacher but a list, a sentence on what the whole teaching would take."""


def try_teachers(plan: Plan, settings: TeacherSettings, documents: Documents, count: int, modules: str) -> Trial:
    """Have the teachers label `count` sentences of the documents, and some checked ones. Nothing is stored."""
    if needs_labels(settings):
        raise LexitagError("an encoder has no labels to show until it is fine-tuned. Leave --try out.", settings.model)
    sample = Sample.of(documents, plan.tokeniser, reserved_tokens(settings))
    reserved = reserved_to_ask(plan, settings, sample)
    candidates = sorted(Teachable(plan, sample.reserved).among(documents, settings), key=sentence_hash)
    if not (shown := candidates[:count]):
        raise LexitagError("the raw text is empty, or all in the labelled files, so the teacher has nothing to label.")
    checked = checked_sentences(plan, settings, TeacherFacts({}))
    whole = [*checked, *within_budget([*reserved, *candidates], settings.tokens)]
    examples = examples_of(settings, plan)
    scored = sorted((each for each in checked if each not in examples), key=sentence_hash)[:_CHECKED]

    keys = {kind: kind for kind in settings.members}
    asked = as_questions([*shown, *scored])
    answers = marked(ListTeacher(settings.names, settings.label_map).label(asked), "names") if settings.names else []
    costs = []
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        if settings.model:
            prepare_model(plan, settings, Path(scratch))
        for lesson in lessons_of(plan, settings, keys, partial(start_here, Path(scratch), modules)):
            answers += (each for own in lesson.answers(asked) for each in own)
            tokens = sum(map(len, whole))
            seconds = lesson.seconds / lesson.tokens * tokens
            pace = f"{duration(seconds)} of one core"
            if settings.language_model and (forecast := lesson.forecast(whole)):
                pace = f"{duration(seconds / settings.language_model.concurrency)}: {forecast}"
            costs.append(f"The {lesson.name} would label {tokens:,} tokens in about {pace}.")

    panel = panel_of(plan, settings, keys, answers)
    warn_of_types(panel, settings)
    opinions = {each.text or "": each for each in panel.verdicts(by_kind(keys, answers))}
    scheme = plan.dev.scheme if plan.dev.sentences else plan.train.scheme if plan.train.sentences else Scheme.IOB2
    data = replace(plan, dev=Dataset(scored, scheme)).judging_a_model_of(panel.types).dev
    jury = Jury("F1", f"{len(scored):,} checked sentences", data, opinions=opinions)
    return Trial([opinions.get(each.text or "", each) for each in shown], jury.teacher_score(), costs)
