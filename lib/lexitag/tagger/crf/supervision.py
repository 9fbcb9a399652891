"""What is known about each token's state, in the form that the CRF's and the network's trainers read.

Both trainers maximise the summed probability of all state sequences that agree with what is known. Their gradient is
the model's marginals less its marginals among those sequences. Where a teacher gave probabilities, the second term is
the teacher's own marginals instead, so that the student learns its doubts too.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import OUTSIDE, split_label
from lexitag.data.text.sentence import Possible, Sentence
from lexitag.kernels.lanes import padded
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States

RULED_OUT = -1e4


class Supervision(NamedTuple):
    """The labels of a run of sentences."""

    rows: NDArray[np.int32]
    """Each token's row of `evidence`. A token whose state is certain has that state's number."""
    evidence: Floats
    """Each row has the logarithm of each possible state's weight, and RULED_OUT for the other states."""
    weights: Floats
    """How much each sentence counts."""
    soft: NDArray[np.bool_]
    """For each sentence, whether its evidence is a teacher's probabilities."""

    @classmethod
    def of(cls, sentences: Sequence[Sentence], states: States) -> Self:
        rows, start = states.numbers([each.labels for each in sentences]), 0
        evidence = _EvidenceRows(states)
        for sentence in sentences:
            own, start = rows[start : start + len(sentence)], start + len(sentence)
            if sentence.is_partial:
                evidence.mark(sentence, own)
        return cls(
            rows,
            evidence.logarithms(),
            np.array([each.source.weight for each in sentences], np.float32),
            np.array([each.is_soft for each in sentences], bool),
        )

    def subset(self, sentences: Any) -> Self:
        """Keep only these sentences' weights and flags. `rows` stays whole, since a table's rows do too."""
        return self._replace(weights=self.weights[sentences], soft=self.soft[sentences])

    def judged(self, path: NDArray[np.int32], gold: NDArray[np.int32], states: States) -> NDArray[np.int32]:
        """The path, with the gold state at each uncertain token where the path's own is possible."""
        if len(self.evidence) == len(states):
            return path
        return np.where((self.rows >= len(states)) & (self.evidence[self.rows, path] > RULED_OUT), gold, path)


class _EvidenceRows:
    """Gives a row to each distinct set of possible labels, after one row for each state."""

    def __init__(self, states: States) -> None:
        self._states, self._labels = states, list(dict.fromkeys(states.written))
        self._numbers: dict[tuple[tuple[str, float], ...], int] = {}

    def mark(self, sentence: Sentence, rows: NDArray[np.int32]) -> None:
        """Replace the states of the sentence's uncertain tokens by their rows."""
        if (types := sentence.source.types) is not None:
            others = [label for label in self._labels if label == OUTSIDE or split_label(label)[1] not in types]
            if len(others) > 1:
                rows[rows == len(self._states) - 1] = self._row(dict.fromkeys(others, 1.0))
        possible = sentence.possible or {}
        for position, labels in possible.items():
            rows[position] = self._row(labels)
            if self._states.spans and position and position - 1 not in possible:
                before = sentence.labels[position - 1]
                if before != OUTSIDE:  # its entity may or may not go on, so it may be B or S, or else I or E
                    rows[position - 1] = self._row({before: 1.0})

    def _row(self, possible: Possible) -> int:
        return self._numbers.setdefault(tuple(possible.items()), len(self._states) + len(self._numbers))

    def logarithms(self) -> Floats:
        count, column = len(self._states), {label: place for place, label in enumerate(self._labels)}
        by_label = np.zeros((len(self._numbers), len(column) + 1), np.float32)  # the last is for labels without a state
        for row, pairs in enumerate(self._numbers):
            for label, weight in pairs or dict.fromkeys(column, 1.0).items():
                by_label[row, column.get(label, -1)] = weight
        found = np.zeros((count + len(by_label), padded(count)), np.float32)
        found[:count, :count], found[count:, :count] = (
            np.eye(count),
            by_label[:, [column[label] for label in self._states.written]],
        )
        return np.log(found, out=np.full_like(found, RULED_OUT), where=found > 0)
