"""A linear-chain CRF's weights, and decoding a feature table with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import aligned_zeros, padded
from lexitag.tagger.crf.lattice import FORBIDDEN, Floats, emit, forward_backward, longest, potentials, viterbi
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.features.table import Slots, Table


class Examples(NamedTuple):
    """Labelled sentences as a feature table."""

    table: Table
    gold: NDArray[np.int32]
    """The gold state for each row of the table, or the best guess where it is uncertain."""
    known: Supervision
    """What is known about each token's label. Its `rows` are aligned with the table's rows."""

    @classmethod
    def of(cls, table: Table, sentences: Sequence[Sentence], states: States) -> "Examples":
        known, (gold, rows) = Supervision.of(sentences, states), np.full((2, len(table.values)), -1, np.int32)
        gold[table.token_rows()] = states.numbers([each.labels for each in sentences])
        rows[table.token_rows()] = known.rows
        return cls(table, gold, known._replace(rows=rows))

    def subset(self, sentences: NDArray[Any] | list[int]) -> "Examples":
        values, starts, ends = self.table
        return Examples(Table(values, starts[sentences], ends[sentences]), self.gold, self.known.subset(sentences))

    def certain_runs(self, states: States) -> "Examples":
        """Return each run of certainly labelled tokens as a sentence, for trainers that cannot use partial labels."""
        if len(self.known.evidence) == len(states):
            return self
        rows, firsts = self.table.token_rows(), self.table.bounds()[:-1]
        certain = self.known.rows[rows] < len(states)
        opens = certain & (~np.roll(certain, 1) | np.isin(np.arange(len(rows)), firsts))
        closes = certain & (~np.roll(certain, -1) | np.roll(opens, -1))
        return self._replace(table=Table(self.table.values, rows[opens], rows[closes] + 1))


def masked(transitions: NDArray[Any], states: States) -> Floats:
    """Return the transition scores, padded to whole blocks, with FORBIDDEN wherever `States.allowed` is false."""
    scores = np.full((len(states) + 2, padded(len(states))), FORBIDDEN, np.float32)
    scores[:, : len(states)] = np.where(states.allowed, transitions, FORBIDDEN)
    return scores


def best_valid_path(scores: Floats, bounds: NDArray[np.int64], states: States) -> NDArray[np.int32]:
    """Each token's state on the best path that the label scheme allows, given scores as [token, state]."""
    wide = np.zeros((len(scores), padded(len(states))), np.float32)
    wide[:, : len(states)] = scores
    return _best_path(wide, bounds[:-1], bounds[1:], masked(np.zeros(states.allowed.shape), states))


@dataclass(frozen=True)
class Crf:
    states: States
    weights: NDArray[Any]
    """Each attribute's weight for every state but the last, as float32 or int8. Rows are padded to whole blocks."""
    transitions: Floats
    """The transition scores, in the layout that `masked` returns."""
    scale: float = 1.0
    rows: NDArray[np.int32] | None = None
    """Each attribute's row of weights, where only some have one; the others share a row of zeros."""
    local: bool = False
    """Whether scores are normalised at each token, given the state before, rather than over the sentence."""

    @classmethod
    def of(cls, states: States, weights: Floats, transitions: NDArray[Any], local: bool = False) -> "Crf":
        """Build a CRF from weights that have a column for every state, by taking the last one's off the others."""
        pinned = aligned_zeros(len(weights), padded(len(states) - 1))
        pinned[:, : len(states) - 1] = weights[:, :-1] - weights[:, -1:]
        return cls(states, pinned, masked(transitions, states), local=local)

    @property
    def local_links(self) -> Floats | None:
        return np.exp(self.transitions[:-2, : len(self.states)]) if self.local else None

    def decode(self, table: Table, slots: Slots) -> NDArray[np.int32]:
        """The best state in each row of the table."""
        path = np.full(len(table.values), -1, np.int32)
        _decode(tuple(table), *slots[:2], self.rows, self.weights, self.scale, self.transitions, self.local_links, path)
        return path

    def best_path(self, scores: Floats, bounds: NDArray[np.int64]) -> NDArray[np.int32]:
        """Return each token's state on the Viterbi path. Sentence s holds tokens `bounds[s]` up to `bounds[s + 1]`."""
        return _best_path(scores, bounds[:-1], bounds[1:], self.transitions)

    def probabilities(
        self, scores: Floats, bounds: NDArray[np.int64], path: NDArray[np.int32], temperature: float = 1.0
    ) -> Floats:
        """Return, for each token, the probability of the path's span that holds it, or of its state outside spans."""
        factor = np.float32(1 / temperature)
        cooled = scores * factor, self.transitions * factor
        return _probabilities(*cooled, bounds[:-1], bounds[1:], self.states.continues, path)

    def marginals(
        self, scores: Floats, bounds: NDArray[np.int64], columns: Sequence[int], count: int, temperature: float
    ) -> Floats:
        """Return each token's probabilities of the states, summed into `count` columns. A state of -1 is left out."""
        factor = np.float32(1 / temperature)
        return _marginals(scores * factor, self.transitions * factor, bounds, np.array(columns), count)

    def attribute_weights(self, attributes: NDArray[np.int32], states: NDArray[np.int32]) -> Floats:
        """What each of a token's attributes adds to the score of that token's state."""
        rows, is_pinned = attributes if self.rows is None else self.rows[attributes], states == len(self.states) - 1
        weights = self.weights[rows, np.where(is_pinned, 0, states)[:, None]] * np.float32(self.scale)
        return np.where(is_pinned[:, None], np.float32(0), weights)

    def path_scores(self, scores: Floats, bounds: NDArray[np.int64], path: NDArray[np.int32]) -> Floats:
        """Return, for each token, the score of its state on the path plus that of the transition into it."""
        before, lasts = np.roll(path, 1), bounds[1:] - 1
        before[bounds[:-1]] = len(self.states)
        found = scores[np.arange(len(path)), path] + self.transitions[before, path]
        found[lasts] += self.transitions[-1, path[lasts]]
        return found

    def counts(self, examples: Examples, slots: Slots) -> tuple[int, int]:
        """Decode the examples, and return the number of correct spans or tags and the number predicted."""
        table = examples.table
        path = examples.known.judged(self.decode(table, slots), examples.gold, self.states)
        return count_matches(path, examples.gold, table.starts, table.ends, self.states.continues, self.states.closes)


@kernel
def _decode(
    table: tuple[Any, ...],
    steps: NDArray[np.int64],
    bases: NDArray[np.int64],
    rows: NDArray[np.int32] | None,
    weights: NDArray[Any],
    scale: float,
    transitions: Floats,
    local_links: Floats | None,
    path: NDArray[np.int32],
) -> None:
    (values, starts, ends), labels = table, len(transitions) - 2
    scores = np.empty((longest(starts, ends), transitions.shape[1]), np.float32)
    best = np.empty_like(scores)
    for start, end in zip(starts, ends):  # noqa: B905 (numba)
        emit(values, start, end, steps, bases, rows, weights, scale, scores)
        if local_links is not None:
            normalise_locally(scores, end - start, local_links)
        viterbi(scores, end - start, labels, transitions, np.int64(0), transitions[labels:], best, path[start:end])


@kernel
def _best_path(scores: Floats, starts: NDArray[np.int64], ends: NDArray[np.int64], links: Floats) -> NDArray[np.int32]:
    labels, path = len(links) - 2, np.empty(len(scores), np.int32)
    best = np.empty((longest(starts, ends), links.shape[1]), np.float32)
    for start, end in zip(starts, ends):  # noqa: B905 (numba)
        viterbi(scores[start:], end - start, labels, links, np.int64(0), links[labels:], best, path[start:end])
    return path


@kernel
def _probabilities(
    all_scores: Floats,
    transitions: Floats,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    continues: NDArray[np.bool_],
    path: NDArray[np.int32],
) -> Floats:
    """The kernel of `Crf.probabilities`. It overwrites `all_scores`."""
    found = np.zeros(len(path), np.float32)
    labels = len(transitions) - 2
    links, back_links = np.zeros_like(transitions), np.zeros_like(transitions)
    potentials(transitions[:labels], labels, links, back_links)
    links[labels:] = np.exp(transitions[labels:])
    alpha = np.empty((longest(starts, ends), transitions.shape[1]), np.float32)
    beta, norms = np.empty_like(alpha), np.empty(len(alpha), np.float32)
    for start, end in zip(starts, ends):  # noqa: B905 (numba)
        scores = all_scores[start:]
        forward_backward(
            scores, end - start, labels, links, back_links, np.int64(0), links[labels:], (alpha, beta, norms)
        )
        first, probability = start, 1.0
        for t in range(end - start):
            # P(span) = P(its first state) * the product of P(y[t] | y[t - 1]) along it
            state = path[start + t]
            if t and continues[state]:
                before = path[start + t - 1]
                probability *= links[before, state] * scores[t, state] / max(beta[t - 1, before], 1e-37)
            else:
                first, probability = start + t, alpha[t, state] * beta[t, state]
            if start + t + 1 == end or not continues[path[start + t + 1]]:
                found[first : start + t + 1] = min(probability, 1.0)
    return found


@kernel
def _marginals(
    all_scores: Floats, transitions: Floats, bounds: NDArray[np.int64], columns: NDArray[np.int64], count: int
) -> Floats:
    """The kernel of `Crf.marginals`. It overwrites `all_scores`."""
    found = np.zeros((len(all_scores), count), np.float32)
    labels = len(transitions) - 2
    links = np.zeros_like(transitions)
    back_links = np.zeros_like(transitions)
    potentials(transitions[:labels], labels, links, back_links)
    links[labels:] = np.exp(transitions[labels:])
    alpha = np.empty((longest(bounds[:-1], bounds[1:]), transitions.shape[1]), np.float32)
    results = alpha, np.empty_like(alpha), np.empty(len(alpha), np.float32)
    for number in range(len(bounds) - 1):
        start = bounds[number]
        length = bounds[number + 1] - start
        forward_backward(all_scores[start:], length, labels, links, back_links, np.int64(0), links[labels:], results)
        for t in range(length):
            # P(a column at t) = the sum over its states j of alpha[t, j] beta[t, j]
            for state in range(labels):
                if columns[state] >= 0:
                    found[start + t, columns[state]] += alpha[t, state] * results[1][t, state]
    return found


@kernel
def normalise_locally(scores: Floats, length: int, links: Floats) -> None:
    """Make the scores of the states that can follow each state sum to 1 as probabilities, as in a classifier.

    scores[t - 1, i] -= log of the sum over j of links[i, j] exp(scores[t, j])
    """
    for t in range(1, length):
        row = scores[t, : len(links)].astype(np.float64)
        ahead = np.exp(row - row.max())
        for i in range(len(links)):
            mass = 1e-12
            for j in range(len(links)):
                mass += links[i, j] * ahead[j]
            scores[t - 1, i] -= np.log(mass)


@kernel
def count_matches(
    path: NDArray[np.int32],
    gold: NDArray[np.int32],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    continues: NDArray[np.bool_],
    closes: NDArray[np.bool_],
) -> tuple[int, int]:
    correct = predicted = 0
    for start, end in zip(starts, ends):  # noqa: B905 (numba)
        agreed = True
        for row in range(start, end):
            agreed = (agreed or not continues[path[row]]) and path[row] == gold[row]
            predicted += closes[path[row]]
            correct += closes[path[row]] and agreed
    return correct, predicted
