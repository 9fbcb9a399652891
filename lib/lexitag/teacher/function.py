"""Any Python function as a teacher: spaCy, GLiNER or rules."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from numbers import Integral
from pkgutil import resolve_name
from typing import Any

from lexitag.data.formats.mentions import find_mentions
from lexitag.data.text.labels import OUTSIDE, Span, labels_of
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Possible, Sentence
from lexitag.errors import LexitagError, StageFailed
from lexitag.teacher.settings import is_label

log = logging.getLogger(__name__)

_TEXTS_A_CALL = 32
_PAUSES = (0.0, 1.0)
"""Seconds before each new try of the texts that have no usable answer yet. The last try is a call for each text."""
_MOST_FAULTS_IN_A_ROW = 100
_PATIENCE = 60
"""Seconds without an answer after which a call is reported."""
_TIMEOUT = 900

Function = Callable[[list[str]], Any]


def load_function(function: str | Function, folder: str) -> Function:
    """The function that `module:name` stands for. Its module is looked for in `folder` too."""
    if callable(function):
        return function
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        found = resolve_name(function)
    except Exception as error:  # importing runs the user's code
        message = f"teacher.function = {function!r} cannot be loaded ({type(error).__name__}: {error})."
        raise LexitagError(f"{message} Write it as module:name.") from error
    if not callable(found):
        raise LexitagError(f"teacher.function = {function!r} is not a function. Write it as module:name.")
    return found


class _Overdue(BaseException):
    """Ends a call that hangs. It is no Exception, so the function's own handlers let it pass."""


@contextmanager
def _watched(timeout: float) -> Iterator[None]:
    """Report a call that takes long, and interrupt it after `timeout` seconds if a signal can reach it."""

    def interrupt(*_: object) -> None:
        raise _Overdue

    report = threading.Timer(_PATIENCE, log.warning, ["the teacher's function has not answered for %d s", _PATIENCE])
    with ExitStack() as undo:
        report.start()
        undo.callback(report.cancel)
        has_alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
        if has_alarm and not signal.getitimer(signal.ITIMER_REAL)[0]:
            undo.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
            undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, timeout)
        yield


class FunctionTeacher:
    """Calls a function on the sentences' texts. A sentence that gets no usable answer is never read as empty."""

    def __init__(self, function: Function, timeout: float | None = None) -> None:
        self._function = function
        self._timeout = timeout or _TIMEOUT
        self._faults_in_a_row = 0

    def label(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        """Each sentence with its labels, or None if every try failed."""
        found: list[Sentence | None] = []
        for first in range(0, len(sentences), _TEXTS_A_CALL):
            found += self._with_retries(sentences[first : first + _TEXTS_A_CALL])
        return found

    def _with_retries(self, sentences: Sequence[Sentence]) -> list[Sentence | None]:
        found: list[Sentence | None] = [None] * len(sentences)
        faults: list[str] = []
        for number, pause in enumerate((0.0, *_PAUSES)):
            waiting = [place for place, each in enumerate(found) if each is None]
            time.sleep(pause if waiting else 0)
            for call in [[place] for place in waiting] if number == len(_PAUSES) else filter(None, [waiting]):
                for place, answer in zip(call, self._call([sentences[place] for place in call], faults), strict=True):
                    found[place] = answer
        self._faults_in_a_row = 0 if any(found) else self._faults_in_a_row + len(found)
        if self._faults_in_a_row >= _MOST_FAULTS_IN_A_ROW:
            raise LexitagError(f"the teacher's function failed on {self._faults_in_a_row} texts in a row: {faults[-1]}")
        if None in found:
            log.warning("the teacher's function failed on %d text(s): %s", found.count(None), faults[-1])
        return found

    def _call(self, sentences: list[Sentence], faults: list[str]) -> list[Sentence | None]:
        """One call of the function. Whatever goes wrong is added to `faults`."""
        texts = list(map(printed, sentences))
        try:
            with _watched(self._timeout):
                answers = list(self._function([text for text, _ in texts]))
            if len(answers) != len(texts):
                raise ValueError(f"it gave {len(answers)} answers for {len(texts)} texts")
        except _Overdue:
            message = f"the teacher's function gave no answer for {len(texts)} texts in {self._timeout:g} seconds."
            raise StageFailed(f"{message} If it needs longer, raise teacher.timeout.") from None
        except Exception as error:  # the user's code may raise anything
            faults.append(f"{type(error).__name__}: {error}")
            return [None] * len(sentences)
        found: list[Sentence | None] = []
        for sentence, (text, places), answer in zip(sentences, texts, answers, strict=True):
            try:
                found.append(self._labelled(sentence, text, places, answer))
            except (TypeError, ValueError) as error:
                faults.append(str(error))
                found.append(None)
        return found

    def _labelled(self, sentence: Sentence, text: str, places: list[tuple[int, int]], answer: Any) -> Sentence:
        """An entity grows to the edges of tokens, and of two that cross the first stays. Entities may nest.

        If the answer names words that the text lacks, they may be a misspelling of any others, so those are left open.
        """
        entities = [each for each in _entities(answer, text) if each[1] != OUTSIDE]
        spans: list[Span] = []
        strings: list[Span] = []
        for found, label, has_offsets in entities:
            for start, end in found:
                if tokens := [
                    position for position, (first, last) in enumerate(places) if first < end and start < last
                ]:
                    (spans if has_offsets else strings).append(Span(tokens[0], tokens[-1] + 1, label))
        # A string's mention within a longer one may be chance, so only offsets give inner entities.
        outer, inner = outer_and_inner([*spans, *outer_and_inner([*spans, *strings])[0]])
        taken = {position for start, end, _ in outer for position in range(start, end)}
        possible: dict[int, Possible] = {}
        if not all(found for found, *_ in entities):
            if not outer:
                raise ValueError("it named words that are not in the text")
            possible = {position: {} for position in range(len(sentence)) if position not in taken}
        return replace(sentence, labels=labels_of(outer, len(sentence)), possible=possible or None, inner=inner)


def _entities(answer: Any, text: str) -> Iterator[tuple[list[tuple[int, int]], str, bool]]:
    """Each entity's places in the text, its label, and whether it came with offsets. Nonsense raises ValueError."""
    if not isinstance(answer, list | tuple):
        raise ValueError(f"its answer for a text is {answer!r:.80}, and not a list")
    for entity in answer:
        parts: Any = entity if isinstance(entity, list | tuple) and entity else [None]
        *where, label = parts
        if is_label(label) and len(where) == 1 and isinstance(where[0], str) and where[0].strip():
            yield find_mentions(text, where[0]), label.strip(), False
        elif is_label(label) and len(where) == 2 and all(isinstance(each, Integral) for each in where):
            if not 0 <= where[0] < where[1] <= len(text):
                raise ValueError(f"its span {entity!r:.80} does not lie in a text of {len(text)} characters")
            yield [(int(where[0]), int(where[1]))], label.strip(), True
        else:
            raise ValueError(f"it gave {entity!r:.80}, and not (start, end, label) or (words, label)")
