"""Compares a new model with an earlier one as both are served, on sentences that taught neither."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lexitag.data.tasks import Task
from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.evaluation.estimating import Estimate
from lexitag.evaluation.judging import Findings, Jury, Measure, found_in
from lexitag.evaluation.scores import score_spans
from lexitag.evaluation.thresholds import without_thresholds
from lexitag.pipeline.workspace import Workspace
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model

_HASHES = "trained.npy"
"""The last of the folder's files to be written."""
_HELD_OUT = "held-out.npy"
_OWN_LISTS = "corrections.json"
_BEFORE_REFIT = "before-refit"
_BEYOND_CHANCE = 1.28
"""A difference of so many standard errors passes a one-sided test at 10%."""
_FEWEST_FOUND = 5
"""A type is lost if the old model rightly finds this many of it, and the new one none."""
_LEAST_AGREEMENT = 0.7
"""Two students of one teacher agree at 0.85 or more. Below this, the new model does something else."""
_EXAMPLES = 4

Targets = Sequence[tuple[str, str | None, float]]


class Contestant(NamedTuple):
    """A model, with what it has learned from."""

    model: Model
    """The model as it is served."""
    before_refit: Model | None
    """If it learned from held-out sentences in the end: the one from before that, with the same corrections."""
    trained: frozenset[float] | None
    """The hashes of the sentences that both learned from. A model of release 0.1.0 has no such record."""
    held_out: frozenset[float] | None
    own_lists: Corrections
    """The corrections that training gave it, to which [output] was then added."""

    @classmethod
    def read(cls, workspace: Workspace, model_folder: str, gate_folder: str) -> Self:
        with workspace.reading_folder(model_folder) as folder:
            model = Model.load(folder)
        if not workspace.exists(f"{gate_folder}/{_HASHES}"):
            return cls(model, None, None, None, Corrections())
        lists = workspace.read_json(f"{gate_folder}/{_OWN_LISTS}")
        # Release 0.3.0 kept no such file, and only its students had lists of their own.
        own_lists = model.corrections if lists is None and model.teacher else Corrections.from_values(lists or {})
        with workspace.reading_folder(gate_folder) as folder:
            before = Model.load(folder / _BEFORE_REFIT) if (folder / _BEFORE_REFIT).is_dir() else None
            before = before and before.with_corrections(model.corrections)
            return cls(model, before, _read_hashes(folder / _HASHES), _read_hashes(folder / _HELD_OUT), own_lists)

    def judged(self, on_held_out: bool) -> Model:
        """The model to score: as served, unless it may have learned from the sentences that judge."""
        return (self.before_refit or self.model) if on_held_out or self.held_out is None else self.model

    def has_learned(self, sentence: Sentence, on_held_out: bool) -> bool:
        """Whether the `judged` model has learned from the sentence, or from any of the sentences that it holds."""
        if self.trained is None:
            return on_held_out
        marks = _marks([sentence], self.model.tokeniser)
        return not marks.isdisjoint(self.trained) or not (on_held_out or marks.isdisjoint(self.held_out or ()))


def write_gate_folder(
    folder: Path, model: Model, before_refit: Model | None, trained: Iterable[Sentence], held_out: Iterable[Sentence]
) -> None:
    """Keep what `Contestant.read` needs besides the model. `model` has no [output] yet."""
    if before_refit:
        before_refit.save(folder / _BEFORE_REFIT)
    (folder / _OWN_LISTS).write_text(json.dumps(model.corrections.to_values()))
    np.save(folder / _HELD_OUT, sorted(_marks(held_out if before_refit else (), model.tokeniser)))
    np.save(folder / _HASHES, sorted(_marks(trained, model.tokeniser)))


def _read_hashes(file: Path) -> frozenset[float] | None:
    return frozenset(np.load(file).tolist()) if file.exists() else None


def _marks(sentences: Iterable[Sentence], tokeniser: Tokeniser) -> set[float]:
    """The hash of each row, and of each sentence that the tokeniser finds in it, since files split text differently."""
    marks = set()
    for row in sentences:
        marks.add(sentence_hash(row))
        marks.update(sentence_hash(Sentence(tokens)) for tokens in tokeniser.split(" ".join(row.tokens)))
    return marks


class Comparison(NamedTuple):
    """What a new model and an earlier one find in the same checked sentences."""

    jury: Jury
    new: Findings
    old: Findings
    aims: Sequence[tuple[Measure, str | None]]
    """The measures to compare them by, each for one type or for all."""

    @classmethod
    def of(
        cls, jury: Jury, new: Contestant, old: Contestant, on_held_out: bool, targets: Targets, old_targets: Targets
    ) -> Self | None:
        """Return None if every sentence has taught one of the two.

        Two models whose thresholds hold the same precision are compared by recall, and the other way round. If only
        one has such a target, its threshold gives up F1 on purpose, and both are compared without thresholds.
        """
        jury = jury.without(lambda each: any(own.has_learned(each, on_held_out) for own in (new, old)), new.model)
        if not len(jury):
            return None
        models = [each.judged(on_held_out) for each in (new, old)]
        aims: list[tuple[Measure, str | None]] = [("f1", None)]
        targets = _of_entities(targets)
        old_targets = _of_entities(old_targets)
        if set(targets) != set(old_targets):
            pairs = zip(models, (bool(targets), True), strict=True)
            models = [without_thresholds(model) if is_excused else model for model, is_excused in pairs]
        elif targets:
            aims = [("recall" if measure == "precision" else "precision", label) for measure, label, _ in targets]
            aimed = {label for _, label in aims}
            aims += [("f1", label) for label in new.model.labels if aimed.isdisjoint([None, label])]
        if len({each.depth > 1 for each in models}) > 1 and jury.data:
            return cls(jury, *_in_the_same_layers(jury, models), aims)
        return cls(jury, jury.findings(models[0]), jury.findings(models[1]), aims)

    @property
    def gain(self) -> Estimate:
        """The new model's F1 less the old one's."""
        return self.jury.gain(self.new, self.old)

    def objection(self, margin: float, is_against_best: bool) -> str | None:
        """Why the new model may not follow the old one, or None if it may.

        It must lose more than the margin, and more than the comparison's standard error. The best of many models owes
        part of its score to luck, so against that one the loss must be beyond chance.
        """
        for measure, label in self.aims:
            gain = self.jury.gain(self.new, self.old, measure, label)
            if -gain.value > max(margin / 100 + 1e-9, gain.error * (_BEYOND_CHANCE if is_against_best else 1)):
                what = f"{'F1' if measure == 'f1' else measure}{f' for {label}' if label else ''}"
                new, old = (100 * getattr(self.jury.score(each, label), measure) for each in (self.new, self.old))
                return f"scores {new:.2f} in {what}, against {old:.2f}"
        new_counts, old_counts = (score_spans(each.pairs).by_type for each in (self.new, self.old))
        for name, counts in old_counts.items():
            if counts.correct >= _FEWEST_FOUND and not new_counts[name].correct:
                return f"finds no {name} on dev, against {counts.correct:,}"
        return None

    @property
    def is_better(self) -> bool:
        """Whether the new model's lead is beyond chance."""
        gain = self.jury.gain(self.new, self.old, *self.aims[0])
        return gain.value > _BEYOND_CHANCE * gain.error


def _of_entities(targets: Targets) -> Targets:
    """The targets that change which entities a model gives. One for redaction does not."""
    return [(measure, label, wanted) for measure, label, wanted in targets if measure != "hidden"]


def _in_the_same_layers(jury: Jury, models: Sequence[Model]) -> tuple[Findings, Findings]:
    """The findings of a model that nests and one that does not, both against the true entities of all layers."""
    findings = [jury.findings(model) for model in models]
    gold = [gold for gold, _ in findings[models[1].depth > 1].pairs]
    first, second = (Findings(list(zip(gold, (found for _, found in each.pairs), strict=True))) for each in findings)
    return first, second


def departure(new: Model, old: Model, tasks: Sequence[Task]) -> str | None:
    """How a new model departs from the old one on unchecked text, in the old one's types, or None if it keeps close."""
    pairs = []
    only: dict[str, Counter[str]] = {"new": Counter(), "current": Counter()}
    for task, before, now in zip(tasks, found_in(old, tasks), found_in(new, tasks), strict=True):
        own = {span for span in now if span.label in old.labels}
        pairs.append((list(before), list(own)))
        for name, spans in (("new", own - before.keys()), ("current", before.keys() - own)):
            only[name].update(f"{task.text[start:end]} ({label})" for start, end, label in sorted(spans))
    scores = score_spans(pairs)
    if scores.f1 >= _LEAST_AGREEMENT or scores.gold + scores.predicted < 2 * _FEWEST_FOUND:
        return None
    lines = [f"departs far from it: their agreement on {len(tasks):,} sentences is {100 * scores.f1:.0f}"]
    for name, counts in only.items():
        if counts:
            lines.append(f"  Only the {name} one finds {', '.join(each for each, _ in counts.most_common(_EXAMPLES))}")
    return "\n".join(lines)
