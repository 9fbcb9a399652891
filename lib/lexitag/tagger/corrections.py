"""The user's rules for a model's output: thresholds, phrases that are always or never entities, ids and patterns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lexitag.data.formats.files import text_lines
from lexitag.data.text.labels import Span
from lexitag.errors import LexitagError
from lexitag.tagger.features.phrases import MATCHING, Entry, Phrases, StoredPhrases, read_ids, read_phrases

ScoredSpan = tuple[Span, float]

_LIKELY = 0.5
_LEAST_HIDING = 1e-6
_EXPRESSION = re.compile(r"\\[dwsbDWS.]|\[\^?[^\]]*(?:0-9|[aA]-[zZ])|[\])]\{\d|\w\.[*+]|\(\?|^\^.*\$$")


@dataclass(frozen=True)
class Corrections:
    """Rules that change a model's entities after it has tagged. The default changes nothing."""

    min_confidence: float = 0.0
    always: Sequence[Entry] = ()
    never: Sequence[Entry] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """The minimum confidence for each entity type that has its own threshold."""
    alternatives: Sequence[str] = ()
    """The types whose likely spans count even if the best path leaves them out."""
    ids: Sequence[Entry] = ()
    """Phrases, each with its id."""
    matching: int = MATCHING
    """The version of the rules by which the phrases match."""
    variants: bool = False
    """Whether `ids` also match other spellings, and abbreviations that a document defines."""
    patterns: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    """For each label, the name of a ready pattern or `{"regex": ...}`."""
    hide_above: Mapping[str, float] = field(default_factory=dict)
    """For each type, the probability from which redaction hides a token. The empty type stands for all the others."""

    def __post_init__(self) -> None:
        for least in (self.min_confidence, *self.thresholds.values()):
            if not 0 <= least <= 1:
                raise LexitagError(f"the least confidence is a number from 0 to 1, not {least}.")
        if not all(_LEAST_HIDING <= least <= 1 for least in self.hide_above.values()):
            raise LexitagError(f"the probability from which to hide is a number from {_LEAST_HIDING:f} to 1.")
        if unlabelled := [phrase for phrase, label in self.always if not label]:
            raise LexitagError(f"the phrase {unlabelled[0]} is always an entity, so it needs a label after a tab.")

    def __bool__(self) -> bool:
        """Whether these corrections can change a label."""
        return bool(self.min_confidence or self.always or self.never or self.thresholds or self.alternatives)

    @classmethod
    def read(cls, always: Path | None, never: Path | None, ids: Path | None = None) -> Self:
        """Read the lists from their files. In `always`, an id may follow the label."""
        for path in filter(None, (always, never)):
            for line, text in enumerate(text_lines(path), 1):
                refuse_expression(text.partition("\t")[0], path, line)
        return cls(
            always=read_phrases(always, labelled=True) if always else (),
            never=read_phrases(never) if never else (),
            ids=[*(read_ids(ids) if ids else ()), *(read_ids(always, column=2) if always else ())],
            variants=ids is not None,
        )

    def overruled(self, lists: "Corrections", min_confidence: float | None = None) -> Self:
        """Add further lists, which win where they differ. A `min_confidence` replaces all thresholds."""
        barred = Phrases(lists.never, strict=True)
        kept = [entry for entry in self.always if barred.label_of(entry[0].split()) not in ("", entry[1])]
        both = replace(
            self,
            always=[*kept, *lists.always],
            never=[*self.never, *lists.never],
            ids=[*self.ids, *lists.ids],
            matching=lists.matching if lists.always or lists.never or lists.ids else self.matching,
            variants=self.variants or lists.variants,
            patterns={**self.patterns, **lists.patterns},
            hide_above=lists.hide_above or self.hide_above,
        )
        return both if min_confidence is None else replace(both, min_confidence=min_confidence, thresholds={})

    @cached_property
    def _phrases(self) -> list[Phrases]:
        """The finders for `always`, `never` and `ids`."""
        if self.matching < MATCHING:
            return [StoredPhrases(entries, self.matching) for entries in (self.always, self.never, self.ids)]
        return [Phrases(self.always, strict=True), Phrases(self.never, strict=True), Phrases(self.ids)]

    def applied(self, spans: list[ScoredSpan], tokens: Sequence[str]) -> list[ScoredSpan]:
        """Return one sentence's entities after the corrections, in order.

        A phrase of `always` has confidence 1. It replaces the entities that it overlaps, unless one is longer.
        """
        if not self.always and not self.never:
            return list(filter(self._is_confident, spans))
        spans = self._allowed(spans, tokens)
        kept = list(filter(self._is_confident, spans))
        listed = self.listed(tokens)
        if listed and self.matching == MATCHING:
            # A threshold that hides "George Washington" must not turn its last word into a place.
            likely = [span for span, confidence in spans if confidence >= _LIKELY] + [span for span, _ in kept]
            listed = [span for span in listed if not any(_would_break_up(span, entity) for entity in likely)]
        taken = {place for start, end, _ in listed for place in range(start, end)}
        kept = [each for each in kept if taken.isdisjoint(range(each[0].start, each[0].end))]
        return sorted(kept + [(span, 1.0) for span in listed])

    def nested(self, outer: list[ScoredSpan], inner: list[ScoredSpan], tokens: Sequence[str]) -> list[ScoredSpan]:
        """Return `outer`, which is corrected already, together with the corrected `inner`, outer before inner.

        A phrase of `always` that lies inside a longer entity becomes an inner one.
        """
        inner = list(filter(self._is_confident, self._allowed(inner, tokens)))
        phrases = self.listed(tokens)
        if listed := [span for span in phrases if any(_lies_inside(span, entity) for entity, _ in outer)]:
            inner = [each for each in inner if all(_may_stay_beside(each[0], span) for span in listed)]
            inner += [(span, 1.0) for span in listed]
        return sorted(outer + inner, key=lambda each: (each[0].start, -each[0].end))

    def listed(self, tokens: Sequence[str]) -> list[Span]:
        """Find the phrases of `always` in a sentence."""
        return [Span(*found) for found in self._phrases[0].find(tokens)] if self.always else []

    def _allowed(self, spans: list[ScoredSpan], tokens: Sequence[str]) -> list[ScoredSpan]:
        if not self.never:
            return spans
        return [each for each in spans if self._phrases[1].label_at(tokens, *each[0][:2]) not in ("", each[0].label)]

    def without_barred(self, spans: list[ScoredSpan], tokens: Sequence[str]) -> list[ScoredSpan]:
        """Leave out the spans that lie within a phrase of `never`."""
        for start, end, label in self._phrases[1].find(tokens) if self.never and spans else ():
            spans = [
                each for each in spans if each[0].start < start or end < each[0].end or label not in ("", each[0].label)
            ]
        return spans

    def _is_confident(self, entity: ScoredSpan) -> bool:
        return entity[1] >= self.thresholds.get(entity[0].label, self.min_confidence)

    def id_of(self, tokens: Sequence[str]) -> str | None:
        """Return the id of the entity that has these tokens, or None if it is not listed."""
        return self._phrases[2].label_of(tokens)

    def to_values(self) -> dict[str, Any]:
        """Return the corrections as JSON values, which are empty if there are none."""
        lists = {name: list(map(list, getattr(self, name))) for name in ("always", "never", "ids")}
        values = {"min_confidence": self.min_confidence, "thresholds": dict(self.thresholds), **lists}
        values |= {"alternatives": list(self.alternatives), "matching": any(lists.values()) and self.matching}
        values |= {"variants": self.variants, "patterns": dict(self.patterns), "hide_above": dict(self.hide_above)}
        return {name: value for name, value in values.items() if value}

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> Self:
        def entries(name: str) -> list[Entry]:
            return [(str(phrase), str(value)) for phrase, value in values.get(name, ())]

        def numbers(name: str) -> dict[str, float]:
            return {label: float(least) for label, least in values.get(name, {}).items()}

        has_lists = any(values.get(name) for name in ("always", "never", "ids"))
        return cls(
            min_confidence=float(values.get("min_confidence", 0)),
            always=entries("always"),
            never=entries("never"),
            thresholds=numbers("thresholds"),
            alternatives=list(map(str, values.get("alternatives", ()))),
            ids=entries("ids"),
            matching=int(values.get("matching", 2 if has_lists else MATCHING)),
            variants=bool(values.get("variants")),
            patterns=dict(values.get("patterns", {})),
            hide_above=numbers("hide_above"),
        )


def refuse_expression(phrase: str, path: Path | None = None, line: int | None = None) -> None:
    """Raise at a listed phrase that is evidently a regular expression, since it would match nothing."""
    if _EXPRESSION.search(phrase):
        raise LexitagError(
            f"{phrase.strip()} looks like a regular expression, but phrases match as they are spelt. Store it in the "
            "model under [output.patterns], as in RECORD = { regex = '...' }.",
            path,
            line,
        )


def _would_break_up(phrase: Span, entity: Span) -> bool:
    overlap = phrase.start < entity.end and entity.start < phrase.end
    return overlap and entity.end - entity.start > phrase.end - phrase.start


def _lies_inside(span: Span, longer: Span) -> bool:
    return longer.start <= span.start and span.end <= longer.end and span[:2] != longer[:2]


def _may_stay_beside(entity: Span, phrase: Span) -> bool:
    return entity.end <= phrase.start or phrase.end <= entity.start or _lies_inside(phrase, entity)
