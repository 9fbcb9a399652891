"""What a user lays over a model's entities: thresholds, phrases that always or never are one, and their ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lexitag.data.text.labels import Span
from lexitag.errors import LexitagError
from lexitag.tagger.features.phrases import Entry, Phrases, read_ids, read_phrases

ScoredSpan = tuple[Span, float]


@dataclass(frozen=True)
class Corrections:
    min_confidence: float = 0.0
    always: Sequence[Entry] = ()
    never: Sequence[Entry] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """The least confidence of those types that have their own."""
    alternatives: Sequence[str] = ()
    """The types whose likely spans count even if the best path leaves them out."""
    ids: Sequence[Entry] = ()
    """Phrases, each with its id."""

    def __post_init__(self) -> None:
        for least in (self.min_confidence, *self.thresholds.values()):
            if not 0 <= least <= 1:
                raise LexitagError(f"the least confidence is a number from 0 to 1, not {least}.")
        if unlabelled := [phrase for phrase, label in self.always if not label]:
            raise LexitagError(f"the phrase {unlabelled[0]} is always an entity, so it needs a label after a tab.")

    def __bool__(self) -> bool:
        """Whether they can change a label."""
        return bool(self.min_confidence or self.always or self.never or self.thresholds or self.alternatives)

    @classmethod
    def read(cls, always: Path | None, never: Path | None, ids: Path | None = None) -> Self:
        """From lists of phrases. In `always`, an id may follow the label."""
        return cls(
            always=read_phrases(always, labelled=True) if always else (),
            never=read_phrases(never) if never else (),
            ids=[*(read_ids(ids) if ids else ()), *(read_ids(always, column=2) if always else ())],
        )

    def overruled(self, lists: "Corrections", min_confidence: float | None = None) -> Self:
        """With further lists, which win where they differ, and perhaps one least confidence for all types."""
        barred = Phrases(lists.never)
        kept = [entry for entry in self.always if barred.label_of(entry[0].split()) not in ("", entry[1])]
        both = replace(
            self, always=[*kept, *lists.always], never=[*self.never, *lists.never], ids=[*self.ids, *lists.ids]
        )
        return both if min_confidence is None else replace(both, min_confidence=min_confidence, thresholds={})

    @cached_property
    def _phrases(self) -> tuple[Phrases, Phrases, Phrases]:
        return Phrases(self.always), Phrases(self.never), Phrases(self.ids)

    def applied(self, spans: list[ScoredSpan], tokens: Sequence[str]) -> list[ScoredSpan]:
        """One sentence's entities after the corrections, in order. A listed phrase has confidence 1."""
        spans = [entry for entry in spans if entry[1] >= self.thresholds.get(entry[0].label, self.min_confidence)]
        if not self.always and not self.never:
            return spans
        always, never, _ = self._phrases
        listed = [Span(*found) for found in always.find(tokens)]
        taken = {place for start, end, _ in listed for place in range(start, end)}
        kept = [
            (span, confidence)
            for span, confidence in spans
            if taken.isdisjoint(range(span.start, span.end))
            and never.label_of(tokens[span.start : span.end]) not in ("", span.label)
        ]
        return sorted(kept + [(span, 1.0) for span in listed])

    def id_of(self, tokens: Sequence[str]) -> str | None:
        """That of the listed phrase that these tokens spell."""
        return self._phrases[2].label_of(tokens)

    def to_values(self) -> dict[str, Any]:
        """As JSON values. Empty if there are no corrections."""
        lists = {name: list(map(list, getattr(self, name))) for name in ("always", "never", "ids")}
        values = {"min_confidence": self.min_confidence, "thresholds": dict(self.thresholds), **lists}
        return {name: value for name, value in (values | {"alternatives": list(self.alternatives)}).items() if value}

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        def entries(name: str) -> list[Entry]:
            return [(str(phrase), str(value)) for phrase, value in values.get(name, ())]

        thresholds = {name: float(least) for name, least in values.get("thresholds", {}).items()}
        least, types = float(values.get("min_confidence", 0)), list(map(str, values.get("alternatives", ())))
        return cls(least, entries("always"), entries("never"), thresholds, types, entries("ids"))
