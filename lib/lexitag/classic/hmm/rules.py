"""Unsupervised transformation-based learning (Brill 1995).

Each token starts with its set of possible tags. A rule narrows one set to one of its members in one context: the
tag or the word before or after. A pass over the corpus adds the best rule for every set, and not for one set only,
so that hundreds of passes give thousands of rules.
"""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexitag.classic.hmm.corpus import Corpus, Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.settings import HmmSettings
from lexitag.classic.hmm.symbols import Symbols
from lexitag.classic.hmm.tables import tallied
from lexitag.classic.hmm.trigram_learning import possible_tags
from lexitag.classic.trellis import Doubles, Places
from lexitag.kernels.compiled import kernel
from lexitag.storage.state_dict import StateDict

log = logging.getLogger(__name__)

_MOST_PASSES = 2000
_KINDS = 4
"""A context is 4 * value + kind: the tag before, the tag after, the symbol before, the symbol after. An edge is 0."""


@dataclass
class RuleTagger(TokenTagger):
    """A tagger of learned rules. A token's state is its tag's number, or the tag count plus its tag set's number."""

    kind: ClassVar[str] = "utbl"

    tags: list[str]
    symbols: Symbols
    starts: Places
    """Each symbol's first state."""
    rules: Places
    """Each pass's rule for each tag set: the context that triggers it, or -1 for no rule, and the tag that it picks."""
    fallbacks: Places
    """The tag to give for each tag set, where no rule narrows it."""
    sizes: Places
    """How many tags each set has."""
    spans: bool = False

    @cached_property
    def context_count(self) -> int:
        return _KINDS * (max(len(self.symbols), len(self.tags)) + 1)

    def states(self, batch: SentenceBatch) -> Places:
        return _apply_rules(self.starts[batch.symbols], *batch, self.rules, len(self.tags))

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        """Rules give no probabilities: a token's confidence is 1 over the number of tags that it has left."""
        states, count = self.states(SentenceBatch.of(sentences, self.symbols)), len(self.tags)
        return np.r_[np.arange(count), self.fallbacks][states], 1 / np.r_[np.ones(count), self.sizes][states]

    def to_state_dict(self) -> StateDict:
        stored = StateDict(
            {"tags": self.tags}, {name: getattr(self, name) for name in ("starts", "fallbacks", "sizes")}
        )
        stored.arrays |= {"contexts": self.rules[..., 0], "choices": self.rules[..., 1]}
        stored.put_nested("symbols", self.symbols.to_state_dict())
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        tags, symbols = stored.names("tags"), Symbols.from_state_dict(stored.nested("symbols"))
        fallbacks = stored.array("fallbacks", np.int64, (None,), (0, len(tags)))
        choices = stored.array("choices", np.int64, (None, len(fallbacks)), (0, len(tags)))
        rules = np.stack([stored.array("contexts", np.int64, choices.shape), choices], axis=-1)
        starts = stored.array("starts", np.int64, (len(symbols),), (0, len(tags) + len(fallbacks)))
        return cls(
            tags,
            symbols,
            starts,
            rules,
            fallbacks,
            stored.array("sizes", np.int64, fallbacks.shape, (1, len(tags) + 1)),
        )


def learn_rules(dictionary: Dictionary, corpus: Corpus, settings: HmmSettings) -> RuleTagger:
    symbols, allowed = possible_tags(dictionary, settings)
    count, ambiguous, starts = len(dictionary.tags), allowed.sum(axis=1) > 1, allowed.argmax(axis=1)
    sets, numbers = np.unique(allowed[ambiguous].astype(bool), axis=0, return_inverse=True)
    starts[ambiguous] = count + numbers.ravel()
    model = RuleTagger(
        dictionary.tags, symbols, starts, np.zeros((0, len(sets), 2), np.int64), sets.argmax(axis=1), sets.sum(axis=1)
    )
    with corpus.encoded(symbols) as total:
        for done in range((passes := settings.passes(_MOST_PASSES)) + 1):
            frequencies, seen = total(partial(_counts, model))
            rules, left = _best_rules(sets, frequencies[:count], seen), frequencies[count:].sum()
            model = replace(model, fallbacks=(sets * (frequencies[:count] + 1)).argmax(axis=1))
            if (rules[:, 0] < 0).all():
                log.info("no rule helps after %d passes, with %d ambiguous tokens left", done, left)
                break
            if done == passes:
                log.warning(
                    "utbl stopped at its limit of %d passes, while more rules would still settle some of the %d "
                    "ambiguous tokens. Raise hmm.iterations.",
                    passes,
                    left,
                )
                break
            if done % 10 == 0:
                log.info("pass %d: %d ambiguous tokens", done + 1, left)
            model = replace(model, rules=np.concatenate([model.rules, rules[None]]))
    return model


def _counts(model: RuleTagger, batch: SentenceBatch) -> list[Any]:
    """How many tokens are in each state, and how many in each state and context."""
    states, count = model.states(batch), len(model.tags) + len(model.fallbacks)
    tags = np.where(states < len(model.tags), states + 1, -1)
    values = np.array([batch.shifted(column, by, 0) for column in (tags, batch.symbols + 1) for by in (-1, 1)])
    kinds, tokens = np.nonzero(values >= 0)
    contexts = _KINDS * values[kinds, tokens] + kinds
    return [np.bincount(states, minlength=count), tallied(states[tokens], contexts, (count, model.context_count))]


def _best_rules(sets: NDArray[np.bool_], frequencies: Places, seen: csr_array) -> Places:
    """Return the best rule for each tag set, as a context C and a tag Y.

    score(Y, C) = n(Y, C) - the maximum over the set's other tags Z of n(Z, C) f(Y) / f(Z)
    """
    count, rules = len(frequencies), np.tile([-1, 0], (len(sets), 1))
    for number in np.flatnonzero(np.diff(seen.indptr[count:])):
        contexts = np.sort(seen.indices[seen.indptr[count + number] : seen.indptr[count + number + 1]])
        members = np.flatnonzero(sets[number])
        rates = seen[members][:, contexts].toarray() / np.maximum(frequencies[members], 1)[:, None]
        winners, ordered = members[rates.argmax(axis=0)], np.sort(rates, axis=0)
        scores = frequencies[winners] * (ordered[-1] - ordered[-2])
        if scores.max() > 0:
            rules[number] = contexts[scores.argmax()], winners[scores.argmax()]
    return rules


@kernel
def _apply_rules(states: Places, symbols: Places, bounds: Places, rules: Places, tag_count: int) -> Places:
    waiting = np.empty(len(states), np.int64)
    for sequence in range(len(bounds) - 1):
        first, last, count = bounds[sequence], bounds[sequence + 1] - 1, 0
        for token in range(first, last + 1):
            if states[token] >= tag_count:
                waiting[count] = token
                count += 1
        for done in range(len(rules)):
            if not count:
                break
            kept, narrowed = 0, -2
            for place in range(count):
                token = waiting[place]
                context = rules[done, states[token] - tag_count, 0]
                other = token + 1 if context % 2 else token - 1
                if not first <= other <= last:
                    value = -1
                elif context % _KINDS >= 2:
                    value = symbols[other]
                else:  # a pass's rules see the states as they were before it
                    value = tag_count if other == narrowed else states[other]
                if context // _KINDS == value + 1:
                    states[token], narrowed = rules[done, states[token] - tag_count, 1], token
                else:
                    waiting[kept] = token
                    kept += 1
            count = kept
    return states
