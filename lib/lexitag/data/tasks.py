"""A sentence for a person to check, and the file that keeps their answers."""

import json
import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, Literal, Self

from lexitag.data.formats.writers import json_line
from lexitag.data.text.labels import Span, labels_of, spans_of
from lexitag.data.text.nesting import in_order, outer_and_inner
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import CorpusSentence, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError

ANSWERS = "answers.jsonl"


@dataclass(frozen=True)
class Task:
    """A sentence of the corpus, as it was written, with the entities that are proposed or that a person gave."""

    text: str
    document: str = ""
    """The id of its document."""
    before: str = ""
    after: str = ""
    """The text on either side of it in that document."""
    role: Literal["judge", "teach"] = "teach"
    weight: float = 1.0
    """For a sentence that judges: how many times less likely it was to be drawn than the average one."""
    types: tuple[str, ...] = ()
    """The entity types that were on offer."""
    label: tuple[Span, ...] | None = None
    """Its entities, with offsets in code points. In an answer, None means that the sentence was skipped."""

    def to_values(self) -> dict[str, Any]:
        return {"text": self.text, "label": self.label} | vars(self)

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        """Read what `to_values` wrote. Fields may be missing, and anything else that is amiss raises ValueError."""
        try:
            texts: dict[str, Any] = {name: str(values.get(name, "")) for name in ("document", "before", "after")}
            role = values.get("role", "teach")
            weight = float(values.get("weight", 1))
            task = cls(values["text"], role=role, weight=weight, types=tuple(values.get("types", ())), **texts)
            if role not in ("judge", "teach") or not 0 < weight < float("inf") or not task.text.strip():
                raise ValueError("its text, role or weight is not one that `lexitag check` writes")
            return task if values.get("label") is None else task.labelled(Span(*each) for each in values["label"])
        except (TypeError, KeyError, AttributeError) as error:
            raise ValueError("it needs a `text`, and `label` as a list of [start, end, type]") from error

    def labelled(self, spans: Iterable[Span]) -> Self:
        """Return the task with these entities, less any white space at their edges. A faulty one raises ValueError."""
        trimmed = []
        for start, end, label in spans:
            words = self.text[start:end]
            if not 0 <= start < end <= len(self.text) or not words.strip() or not label.strip():
                raise ValueError(
                    f"the span [{start}, {end}] has no type, or no words of its {len(self.text)} characters"
                )
            trimmed.append(Span(end - len(words.lstrip()), start + len(words.rstrip()), label.strip()))
        return replace(self, label=tuple(in_order(dict.fromkeys(trimmed))))

    def sentence(self, tokeniser: Tokeniser, number: int = 0) -> Sentence:
        """Return it as one sentence of tokens, which are split wherever an entity starts or ends inside one.

        `number` is that of its document among those of a data set.
        """
        edges = sorted({edge for span in self.label or () for edge in span[:2]})
        places = [
            piece
            for start, end in chain(*tokeniser.offsets(self.text))
            for piece in pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])
        ]
        tokens = [self.text[start:end] for start, end in places]
        sentence = CorpusSentence(tokens, (), (), [1] * len(tokens), self.text, number, document_id=self.document)
        return sentence if self.label is None else with_text_spans(sentence, self.label)


def text_spans(sentence: Sentence) -> list[Span]:
    """Return a labelled sentence's entities, inner ones included, with offsets into its printed text."""
    _, places = printed(sentence)
    spans = in_order([*spans_of(sentence.labels), *sentence.inner])
    return [Span(places[start][0], places[end - 1][1], label) for start, end, label in spans]


def with_text_spans(sentence: Sentence, spans: Iterable[Span]) -> Sentence:
    """Return the sentence labelled with entities whose offsets are into its printed text. They grow to whole tokens."""
    starts, ends = zip(*printed(sentence)[1], strict=True)
    moved = (Span(bisect_right(ends, start), bisect_left(starts, end), label) for start, end, label in spans)
    outer, inner = outer_and_inner(span for span in moved if span.start < span.end)
    return replace(sentence, labels=labels_of(outer, len(sentence)), inner=inner, possible=None)


def read_tasks(file: Path) -> list[Task]:
    """Return the last state of each task in a file that `append_tasks` wrote. A file that is not there has none."""
    found: dict[str, Task] = {}
    lines = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    for number, line in enumerate(lines, 1):
        try:
            values = json.loads(line) if line.strip() else None
            if isinstance(values, dict) and values.get("withdrawn"):
                found.pop(values.get("text", ""), None)
            elif values is not None:
                task = Task.from_values(values)
                found[task.text] = task
        except ValueError as error:
            raise LexitagError(f"this line cannot be read: {error}. Mend it, or delete it.", file, number) from error
    return list(found.values())


def append_tasks(file: Path, tasks: Iterable[Task], withdrawn: bool = False) -> None:
    """Add lines to the file in one write, and wait until they are on disk. No earlier line is ever changed.

    With `withdrawn`, the lines take back the earlier ones for these tasks.
    """
    rows = ({"text": each.text, "withdrawn": True} if withdrawn else each.to_values() for each in tasks)
    content = "".join(json_line(row) + "\n" for row in rows).encode(errors="backslashreplace")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a+b") as opened:
        opened.seek(max(opened.tell() - 1, 0))
        is_ended = opened.read(1) in (b"", b"\n")  # an editor may have left the last line open
        opened.write(content if is_ended else b"\n" + content)
        opened.flush()
        os.fsync(opened.fileno())
