"""The one score of a model: on a dev set, on a checked sample of the corpus, or as agreement with the teacher."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.tasks import Task, text_spans, with_text_spans
from lexitag.data.text.labels import Scheme, Span, units_of
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.estimating import Draw, Estimate, Ratio, Values, control, estimate, share_interval
from lexitag.evaluation.folds import passages_of
from lexitag.evaluation.intervals import Interval
from lexitag.evaluation.predicting import entity_pairs, judged
from lexitag.tagger.model import Model

Measure = Literal["precision", "recall", "f1"]
Opinions = Mapping[str, Sentence]
"""A teacher's labels for sentences that no model learns from, by their printed text."""
Found = dict[Span, float]
"""One sentence's entities, each with its confidence."""

FEWEST_CHECKED = 20
"""With fewer checked sentences of the corpus, no F1 is worked out from them."""
FEWEST_EXAMPLES = 10
"""A type with fewer examples among the sentences that judge gets no score of its own."""
_RATIOS: dict[Measure, tuple[list[int], list[int]]] = {
    "precision": ([1, 0, 0], [0, 1, 0]),
    "recall": ([1, 0, 0], [0, 0, 1]),
    "f1": ([2, 0, 0], [0, 1, 1]),
}
"""What the numbers of right, found and true entities add to the top and to the bottom of each measure."""


class Findings(NamedTuple):
    """What one model finds in the sentences that judge."""

    pairs: Sequence[tuple[Collection[Span], Collection[Span]]]
    """Each sentence's true entities, and the model's."""
    reserved: Sequence[Found] = ()
    """The model's entities in every reserved sentence, if the sentences that judge were drawn from those."""

    def counts(self, label: str | None = None) -> NDArray[np.float64]:
        """A row for each sentence, with its numbers of right, found and true entities of one type or of all."""
        return np.array([_counts(gold, found, label) for gold, found in self.pairs], float).reshape(-1, 3)


class Score(NamedTuple):
    """A model's score, from 0 to 1."""

    measure: str
    """`F1`, or `agreement` if nobody checked the labels that it was scored against."""
    method: str
    """What it was measured on, in words that follow "on"."""
    precision: float
    recall: float
    f1: float
    interval: Interval | None
    """The 95% interval. Agreement has none, since it says nothing of how often the model is right."""
    examples: int
    """The number of true entities that it rests on."""

    def __str__(self) -> str:
        figure = f"{self.measure}: {100 * self.f1:.2f}"
        if self.interval:
            figure += f" (95% interval {100 * self.interval.low:.1f} to {100 * self.interval.high:.1f})"
        return f"{figure}, on {self.method}"

    def to_values(self) -> dict[str, Any]:
        """The score as `run --json` gives it."""
        figures = {"precision": self.precision, "recall": self.recall, self.measure.lower(): self.f1}
        values: dict[str, Any] = {name: round(figure, 4) for name, figure in figures.items()}
        if self.interval:
            values["interval"] = [round(end, 4) for end in self.interval]
        return values | {"method": self.method}


@dataclass(frozen=True)
class Jury:
    """The sentences that judge: either a labelled set, or tasks that were drawn from the reserved text."""

    measure: str
    method: str
    data: Dataset | None = None
    tasks: Sequence[Task] = ()
    """Tasks with their true entities, in the order in which they were drawn."""
    reserved: Sequence[Task] = ()
    opinions: Opinions = field(default_factory=dict)

    @classmethod
    def of_sample(cls, answers: Sequence[Task], reserved: Sequence[Task], opinions: Opinions) -> "Jury":
        method = f"{len(answers):,} checked sentences of the corpus, weighted to stand for all of it"
        return cls("F1", method, None, answers, reserved, opinions)

    @classmethod
    def of_teacher(cls, reserved: Sequence[Task], opinions: Opinions) -> "Jury | None":
        """The reserved sentences with the teacher's labels, or None if it has labelled none."""
        tasks = [each.labelled(text_spans(opinions[each.text])) for each in reserved if each.text in opinions]
        method = f"the teacher's labels for {len(tasks):,} reserved sentences, which nobody has checked"
        return cls("agreement", method, None, tasks) if tasks else None

    def __len__(self) -> int:
        return len(self.data.sentences) if self.data else len(self.tasks)

    def without(self, is_left_out: Callable[[Sentence], bool], model: Model) -> "Jury":
        """The jury without some of its sentences. `model` splits a task into tokens."""
        if self.data:
            return replace(
                self, data=replace(self.data, sentences=[s for s in self.data.sentences if not is_left_out(s)])
            )

        def kept(tasks: Sequence[Task]) -> list[Task]:
            return [each for each in tasks if not is_left_out(replace(each, label=None).sentence(model.tokeniser))]

        return replace(self, tasks=kept(self.tasks), reserved=kept(self.reserved))

    def findings(self, model: Model, reserved: Sequence[Found] | None = None) -> Findings:
        """Tag the sentences as the model is served. `reserved` is what it finds in the reserved text, if known."""
        if self.data:
            return Findings(entity_pairs(model, self.data))
        reserved = found_in(model, self.reserved) if reserved is None else reserved
        known = {task.text: found for task, found in zip(self.reserved, reserved, strict=True)}
        others = [task for task in self.tasks if task.text not in known]
        known |= {task.text: found for task, found in zip(others, found_in(model, others), strict=True)}
        return Findings([_comparable(task, known[task.text], model.depth > 1) for task in self.tasks], reserved)

    def score(self, findings: Findings, label: str | None = None) -> Score:
        """The score for one type, or for all together."""
        ratio = self._ratio(findings, "f1", label)
        found = estimate(ratio, self._draw)
        f1 = float(np.clip(found.value, 0, 1))
        correction = f1 / ratio.value if ratio.value else 1.0
        precision = min(correction * self._ratio(findings, "precision", label).value, 1.0)
        recall = min(correction * self._ratio(findings, "recall", label).value, 1.0)
        interval = share_interval(found, ratio.size / 2) if self.measure == "F1" else None
        return Score(
            self.measure, self.method, precision, recall, f1, interval, int(findings.counts(label)[:, 2].sum())
        )

    def scores_by_type(self, findings: Findings) -> dict[str, Score]:
        labels = {span.label for pair in findings.pairs for spans in pair for span in spans}
        labels |= {span.label for found in findings.reserved for span in found}
        return {label: self.score(findings, label) for label in sorted(labels)}

    def gain(self, new: Findings, old: Findings, measure: Measure = "f1", label: str | None = None) -> Estimate:
        """How much better one model is than another, with the error of a paired comparison."""
        return estimate(self._ratio(new, measure, label).minus(self._ratio(old, measure, label)), self._draw)

    def teacher_score(self) -> Score | None:
        """The teacher's F1 on those of the sentences that it has labelled."""
        if self.measure != "F1":
            return None
        if self.data:
            data = replace(self.data, sentences=[s for s in self.data.sentences if printed(s)[0] in self.opinions])
            labels = judged(
                data.sentences, [teacher_labels(each, self.opinions, data.scheme) for each in data.sentences]
            )
            units = ([units_of(each, data.scheme) for each in own] for own in (data.labels, labels))
            pairs = list(zip(*units, strict=True))
            return replace(self, data=data).score(Findings(pairs)) if pairs else None
        tasks = [each for each in self.tasks if each.text in self.opinions]
        found = [_comparable(each, text_spans(self.opinions[each.text]), True) for each in tasks]
        return replace(self, tasks=tasks).score(Findings(found)) if found else None

    @cached_property
    def _draw(self) -> Draw:
        if self.data:
            return Draw(np.ones(len(self)), passages_of(self.data), len(self))
        passages = np.unique([task.document or task.text for task in self.tasks], return_inverse=True)[1]
        population = len({task.text for task in [*self.reserved, *self.tasks]})
        if not self.reserved:  # the text that they were drawn from is gone, so their weights stand as they are
            return Draw(np.array([task.weight for task in self.tasks]), passages, population)
        return Draw.of([task.weight for task in self.tasks], passages, population)

    def _ratio(self, findings: Findings, measure: Measure, label: str | None) -> Ratio:
        above, below = _RATIOS[measure]
        places = {task.text: place for place, task in enumerate(self.reserved)}
        drawn = [places.get(task.text, -1) for task in self.tasks]
        controls = [np.append(control(rows @ above, rows @ below), 0)[drawn] for rows in self._guesses(findings, label)]
        counts = findings.counts(label)
        return Ratio.of(counts @ above, counts @ below, self._draw, controls)

    def _guesses(self, findings: Findings, label: str | None) -> list[Values]:
        """Guesses at the counts of every reserved sentence: by the model's confidences, and by the teacher's labels."""
        if not findings.reserved:
            return []
        sure = [[said for span, said in found.items() if label in (None, span.label)] for found in findings.reserved]
        guesses = [np.array([(sum(each), len(each), sum(each)) for each in sure], float)]
        if self._taught:
            guesses.append(Findings(list(zip(self._taught, findings.reserved, strict=True))).counts(label))
        return guesses

    @cached_property
    def _taught(self) -> list[list[Span]]:
        """The teacher's entities in each reserved sentence. It is empty unless the teacher has labelled nearly all."""
        known = [self.opinions.get(task.text) for task in self.reserved]
        return [text_spans(each) if each else [] for each in known] if known.count(None) <= len(known) / 10 else []


def found_in(model: Model, tasks: Sequence[Task]) -> list[Found]:
    """Tag each task amid its context, and return the entities that start in it."""
    tagged = model.iter_entities(task.before + task.text + task.after for task in tasks)
    found = []
    for task, entities in zip(tasks, tagged, strict=True):
        shift = len(task.before)
        own = (each for each in entities if 0 <= each.start - shift < len(task.text))
        found.append({Span(each.start - shift, each.end - shift, each.label): each.confidence for each in own})
    return found


def teacher_labels(sentence: Sentence, opinions: Opinions, scheme: Scheme) -> Sequence[str]:
    """The teacher's labels for a sentence's own tokens."""
    opinion = opinions[printed(sentence)[0]]
    if scheme is Scheme.PLAIN or list(opinion.tokens) == list(sentence.tokens):
        return opinion.labels
    return with_text_spans(sentence, text_spans(opinion)).labels


def _comparable(task: Task, found: Collection[Span], is_nested: bool) -> tuple[list[Span], list[Span]]:
    """A task's true entities and a model's, in the layers that the model finds and of the types that were on offer."""
    gold = list(task.label or ())
    types = {*task.types, *(span.label for span in gold)} if task.types else ()
    return gold if is_nested else outer_and_inner(gold)[0], _of_types(found, types)


def _of_types(spans: Collection[Span], types: Collection[str]) -> list[Span]:
    return [span for span in spans if not types or span.label in types]


def _counts(gold: Collection[Span], found: Collection[Span], label: str | None) -> tuple[int, int, int]:
    if label is not None:
        gold = _of_types(gold, [label])
        found = _of_types(found, [label])
    return len(set(gold).intersection(found)), len(found), len(gold)
