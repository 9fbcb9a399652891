"""Name classes with a word bigram model in each (Bikel, Schwartz and Weischedel 1999)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, count
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lexitag import limits
from lexitag.classic.hmm.corpus import Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.trellis import Doubles, Trellis
from lexitag.data.text.labels import OUTSIDE, Scheme, join_label, split_label
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.lexicon.hashing import SEED, Keys, mixed
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.tokens import distinct

Numbers = NDArray[np.int64]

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


def _keys(columns: Sequence[NDArray[Any]]) -> Keys:
    return reduce(mixed, (np.asarray(column).astype(np.uint64) for column in columns), np.array([SEED]))


def _look_up(keys: Keys, values: NDArray[Any], wanted: Keys) -> NDArray[Any]:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)


class BackoffLevel:
    """How often each outcome followed each history. A history is any number of columns."""

    def __init__(self, history: Sequence[Numbers], outcomes: Numbers, counts: Numbers) -> None:
        self._histories = np.broadcast_to(_keys(history), outcomes.shape)
        self._pairs, self._firsts, places = np.unique(
            _keys([*history, outcomes]), return_index=True, return_inverse=True
        )
        self._counts = np.bincount(places, counts)

    @cached_property
    def _totals(self) -> tuple[Keys, NDArray[Any], Numbers]:
        keys, places = np.unique(self._histories[self._firsts], return_inverse=True)
        return keys, np.bincount(places, self._counts), np.bincount(places)

    def estimate(self, history: Sequence[Numbers], outcomes: Numbers) -> tuple[Doubles, Doubles, Numbers]:
        """Return the outcome's relative frequency, and the history's count and distinct outcomes. Columns broadcast."""
        keys, totals, kinds = self._totals
        seen, different = (_look_up(keys, values, _keys(history)) for values in (totals, kinds))
        return _look_up(self._pairs, self._counts, _keys([*history, outcomes])) / np.maximum(seen, 1), seen, different


def direct_weight(seen: Any, different: Any, seen_before: Any = 0) -> Any:
    """Return an estimate's weight against the less specific ones, which is lower if its history is rare.

    It is (1 - c_old / c) / (1 + u / c), for a history seen c times with u outcomes, after one seen c_old times.
    """
    return np.maximum(seen - seen_before, 0) / np.maximum(seen + different, 1)


def backed_off(estimates: Sequence[tuple[Doubles, Doubles, Numbers]], last: Any) -> Doubles:
    """Interpolate the estimates, given from the most specific to the least. The remaining weight goes to `last`."""
    total: Any = 0.0
    left: Any = 1.0
    seen_before: Any = 0
    for share, seen, different in estimates:
        weight = direct_weight(seen, different, seen_before)
        total, left, seen_before = total + left * weight * share, left * (1 - weight), seen
    return np.asarray(total + left * last)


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
