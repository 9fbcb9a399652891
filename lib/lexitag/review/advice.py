"""What to do next, ranked, from a model's mistakes on held-out sentences. Of the test set only overlap is counted."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lexitag.data.splits import Splits
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, units_of
from lexitag.data.text.normalise import normalise
from lexitag.evaluation.breakdowns import Predicted, paired_spans
from lexitag.evaluation.forecast import QuickCurve, forecast
from lexitag.evaluation.intervals import f1_interval
from lexitag.evaluation.scores import Counts, Scores, score
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.review.commands import Commands
from lexitag.review.consistency import conflicts
from lexitag.review.suitability import mismatches
from lexitag.training.estimating import Estimate
from lexitag.training.settings import Training

_RAW_TEXT_SHARES = (0.03, 0.20)
"""The least and most of the error, 1 - F1, that raw text removes in the learning curves of docs/accuracy.md."""
_PRETRAINED_SHARES = (0.03, 0.20)
"""The same for pretrained vectors. With a lexicon half of that is expected, since both describe new words."""
_LIST_SHARES = (0.05, 0.5)
"""How many of the missed names a list is taken to recover. It depends on the list, so the range is wide."""
_LEAST_GAIN = 0.002
_LEAST_COVERAGE = 0.95
_FEW_EXAMPLES = 50
_FEWEST_MISSED = 5
_ENOUGH_ENTITIES, _WANTED_ENTITIES = 300, 400
"""A score on fewer than the first is too vague. A dev set is asked for with room to spare, so that it is asked once."""
_LARGEST_ROUND = 1000
_MOST_OVERLAP = 0.02
_SHORTEST_REPEAT = 5
"""Shorter sentences recur in any text."""
_MOST_EXCEPTIONS = 0.01


class Step(NamedTuple):
    name: str
    """For programs: check, labels, teacher, teach_more, raw_text, pretrained, list, rare_types, conflicts,
    overlap or small_dev."""
    title: str
    reason: str
    command: str
    gain: tuple[float, float] | None = None
    """The range of what it would add to F1, from 0 to 1, where there is an estimate."""
    measure: str = "F1"
    """What the gain is one in: F1, or agreement if nobody checked the labels of dev."""

    @property
    def heading(self) -> str:
        if not self.gain:
            return self.title
        return f"{self.title} ({100 * self.gain[0]:+.1f} to {100 * self.gain[1]:+.1f} {self.measure})"


@dataclass(frozen=True)
class Advice:
    splits: Splits
    predicted: Predicted
    """Labels on dev, from a model that was not trained on it."""
    settings: Training
    commands: Commands
    curve: QuickCurve | None = None
    lexicon: Lexicon | None = None
    raw_paths: Sequence[str] = ()
    estimate: Estimate | None = None
    """What is known of the model's score. Without it, `predicted` is scored."""

    def steps(self) -> list[Step]:
        """First what makes the scores untrue, then gains by the middle of their range, then the other faults."""
        if self.splits.measure != "F1":
            return [self._check_labels()]
        gains = [*self._labels(), *self._raw_text(), *self._pretrained(), *self._list()]
        middles = {step: sum(step.gain) / 2 if step.gain else _LEAST_GAIN for step in gains}
        ranked = sorted((step for step in gains if middles[step] >= _LEAST_GAIN), key=lambda step: -middles[step])
        faults = [*self._conflicts(), *self._rare_types()] if self.commands.train else []
        return [*self._overlap(), *ranked, *self._small_dev(), *faults]

    def _check_labels(self) -> Step:
        place = "as labelled.train" if self.commands.project else "to --train"
        reason = (
            "Nobody has checked any label, so the score is only agreement with the model that made them. Correct "
            f"these sentences in an annotation tool, and give the export {place}."
        )
        return Step("check", "Check 100 sentences", reason, self.commands.suggest(100))

    @cached_property
    def scores(self) -> Scores:
        if self.estimate:
            return self.estimate.scores
        return score(self.splits.dev.labels, self.predicted, self.splits.dev.scheme)

    @cached_property
    def _trained(self) -> list[tuple[str, str]]:
        """The type and words of each entity in train."""
        train = self.splits.train
        spans = ((each.tokens, span) for each in train.sentences for span in units_of(each.labels, train.scheme))
        return [(span.label, text_key(tokens[span.start : span.end]).casefold()) for tokens, span in spans]

    @cached_property
    def _words(self) -> Counter[str]:
        tokens = Counter(token for each in self.splits.train.sentences for token in each.tokens)
        words: Counter[str] = Counter()
        for token, count in tokens.items():
            words[normalise(token)] += count
        return words

    @cached_property
    def _new_words(self) -> list[str]:
        """The tokens of dev's entities that train lacks."""
        return [word for word in self._entity_words if word not in self._words]

    @cached_property
    def _entity_words(self) -> list[str]:
        pairs = (pair for each in self.splits.dev.sentences for pair in zip(each.tokens, each.labels, strict=True))
        return [normalise(token) for token, label in pairs if label != "O"]

    def _of_error(self, shares: tuple[float, float], part: float = 1.0) -> tuple[float, float]:
        return shares[0] * part * (1 - self.scores.f1), shares[1] * part * (1 - self.scores.f1)

    def _labels(self) -> Iterator[Step]:
        train = self.splits.whole or self.splits.train
        count, curve = sum(each.source.checked for each in train.sentences), self.curve
        if not count:
            return
        more, reason, gain = min(_rounded_up(count), _LARGEST_ROUND), "", None
        if curve:
            quarter = sum(each.f1 for each in curve.quarters) / len(curve.quarters)
            expected, doublings = forecast(curve, self.scores.f1), math.log2(1 + more / count)
            reason = (
                f"A quick model scores {100 * quarter:.1f} with a quarter of the labels and {100 * curve.whole.f1:.1f} "
                f"with all, so these should add about {100 * doublings * expected.gain:.1f}. "
            )
            gain = doublings * expected.low, doublings * expected.high
        reason += "Suggested sentences usually teach more than random ones."
        yield Step("labels", f"Label {more:,} more sentences", reason, self.commands.suggest(more), gain)

    def _raw_text(self) -> Iterator[Step]:
        if not self.settings.kind.takes("lexicon") or not self._new_words or not self.commands.train:
            return
        command = self.commands.add_raw(self.raw_paths)
        if not self.lexicon:
            reason = (
                f"{len(self._new_words) / len(self._entity_words):.0%} of the labelled held-out tokens are new to the "
                "model, which has only their spelling to go by. The range is what raw text gave on other corpora."
            )
            yield Step("raw_text", "Add raw text of the same kind", reason, command, self._of_error(_RAW_TEXT_SHARES))
            return
        lacking = float((self.lexicon.ids(self._new_words) < 0).mean())
        coverage = 1 - lacking * len(self._new_words) / len(self._entity_words)
        faults = mismatches(self.lexicon, self.splits.train, self.splits.dev if self.commands.project else None)
        if faults or coverage < _LEAST_COVERAGE:
            title = "Add raw text nearer to the labelled text" if faults else "Add more raw text"
            reason = f"The lexicon lacks {lacking:.0%} of the labelled held-out tokens that training never saw."
            yield Step(
                "raw_text", title, " ".join([reason, *faults]), command, self._of_error(_RAW_TEXT_SHARES, lacking)
            )

    def _pretrained(self) -> Iterator[Step]:
        if self.settings.kind.takes("pretrained") and not self.settings.vectors.pretrained and self._new_words:
            reason = (
                f"They would describe the {len(set(self._new_words)):,} labelled held-out words that training never "
                "saw. The range is what they gave on other corpora. This downloads 1 GB."
            )
            command = self.commands.with_setting("vectors.pretrained", RECOMMENDED)
            gain = self._of_error(_PRETRAINED_SHARES, 0.5 if self.lexicon else 1)
            yield Step("pretrained", "Use pretrained vectors", reason, command, gain)

    def _list(self) -> Iterator[Step]:
        if self.splits.dev.scheme is Scheme.PLAIN or not self.settings.kind.takes("template"):
            return
        known, unseen, missed = {words for _, words in self._trained}, Counter[str](), Counter[str]()
        for sentence, gold, found in paired_spans(self.splits.dev, self.predicted):
            for span in gold:
                if text_key(sentence.tokens[span.start : span.end]).casefold() not in known:
                    unseen[span.label] += 1
                    missed[span.label] += span not in found
        for label, count in missed.most_common(1):
            if count < _FEWEST_MISSED:
                return
            now, lists = (
                score(self.splits.dev.labels, self.predicted, self.splits.dev.scheme),
                self.settings.features.lists,
            )
            low, high = (
                Counts(now.correct + (more := round(share * count)), now.predicted + more, now.gold).f1 - now.f1
                for share in _LIST_SHARES
            )
            reason = (
                f"The model misses {count:,} of the {unseen[label]:,} held-out names of this type that training never "
                "saw. Put known names in names.txt, one a line. The range is for a list that recovers up to half."
            )
            name = next(each for number in range(len(lists) + 1) if (each := f"names{number or ''}") not in lists)
            title = f"Give {'another' if lists else 'a'} list of {label or 'the'} names"
            yield Step(
                "list", title, reason, self.commands.with_setting(f"features.lists.{name}", "names.txt"), (low, high)
            )

    def _overlap(self) -> Iterator[Step]:
        trained = {text_key(each.tokens) for each in self.splits.train.sentences if len(each) >= _SHORTEST_REPEAT}
        for name, data, file in (
            ("dev", self.splits.dev, self.commands.dev),
            ("test", self.splits.test, self.commands.test),
        ):
            count = sum(text_key(each.tokens) in trained for each in data.sentences)
            if count > _MOST_OVERLAP * len(data.sentences):
                reason = (
                    f"Train holds {count:,} of the {len(data.sentences):,} {name} sentences, which flatters scores."
                )
                command = self.commands.without(file) if file else self.commands.larger_dev()
                yield Step("overlap", f"Keep {name} and train apart", reason, command)

    def _small_dev(self) -> Iterator[Step]:
        """The size goes by how many entities a sentence has, which is steady, and not by this model's luck."""
        if self.scores.gold >= _ENOUGH_ENTITIES:
            return
        train, dev = self.splits.train, self.splits.dev
        entities = len(self._trained) + sum(len(units_of(labels, dev.scheme)) for labels in dev.labels)
        wanted = (
            math.ceil(_WANTED_ENTITIES * (len(train.sentences) + len(dev.sentences)) / max(entities, 1) / 100) * 100
        )
        low, high = self.estimate.interval if self.estimate else f1_interval(self.scores)
        reason = (
            f"The score rests on {self.scores.gold:,} entities, and on new text F1 could be anywhere from "
            f"{100 * low:.0f} to {100 * high:.0f}. Label about {wanted:,} sentences, picked at random."
        )
        yield Step("small_dev", "Label a larger dev set", reason, self.commands.larger_dev())

    def _conflicts(self) -> Iterator[Step]:
        found = [] if self.splits.train.scheme is Scheme.PLAIN else conflicts(self.splits.train)
        if sum(each.exceptions for each in found) > max(_MOST_EXCEPTIONS * len(self._trained), 2):
            examples = "; ".join(
                f"“{each.phrase}” ({', '.join(f'{label} {count}' for label, count in each.labels)})"
                for each in found[:3]
            )
            reason = f"Train has {len(found):,} of them, such as {examples}. Some may be right."
            yield Step("conflicts", "Check the phrases that are labelled in two ways", reason, self.commands.audit())

    def _rare_types(self) -> Iterator[Step]:
        counts = Counter(label for label, _ in self._trained)
        rare = [(label, count) for label, count in reversed(counts.most_common()) if count < _FEW_EXAMPLES]
        if rare and len(counts) > 1 and self.splits.train.scheme is not Scheme.PLAIN:
            listed = ", ".join(f"{label} has {count}" for label, count in rare[:5])
            listed += f", and {len(rare) - 5} more fall short" if len(rare) > 5 else ""
            reason = (
                f"Of the {_FEW_EXAMPLES} or so examples that a type needs, {listed}. Label sentences that hold them, "
                "or merge a type into another, or drop it:"
            )
            yield Step("rare_types", "Find more examples of the rare types", reason, self.commands.drop(rare[0][0]))


def _rounded_up(count: int) -> int:
    """To two figures, and at least to tens."""
    step = max(10, 10 ** (len(str(count)) - 2))
    return int(math.ceil(count / step) * step)
