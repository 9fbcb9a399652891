"""Chooses the sentences that a person checks next, and keeps the answers. The page and the files both come here."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from filelock import FileLock

from lexitag.data.formats.labelled import read_dataset
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.overlap import Overlap
from lexitag.data.raw_sample import Sample, text_hash
from lexitag.data.tasks import ANSWERS, Task, append_tasks, read_tasks, text_spans
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, Span
from lexitag.data.text.printing import printed
from lexitag.errors import LexitagError
from lexitag.evaluation.judging import FEWEST_CHECKED, Found, Jury, Opinions, Score, found_in
from lexitag.review.drawing import draw_sizes, drawn
from lexitag.review.suggesting import suggestions, token_doubts
from lexitag.tagger.model import Model
from lexitag.training.plan import Plan

JUDGING = 100
"""So many sentences judge before any teaches."""
_JUDGING_SHARE = 0.2
"""Later, more of them judge whenever those fall below this share of all the answers."""
_ASKED = "asked.jsonl"


class Checking:
    """The checking of one project's corpus against its current model.

    One thread may change the answers while another reads them. Nothing else is safe for several threads at once.
    """

    def __init__(
        self, folder: Path, model: Model, plan: Plan, sample: Sample, opinions: Opinions, judging: int = JUDGING
    ) -> None:
        """`folder` holds the answers. With a dev file, which then judges, every sentence that is checked teaches."""
        if model.scheme is Scheme.PLAIN or model.column_count:
            raise LexitagError("`check` is for models that find entities in running text. Use `suggest` for this one.")
        self.file = folder / ANSWERS
        self.answers = {task.text: task for task in read_tasks(self.file)}
        """The answers so far by their texts, skipped sentences included."""
        self.locks = folder / ".locks"
        self._lock = FileLock(self.locks / "answers")
        self._stamp_read: tuple[int, int] | None = None
        self.tokeniser = model.tokeniser
        self._model = model
        self._opinions = opinions
        self._judging = judging
        labelled = Overlap(each.tokens for each in plan.undivided().data.sentences)
        fair = (task for task in sample.reserved if task.sentence(model.tokeniser).tokens not in labelled)
        self._reserved = [] if plan.dev.sentences else list(fair)
        tokens = ((task, task.sentence(model.tokeniser).tokens) for task in sample.candidates)
        known = Overlap(each.tokens for each in plan.train.sentences)
        self._candidates = [task for task, own in tokens if own not in known and own not in plan.judging_text]

    @property
    def types(self) -> tuple[str, ...]:
        """The model's entity types, and any others that the answers use."""
        used = (span.label for task in self.answers.values() for span in task.label or ())
        return tuple(sorted({*self._model.labels, *used}))

    @contextmanager
    def up_to_date(self) -> Iterator[None]:
        """Read the answers again if another process has changed them, and keep others from the file meanwhile."""
        with self._lock.acquire(poll_interval=0.002):
            if self._stamp() != self._stamp_read:
                self.answers = {task.text: task for task in read_tasks(self.file)}
                self._stamp_read = self._stamp()
            yield

    def count(self, role: str) -> int:
        """How many sentences of that role have been checked."""
        return sum(task.role == role and task.label is not None for task in self.answers.values())

    @property
    def judging_wanted(self) -> int:
        """How many sentences should judge by now."""
        return min(self._judging_among(self.count("judge") + self.count("teach")), len(self._reserved))

    def upcoming(self, count: int, busy: Collection[str] = ()) -> list[Task]:
        """Return the next sentences with the model's entities: those that judge, and then those that teach most.

        `busy` are the texts of sentences that somebody is looking at. They are left out, and count as checked.
        """

        def free(tasks: Iterable[Task]) -> Iterator[Task]:
            return (each for each in tasks if each.text not in self.answers and each.text not in busy)

        judged = self.count("judge") + sum(each.text in busy for each in self._judging_order)
        wanted = self._judging_among(judged + self.count("teach") + count) - judged
        tasks = list(islice(free(self._judging_order), int(np.clip(wanted, 0, count))))
        tasks += islice(free(self._teaching_order), count - len(tasks))
        pairs = zip(tasks, found_in(self._model, tasks), strict=True)
        types = self.types
        return [replace(task, types=types).labelled(_inside(task, found)) for task, found in pairs]

    def proposals(self, task: Task) -> list[tuple[Span, ...]]:
        """The model's entities for a task, and the teacher's if those differ, in an order that shows nothing."""
        opinion = self._opinions.get(task.text)
        teachers = task.labelled(text_spans(opinion)) if opinion else task
        distinct = list(dict.fromkeys([task.label or (), teachers.label or ()]))
        return sorted(distinct, key=lambda spans: text_hash(f"{spans}{task.text}"))

    def answer(self, tasks: Sequence[Task]) -> None:
        """Keep answers on disk at once. One without a `label` skips its sentence, which is then never offered again."""
        with self.up_to_date():
            append_tasks(self.file, tasks)
            self.answers = self.answers | {task.text: task for task in tasks}
            self._stamp_read = self._stamp()

    def withdraw(self, task: Task) -> None:
        """Take an answer back, so that its sentence is offered again."""
        with self.up_to_date():
            append_tasks(self.file, [task], withdrawn=True)
            self.answers = {text: each for text, each in self.answers.items() if text != task.text}
            self._stamp_read = self._stamp()

    def score(self) -> Score | None:
        """The model's F1 by the answers so far, or None while too few of them judge."""
        answers = [task for task in self.answers.values() if task.role == "judge" and task.label is not None]
        if len(answers) < FEWEST_CHECKED or not self._reserved:
            return None
        jury = Jury.of_sample(answers, self._reserved, self._opinions)
        return jury.score(jury.findings(self._model, self._found))

    def hand_out(self, count: int) -> list[Task]:
        """Return the next sentences for another tool, and note their roles for `take_back`."""
        tasks = self.upcoming(count)
        append_tasks(self.file.with_name(_ASKED), tasks)
        return tasks

    def take_back(self, file: Path, encoding: str = "utf-8") -> list[Task]:
        """Keep the answers in a labelled file of any format. A sentence that was never handed out only teaches."""
        reading = Reading(str(file), ReadOptions(encoding=encoding, whole_records=True), self.tokeniser)
        sentences = read_dataset(reading, Scheme.IOB2).sentences
        reading.warn()
        asked = [*read_tasks(self.file.with_name(_ASKED)), *self.answers.values()]
        by_key = {text_key([task.text]): task for task in asked}
        types = self.types
        answers = []
        for sentence in (each for each in sentences if not each.open_tokens):
            task = by_key.get(text_key(sentence.tokens), Task(printed(sentence)[0], types=types))
            if printed(as_asked := replace(sentence, text=task.text))[0] != task.text:
                message = (
                    "this sentence's characters are not quite those that were handed out. Leave its text as it is."
                )
                raise LexitagError(message, file, sentence.lines[0])
            answers.append(task.labelled(text_spans(as_asked)))
        self.answer([each for each in answers if each != self.answers.get(each.text)])
        return answers

    def _stamp(self) -> tuple[int, int]:
        """The size and time of the answers' file, which tell whether it has changed."""
        return (self.file.stat().st_size, self.file.stat().st_mtime_ns) if self.file.exists() else (0, 0)

    def _judging_among(self, total: int) -> int:
        return max(self._judging, int(_JUDGING_SHARE * total))

    @cached_property
    def _found(self) -> list[Found]:
        return found_in(self._model, self._reserved)

    @cached_property
    def _judging_order(self) -> list[Task]:
        """The reserved sentences without an answer, as they are drawn. Each start of checking draws anew."""
        sentences = [task.sentence(self.tokeniser, n) for n, task in enumerate(self._reserved)]
        opinions = (self._opinions.get(task.text) for task in self._reserved)
        taught = [text_spans(each) if each else None for each in opinions]
        sizes = draw_sizes(self._found, token_doubts(self._model, sentences), taught)
        left = [place for place, task in enumerate(self._reserved) if task.text not in self.answers]
        random = np.random.default_rng(text_hash(f"{self._model.version} {len(left)}"))
        return [replace(self._reserved[left[place]], weight=weight) for place, weight in drawn(sizes[left], random)]

    @cached_property
    def _teaching_order(self) -> list[Task]:
        tasks = self._candidates
        sentences = (task.sentence(self.tokeniser, n) for n, task in enumerate(tasks))
        return [tasks[each.document] for each in suggestions(self._model, sentences, len(tasks))]


def _inside(task: Task, found: Iterable[Span]) -> Iterator[Span]:
    """The entities, cut off at the sentence's end."""
    return (span._replace(end=min(span.end, len(task.text))) for span in found)
