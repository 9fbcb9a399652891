"""Lets a few checked sentences overrule the teacher throughout the taught text, by a model of the teacher's mistakes.

A teacher's mistakes are systematic, so a hundred corrections of one kind would otherwise be outvoted by thousands of
taught sentences. The model is a small CRF that reads the teacher's labels beside the words, and gives the checked ones.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

from lexitag.data.label_sources import types_in
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import OUTSIDE, Scheme, labels_of, spans_of, split_label
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.judging import Opinions, teacher_labels
from lexitag.evaluation.scores import score
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool, paragraphs
from lexitag.tagger.features.templates import Template
from lexitag.tagger.model import BATCH_TOKENS
from lexitag.training.plan import Plan

log = logging.getLogger(__name__)

_FEWEST_SENTENCES = 20
_FOLDS = 4
_SURE = 2.0
"""The teacher's labels are replaced where the log-odds against them pass this, and left open where they are lower."""
_SETTINGS = CrfSettings(recall_margin=2, epochs=25)


def overruled(taught: Dataset, plan: Plan, opinions: Opinions) -> Dataset:
    """Return the taught sentences with the mistakes mended that the plan's checked sentences show.

    Only types that both sides have are touched. Nothing is, unless that helps on checked sentences in cross-validation.
    """
    checked = [each for each in plan.train.sentences if not each.possible and printed(each)[0] in opinions]
    if len(checked) < _FEWEST_SENTENCES or Scheme.PLAIN in (taught.scheme, plan.train.scheme):
        return taught
    types = types_in(checked).keys() & types_in(taught.sentences).keys()
    examples = [
        _beside(each, teacher_labels(each, opinions, Scheme.IOB2), types)
        for each in checked
        if each.source.types is None or types <= each.source.types
    ]
    if len(examples) < _FEWEST_SENTENCES or not _helps(examples, plan.settings.seed):
        return taught
    mended = _mended(_learn_mistakes(examples, plan.settings.seed), taught.sentences, types)
    count = sum(new is not old for new, old in zip(mended, taught.sentences, strict=True))
    log.info("%s checked sentences overrule the teacher in %s taught ones", f"{len(examples):,}", f"{count:,}")
    return replace(taught, sentences=mended)


def _beside(sentence: Sentence, teachers: Sequence[str], types: Collection[str]) -> Sentence:
    """The sentence with the teacher's labels as a further column. Both keep only those types."""

    def kept(labels: Sequence[str]) -> list[str]:
        return [label if split_label(label)[1] in types else OUTSIDE for label in labels]

    return Sentence(sentence.tokens, kept(sentence.labels), [kept(teachers)])


def _learn_mistakes(examples: list[Sentence], seed: int) -> CrfTagger:
    templates = [Template.parse(line) for lines in paragraphs("mistakes.template") for line in lines]
    return train_tagger("crf", Dataset(examples, Scheme.IOB2), Pool(Columns(), templates), _SETTINGS, seed)


def _helps(examples: list[Sentence], seed: int) -> bool:
    """Whether mending brings the teacher's labels nearer to the checked ones, in sentences that it has not seen."""
    checked: list[Sentence] = []
    mended: list[Sentence] = []
    types = types_in(examples)
    for fold in range(_FOLDS):
        rest = [each for number, each in enumerate(examples) if number % _FOLDS != fold]
        checked += examples[fold::_FOLDS]
        as_taught = [Sentence(each.tokens, each.columns[0]) for each in examples[fold::_FOLDS]]
        mended += _mended(_learn_mistakes(rest, seed), as_taught, types)
    gold = [each.labels for each in checked]
    before = score(gold, [each.columns[0] for each in checked], Scheme.IOB2).f1
    return score(gold, [each.labels for each in mended], Scheme.IOB2).f1 > before


def _mended(mistakes: CrfTagger, sentences: Sequence[Sentence], types: Collection[str]) -> list[Sentence]:
    """Each sentence with the model's labels where it is sure, or the same object if the model agrees with it."""
    found = (
        each
        for batch in batches(sentences, BATCH_TOKENS)
        for each in mistakes.disagreements([_beside(own, own.labels, types) for own in batch])
    )
    mended = []
    for sentence, own in zip(sentences, found, strict=True):
        labels = list(sentence.labels)
        possible = dict(sentence.possible or {})
        for start, end, log_odds in own.stretches() if not sentence.inner else ():
            places = range(start, end)
            has_other_type = any(labels[n] != OUTSIDE and split_label(labels[n])[1] not in types for n in places)
            if has_other_type or any(possible.get(n) == {} for n in places):
                continue
            if log_odds > _SURE:
                labels[start:end] = own.labels[start:end]
                possible = {n: doubts for n, doubts in possible.items() if not start - 1 <= n <= end or not doubts}
            else:
                possible |= {n: {} for n in places}
        is_same = labels == list(sentence.labels) and possible == (sentence.possible or {})
        valid = labels_of(spans_of(labels), len(labels))
        mended.append(sentence if is_same else replace(sentence, labels=valid, possible=possible or None))
    return mended
