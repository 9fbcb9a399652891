"""Has the teachers label raw text, as far as that is not stored. `run` and `train` both call `teach`."""

import hashlib
import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lexitag.data.formats.rounds import ROUND
from lexitag.data.label_sources import types_in
from lexitag.data.overlap import Overlap
from lexitag.data.raw_sample import RESERVED_TOKENS, Documents, Sample
from lexitag.data.text.documents import text_key
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.judging import Opinions
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pretrained
from lexitag.teacher.lesson import Labeller, Lesson, Store, key_of, unlabelled
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.panel import Panel
from lexitag.teacher.picking import Teachable, most_instructive_first, within_budget
from lexitag.teacher.preparing import TeacherFacts, check_types
from lexitag.teacher.prompt import examples_of, opening_messages, passage_of
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_CHECKED_TOKENS = 50_000
"""The teacher labels at most so many tokens of any one set of checked sentences."""
_FEWEST_RESERVED_TOKENS = 10_000
_RESERVED_SHARE = 0.15
"""The most of `teacher.tokens` that is spent on the reserved text."""

Start = Callable[[TeacherSettings, Sequence[Sentence]], Labeller]
"""Loads a model or a function. It is given the first sentences to label, by which a model may choose its arithmetic."""


class Classroom(NamedTuple):
    """All that differs between teaching in one process and teaching on Spark."""

    documents: Callable[[Collection[int]], Documents]
    """Gives the sample of the raw text, with the documents of these hashes if it still has them."""
    keys: Mapping[str, str]
    """For each kind of teacher, what its answers are stored under."""
    taught: Store
    opinions: Store
    """For the teachers' labels of sentences that judge or that people have corrected. Those never teach."""
    start: Start
    is_settled: bool = False
    """Whether the stored sentences were picked from this same raw text, which then need not be read."""


class Taught(NamedTuple):
    sentences: list[Sentence]
    """The sentences that teach, in the order of their documents."""
    facts: TeacherFacts
    opinions: Opinions
    sample: Sample = Sample()
    budget: int = 0
    """The tokens that were left for teaching, once the reserved text had been labelled."""
    types: Mapping[str, Collection[str]] = {}
    """For each kind of teacher, the types that it gives."""
    vectors: Pretrained | None = None
    """What the student inherits from a transformer."""


def reserved_tokens(settings: TeacherSettings) -> int:
    """How much of the reserved text to keep at hand. A teacher with a small budget could not label the usual amount."""
    return min(RESERVED_TOKENS, max(settings.tokens // 10, _FEWEST_RESERVED_TOKENS))


def teach(
    plan: Plan,
    settings: TeacherSettings,
    facts: TeacherFacts,
    classroom: Classroom,
    lexicon: Lexicon | None = None,
    sample: Sample | None = None,
) -> Taught:
    """Have the teachers label what judges, and then what teaches, as far as the classroom's stores lack that.

    `sample` is drawn here unless it is given.
    """
    keys = classroom.keys
    lessons = lessons_of(plan, settings, keys, classroom.start)
    paid = {keys[each.kind] for each in lessons}
    stored = [each for each in classroom.taught.read() if key_of(each) in paid]
    documents = {} if classroom.is_settled else classroom.documents({each.document for each in stored})
    if not documents and not classroom.is_settled:
        raise LexitagError("the raw text is empty, so the teacher has nothing to label.")
    sample = sample or Sample.of(documents, plan.tokeniser, reserved_tokens(settings))
    teachable = Teachable(plan, sample.reserved)
    reserved = reserved_to_ask(plan, settings, sample)
    asked = as_questions([*reserved, *checked_sentences(plan, settings, facts)])
    budget = settings.tokens - sum(map(len, reserved)) if lessons else settings.tokens

    texts = {each.text for each in asked}
    known = (each for each in [*stored, *classroom.opinions.read()] if each.text in texts and key_of(each) in paid)
    opinions = list({(key_of(each), each.text): each for each in known}.values())
    taught = [each for each in stored if not documents or (each.document in documents and each in teachable)]
    for key in [keys[each.kind] for each in lessons if each.has_changed([*opinions, *taught])]:
        classroom.opinions.forget(key)
        classroom.taught.forget(key)
        opinions = [each for each in opinions if key_of(each) != key]
        taught = [each for each in taught if key_of(each) != key]
        documents = documents or classroom.documents({each.document for each in stored})

    picks = _distinct(taught)
    left = budget - sum(map(len, picks))
    has_room = lessons and left >= min(settings.tokens // 100, 100)  # less is the rest of a budget that was filled
    candidates = teachable.among(documents, settings) if has_room or settings.names else []
    if has_room:
        done = {text_key(each.tokens) for each in picks}
        ranked = most_instructive_first(candidates, plan, lexicon)
        picks += within_budget((each for each in ranked if text_key(each.tokens) not in done), left)
    picks = within_budget(picks, budget)

    listed = []
    if settings.names:  # a list is quick, and what it teaches depends on the lexicon, so it labels anew
        names = ListTeacher(settings.names, settings.label_map)
        opinions += marked(names.label(asked), keys["names"])
        if documents:
            listed = names.lessons(_distinct([*picks, *candidates]), lexicon, plan.tokeniser)
            listed = marked(within_budget(listed, settings.tokens), keys["names"])
        else:
            listed = [each for each in classroom.taught.read() if key_of(each) == keys["names"]]
    questions = {each: _unanswered(asked, opinions, keys[each.kind]) for each in lessons}
    exercises = {each: _unanswered(picks, taught, keys[each.kind]) for each in lessons}
    try:
        for lesson in lessons:
            if forecast := lesson.forecast(questions[lesson], exercises[lesson]):
                log.info("%s", forecast)
                exercises[lesson].sort(key=_place)
            opinions += lesson.label(questions[lesson], classroom.opinions)
        if not facts.is_fine_tuned:
            check_types(panel_of(plan, settings, keys, opinions).types, plan.train, plan.dev)
        for lesson in lessons:
            taught += lesson.label(exercises[lesson], classroom.taught)
    finally:
        for lesson in (each for each in lessons if each.used):
            log.info("the %s has used %s", lesson.name, ", ".join(f"{n:,} {name}" for name, n in lesson.used.items()))
    taught += listed
    classroom.opinions.keep_only(opinions)
    classroom.taught.keep_only(taught)

    panel = panel_of(plan, settings, keys, [*opinions, *taught])
    warn_of_types(panel, settings)
    sentences = teaching_sentences(panel, keys, taught, budget)
    shown = {task.text for task in sample.candidates} if lessons else set()  # people may be asked to check these
    copies = [each for each in sentences if each.text in shown and not each.source.is_copy and not each.source.types]
    by_text = {each.text or "": each for each in [*copies, *panel.verdicts(by_kind(keys, opinions))]}
    facts = _measured(facts, lessons, [*opinions, *taught])
    return Taught(sentences, facts, by_text, sample, budget, panel.types_by_kind)


def lessons_of(plan: Plan, settings: TeacherSettings, keys: Mapping[str, str], start: Start) -> list[Lesson]:
    """A lesson for each teacher but a list. A language model is always called from this process."""

    def start_language_model(first: Sequence[Sentence]) -> Labeller:
        from lexitag.teacher.language_model import LanguageModel

        teacher = LanguageModel(settings, opening_messages(settings, examples_of(settings, plan)))
        return Labeller(teacher.label_all, teacher.used, teacher.forecast)

    members = settings.members
    loaded = [kind for kind in ("model", "function") if kind in members]
    lessons = [Lesson(kind, keys[kind], partial(start, members[kind])) for kind in loaded]
    if settings.language_model:
        examples = hashlib.sha256(passage_of(examples_of(settings, plan)).encode()).hexdigest()[:8]
        lessons.append(Lesson("language_model", f"{keys['language_model']} {examples}", start_language_model))
    return lessons


def reserved_to_ask(plan: Plan, settings: TeacherSettings, sample: Sample) -> list[Sentence]:
    """The reserved sentences that the teachers label. None is needed beside a dev file."""
    if plan.dev.sentences:
        return []
    test = Overlap(each.tokens for each in plan.test.sentences)
    files = [*plan.train.sentences, *plan.held_out.sentences] if settings.may_send_text else []
    private = {text_key(each.tokens) for each in files}
    reserved = (task.sentence(plan.tokeniser) for task in sample.reserved)
    found = [each for each in reserved if each.tokens not in test and text_key(each.tokens) not in private]
    return found if settings.is_only_a_list else within_budget(found, int(_RESERVED_SHARE * settings.tokens))


def checked_sentences(plan: Plan, settings: TeacherSettings, facts: TeacherFacts) -> list[Sentence]:
    """The checked sentences on which the teacher is scored, or from which its mistakes are learned.

    A teacher that may send its texts anywhere is asked about none of the training file.
    """
    found = [*plan.dev.head(_CHECKED_TOKENS).sentences, *(task.sentence(plan.tokeniser) for task in plan.checked)]
    if plan.is_judged_before_refit and not settings.may_send_text:
        found += plan.held_out.head(_CHECKED_TOKENS).sentences
    if not facts.is_fine_tuned:
        own = (each for each in plan.train.sentences if each.source.name == ROUND or not settings.may_send_text)
        found += within_budget(own, _CHECKED_TOKENS)
    return found


def as_questions(sentences: Iterable[Sentence]) -> list[Sentence]:
    """The distinct sentences, with only their tokens and their text."""
    return _distinct(Sentence(each.tokens, lines=[0], text=printed(each)[0]) for each in sentences)


def marked(answers: Iterable[Sentence | None], key: str) -> list[Sentence]:
    """The answers as those of the teacher with that key."""
    return [replace(each, source=each.source._replace(name=key, checked=False)) for each in answers if each]


def by_kind(keys: Mapping[str, str], answers: Sequence[Sentence]) -> dict[str, list[Sentence]]:
    return {kind: [each for each in answers if key_of(each) == key] for kind, key in keys.items()}


def panel_of(plan: Plan, settings: TeacherSettings, keys: Mapping[str, str], answers: Sequence[Sentence]) -> Panel:
    checked = types_in([*plan.train.sentences, *plan.dev.sentences])
    return Panel(settings, checked, by_kind(keys, answers))


def teaching_sentences(
    panel: Panel, keys: Mapping[str, str], stored: Sequence[Sentence], budget: int
) -> list[Sentence]:
    """The labels of the first stored sentences that fit the budget, and a list's lessons, in document order."""
    listed = keys.get("names")
    fitting = {each.text for each in within_budget(_distinct(s for s in stored if key_of(s) != listed), budget)}
    answers = [each for each in stored if key_of(each) == listed or each.text in fitting]
    if not (found := panel.verdicts(by_kind(keys, answers))):
        raise LexitagError("the teacher has labelled nothing. Is the raw text empty, or all in the labelled files?")
    return sorted(found, key=_place)


def _distinct(sentences: Iterable[Sentence]) -> list[Sentence]:
    """The first sentence with each text, without any labels."""
    found: dict[str | None, Sentence] = {}
    for each in sentences:
        found.setdefault(each.text, unlabelled(each))
    return list(found.values())


def _unanswered(sentences: Sequence[Sentence], answers: Sequence[Sentence], key: str) -> list[Sentence]:
    answered = {each.text for each in answers if key_of(each) == key}
    return [each for each in sentences if each.text not in answered]


def _place(sentence: Sentence) -> tuple[int, int]:
    return sentence.document, -1 if sentence.source.is_copy else sentence.lines[0]


def warn_of_types(panel: Panel, settings: TeacherSettings) -> None:
    if panel.unasked:
        examples = ", ".join(f"{name} {count:,}" for name, count in panel.unasked.most_common(5))
        message = "%s entities have a type outside teacher.types, and are left open: %s. teacher.label_map renames one"
        log.warning(message, f"{panel.unasked.total():,}", examples)
    found = set(map(str.casefold, panel.types))
    if missing := [name for name in settings.described_types if name.casefold() not in found]:
        log.warning("the teacher found no %s, so the model will lack that type", " or ".join(missing))


def _measured(facts: TeacherFacts, lessons: Sequence[Lesson], answers: Sequence[Sentence]) -> TeacherFacts:
    """The facts with the failures and the cost, and with the speed if every teacher had work."""
    facts = facts._replace(failed=len({each.text for each in answers if not each.labels}))
    facts = facts._replace(used={name: count for each in lessons for name, count in each.used.items()})
    if not lessons or not all(each.tokens for each in lessons):
        return facts
    return facts._replace(speed=round(1 / max(sum(each.seconds / each.tokens for each in lessons), 1e-9)))
