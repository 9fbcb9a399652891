"""Turns the answers of one teacher or several into one set of labels.

Answers are stored as they were given. So a change to `teacher.label_map`, or one more teacher, costs none of them.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lexitag import limits
from lexitag.data.formats.label_spelling import label_parts
from lexitag.data.label_sources import types_in
from lexitag.data.tasks import text_spans, with_text_spans
from lexitag.data.text.labels import OUTSIDE, Span, join_label, labels_of, spans_of, split_label
from lexitag.data.text.nesting import in_order, outer_and_inner
from lexitag.data.text.sentence import Possible, Sentence
from lexitag.errors import LexitagError
from lexitag.teacher.settings import TeacherSettings

_Reading = tuple[str, str | None]
"""What a teacher's label stands for: a prefix such as B, which may be empty, and a type. None means: leave it open."""


class Panel:
    """The teachers of one project. Each speaks only for the types that it gives."""

    def __init__(
        self, settings: TeacherSettings, checked: Iterable[str], answers: Mapping[str, list[Sentence]]
    ) -> None:
        """`checked` are the types of the user's labels, and `answers` has each kind of teacher's labelled sentences."""
        self._settings = settings
        self._map = {old.casefold(): new for old, new in settings.label_map.items()}
        counts = {kind: Counter(s.label for each in own for s in _spans(each)) for kind, own in answers.items()}
        self._spellings: dict[str, str] = {}
        for name in [*counts.get("model", ()), *checked, *self._map.values(), *settings.types]:
            self._spellings.setdefault(name.casefold(), name)
        is_respelt = [kind for kind in answers if kind != "model" and not settings.is_only_a_list]
        self._readings = {kind: self._read_labels(kind, counts[kind]) for kind in is_respelt}
        self.types_by_kind = {kind: set(own) for kind, own in counts.items()}
        self.unasked = Counter[str]()
        """How often each type outside `teacher.types` was given."""
        for kind, readings in self._readings.items():
            self.types_by_kind[kind] = {name for _, name in readings.values() if name and name != OUTSIDE}
            self.unasked.update({label: counts[kind][label] for label, (_, name) in readings.items() if not name})
        if len(self.types) > limits.ENTITY_TYPES:
            message = f"the teacher gives over {limits.ENTITY_TYPES} types. Merge some with teacher.label_map."
            raise LexitagError(message)

    @property
    def types(self) -> set[str]:
        return set().union(*self.types_by_kind.values())

    def _read_labels(self, kind: str, counts: Counter[str]) -> dict[str, _Reading]:
        """Of spellings that differ only in case, the user's wins, and else the commonest."""
        mapped = {label: label if kind == "names" else self._map.get(label.casefold(), label) for label in counts}
        unknown = Counter(name for name in mapped.values() if name.casefold() not in self._spellings)
        parts = label_parts(unknown) if kind != "names" else {}
        if not any(prefix in ("B", "I") for prefix, _ in parts.values()):  # as in E-MAIL
            parts = {}
        described = {name.casefold() for name in self._settings.described_types}
        is_bound = described and kind == ("language_model" if self._settings.language_model else "function")
        readings: dict[str, _Reading] = {}
        for label, _ in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])):
            prefix, name = parts.get(mapped[label], ("", ""))
            name = self._map.get(name.casefold(), name) if prefix else mapped[label]
            is_unasked = is_bound and name != OUTSIDE and name.casefold() not in described
            readings[label] = prefix, None if is_unasked else self._spellings.setdefault(name.casefold(), name)
        return readings

    def verdicts(self, answers: Mapping[str, list[Sentence]]) -> list[Sentence]:
        """One sentence for each that all the teachers have labelled, and the list's lessons.

        A list's lessons hold only some of the others' sentences. Where one side is silent, its types are not denied.
        """
        settled = {kind: [self._settled(kind, each) for each in own if each.labels] for kind, own in answers.items()}
        if len(settled) == 1:
            return next(iter(settled.values()))
        lessons = settled.pop("names", [])
        by_text = {kind: {each.text: each for each in own} for kind, own in settled.items()}
        shared = [text for text in next(iter(by_text.values())) if all(text in own for own in by_text.values())]
        by_text["names"] = {each.text: each for each in lessons if not each.source.is_copy}
        found = [self._merged({kind: own[text] for kind, own in by_text.items() if text in own}) for text in shared]

        spoken = frozenset().union(*(self.types_by_kind[kind] for kind in settled))
        if not (listed := frozenset(types_in(lessons)) - spoken):
            return found
        spoken = spoken.intersection(types_in(found))
        found = [each if each.text in by_text["names"] else _only_of(spoken, each) for each in found]
        merged = set(shared)
        return found + [_only_of(listed, each) for each in lessons if each.source.is_copy or each.text not in merged]

    def _settled(self, kind: str, sentence: Sentence) -> Sentence:
        """One teacher's answer with its types renamed, `B-` and `I-` spans joined, and unasked types left open."""
        if kind not in self._readings:
            return sentence
        spans: list[Span] = []
        unasked: set[int] = set()
        for start, end, label in in_order(_spans(sentence)):
            prefix, name = self._readings[kind][label]
            last = spans[-1] if spans and prefix and spans[-1].label == name else None
            if name is None:
                unasked.update(range(start, end))
            elif last and (start < last.end or (start == last.end and prefix in "IMEL")):
                spans[-1] = last._replace(end=max(end, last.end))
            elif name != OUTSIDE:
                spans.append(Span(start, end, name))
        outer, inner = outer_and_inner(spans)
        labels = labels_of(outer, len(sentence))
        possible: dict[int, Possible] = {
            position: {self._respelt(label): weight for label, weight in own.items()}
            for position, own in (sentence.possible or {}).items()
        }
        possible |= {position: {} for position in unasked if labels[position] == OUTSIDE}
        return replace(sentence, labels=labels, possible=possible or None, inner=inner)

    def _respelt(self, label: str) -> str:
        prefix, name = split_label(label)
        return join_label(prefix, self._spellings.get(name.casefold(), name)) if prefix else label

    def _merged(self, answers: Mapping[str, Sentence]) -> Sentence:
        """Join the answers for one sentence. The tokens of a span that another teacher contradicts are left open.

        A teacher contradicts a span by one of its own that overlaps it, or by not finding it although it gives that
        type. A list's silence contradicts nothing.
        """
        first = next(iter(answers.values()))
        answers = {
            kind: own if list(own.tokens) == list(first.tokens) else with_text_spans(first, text_spans(own))
            for kind, own in answers.items()
        }
        spans = {kind: spans_of(own.labels) for kind, own in answers.items()}

        def is_contradicted(span: Span, kind: str) -> bool:
            if rivals := [other for other in spans[kind] if other.start < span.end and span.start < other.end]:
                return rivals != [span]
            is_open = set(range(span.start, span.end)) <= set(answers[kind].open_tokens)
            return kind != "names" and span.label in self.types_by_kind[kind] and not is_open

        claimed = {span for own in spans.values() for span in own}
        disputed = {span for span in claimed if any(is_contradicted(span, kind) for kind in answers)}
        kept = in_order(claimed - disputed)
        labels = labels_of(kept, len(first))
        possible: dict[int, Possible] = {}
        for position, label in enumerate(labels):
            # Only a teacher that gave the token this label has a say, and an entity is certain if one is sure of it.
            doubts = [(own.possible or {}).get(position) for own in answers.values() if own.labels[position] == label]
            stated = [each for each in doubts if each is not None]
            if stated and (label == OUTSIDE or len(stated) == len(doubts)):
                possible[position] = stated[0] if len(stated) == 1 else {}
        possible |= {position: {} for span in disputed for position in range(span.start, span.end)}
        inside = (span for own in answers.values() for span in own.inner if labels[span.start] != OUTSIDE)
        return replace(first, labels=labels, possible=possible or None, inner=outer_and_inner([*kept, *inside])[1])


def _spans(sentence: Sentence) -> Sequence[Span]:
    return [*spans_of(sentence.labels), *sentence.inner]


def _only_of(types: frozenset[str], sentence: Sentence) -> Sentence:
    return replace(sentence, source=sentence.source._replace(types=types))
