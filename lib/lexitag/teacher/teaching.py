"""Has the teacher label raw text, a batch at a time, and keeps each batch. `run` and `train` both call `teach`."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from lexitag import limits
from lexitag.data.formats.rounds import ROUND
from lexitag.data.label_sources import types_in
from lexitag.data.overlap import Overlap
from lexitag.data.raw_sample import RESERVED_TOKENS, Documents, Sample
from lexitag.data.tasks import Task
from lexitag.data.text.documents import batches, text_key
from lexitag.data.text.labels import Scheme
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.judging import Opinions
from lexitag.lexicon.lexicon import Lexicon
from lexitag.progress import Progress, duration
from lexitag.teacher.lists import ListTeacher
from lexitag.teacher.picking import Teachable, most_instructive_first, within_budget
from lexitag.teacher.preparing import Teacher, TeacherFacts
from lexitag.teacher.settings import TeacherSettings
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_MODEL_CHUNK = 8000
_FUNCTION_CHUNK = 1000
"""Tokens that a teacher is given at once. A model's rounding depends on its chunk, so no clock may decide this."""
_BATCH_SECONDS = 60
"""About how much work is done between two writes, and so the most that a killed run loses."""
_PRECISION_TOKENS = 4000
_CHECKED_TOKENS = 50_000
"""The teacher labels at most so many tokens of any one set of checked sentences."""
_FEWEST_RESERVED_TOKENS = 10_000
_RESERVED_SHARE = 0.15
"""The most of `teacher.tokens` that is spent on the reserved text."""


class Chunk(NamedTuple):
    """The teacher's answer for some sentences."""

    sentences: list[Sentence | None]
    seconds: float
    """The time that one core took."""


class Store(Protocol):
    """Keeps the sentences that one teacher has labelled, in the order in which it did."""

    def read(self) -> list[Sentence]: ...

    def add(self, sentences: Sequence[Sentence]) -> None: ...

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        """Forget the others, as far as the store must not hold text that has left the corpus."""
        ...


class Labeller(NamedTuple):
    """A teacher that is loaded, in this process or in Spark's."""

    label: Callable[[list[list[Sentence]]], Iterable[Chunk]]
    cores: int = 1


class Classroom(NamedTuple):
    """All that differs between teaching in one process and teaching on Spark."""

    documents: Callable[[Collection[int]], Documents]
    """Gives the sample of the raw text, with the documents of these hashes if it still has them."""
    taught: Store
    opinions: Store
    """For the teacher's labels of sentences that judge or that people have corrected. Those never teach."""
    start: Callable[[Sequence[Sentence]], Labeller]
    """Loads the teacher. It is given the first sentences to label, by which it may choose its arithmetic."""


class Taught(NamedTuple):
    sentences: list[Sentence]
    """The sentences that teach, in the order of their documents."""
    facts: TeacherFacts
    opinions: Opinions
    reserved: Sequence[Task] = ()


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
    """Have the teacher label what judges, and then what teaches, as far as the classroom's stores lack that.

    `sample` is drawn here unless it is given.
    """
    stored = classroom.taught.read()
    if not (documents := classroom.documents({each.document for each in stored})):
        raise LexitagError("the raw text is empty, so the teacher has nothing to label.")
    is_shown = sample is not None  # to people, who then see the teacher's labels beside the student's
    sample = sample or Sample.of(documents, plan.tokeniser, reserved_tokens(settings))
    reserved = [] if plan.dev.sentences else [task.sentence(plan.tokeniser) for task in sample.reserved]
    test = Overlap(each.tokens for each in plan.test.sentences)
    reserved = [each for each in reserved if each.tokens not in test]
    teachable = Teachable(plan, sample.reserved)
    if settings.names:
        return _taught_by_list(plan, settings, facts, classroom, lexicon, teachable, documents, reserved, sample)

    lesson = _Lesson(settings, classroom.start)
    reserved = within_budget(reserved, int(_RESERVED_SHARE * settings.tokens))
    asked = {printed(each)[0]: each for each in [*reserved, *_checked_sentences(plan, settings, facts)]}
    known = {each.text or "": each for each in [*stored, *classroom.opinions.read()]}
    opinions = [known[text] for text in asked if text in known]
    classroom.opinions.keep_only(opinions)
    unknown = (Sentence(each.tokens, lines=[0], text=text) for text, each in asked.items() if text not in known)
    opinions += lesson.label(list(unknown), classroom.opinions)
    _check_types(plan, facts, opinions)

    taught = [each for each in stored if each.document in documents and each in teachable]
    classroom.taught.keep_only(taught)
    budget = settings.tokens - sum(map(len, reserved))
    left = budget - sum(map(len, taught))
    if left >= min(settings.tokens // 100, 100):  # less is the rest of a budget that was filled before
        done = {text_key(each.tokens) for each in taught}
        ranked = most_instructive_first(teachable.among(documents, settings), plan, lexicon)
        picks = within_budget((each for each in ranked if text_key(each.tokens) not in done), left)
        taught += lesson.label(picks, classroom.taught)
    shown = {task.text for task in sample.candidates}
    copies = [each for each in taught if each.text in shown and each.text not in asked]
    classroom.opinions.add(copies if is_shown else [])
    by_text = {each.text or "": each for each in [*copies, *opinions]}
    return Taught(in_document_order(taught, budget), lesson.measured(facts), by_text, sample.reserved)


def _checked_sentences(plan: Plan, settings: TeacherSettings, facts: TeacherFacts) -> list[Sentence]:
    """The checked sentences on which the teacher is scored, or from which its mistakes are learned.

    A function may send its texts anywhere, so it gets none of the training file.
    """
    found = [*plan.dev.head(_CHECKED_TOKENS).sentences, *(task.sentence(plan.tokeniser) for task in plan.checked)]
    if plan.is_judged_before_refit and not settings.function:
        found += plan.held_out.head(_CHECKED_TOKENS).sentences
    if not facts.is_fine_tuned:
        own = (each for each in plan.train.sentences if each.source.name == ROUND or not settings.function)
        found += within_budget(own, _CHECKED_TOKENS)
    return found


def _taught_by_list(
    plan: Plan,
    settings: TeacherSettings,
    facts: TeacherFacts,
    classroom: Classroom,
    lexicon: Lexicon | None,
    teachable: Teachable,
    documents: Documents,
    reserved: list[Sentence],
    sample: Sample,
) -> Taught:
    """A list is quick, and what it teaches depends on the lexicon, so its labels are never reused."""
    assert settings.names
    teacher = ListTeacher(settings.names, settings.label_map)
    asked = [*reserved, *_checked_sentences(plan, settings, facts)]
    opinions = list(filter(None, teacher.label([Sentence(s.tokens, lines=[0], text=printed(s)[0]) for s in asked])))
    _check_types(plan, facts, opinions)
    lessons = within_budget(
        teacher.lessons(teachable.among(documents, settings), lexicon, plan.tokeniser), settings.tokens
    )
    for store, sentences in ((classroom.opinions, opinions), (classroom.taught, lessons)):
        store.keep_only([])
        store.add(sentences)
    by_text = {each.text or "": each for each in opinions}
    return Taught(in_document_order(lessons, settings.tokens), facts, by_text, sample.reserved)


def _check_types(plan: Plan, facts: TeacherFacts, opinions: Sequence[Sentence]) -> None:
    theirs = types_in(opinions)
    ours = types_in(each for each in [*plan.train.sentences, *plan.dev.sentences] if each.source.name != ROUND)
    is_plain = plan.train.scheme is Scheme.PLAIN and plan.dev.scheme is Scheme.PLAIN
    if theirs and ours and theirs.keys().isdisjoint(ours) and not facts.is_fine_tuned and not is_plain:
        message = f"the teacher's types ({', '.join(theirs)}) are none of your labels' ({', '.join(ours)})."
        raise LexitagError(f"{message} Rename them with teacher.label_map.")


class _Lesson:
    """Labels sentences in batches, and measures the teacher meanwhile. It is loaded only if there is work for it."""

    def __init__(self, settings: TeacherSettings, start: Callable[[Sequence[Sentence]], Labeller]) -> None:
        self._chunk_tokens = _MODEL_CHUNK if settings.model else _FUNCTION_CHUNK
        self._first: Sequence[Sentence] = ()
        self._labeller = cache(lambda: start(self._first))
        self._types: set[str] = set()
        self._tokens = 0
        self._seconds = 0.0
        self._failed = 0

    def label(self, sentences: Sequence[Sentence], store: Store) -> list[Sentence]:
        """Return those of the sentences that the teacher can label. Each batch is added to the store at once."""
        if not sentences:
            return []
        self._first = self._first or sentences
        label, cores = self._labeller()
        chunks = list(batches(sentences, self._chunk_tokens))
        progress = Progress("the teacher is labelling")
        total = sum(map(len, sentences))
        found: list[Sentence] = []
        done = 0
        count = cores
        while batch := chunks[:count]:
            del chunks[:count]
            started = time.monotonic()
            answers = list(label(batch))
            waited = time.monotonic() - started
            labelled = [sentence for each in answers for sentence in each.sentences if sentence]
            store.add(labelled)
            self._check_type_count(labelled)
            found += labelled
            tokens = sum(len(each) for chunk in batch for each in chunk)
            seconds = sum(each.seconds for each in answers)
            if not done and chunks:
                pace = seconds / cores if cores > 1 else waited  # loading is paid once
                log.info("the teacher will label %s tokens, in about %s", f"{total:,}", duration(pace / tokens * total))
            done += tokens
            self._seconds += seconds
            count = cores * max(1, min(int(count / cores * _BATCH_SECONDS / max(waited, 1e-3)), 100))
            progress(done / total)
        self._tokens += total
        if failed := len(sentences) - len(found):
            log.warning(
                "the teacher failed on %s of %s sentences, which are left out", f"{failed:,}", f"{len(sentences):,}"
            )
            self._failed += failed
        return found

    def measured(self, facts: TeacherFacts) -> TeacherFacts:
        """The facts with the speed and the failures of this lesson, if the teacher had any work."""
        if not self._tokens:
            return facts
        return facts._replace(speed=round(self._tokens / max(self._seconds, 1e-6)), failed=self._failed)

    def _check_type_count(self, labelled: Sequence[Sentence]) -> None:
        self._types.update(types_in(labelled))
        if len(self._types) > limits.ENTITY_TYPES:
            message = f"the teacher gives over {limits.ENTITY_TYPES} types. Merge some with teacher.label_map."
            raise LexitagError(message)


def label_chunk(teacher: Teacher, sentences: Sequence[Sentence]) -> Chunk:
    """The time is the processor's, or the clock's for a teacher that mostly waits, as for a GPU or a server."""
    clock = time.monotonic()
    processor = time.process_time()
    found = teacher.label(sentences)
    waited = time.monotonic() - clock
    worked = time.process_time() - processor
    return Chunk(found, worked if 10 * worked > waited else waited)


def with_precision(settings: TeacherSettings, folder: Path, picks: Sequence[Sentence]) -> TeacherSettings:
    """The settings with the arithmetic that the model is to label in."""
    if not settings.model:
        return settings
    from lexitag.teacher.transformer import labelling_precision

    precision = labelling_precision(folder, settings.precision, within_budget(picks, _PRECISION_TOKENS))
    return settings.model_copy(update={"precision": precision})


def in_document_order(sentences: Iterable[Sentence], tokens: int) -> list[Sentence]:
    """Of sentences in the order in which they were taught, those that fit the budget, sorted as they were written."""
    if not (found := within_budget(sentences, tokens)):
        raise LexitagError("the teacher has labelled nothing. Is the raw text empty, or all in the labelled files?")
    return sorted(found, key=lambda each: (each.document, -1 if each.source.is_copy else each.lines[0]))
