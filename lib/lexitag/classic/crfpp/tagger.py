"""A model that crf-learn trained: its best paths and marginals."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.crfpp.macros import Line, expanded
from lexitag.classic.trellis import Trellis
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.sentence import Sentence
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.protocol import Scored


class LatticeScores(NamedTuple):
    """The scores of one sentence's lattice."""

    nodes: NDArray[np.float64]
    """Each token's score for each label."""
    links: NDArray[np.float64]
    """Transition scores into each token as [token, from, to], or one matrix that all tokens share."""

    def marginals(self) -> tuple[float, NDArray[np.float64]]:
        """The log partition function, and P(label) at each token."""
        (length, size), tops, top = self.nodes.shape, self.nodes.max(axis=1, keepdims=True), self.links.max()
        squares = np.arange(length) % len(self.links)
        ones = np.ones(size)
        trellis = Trellis.first_order(
            ones, np.exp(self.links - top), ones, np.exp(self.nodes - tops), np.array([0, length]), squares
        )
        found = trellis.posteriors()
        return found.log_likelihood + tops.sum() + top * (length - 1), trellis.by_token(found.nodes)

    def best_paths(self, wanted: int) -> Iterator[tuple[float, list[int]]]:
        """Yield the `wanted` best paths with their scores, by n-best Viterbi."""
        best, pointers = self.nodes[0][:, None], []
        for t in range(1, len(self.nodes)):
            # best[j, k] = nodes[t, j] + the k-th largest over (i, r) of best[i, r] + links[t, i, j]
            ways = (self.links[t % len(self.links)].T[:, :, None] + best).reshape(len(best), -1)
            order = np.argsort(-ways, axis=1, kind="stable")[:, :wanted]
            pointers.append(order)
            best = np.take_along_axis(ways, order, axis=1) + self.nodes[t][:, None]
        widths = [1, *(order.shape[1] for order in pointers)]
        for last in np.argsort(-best.ravel(), kind="stable")[:wanted].tolist():
            path, way = [], last
            for t in range(len(self.nodes) - 1, -1, -1):
                path.append(way // widths[t])
                way = int(pointers[t - 1].flat[way]) if t else 0
            yield float(best.flat[last]), path[::-1]


@dataclass(frozen=True)
class CrfppTagger:
    kind: ClassVar[str] = "crfpp"

    lines: Sequence[Line]
    width: int
    labels: list[str]
    """The labels as the training file wrote them."""
    spans: bool
    unigrams: list[str]
    bigrams: list[str]
    weights: NDArray[np.float32]
    link_weights: NDArray[np.float32]

    @property
    def tags(self) -> list[str]:
        return self.labels

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.unigrams, count())) | dict(zip(self.bigrams, count()))

    def scores(self, sentence: Sentence) -> LatticeScores:
        size, varies = len(self.labels), any(line.text[0] == "B" and line.cells for line in self.lines)
        scores = LatticeScores(np.zeros((len(sentence), size)), np.zeros((len(sentence) if varies else 1, size, size)))
        for line, attributes in zip(self.lines, expanded(self.lines, [sentence]), strict=True):
            total, weights = (scores.nodes, self.weights) if line.text[0] == "U" else (scores.links, self.link_weights)
            numbers = np.array([self._numbers.get(name, -1) for name in attributes[: len(total)]])
            total[numbers >= 0] += weights[numbers[numbers >= 0]]
        return scores

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        return [scored.labels for scored in self.predict_scored(sentences)]

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        found = []
        for scores in map(self.scores, sentences):
            _, path = next(scores.best_paths(1))
            labels = convert([self.labels[label] for label in path], Scheme.IOB2 if self.spans else Scheme.PLAIN)
            found.append(Scored(labels, scores.marginals()[1][range(len(path)), path].tolist()))
        return found

    def to_state_dict(self) -> StateDict:
        values = {
            "lines": [line.text for line in self.lines],
            "width": self.width,
            "labels": self.labels,
            "spans": self.spans,
        }
        stored = StateDict(values, {"weights": self.weights, "link_weights": self.link_weights})
        stored.put_strings("unigrams", self.unigrams)
        stored.put_strings("bigrams", self.bigrams)
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        width, labels = int(stored.values["width"]), stored.names("labels")
        unigrams, bigrams = stored.strings("unigrams"), stored.strings("bigrams")
        return cls(
            [Line.parse(text, width) for text in stored.names("lines")],
            width,
            labels,
            bool(stored.values["spans"]),
            unigrams,
            bigrams,
            stored.array("weights", np.float32, (len(unigrams), len(labels))),
            stored.array("link_weights", np.float32, (len(bigrams), len(labels), len(labels))),
        )


def crf_test_lines(
    rows: list[list[str]], scores: LatticeScores, labels: list[str], verbose: int, nbest: int
) -> Iterator[str]:
    """One sentence's rows with its best paths, as crf_test prints them at -v `verbose` and -n `nbest`."""
    partition, marginals = scores.marginals()
    for rank, (score, path) in enumerate(scores.best_paths(max(nbest, 1))):
        if nbest or verbose:
            yield f"# {f'{rank} ' if nbest else ''}{math.exp(score - partition):.6f}"
        for row, label, shares in zip(rows, path, marginals, strict=True):
            shown = [label, *range(len(labels) * (verbose > 1))]
            yield "\t".join(row + [labels[each] + f"/{shares[each]:.6f}" * bool(verbose) for each in shown])
        yield ""
