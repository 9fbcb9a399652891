"""The plan of one model: which sentences teach, tune and judge. `building/planning.py` makes it, before any work."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from lexitag.data.formats.rounds import ROUND
from lexitag.data.label_sources import types_in, with_inferred_types, with_source, with_types
from lexitag.data.overlap import Overlap
from lexitag.data.splits import check_alike, hold_out, joined, no_labels
from lexitag.data.tasks import Task
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme, units_of
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.evaluation.judging import FEWEST_CHECKED, Jury, Opinions
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pretrained
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.features.pool import Pool
from lexitag.training.settings import Training

FEWEST_TO_TUNE = 10
"""Entities, or plain tags. Fewer say nothing about weights or confidences."""
_JUDGING = ("tuning", "held_out", "dev", "test")
_TAUGHT_SHARE = 0.1
_TAUGHT_TOKENS = 12_000
"""If no checked labels tune, that share of a teacher's sentences does, up to so many tokens."""
_ENOUGH_FOR_A_SEARCH = 1500
_FURTHER_SHARE = 0.2
"""The best of many models on fewer entities is mostly the luckiest. This share of the training set then tunes too."""


@dataclass(frozen=True)
class Plan:
    """A set that the model has none of is empty. Whatever follows the plan takes its sentences from here."""

    settings: Training
    train: Dataset
    """The checked sentences that teach."""
    tuning: Dataset = field(default_factory=no_labels)
    """What the scorers' weights and the confidences are fitted on, and what pruning and budgets choose by."""
    model_labelled: Dataset = field(default_factory=no_labels)
    """The sentences that teach with a model's labels, from files or from the teacher."""
    held_out: Dataset = field(default_factory=no_labels)
    """The part of the training files that is kept back until the model is tuned. The final model learns from it too."""
    dev: Dataset = field(default_factory=no_labels)
    """The user's dev file, less any sentence that teaches."""
    test: Dataset = field(default_factory=no_labels)
    checked: Sequence[Task] = ()
    """The fair sample of the corpus that people have checked."""
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    names: Corrections = field(default_factory=Corrections)
    """The names that the model always finds, if a list was its only source of labels."""
    teacher: Mapping[str, str | None] | None = None
    """The origin of the teacher, once its sentences are among the model-labelled ones."""
    inherited: Pretrained | None = None
    """The vectors that the teacher hands down, from then on too."""
    list_megabytes: float = 0.0
    """The room that the lists of [output] need within a budget for size."""

    @classmethod
    def of(cls, settings: Training, train: Dataset, tuning: Dataset | None = None) -> Self:
        """The plan that learns from all of `train`, with its conventions for tokens, and holds nothing out."""
        tokeniser = Tokeniser.learn(train.sentences, settings.tokeniser)
        return cls(settings, train, tuning or no_labels(), tokeniser=tokeniser)

    @cached_property
    def data(self) -> Dataset:
        """All the sentences that teach: the checked ones, and then the model-labelled ones."""
        return joined(self.train, self.model_labelled)

    @property
    def has_training_file(self) -> bool:
        """Whether there are checked labels to learn from, besides those that were picked for being hard."""
        return any(each.source.checked and each.source.name != ROUND for each in self.train.sentences)

    @property
    def main_set(self) -> Dataset:
        """What a search or a learning curve trains on: the checked sentences if there is a file of them, or all."""
        return self.train if self.has_training_file else self.data

    @property
    def training_file(self) -> Dataset:
        """The `main_set` with the part that is held out."""
        return joined(self.main_set, self.held_out)

    @cached_property
    def training_words(self) -> list[str]:
        """The sentences that join the corpus when the lexicon is learned, with tabs between their normalised words."""
        return ["\t".join(map(normalise, sentence.tokens)) for sentence in self.main_set.sentences]

    @property
    def is_tuned_on_checked(self) -> bool:
        return bool(self.tuning.sentences) and all(each.source.checked for each in self.tuning.sentences)

    @property
    def is_judged_before_refit(self) -> bool:
        """Whether the held-out sentences judge, so that the model from before it learned them is the one to score."""
        return bool(self.held_out.sentences) and not self.dev.sentences and len(self.checked) < FEWEST_CHECKED

    def jury(self, reserved: Sequence[Task] = (), opinions: Opinions | None = None) -> Jury | None:
        """What judges: a dev file, or else a checked sample, or else held-out labels, or else the teacher's."""
        opinions = opinions or {}
        if self.dev.sentences:
            return Jury("F1", f"{len(self.dev.sentences):,} sentences of the dev file", self.dev, opinions=opinions)
        if len(self.checked) >= FEWEST_CHECKED:
            return Jury.of_sample(self.checked, reserved, opinions)
        if not (sentences := self.held_out.sentences):
            return Jury.of_teacher(reserved, opinions)
        if sentences[0].source.checked:
            return Jury("F1", f"{len(sentences):,} held-out sentences", self.held_out, opinions=opinions)
        return Jury("agreement", f"{len(sentences):,} held-out sentences, which nobody has checked", self.held_out)

    @cached_property
    def judging_text(self) -> Overlap:
        """The text that tunes or judges. No model-labelled sentence that overlaps it may teach."""
        texts = [each.tokens for data in (self.held_out, self.dev, self.test) for each in data.sentences]
        texts += [task.sentence(self.tokeniser).tokens for task in self.checked]
        parts = [part for tokens in texts for part in self.tokeniser.split(" ".join(tokens))]
        return Overlap([*texts, *parts])

    def pool(self, lexicon: Lexicon | None = None) -> Pool:
        """The templates on offer. This reads the vectors that the settings name, which replace a teacher's."""
        vectors = self.settings.vectors
        if not vectors.pretrained:
            return Pool.of(self.data, lexicon, self.settings.features, self.inherited)
        from lexitag.lexicon.pretrained_sources import read_pretrained, word_counts

        pretrained = read_pretrained(vectors.pretrained, word_counts(self.data.sentences), vectors.max_words)
        return Pool.of(self.data, lexicon, self.settings.features, pretrained)

    def undivided(self) -> Self:
        """The plan of the final model, which learns from the held-out sentences too and is not tuned again."""
        return replace(self, train=joined(self.train, self.held_out), tuning=no_labels(), held_out=no_labels())

    def for_many_trials(self) -> Self:
        """The plan for a search that compares many whole models, and so needs many entities to tune on."""
        if entity_count(self.tuning) >= _ENOUGH_FOR_A_SEARCH or len(self.main_set.sentences) < 2:
            return self
        rest, further = hold_out(self.main_set, _FURTHER_SHARE)
        further = replace(further, sentences=[each for each in further.sentences if not each.source.is_copy])
        if self.has_training_file:
            return replace(self, train=rest, tuning=joined(self.tuning, further))
        return replace(self, train=no_labels(), model_labelled=rest, tuning=joined(self.tuning, further))

    def tuned_on_taught(self) -> Self:
        """The plan in which some of the teacher's sentences tune, and do not teach, if no checked ones can."""
        taught = self.model_labelled
        if self.tuning.sentences or len(taught.sentences) < 2:
            return self
        rest, held = hold_out(taught, min(_TAUGHT_SHARE, _TAUGHT_TOKENS / taught.token_count))
        if entity_count(held) < FEWEST_TO_TUNE:
            return self
        decided = [each.decided() for each in held.sentences]
        return replace(self, model_labelled=rest, tuning=replace(held, sentences=decided))

    def with_model_labelled(self, data: Dataset, infer_types: bool = True) -> Self:
        """Add sentences that a model labelled, but for those that have checked labels or overlap the judging text.

        With `infer_types`, a file that lacks a type too often for chance is taken not to label it.
        """
        if data.sentences:
            known = {text_key(each.tokens) for each in self.train.sentences}
            new = (each for each in data.sentences if not known or text_key(each.tokens) not in known)
            data = replace(data, sentences=[each for each in new if each.tokens not in self.judging_text])
        for other in (self.train, self.dev):
            if data.sentences and other.sentences:
                check_alike(data, other)
        data = joined(self.model_labelled, with_source(data, checked=False))
        whole = joined(self.train, self.held_out)
        if infer_types:
            whole, data = with_inferred_types(whole, data)
        types = {each.source.name: each.source.types for each in whole.sentences if each.source.types}
        sets: dict[str, Any] = {name: with_types(getattr(self, name), types) for name in ("train", *_JUDGING)}
        plan = replace(self, model_labelled=data, **sets)
        return plan if data.scheme is Scheme.PLAIN else plan.judging_a_model_of(types_in(data.sentences))

    def judging_a_model_of(self, types: Iterable[str]) -> Self:
        """The plan in which finding one of these types is no mistake, if no checked sentence has that type."""
        checked = types_in(each for each in [*self.train.sentences, *self.held_out.sentences] if each.source.checked)
        sets: dict[str, Any] = {
            name: _judging_only(getattr(self, name), checked.keys(), set(types)) for name in _JUDGING
        }
        return replace(self, **sets)


def entity_count(data: Dataset, types: Set[str] | None = None) -> int:
    """The number of the data's entities or plain tags, of some types or of all."""
    spans = (span for labels in data.labels for span in units_of(labels, data.scheme))
    return sum(types is None or span.label in types for span in spans)


def _judging_only(data: Dataset, checked_types: Set[str], added_types: Set[str]) -> Dataset:
    """Mark the data as not labelling the added types that neither it nor the checked labels have."""
    if data.scheme is Scheme.PLAIN or not all(each.source.checked for each in data.sentences):
        return data
    inner = (span.label for each in data.sentences for span in each.inner)
    types = frozenset({*checked_types, *types_in(data.sentences), *inner})
    is_stated = any(each.source.types is not None for each in data.sentences)
    return data if is_stated or not types or added_types <= types else with_source(data, types=types)
