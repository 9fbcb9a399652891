"""Has one teacher label sentences, keeps its answers as they come, and tells whether stored ones are still its own."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple, Protocol

from scipy.special import bdtr

from lexitag.data.tasks import text_spans
from lexitag.data.text.documents import batches, sentence_hash
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import LabelSource, Sentence
from lexitag.errors import LexitagError
from lexitag.progress import Progress, duration

log = logging.getLogger(__name__)

CHUNK_TOKENS = {"model": 8000, "function": 1000, "language_model": 200}
"""Tokens that a teacher is given at once. A model's rounding depends on its chunk, so no clock may decide this."""
_FORECAST_SECONDS = 5
"""After so long, the pace is known well enough to say how long the rest will take."""
_FIRST_LOOK = 40
_CLOSER_LOOKS = (160, 640)
"""How many stored sentences are asked again, to see whether the teacher has changed."""
_LEVEL = 0.002
"""At each closer look, the chance that a teacher which is only noisy is taken to have changed."""


class Teacher(Protocol):
    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with the teacher's labels and doubts, or None where the teacher failed."""
        ...


class Chunk(NamedTuple):
    """The teacher's answer for some sentences."""

    sentences: list[Sentence]
    """One that the teacher failed on has no labels."""
    seconds: float
    """The time that one core took."""


class Labeller(NamedTuple):
    """A teacher that is loaded, in this process or in Spark's."""

    label: Callable[[Sequence[Sequence[Sentence]]], Iterable[list[Chunk]]]
    """Gives the chunks' answers as they come, in any order and any number at a time."""
    used: Mapping[str, int] = {}
    """What a server has charged for so far."""
    forecast: Callable[[Sequence[Sequence[Sentence]]], str] | None = None
    """Says what some chunks will cost on a server."""


class Store(Protocol):
    """Keeps the teachers' answers in the order in which they came. Each has its teacher's mark as `source.name`."""

    pause: float
    """The fewest seconds between two writes."""

    def read(self) -> list[Sentence]: ...

    def add(self, sentences: Sequence[Sentence]) -> None: ...

    def forget(self, key: str) -> None:
        """Drop the answers of the teacher with that key."""
        ...

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        """Drop the others, as far as the store must not hold text that has left the corpus."""
        ...


def key_of(sentence: Sentence) -> str:
    """The key of the teacher that gave an answer. The rest of its mark stands for the examples in a prompt."""
    return sentence.source.name.partition(" ")[0]


def label_chunk(teacher: Teacher, sentences: Sequence[Sentence]) -> Chunk:
    """The time is the processor's, or the clock's for a teacher that mostly waits, as for a GPU or a server."""
    clock = time.monotonic()
    processor = time.process_time()
    found = teacher.label(sentences)
    waited = time.monotonic() - clock
    worked = time.process_time() - processor
    answers = [answer or unlabelled(asked) for asked, answer in zip(sentences, found, strict=True)]
    return Chunk(answers, worked if 10 * worked > waited else waited)


def unlabelled(sentence: Sentence) -> Sentence:
    return replace(sentence, labels=(), possible=None, inner=())


class Lesson:
    """One teacher at work. It is loaded only if there is something to ask it."""

    def __init__(self, kind: str, mark: str, start: Callable[[Sequence[Sentence]], Labeller]) -> None:
        """`kind` is the setting that names the teacher. `start` loads it, and is given the first sentences to label."""
        self.kind = kind
        self.mark = mark
        self.name = kind.replace("_", " ")
        self.tokens = 0
        self.seconds = 0.0
        self.used: Mapping[str, int] = {}
        self._first: Sequence[Sentence] = ()
        self._start = cache(lambda: start(self._first))

    def _labeller(self, sentences: Sequence[Sentence]) -> Labeller:
        self._first = self._first or sentences
        self.used = self._start().used
        return self._start()

    def forecast(self, *groups: Sequence[Sentence]) -> str | None:
        """What a server would be sent, if it were given each of these groups of sentences."""
        if self.kind != "language_model" or not any(groups):
            return None
        forecast = self._labeller(max(groups, key=len)).forecast
        chunks = [chunk for group in groups for chunk in batches(group, CHUNK_TOKENS[self.kind])]
        return forecast(chunks) if forecast else None

    def answers(self, sentences: Sequence[Sentence]) -> Iterator[list[Sentence]]:
        """Yield the teacher's answers as they come, with its mark."""
        if not sentences:
            return
        source = LabelSource(self.mark, checked=False)
        for chunks in self._labeller(sentences).label(list(batches(sentences, CHUNK_TOKENS[self.kind]))):
            found = [replace(each, source=source) for chunk in chunks for each in chunk.sentences]
            self.tokens += sum(map(len, found))
            self.seconds += sum(chunk.seconds for chunk in chunks)
            yield found

    def label(self, sentences: Sequence[Sentence], store: Store) -> list[Sentence]:
        """Return the answers, which are added to the store as they come, and also if the teacher stops.

        A failure is stored too, so that it is not paid for again. That waits for a later success, or for the end,
        because the sentences are not at fault if the teacher is down.
        """
        progress = Progress(f"the {self.name} is labelling")
        total = sum(map(len, sentences))
        found: list[Sentence] = []
        done = 0
        settled = 0
        stored = 0
        started = time.monotonic()
        written = -store.pause
        is_forecast = False
        try:
            for answers in self.answers(sentences):
                found += answers
                done += sum(map(len, answers))
                settled = len(found) if any(each.labels for each in answers) else settled
                waited = time.monotonic() - started
                if waited - written >= store.pause and stored < settled:
                    new = found[stored:settled]
                    stored = settled
                    store.add(new)
                    written = waited
                if not is_forecast and waited > _FORECAST_SECONDS and done < total:
                    log.info("labelling %s tokens will take about %s", f"{total:,}", duration(waited / done * total))
                    is_forecast = True
                progress(done / total)
            settled = len(found) if settled else 0
        finally:
            if stored < settled:
                store.add(found[stored:settled])
        if failed := sum(not each.labels for each in found):
            counts = f"{failed:,} of {len(found):,}"
            log.warning("the %s failed on %s sentences, which are left out", self.name, counts)
        return found[:settled]

    def has_changed(self, stored: Sequence[Sentence]) -> bool:
        """Whether the teacher's answers now differ from these by more than its own noise.

        A first look favours sentences with entities, which may be rare. That choice makes noise look like change, so
        the sign test that decides is on a fair sample. Only for a teacher without noise does the first look count too.
        """
        own = {each.text: each for each in stored if each.source.name == self.mark and each.labels}
        if self.kind == "model" or not own:
            return False
        pool = sorted(own.values(), key=sentence_hash)
        first = {each.text: each for each in [*islice(filter(text_spans, pool), _FIRST_LOOK // 2), *pool]}
        log.info("asking the %s about a few stored sentences again, to see whether it has changed", self.name)
        try:
            suspected = self._votes(list(first.values())[:_FIRST_LOOK])
            if not _leans_to_change(suspected.values()):
                return False
            votes: dict[str | None, bool] = {}
            for start, end in pairwise([0, *_CLOSER_LOOKS]):
                votes |= self._votes(pool[start:end])
                is_noiseless = all(votes.values()) and end == _CLOSER_LOOKS[-1]
                evidence = list((suspected | votes if is_noiseless else votes).values())
                if evidence and not _leans_to_change(evidence):
                    return False
                if evidence and bdtr(evidence.count(False), len(evidence), 0.5) < _LEVEL:
                    log.info("the %s gives other answers than before, so it teaches anew", self.name)
                    return True
        except LexitagError as error:
            log.warning("the stored labels are used unchecked: %s", error)
            return False
        log.warning("the %s has changed %d of those answers, which are too few to teach anew", self.name, sum(evidence))
        return False

    def _votes(self, stored: Sequence[Sentence]) -> dict[str | None, bool]:
        """Ask again, and a third time where the answer differs. Return by text whether the third sides with the second.

        If the teacher is the same, the third answer sides with the stored one just as often.
        """
        old = {each.text: set(text_spans(each)) for each in stored}
        second = self._spans_by_text(stored)
        differing = [each for each in reversed(stored) if second.get(each.text, old[each.text]) != old[each.text]]
        third = self._spans_by_text(differing)
        margins = {text: len(spans ^ old[text]) - len(spans ^ second[text]) for text, spans in third.items()}
        return {text: margin > 0 for text, margin in margins.items() if margin}

    def _spans_by_text(self, sentences: Sequence[Sentence]) -> dict[str | None, set[Span]]:
        found = (each for answers in self.answers(list(map(unlabelled, sentences))) for each in answers)
        return {each.text: set(text_spans(each)) for each in found if each.labels}


def _leans_to_change(votes: Collection[bool]) -> bool:
    return 3 * sum(votes) > 2 * len(votes)
