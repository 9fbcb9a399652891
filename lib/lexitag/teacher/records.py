"""A taught sentence as a row, of a Delta table or of a JSON Lines file."""

import json
import os
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import LabelSource, Sentence
from lexitag.errors import LexitagError
from lexitag.teacher.lesson import key_of

TAUGHT_FILE = "taught.jsonl"
OPINIONS_FILE = "opinions.jsonl"


def row_of(sentence: Sentence) -> dict[str, Any]:
    """`probabilities` lists the tokens in doubt. An entry without a label stands for a token that is left open.

    A sentence that the teacher failed on has no labels.
    """
    probabilities = [
        {"token": token, "label": label, "probability": probability}
        for token, possible in (sentence.possible or {}).items()
        for label, probability in possible.items() or [(None, None)]
    ]
    words = {"text": sentence.text, "tokens": list(sentence.tokens), "labels": list(sentence.labels)}
    place = {"document": sentence.document, "position": -1 if sentence.source.is_copy else sentence.lines[0]}
    inner = [each._asdict() for each in sentence.inner]
    return {"teacher": sentence.source.name, **place, **words, "inner": inner, "probabilities": probabilities}


def sentence_of(row: Mapping[str, Any]) -> Sentence:
    possible: dict[int, dict[str, float]] = defaultdict(dict)
    for each in row["probabilities"]:
        possible[each["token"]] |= {sys.intern(each["label"]): each["probability"]} if each["label"] else {}
    tokens, labels = (list(map(sys.intern, row[name])) for name in ("tokens", "labels"))
    lines, inner = [row["position"]] * len(tokens), [Span(**each) for each in row.get("inner") or ()]
    source = LabelSource(row.get("teacher", ""), checked=False, is_copy=row["position"] < 0)
    return Sentence(tokens, labels, (), lines, row["text"], row["document"], source, dict(possible) or None, inner)


class CachedAnswers:
    """A `Store` that keeps each teacher's answers in a JSON Lines file of its own folder, if it has a folder."""

    pause = 0.0

    def __init__(self, folders: Mapping[str, Path], name: str) -> None:
        """`folders` are by the teachers' keys, and `name` is that of the file in each."""
        self._files = {key: folder / name for key, folder in folders.items()}

    def read(self) -> list[Sentence]:
        return [each for key, file in self._files.items() if file.exists() for each in _read_answers(file, key)]

    def add(self, sentences: Sequence[Sentence]) -> None:
        """Each file gets one write, so that the lines of two runs at once do not mix."""
        for key, file in self._files.items():
            if lines := [json.dumps(row_of(each)) + "\n" for each in sentences if key_of(each) == key]:
                with open(file, "ab", opener=partial(os.open, mode=0o600)) as opened:
                    opened.write("".join(lines).encode())

    def forget(self, key: str) -> None:
        if key in self._files:
            self._files[key].unlink(missing_ok=True)

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        """A cache forgets nothing, since the next run may be given other raw text."""


def _read_answers(file: Path, key: str) -> list[Sentence]:
    """The file's answers, as those of the teacher with that key. A line that a kill left unfinished is cut off."""
    with file.open("rb") as opened:
        lines = opened.readlines()
    if lines and not lines[-1].endswith(b"\n"):
        del lines[-1]
        os.truncate(file, sum(map(len, lines)))
    try:
        rows = list(map(json.loads, lines))
        return [sentence_of(row | {"teacher": re.sub(r"^\S*", key, row.get("teacher", ""))}) for row in rows]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise LexitagError("this file of taught sentences is damaged. Delete it, and run again.", file) from error
