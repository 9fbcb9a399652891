"""Deals sentences to the open tabs, so that no two show the same one and none overwrites another's answer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from lexitag.data.raw_sample import text_hash
from lexitag.data.tasks import Task
from lexitag.data.text.labels import Span
from lexitag.data.text.nesting import layers_of
from lexitag.evaluation.judging import FEWEST_CHECKED
from lexitag.review.checking import Checking

AHEAD = 3
"""A tab holds so many sentences: the one that it shows, and those that it shows next."""
SILENT_SECONDS = 150
"""A tab that is silent for so long has gone. An open one calls at least once a minute, even in the background."""
_LONGEST_TYPE = 40


class Desk:
    """One server's share of the checking. Any thread may call it. A sentence is known by a key made from its text.

    The server locks a file for each sentence that one of its tabs holds. Other servers of the project pass those
    sentences over, and the system frees them if this server is killed.
    """

    def __init__(self, checking: Checking) -> None:
        self._checking = checking
        self._dealt: dict[str, Task] = {}
        self._hands: dict[str, dict[str, BaseFileLock]] = {}
        """For each tab, the keys of the sentences that it holds, in order, each with its lock."""
        self._heard: dict[str, float] = {}
        self._given: dict[tuple[str, str], Task] = {}
        """The answers that can be undone, by tab and key."""
        self._dealing = Lock()
        """Guards the model and the hands. Saving an answer needs neither, and so never waits for the score."""
        self._writing = Lock()

    def deal(self, tab: str) -> dict[str, Any]:
        """Fill a tab's hand, and return its sentences with the progress so far."""
        checking = self._checking
        with self._dealing:
            self._heard[tab] = monotonic()
            with self._alone():
                self._free_sentences()
            hand = self._hands.setdefault(tab, {})
            busy = {self._dealt[key].text for each in self._hands.values() for key in each}
            while len(hand) < AHEAD and (tasks := checking.upcoming(1, busy)):
                busy.add(tasks[0].text)
                with self._alone():
                    self._claim(tab, tasks[0])
            return {
                "cards": sorted(map(self._card, hand), key=lambda card: card["role"] != "judge"),
                "types": checking.types,
                "judged": checking.count("judge"),
                "wanted": checking.judging_wanted,
                "fewest": FEWEST_CHECKED,
                "taught": checking.count("teach"),
                "file": str(checking.file),
            }

    def answer(self, tab: str, key: str, spans: list[Span] | None) -> bool:
        """Save an answer, or a skip if `spans` is None. Return False if an earlier answer to that sentence stands."""
        task = self._task(key)
        answer = replace(task, label=None) if spans is None else task.labelled(spans)
        labels = {span.label for span in answer.label or ()}
        if sum(map(len, layers_of(answer.label or ()))) < len(answer.label or ()):
            raise ValueError("two entities overlap, and neither lies inside the other")
        for label in labels.difference(self._checking.types, (s.label for s in self._proposed(task))):
            if len(label) > _LONGEST_TYPE or not label.isprintable() or " " in label:
                raise ValueError(f"a type's name has at most {_LONGEST_TYPE} visible characters, and no space")
        with self._alone():
            if self._checking.answers.get(task.text) not in (None, self._given.get((tab, key))):
                return False
            answer = replace(answer, types=tuple(sorted({*self._checking.types, *labels})))
            self._checking.answer([answer])
            self._given[tab, key] = answer
        return True

    def undo(self, tab: str, key: str) -> bool:
        """Withdraw a tab's own answer, and deal it that sentence again. Return False if the answer is another's."""
        task = self._task(key)
        with self._dealing, self._alone():
            given = self._given.get((tab, key))
            if given is None or given != self._checking.answers.get(task.text):
                return False
            self._checking.withdraw(given)
            del self._given[tab, key]
            self._claim(tab, task)
            hand = self._hands[tab]
            self._hands[tab] = dict(sorted(hand.items(), key=lambda item: item[0] != key))
        return True

    def leave(self, tab: str) -> None:
        """Free the sentences of a tab that has closed."""
        with self._dealing, self._alone():
            self._heard.pop(tab, None)
            self._free_sentences()

    def score(self) -> dict[str, Any] | None:
        with self._dealing:
            score = self._checking.score()
        return score.to_values() if score else None

    def close(self) -> None:
        """Free every sentence, and read what other servers have saved meanwhile."""
        with self._dealing, self._alone():
            self._heard.clear()
            self._free_sentences()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keep every other thread and server from the answers and from the sentences' locks."""
        with self._writing, self._checking.up_to_date():
            yield

    def _task(self, key: str) -> Task:
        if key not in self._dealt:
            raise ValueError("this sentence was never handed out")
        return self._dealt[key]

    def _proposed(self, task: Task) -> list[Span]:
        return [span for spans in self._checking.proposals(task) for span in spans]

    def _card(self, key: str) -> dict[str, Any]:
        """What the page is told of a sentence. Nothing in it says which proposal is the model's."""
        task = self._dealt[key]
        shown = {name: getattr(task, name) for name in ("text", "before", "after", "document", "role")}
        return shown | {"key": key, "proposals": self._checking.proposals(task)}

    def _claim(self, tab: str, task: Task) -> None:
        """Add the sentence to the tab's hand, unless it is in some hand already or has just been answered."""
        if task.text in self._checking.answers:
            return
        key = f"{text_hash(task.text):x}"
        hand = self._hands.setdefault(tab, {})
        lock = FileLock(self._checking.locks / key, thread_local=False)
        with suppress(Timeout):
            lock.acquire(blocking=False)
            self._dealt[key] = task
            hand[key] = lock

    def _free_sentences(self) -> None:
        """Take from the hands whatever has been answered, and all that belongs to tabs that have gone."""
        for tab, hand in self._hands.items():
            has_gone = tab not in self._heard or monotonic() - self._heard[tab] > SILENT_SECONDS
            for key in [key for key in hand if has_gone or self._dealt[key].text in self._checking.answers]:
                lock = hand.pop(key)
                lock.release()
                Path(lock.lock_file).unlink(missing_ok=True)
