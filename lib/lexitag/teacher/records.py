"""A taught sentence as a row, of a Delta table or of a JSON Lines file."""

import json
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import LabelSource, Sentence
from lexitag.errors import LexitagError


def row_of(sentence: Sentence) -> dict[str, Any]:
    """`probabilities` lists the tokens in doubt. An entry without a label stands for a token that is left open."""
    probabilities = [
        {"token": token, "label": label, "probability": probability}
        for token, possible in (sentence.possible or {}).items()
        for label, probability in possible.items() or [(None, None)]
    ]
    words = {"text": sentence.text, "tokens": list(sentence.tokens), "labels": list(sentence.labels)}
    place, inner = (
        {"document": sentence.document, "position": -1 if sentence.source.is_copy else sentence.lines[0]},
        [each._asdict() for each in sentence.inner],
    )
    return {**place, **words, "inner": inner, "probabilities": probabilities}


def sentence_of(row: Mapping[str, Any]) -> Sentence:
    possible: dict[int, dict[str, float]] = defaultdict(dict)
    for each in row["probabilities"]:
        possible[each["token"]] |= {sys.intern(each["label"]): each["probability"]} if each["label"] else {}
    tokens, labels = (list(map(sys.intern, row[name])) for name in ("tokens", "labels"))
    lines, inner = [row["position"]] * len(tokens), [Span(**each) for each in row.get("inner") or ()]
    source = LabelSource(checked=False, is_copy=row["position"] < 0)
    return Sentence(tokens, labels, (), lines, row["text"], row["document"], source, dict(possible) or None, inner)


class TaughtFile:
    """One teacher's sentences in a JSON Lines file, in the order of teaching. Without a path, none is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def read(self) -> list[Sentence]:
        """A last line that a killed run left unfinished is cut off."""
        if not self._path:
            return []
        with self._path.open("a+b") as file:
            file.seek(0)
            lines = [line for line in file if line.endswith(b"\n")]
            file.truncate(sum(map(len, lines)))
        try:
            return [sentence_of(json.loads(line)) for line in lines]
        except (ValueError, LookupError, TypeError) as error:
            raise LexitagError(
                "this file of taught sentences is damaged. Delete it, and run again.", self._path
            ) from error

    def add(self, sentences: Sequence[Sentence]) -> None:
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps(row_of(each)) + "\n" for each in sentences)

    def keep_only(self, sentences: Sequence[Sentence]) -> None:
        """A cache forgets nothing, since the next run may be given other raw text."""
