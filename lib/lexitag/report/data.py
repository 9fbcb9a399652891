"""What a report shows, worked out from a model and its data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from lexitag.building.student import Teaching
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.breakdowns import Confidence, confidence_of, confusions, seen_and_unseen
from lexitag.evaluation.leaks import Leaks, leaks
from lexitag.evaluation.mistakes import Mistake, mistakes
from lexitag.evaluation.predicting import compared, counts_all_layers, predictions
from lexitag.evaluation.robustness import Robustness, robustness
from lexitag.evaluation.scores import Scores, score_layers
from lexitag.evaluation.thresholds import Row, threshold_table
from lexitag.lexicon.lexicon import Lexicon
from lexitag.review.advice import Step
from lexitag.review.suitability import mismatches
from lexitag.review.verdict import Verdict
from lexitag.search.selection import Candidate, Generation, Selection
from lexitag.tagger.features.tokens import Tokens
from lexitag.tagger.model import Model
from lexitag.teacher.preparing import TeacherFacts
from lexitag.training.budgets import Tradeoff
from lexitag.training.plan import Plan, entity_count

_MISTAKES = 25
_SAMPLES = 12
_ROBUSTNESS_TOKENS = 15_000


class Front(NamedTuple):
    members: list[dict[str, Any]]
    """The front and the finalists, as `Selection.rows` gives them."""
    cloud: list[tuple[int, float]]
    """The number of templates and the F1 of every candidate."""
    history: list[Generation]
    gain: str

    @classmethod
    def of(cls, selection: Selection, chosen: Candidate) -> "Front":
        cloud = [(size, f1) for size, _, _, f1 in selection.cloud]
        return cls(selection.rows(chosen), cloud, selection.history, selection.gain(chosen))

    def usage(self) -> list[tuple[str, float, bool]]:
        """Each template, the share of the front that uses it, and whether the chosen model does."""
        front = [member for member in self.members if member["place"]]
        counts = Counter(template for member in front for template in member["templates"])
        chosen = next(member["templates"] for member in self.members if member["chosen"])
        counts.update(dict.fromkeys(chosen, 0))
        return [(template, count / len(front), template in chosen) for template, count in counts.most_common()]


@dataclass
class ReportData:
    model: Model
    before_refit: Model | None
    plan: Plan
    verdicts: Mapping[str, Verdict]
    """The scores on `dev` and on `test`, as far as there are any. The last is the headline."""
    lexicon: Lexicon | None = None
    has_examples: bool = False
    """Whether the report may quote the user's sentences and rare words."""
    front: Front | None = None
    tradeoffs: Sequence[Tradeoff] = ()
    curve: Sequence[tuple[int, float, float | None]] = ()
    """Numbers of labelled tokens, each with the F1 without the lexicon and with it."""
    gains: Sequence[tuple[str, float, Mapping[str, float]]] = ()
    """Each family of the lexicon's features, its F1, and the fields of its `Difference` from spelling alone."""
    steps: Sequence[Step] = ()
    teaching: Teaching | None = None
    facts: TeacherFacts | None = None

    @property
    def headline(self) -> str | None:
        return next(reversed(list(self.verdicts)), None)

    @cached_property
    def dev(self) -> Dataset:
        """The labelled sentences that confidences and mistakes are shown on. There may be none."""
        return self.plan.dev if self.plan.dev.sentences else self.plan.held_out

    @property
    def dev_measure(self) -> str:
        return "F1" if all(each.source.checked for each in self.dev.sentences) else "agreement"

    @property
    def dev_model(self) -> Model:
        """The model that has not learned from `dev`."""
        return self.model if self.plan.dev.sentences else self.before_refit or self.model

    @property
    def teacher_score(self) -> float | None:
        """The teacher's own score, in the measure of the curve for a teacher on call."""
        if self.teaching and self.teaching.measure != "F1":
            return 1.0
        score = self.verdicts["dev"].teacher if "dev" in self.verdicts else None
        return score.f1 if score else None

    def teacher_at(self, cost: str) -> tuple[float, float] | None:
        """The teacher's `speed` or `megabytes` on the scale of `tradeoffs`, and its F1, if both are known."""
        score = self.verdicts["dev"].teacher if "dev" in self.verdicts else None
        if not (self.teaching and self.facts and score and self.plan.is_tuned_on_checked):
            return None
        chosen = next(each for each in self.tradeoffs if each.chosen)
        speed = self.facts.speed and chosen.speed * self.facts.speed / self.teaching.speed
        place = speed if cost == "speed" else self.facts.megabytes
        return (place, score.f1) if place else None

    def scorers(self) -> dict[str, Any] | None:
        """For a CRF: its `weights`, and the `origin` of any pretrained vectors."""
        tagger = self.model.crf_tagger
        if not tagger or tagger.kind != "crf":
            return None
        pretrained = tagger.encoder.columns.pretrained
        return {"weights": tagger.weights, "origin": pretrained and pretrained.origin}

    def breakdown(self, verdict: Verdict) -> dict[str, Scores]:
        """For a labelled set: the scores on names that training saw and on others, and those of each layer."""
        if not (data := verdict.jury.data):
            return {}
        pairs = [(list(gold), list(found)) for gold, found in verdict.findings.pairs]
        train = self.plan.main_set if data is self.plan.held_out else self.plan.training_file
        rows = dict(seen_and_unseen(train, data, pairs)) if train.sentences else {}
        layers = score_layers(pairs).by_layer if counts_all_layers(self.model, data) else ()
        return rows | {f"layer {number}": each for number, each in enumerate(layers, 1)}

    def layers_note(self, verdict: Verdict) -> str:
        """Which layers the scores count. It is empty if nothing nests."""
        if not (data := verdict.jury.data):
            return ""
        if counts_all_layers(self.model, data):
            return "All layers count, but where a row names its layer."
        return "Only the outer layer counts." if self.model.inner or data.depth > 1 else ""

    @cached_property
    def confidence(self) -> Confidence | None:
        if not self.dev.sentences or getattr(self.model.tagger, "unnamed", False):
            return None
        return confidence_of(self.dev, self.dev_model.predict_scored(self.dev.sentences))

    @property
    def _has_entities_in_text(self) -> bool:
        return bool(self.dev.sentences) and not self.model.column_count and self.model.has_alternatives

    def robustness(self) -> list[Robustness]:
        """F1 on the start of dev as each kind of text. It is empty unless the model finds entities in running text."""
        if not self._has_entities_in_text:
            return []
        return robustness(self.dev_model.outer_layer, self.dev.head(_ROBUSTNESS_TOKENS))

    def leaks(self) -> dict[str, Leaks]:
        """What redaction leaks on checked sentences: of all types together, and of each that has its own threshold."""
        if not self._has_entities_in_text or self.dev_measure != "F1":
            return {}
        rows = {"all": None} | {label: {label} for label in self.model.corrections.hide_above if label}
        model = self.dev_model
        return {name: leaks(model, self.dev, types) for name, types in rows.items() if entity_count(self.dev, types)}

    def confusion(self) -> tuple[list[str], Counter[tuple[str, str]]]:
        counts = confusions(self.dev, predictions(self.dev_model, self.dev))
        return sorted({label for pair in counts for label in pair}, key=lambda label: (label[:1] == "(", label)), counts

    def mistakes(self) -> list[Mistake]:
        """The commonest on dev, never on test, each once."""
        if not self.confidence or not self.has_examples:
            return []
        listed, place, firsts = mistakes(compared(self.dev_model, self.dev)), 0, list[Mistake]()
        while place < len(listed) and len(firsts) < _MISTAKES:
            firsts.append(listed[place])
            place += listed[place].times
        return firsts

    def thresholds(self) -> list[tuple[str | None, list[Row]]]:
        """For all types together, and then for each."""
        rows = threshold_table(self.dev_model, self.dev)
        return [(label, list(own)) for label, own in groupby(rows, lambda row: row.label)]

    def warnings(self) -> list[str]:
        train = self.plan.main_set
        return mismatches(self.lexicon, train, self.dev) if self.lexicon and train.sentences else []

    def coverage(self) -> list[tuple[str, float, float]]:
        """What the lexicon knows of dev, which is no part of the corpus: shares of all tokens, and of labelled ones."""
        lexicon, dev = self.lexicon, self.dev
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
        """The words that the training file labels most often, each with its similar words. These are examples."""
        assert self.lexicon
        pairs = (pair for each in self.plan.main_set.sentences for pair in zip(each.tokens, each.labels, strict=True))
        common = Counter(token for token, label in pairs if label != "O").most_common(20 * _SAMPLES)[::5]
        return [(word, similar) for word, _ in common if (similar := self.lexicon.similar_to(word))][:_SAMPLES]

    def classes(self) -> list[tuple[int, int, list[str]]]:
        """The largest classes: number, size and commonest words."""
        assert self.lexicon and self.lexicon.classes is not None
        best = self.lexicon.classes.best
        largest = Counter(best[best >= 0].tolist()).most_common(_SAMPLES)
        return [(n, size, [self.lexicon.words[word] for word in np.flatnonzero(best == n)[:10]]) for n, size in largest]
