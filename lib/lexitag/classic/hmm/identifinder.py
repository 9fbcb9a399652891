"""Name classes with a word bigram model in each (Bikel, Schwartz and Weischedel 1999)."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lexitag import limits
from lexitag.classic.hmm.backoff import BackoffLevel, Numbers, backed_off, direct_weight
from lexitag.classic.hmm.corpus import Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.trellis import Doubles, Trellis
from lexitag.data.text.labels import OUTSIDE, Scheme, join_label, split_label
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.tokens import distinct

FEATURES = (
    *("twoDigitNum", "fourDigitNum", "containsDigitAndAlpha", "containsDigitAndDash", "containsDigitAndSlash"),
    *("containsDigitAndComma", "containsDigitAndPeriod", "otherNum", "allCaps", "capPeriod", "firstWord", "initCap"),
    *("lowerCase", "other"),
)
_FIRST_WORD = FEATURES.index("firstWord")
_UNKNOWN, _END_WORD = 0, 1
_END = _END_WORD * len(FEATURES) + FEATURES.index("other")
"""The token that ends each run of a class and precedes a sentence. A token is coded as word * 14 + feature."""


def word_feature(word: str) -> int:
    """Return the index of the first of `FEATURES` that fits a word, assuming that it does not open its sentence."""
    number = bool(re.search(r"\d", word))
    fits = [
        word.isdecimal() and len(word) == 2,
        word.isdecimal() and len(word) == 4,
        number and any(map(str.isalpha, word)),
        *(number and mark in word for mark in ("-", "/", ",", ".", "")),
        word.isalpha() and word.isupper(),
        len(word) == 2 and word[0].isupper() and word[1] == ".",
        False,
        word[0].isupper(),
        word[0].islower(),
        True,
    ]
    return fits.index(True)


def _tokens(sentences: Lines, numbers: dict[str, int]) -> SentenceBatch:
    words, types = distinct(chain.from_iterable(sentences))
    bounds, features = np.cumsum([0, *map(len, sentences)]), np.array(list(map(word_feature, words)))[types]
    features[bounds[:-1]] = np.minimum(features[bounds[:-1]], _FIRST_WORD)
    return SentenceBatch(
        np.array([numbers.get(word, _UNKNOWN) for word in words])[types] * len(FEATURES) + features, bounds
    )


@dataclass
class IdentiFinder(TokenTagger):
    """The IdentiFinder HMM. Class 0 is not-a-name, one past the last is a sentence's edge; state 2k opens class k."""

    kind: ClassVar[str] = "identifinder"

    names: list[str]
    words: list[str]
    events: Numbers
    """Rows of the class before, the token before, the class, the token, whether that opens a run, and a count."""
    spans: bool = True

    def __post_init__(self) -> None:
        self.tags = [OUTSIDE, OUTSIDE, *(join_label(prefix, name) for name in self.names for prefix in "BI")]

    @classmethod
    def learn(cls, data: Dataset) -> Self:
        """Train on labelled data. Unknown words are modelled by reading each half with the other half's vocabulary."""
        labels = list(chain.from_iterable(data.labels))
        names = sorted({split_label(label)[1] for label in labels if label != OUTSIDE})
        if data.scheme is Scheme.PLAIN or len(names) > limits.NAME_CLASSES:
            raise LexitagError(
                f"the kind identifinder needs labels of spans, of at most {limits.NAME_CLASSES} types.", data.source
            )
        words = sorted(set(distinct(token for each in data.sentences for token in each.tokens)[0]))
        batch = _tokens([each.tokens for each in data.sentences], dict(zip(words, count(_END_WORD + 1))))
        numbers = {name: number for number, name in enumerate(names, 1)}
        classes = np.array([0 if label == OUTSIDE else numbers[split_label(label)[1]] for label in labels])
        before, edge = batch.shifted(classes, -1, len(names) + 1), len(names) + 1
        opens, lasts = (before != classes) | np.array([label[0] == "B" for label in labels]), batch.bounds[1:] - 1

        def events(tokens: Numbers) -> Numbers:
            closing = np.broadcast_arrays(classes[lasts], tokens[lasts], edge, _END, 1)
            return np.c_[[before, batch.shifted(tokens, -1, _END), classes, tokens, opens], closing].T

        ids, features = np.divmod(batch.symbols, len(FEATURES))
        first, second = np.split(ids, [batch.bounds[len(batch.bounds) // 2]])
        hidden = events(np.where(np.r_[np.isin(first, second), np.isin(second, first)], batch.symbols, features))
        with_unknown = hidden[(hidden[:, [1, 3]] < len(FEATURES)).any(axis=1)]
        rows, counts = np.unique(np.r_[events(batch.symbols), with_unknown], axis=0, return_counts=True)
        return cls(names, words, np.c_[rows, counts])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, count(_END_WORD + 1)))

    @cached_property
    def _levels(self) -> dict[str, BackoffLevel]:
        edge, opens = len(self.names) + 1, self.events[:, 4] > 0
        was, last, now, token, _, n = self.events[opens].T
        levels = {
            "class": BackoffLevel([was, last // len(FEATURES)], now, n),
            "class pair": BackoffLevel([was], now, n),
            "any class": BackoffLevel([], now, n),
        }
        levels |= {"first": BackoffLevel([now, was], token, n), "any first": BackoffLevel([now], token, n)}
        _, inner_last, inner, inner_token, _, inner_n = self.events[~opens].T
        classes, lasts, tokens, counts = np.c_[
            [inner, inner_last, inner_token, inner_n], np.array([was, last, np.full(len(n), _END), n])[:, was < edge]
        ]
        levels["later"] = BackoffLevel([classes, lasts], tokens, counts)
        classes, tokens, counts = np.c_[[classes, tokens, counts], np.array([now, token, n])[:, now < edge]]
        stored = {"token": tokens, "word": tokens // len(FEATURES), "feature": tokens % len(FEATURES)}
        return levels | {name: BackoffLevel([classes], outcomes, counts) for name, outcomes in stored.items()}

    def class_probability(self, now: Numbers, was: Numbers, last: Numbers) -> Doubles:
        histories = {"class": [was, last // len(FEATURES)], "class pair": [was], "any class": []}
        return backed_off(
            [self._levels[name].estimate(history, now) for name, history in histories.items()],
            1 / (len(self.names) + 2),
        )

    def first_probability(self, token: Numbers, now: Numbers, was: Numbers) -> Doubles:
        return self._token_probability(token, now, {"first": [now, was], "any first": [now]})

    def later_probability(self, token: Numbers, now: Numbers, last: Numbers) -> Doubles:
        return self._token_probability(token, now, {"later": [now, last]})

    def _token_probability(self, token: Numbers, now: Numbers, histories: dict[str, list[Numbers]]) -> Doubles:
        # The product has the history of P(token | class), so the usual formula would leave it no weight at all.
        (word, seen, different), (feature, _, _) = (
            self._levels[name].estimate([now], part)
            for name, part in zip(("word", "feature"), np.divmod(token, len(FEATURES)), strict=True)
        )
        weight = direct_weight(seen, different)
        product = weight * word * feature + (1 - weight) / ((len(self.words) + 2) * len(FEATURES))
        return backed_off(
            [self._levels[name].estimate(history, token) for name, history in (histories | {"token": [now]}).items()],
            product,
        )

    def trellis(self, sentences: Lines) -> Trellis:
        batch, size = _tokens(sentences, self._numbers), len(self.names) + 1
        token, last = batch.symbols[:, None, None], batch.shifted(batch.symbols, -1, _END)[:, None, None]
        now, edge, end = np.arange(size), np.array([size]), np.array([_END])
        was, firsts, lasts = now[:, None], batch.bounds[:-1], batch.bounds[1:] - 1
        links = np.zeros((len(token), size, 2, size, 2))
        opening = (
            self.later_probability(end, was, last)
            * self.class_probability(now, was, last)
            * self.first_probability(token, now, was)
        )
        links[..., 0] = opening[:, :, None, :]
        links[:, 0, :, 0, 0] = 0
        links[:, now, :, now, 1] = self.later_probability(token[:, 0], now, last[:, 0]).T[:, :, None]
        nodes = np.ones((len(token), size, 2))
        nodes[firsts, :, 0] = self.class_probability(now, edge, end) * self.first_probability(
            token[firsts, 0], now, edge
        )
        nodes[firsts, :, 1] = 0
        nodes[lasts] *= self.later_probability(end, was, token[lasts]) * self.class_probability(edge, was, token[lasts])
        ones = np.ones(2 * size)
        return Trellis.first_order(
            ones, links, ones, nodes.reshape(len(token), -1), batch.bounds, np.arange(len(token))
        )

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        return self.trellis(sentences).best_states()

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"names": self.names}, {"events": self.events.astype(np.int32)})
        stored.put_strings("words", self.words)
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        events = stored.array("events", np.int32, (None, 6), (0, 2**31)).astype(np.int64)
        if not len(events):
            raise ValueError("there are no counts")
        return cls(list(map(str, stored.values["names"])), stored.strings("words"), events)
