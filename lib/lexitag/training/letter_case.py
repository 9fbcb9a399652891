"""Trains the `CaseRestorer` of a model. It learns from how the training text is written, and needs no labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Scheme
from lexitag.data.text.normalise import all_normalised
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import compacted, expanded, train_tagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.pool import Pool, paragraphs
from lexitag.tagger.features.templates import Template
from lexitag.tagger.letter_case import LOWER, ODD_CASES, CaseRestorer, case_pattern, lowered, odd_case, word_hashes

_FEWEST_TOKENS, _MOST_TOKENS = 1000, 500_000
_USUAL_SHARE = 0.15
"""A model learns a letter case by itself if this share of its training tokens are in sentences of that case."""
_PATTERNS = 12
_SETTINGS = CrfSettings(epochs=6, recall_margin=0)
_LEAST_WEIGHT = 0.1
_RARE_SHARE = 0.05
"""The raw text may have a name in lower case this often, for each time that it has it capitalised."""


def train_restorer(data: Dataset, lexicon: Lexicon | None, min_count: int, seed: int) -> CaseRestorer | None:
    """Return a restorer for a model of this data and lexicon, or None if the text is short or has no usual case."""
    sentences, total = next(batches(data.sentences, _MOST_TOKENS), []), Counter[str | None]()
    cases = [odd_case(each.tokens) for each in sentences]
    for sentence, case in zip(sentences, cases, strict=True):
        total[case] += len(sentence)
    usual = [each for each, case in zip(sentences, cases, strict=True) if not case]
    cased = sum(token.lower() != token.upper() for each in usual for token in each.tokens)
    rare = tuple(case for case in ODD_CASES if total[case] < _USUAL_SHARE * total.total())
    if total[None] < _FEWEST_TOKENS or 2 * cased < total[None] or not rare:
        return None
    counts = Counter(case_pattern(token) for each in usual for token in each.tokens)
    common = [pattern for pattern, _ in counts.most_common(_PATTERNS)]
    labels = {each: next(p for p in (each, each.partition("/")[0], common[0]) if p in common) for each in counts}
    examples = []
    for each, lower in zip(usual, lowered(usual, lexicon)[0], strict=True):
        patterns = [labels[case_pattern(token)] for token in each.tokens]
        examples.append(replace(lower, labels=patterns, source=LabelSource(is_copy=each.source.is_copy)))
    templates = [Template.parse(line) for lines in paragraphs("letter_case.template") for line in lines]
    tagger = train_tagger(
        "crf", Dataset(examples, Scheme.PLAIN), Pool(Columns(), templates, min_count), _SETTINGS, seed
    )
    small = CrfTagger(*compacted(tagger.encoder, expanded(tagger.crf), _LEAST_WEIGHT))
    names = _always_capitalised(usual, lexicon, max(min_count, 2)) if LOWER in rare else []
    return CaseRestorer(small, rare, frozenset(word_hashes(names)))


def _always_capitalised(sentences: Sequence[Sentence], lexicon: Lexicon | None, min_count: int) -> list[str]:
    """Return, in lower case, the words that the text never writes so, and that stand capitalised on their own.

    A word that is capitalised only beside others, as in `National Assembly`, may well be an ordinary one.
    """
    alone: Counter[str] = Counter()
    for tokens in (each.tokens for each in sentences if not each.source.is_copy):
        for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], ""], strict=False):
            if len(token) > 2 and token.istitle() and (before.islower() or before == ",") and not after.istitle():
                alone[token] += 1
    written = {token for each in sentences for token in each.tokens}
    names = [token for token, count in alone.items() if count >= min_count and token.lower() not in written]
    lower = [name.lower() for name in names]
    if not lexicon:
        return lower
    counts = np.append(lexicon.counts, 0)
    is_rare = counts[lexicon.ids(all_normalised(lower))] <= _RARE_SHARE * counts[lexicon.ids(all_normalised(names))]
    return list(compress(lower, is_rare))
