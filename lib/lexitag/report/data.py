"""What a report shows, worked out from a model and its data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from lexitag.data.splits import Splits
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.breakdowns import Confidence, confidence_of, confusions, seen_and_unseen
from lexitag.evaluation.curves import Gain, Point
from lexitag.evaluation.intervals import Interval, f1_interval
from lexitag.evaluation.mistakes import Mistake, mistakes
from lexitag.evaluation.predicting import compared, counts_all_layers, entity_pairs, predictions
from lexitag.evaluation.robustness import Robustness, robustness
from lexitag.evaluation.scores import Scores, score_layers, score_spans
from lexitag.evaluation.thresholds import Row, threshold_table
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.advice import Step
from lexitag.review.suitability import mismatches
from lexitag.search.selection import Member
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.model import Model
from lexitag.teacher.student import Comparison
from lexitag.training.budgets import Option
from lexitag.training.estimating import Estimate, Pairs

_MISTAKES = 25
_SAMPLES = 12
_ROBUSTNESS_TOKENS = 15_000


class Front(NamedTuple):
    members: list[Member]
    cloud: list[tuple[int, float]]
    history: list[tuple[int, float, float]]
    """Generation, hypervolume and minimal spacing."""

    def usage(self) -> list[tuple[str, float, bool]]:
        """Each template, the share of the front that uses it, and whether the chosen model does."""
        front = [member for member in self.members if member.place]
        counts = Counter(template for member in front for template in member.templates)
        chosen = next(member.templates for member in self.members if member.chosen)
        counts.update(dict.fromkeys(chosen, 0))
        return [(template, count / len(front), template in chosen) for template, count in counts.most_common()]


@dataclass
class ReportData:
    model: Model
    splits: Splits
    lexicon: Lexicon | None = None
    before_refit: Model | None = None
    """What is scored on dev, if `model` was trained on that too."""
    front: Front | None = None
    options: Sequence[Option] = ()
    curve: Sequence[Point] = ()
    gains: Sequence[Gain] = ()
    steps: Sequence[Step] = ()
    comparison: Comparison | None = None
    estimate: Estimate | None = None
    """Scores for dev that nothing was fitted on."""

    def measure(self, name: str) -> str:
        """What the score on that set is called: F1, or agreement if nobody checked its labels."""
        return self.splits.measure if name == "dev" else "F1"

    def teacher_at(self, cost: str) -> tuple[float, float] | None:
        """The teacher's `speed` or `megabytes` on the scale of `options`, and its score, if both are known."""
        if not self.comparison:
            return None
        teacher, chosen = self.comparison.teacher, next(each for each in self.options if each.chosen)
        own = self.comparison.student if self.comparison.student_is_used else self.comparison.alone
        speed = teacher.speed and own and own.speed and chosen.speed * teacher.speed / own.speed
        place = speed if cost == "speed" else teacher.megabytes
        return (place, teacher.f1) if place and teacher.f1 is not None else None

    @cached_property
    def sets(self) -> dict[str, Dataset]:
        return {name: data for name, data in self.splits.named.items() if name != "train" and data.sentences}

    def _model_for(self, name: str) -> Model:
        return self.before_refit if self.before_refit and name == "dev" else self.model

    def scorers(self) -> dict[str, Any] | None:
        """For a CRF: its `weights`, and the `origin` of any pretrained vectors."""
        tagger = self.model.crf_tagger
        if not tagger or tagger.kind != "crf":
            return None
        pretrained = tagger.encoder.columns.pretrained
        return {"weights": tagger.weights, "origin": pretrained and pretrained.origin}

    @cached_property
    def scores(self) -> dict[str, Scores]:
        return {name: self._scored(name)[2] for name in self.sets}

    def _scored(self, name: str) -> tuple[Dataset, Pairs, Scores]:
        """The sentences that stand for that set, each one's gold and found spans, and their scores."""
        if name == "dev" and self.estimate:
            return self.estimate[1:]
        if name not in self._pairs:
            self._pairs[name] = entity_pairs(self._model_for(name), self.sets[name])
        data, pairs = self.sets[name], self._pairs[name]
        return data, pairs, (score_layers if counts_all_layers(self.model, data) else score_spans)(pairs)

    @cached_property
    def _pairs(self) -> dict[str, Pairs]:
        return {}

    def layers_note(self, name: str) -> str:
        """Which layers that set's scores count. It is empty if nothing nests."""
        if self.scores[name].by_layer:
            return "All layers count, but where a row names its layer."
        is_nested = self.model.inner or self.sets[name].depth > 1
        return "Only the outer layer counts." if is_nested else ""

    @property
    def headline(self) -> str | None:
        """The set that the scores at the top come from."""
        return next(reversed(self.sets), None)

    def score_rows(self, name: str) -> list[tuple[str, Scores, Interval]]:
        (_, spans, whole), estimate = self._scored(name), self.estimate if name == "dev" else None
        train, rows = self.splits.whole if self.splits.whole and name == "test" else self.splits.train, [("all", whole)]
        if not estimate or not estimate.is_cross_validated:
            rows += seen_and_unseen(train, self.sets[name], spans).items()
        rows += [(f"layer {number}", each) for number, each in enumerate(whole.by_layer, 1)]
        for label in self.scores[name].by_type:
            pairs = (
                ([s for s in gold if s.label == label], [s for s in found if s.label == label]) for gold, found in spans
            )
            rows.append((label, score_spans(pairs)))
        return [(label, scores, (estimate.interval_of if estimate else f1_interval)(scores)) for label, scores in rows]

    @cached_property
    def confidence(self) -> Confidence | None:
        if "dev" not in self.sets or getattr(self.model.tagger, "unnamed", False):
            return None
        return confidence_of(self.splits.dev, self._model_for("dev").predict_scored(self.splits.dev.sentences))

    def robustness(self) -> list[Robustness]:
        """F1 on the start of dev as each kind of text. It is empty unless the model finds entities in running text."""
        if "dev" not in self.sets or self.model.column_count or not self.model.has_alternatives:
            return []
        return robustness(self._model_for("dev").outer_layer, self.splits.dev.head(_ROBUSTNESS_TOKENS))

    def confusion(self) -> tuple[list[str], Counter[tuple[str, str]]]:
        counts = confusions(self.splits.dev, predictions(self._model_for("dev"), self.splits.dev))
        return sorted({label for pair in counts for label in pair}, key=lambda label: (label[:1] == "(", label)), counts

    def mistakes(self) -> list[Mistake]:
        """The commonest on dev, never on test, each once."""
        if not self.confidence:
            return []
        listed, place, firsts = mistakes(compared(self._model_for("dev"), self.splits.dev)), 0, list[Mistake]()
        while place < len(listed) and len(firsts) < _MISTAKES:
            firsts.append(listed[place])
            place += listed[place].times
        return firsts

    def thresholds(self) -> list[tuple[str | None, list[Row]]]:
        """For all types together, and then for each."""
        rows = threshold_table(self._model_for("dev"), self.splits.dev)
        return [(label, list(own)) for label, own in groupby(rows, lambda row: row.label)]

    def warnings(self) -> list[str]:
        return mismatches(self.lexicon, self.splits.train, self.splits.dev) if self.lexicon else []

    def coverage(self) -> list[tuple[str, float, float]]:
        """What the lexicon knows of dev, which is no part of the corpus: shares of all tokens, and of labelled ones."""
        lexicon, dev = self.lexicon, self.splits.dev
        assert lexicon and lexicon.similar is not None and lexicon.classes is not None
        tokens = Tokens(dev.sentences)
        ids = lexicon.ids(tokens.words)[tokens.types]
        labelled = np.array([label != "O" for labels in dev.labels for label in labels])
        kinds = {
            "in the lexicon": ids >= 0,
            "with similar words": (ids >= 0) & (lexicon.similar[ids, 0] >= 0),
            "with a class of their own, not one guessed from affixes": (ids >= 0) & (lexicon.classes.best[ids] >= 0),
        }
        return [(name, known.mean(), known[labelled].sum() / max(labelled.sum(), 1)) for name, known in kinds.items()]

    def neighbours(self) -> list[tuple[str, list[str]]]:
        """Of the words that the training file labels most often."""
        assert self.lexicon
        pairs = (pair for each in self.splits.train.sentences for pair in zip(each.tokens, each.labels, strict=True))
        common = Counter(token for token, label in pairs if label != "O").most_common(20 * _SAMPLES)[::5]
        return [(word, similar) for word, _ in common if (similar := self.lexicon.similar_to(word))][:_SAMPLES]

    def classes(self) -> list[tuple[int, int, list[str]]]:
        """The largest classes: number, size and commonest words."""
        assert self.lexicon and self.lexicon.classes is not None
        best = self.lexicon.classes.best
        largest = Counter(best[best >= 0].tolist()).most_common(_SAMPLES)
        return [(n, size, [self.lexicon.words[word] for word in np.flatnonzero(best == n)[:10]]) for n, size in largest]
