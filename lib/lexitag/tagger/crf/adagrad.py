"""The compiled trainer: AdaGrad on the softmax-margin loss, a sentence at a time, with feature dropout."""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, aligned_zeros, largest, load, maximum, padded, splat, store, total
from lexitag.tagger.crf.decoding import Crf, Examples, masked
from lexitag.tagger.crf.lattice import (
    WIDE,
    Floats,
    add_rows,
    forward_backward,
    longest,
    potentials,
    times_matrix,
    times_wide_matrix,
)
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.states import States
from lexitag.tagger.features.table import Slots
from lexitag.tagger.features.templates import FARTHEST_ROW

_NEGLIGIBLE = 0.01
"""A token whose right label lacks less probability than this changes no weight."""
_FIRST_SQUARE = 5.0
"""Where AdaGrad's sums start. It keeps the steps of rare attributes small, as a penalty would."""
_TRANSITION_BATCH = 16
_DROPOUT_MASKS = 256
_WORK_A_CALL = 10**9
"""A compiled call cannot be interrupted, so one is given only about this many products of a label with another."""


def train_adagrad(examples: Examples, slots: Slots, states: States, settings: CrfSettings, seed: int) -> Crf:
    random = np.random.default_rng(seed)
    weights = aligned_zeros(slots.attribute_count, padded(len(states) - 1))
    squares = np.full(slots.attribute_count, _FIRST_SQUARE, np.float32)
    transitions = masked(np.zeros(states.allowed.shape), states)
    order = np.concatenate([random.permutation(len(examples.table.starts)) for _ in range(settings.epochs)])
    rate, dropout = _pace(settings, len(slots.steps))
    kept = max(1, round((1 - dropout) * len(slots.steps)))
    shown = _shown_slots(slots.steps // examples.table.values.shape[1], kept, random)
    loss = _costs(examples.known.evidence, states, settings), _coupling(states, settings)
    data = tuple(examples.table), tuple(examples.known)
    counts, links, scheme = (_pair_like(transitions) for _ in range(3))
    learned, lot = (weights, squares, transitions, np.full_like(transitions, 1e-3)), np.ones(1, np.uint64)
    _step_transitions(*learned[2:], *counts, np.float32(0), *scheme)
    work = _TRANSITION_BATCH * (len(states) + 50) ** 2 * len(examples.known.rows) / len(examples.table.starts)
    step = _TRANSITION_BATCH * max(1, int(_WORK_A_CALL / work))
    for first in range(0, len(order), step):
        schedule = order, first, min(first + step, len(order)), rate
        _descend(*data, *slots[:2], schedule, (shown, lot), loss, learned, (*counts, *links, *scheme))
    _step_transitions(*learned[2:], *counts, np.float32(rate * (1 - (len(order) - 1) / len(order))), *links)
    scale = kept / len(slots.steps)
    weights[0] /= scale  # the bias was never hidden
    return Crf(states, weights, transitions, scale)


def _pair_like(transitions: Floats) -> tuple[Floats, Floats]:
    return aligned_zeros(*transitions.shape), aligned_zeros(*transitions.shape)


def _pace(settings: CrfSettings, slot_count: int) -> tuple[float, float]:
    """The rate and the dropout. Those that suit a long training of many templates would leave a lesser one unfit."""
    templates, epochs = min(1, slot_count / 90), min(1, settings.epochs / 12)
    rate = settings.rate or 0.2 / (templates * epochs) ** 0.5
    return rate, 0.35 * templates if settings.dropout is None else settings.dropout


def _shown_slots(rows: NDArray[np.int64], kept: int, random: np.random.Generator) -> NDArray[np.uint16]:
    """Draw the slots that each dropout mask keeps. Those of one token tend to go together, as for an unknown word."""
    by_row = random.random((_DROPOUT_MASKS, 2 * FARTHEST_ROW + 1))[:, rows]
    lots = random.random((_DROPOUT_MASKS, len(rows))) + 2 * by_row
    return np.sort(lots.argsort()[:, :kept]).astype(np.uint16, order="C")


def _costs(evidence: Floats, states: States, settings: CrfSettings) -> Floats:
    """Return the margin that training adds to each state's score, as far as a row of evidence rules that state out."""
    count, costs = len(states), np.zeros_like(evidence)
    costs[:, :count] = 1 - np.exp(evidence[:, :count])
    outside = costs[:, count - 1] * np.float32(settings.recall_margin * states.spans)
    costs *= np.float32(settings.margin)
    costs[:, count - 1] += outside
    return costs


def _coupling(states: States, settings: CrfSettings) -> Floats:
    """From a gradient to a step, as if each attribute had a further weight for each type.

    The step of the last state is taken off all the others, which keeps its own score at 0.
    """
    count = len(states)
    alike = np.eye(count)
    if states.spans:
        alike[:-1, :-1] += settings.sharing * (states.types[:, None] == states.types)[:-1, :-1]
    coupling = np.zeros((count, padded(count - 1)), np.float32)
    coupling[:, : count - 1] = (alike - alike[:, -1:])[:, :-1]
    return coupling


@register_jitable
def _add_pairs(counts: Any, alpha: Any, scores: Any, t: int, weight: Any, links: Any) -> None:
    """counts[i, j] += weight P(y[t - 1] = i, y[t] = j), from what `forward_backward` left."""
    width = counts.shape[1]
    for i in range(len(counts) - 2):
        before = splat(alpha[np.uint64(t - 1), np.uint64(i)] * weight)
        for block in range(0, width, LANES):
            at = i * width + block
            store(counts, at, load(counts, at) + before * load(scores, t * width + block) * load(links, at))


@kernel
def _descend(
    table: tuple[Any, ...],
    supervision: tuple[Any, ...],
    steps: NDArray[np.int64],
    bases: NDArray[np.int64],
    schedule: tuple[NDArray[np.int64], int, int, float],
    dropout: tuple[NDArray[np.uint16], NDArray[np.uint64]],
    loss: tuple[Floats, Floats],
    learned: tuple[Floats, Floats, Floats, Floats],
    pairs: tuple[Floats, Floats, Floats, Floats, Floats, Floats],
) -> None:
    """One step for each sentence in a stretch of the schedule, whose rate falls linearly from its first one."""
    (values, starts, ends), (rows, evidence, sentence_weights, soft) = table, supervision
    (order, begin, end, first_rate), (shown, last_lot), (costs, coupling) = schedule, dropout, loss
    weights, squares, transitions, transition_squares = learned
    expected, observed, links, back_links, scheme, back_scheme = pairs
    labels, width = len(transitions) - 2, transitions.shape[1]
    flat, narrow, most = values.reshape(-1), weights.shape[1], longest(starts, ends)
    scores, alpha, beta = aligned_zeros(most, width), aligned_zeros(most, width), aligned_zeros(most, width)
    # The same three among the sequences that agree with what is known, for sentences that have uncertain tokens.
    agreeing, known_alpha, known_beta = (
        aligned_zeros(most, width),
        aligned_zeros(most, width),
        aligned_zeros(most, width),
    )
    norms, wide_step = np.empty(most, np.float32), aligned_zeros(1, width)[0]
    count = shown.shape[1] + 1  # the last is the bias
    active, sizes = np.zeros(most * count, np.int64), np.empty(count, np.float32)
    lot = last_lot[0]
    for done in range(begin, end):
        sentence = order[done]
        rate, weight, is_partial = np.float32(first_rate * (1 - done / len(order))), sentence_weights[sentence], False
        if done % _TRANSITION_BATCH == 0:
            _step_transitions(transitions, transition_squares, expected, observed, rate, links, back_links)
        start, length = starts[sentence], ends[sentence] - starts[sentence]
        for t in range(length):
            lot = lot * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            at, mask = (start + t) * values.shape[1], (lot >> np.uint64(40)) % np.uint64(_DROPOUT_MASKS)
            for place in range(count - 1):
                slot = shown[mask, place]
                active[np.uint64(t * count + place)] = bases[slot] + flat[np.uint64(at + steps[slot])]
            is_partial |= rows[start + t] >= labels
        for t in range(length):
            for block in range(0, width, LANES):
                score = add_rows(weights, active, t * count, (t + 1) * count, block) if block < narrow else splat(0.0)
                store(scores, t * width + block, score + load(costs, rows[start + t] * width + block))
                if is_partial:
                    known = load(evidence, rows[start + t] * width + block)
                    store(agreeing, t * width + block, known if soft[sentence] else known + score)
        forward_backward(scores, length, labels, links, back_links, np.int64(0), links[labels:], (alpha, beta, norms))
        forth, back = (scheme, back_scheme) if soft[sentence] else (links, back_links)
        if is_partial:
            results = known_alpha, known_beta, norms
            forward_backward(agreeing, length, labels, forth, back, np.int64(0), forth[labels:], results)
        unsettled = False
        for t in range(length):
            # gradient = weight * (marginals - the marginals of what is known), kept in beta[t]
            right, was_unsettled, lacking = rows[start + t], unsettled, splat(0.0)
            if not is_partial:
                unsettled = alpha[t, right] * beta[t, right] < 1 - _NEGLIGIBLE
            for at in range(t * width, (t + 1) * width if is_partial or unsettled else 0, LANES):
                gradient = load(alpha, at) * load(beta, at)
                if is_partial:
                    gradient = gradient - load(known_alpha, at) * load(known_beta, at)
                    lacking = maximum(lacking, splat(0.0) - gradient)
                store(beta, at, gradient * splat(weight))
            if is_partial:
                unsettled = largest(lacking) > _NEGLIGIBLE
            else:
                beta[t, right] -= weight
            if t and (unsettled or was_unsettled):
                _add_pairs(expected, alpha, scores, t, weight, links)
                if is_partial:
                    _add_pairs(observed, known_alpha, agreeing, t, weight, forth)
                else:
                    observed[rows[start + t - 1], right] += weight
            if not unsettled:
                continue
            square = splat(0.0)
            for block in range(0, width, LANES):
                gradient = load(beta, t * width + block)
                square = square + gradient * gradient
                for edge in range(2):
                    if t == edge * (length - 1):
                        at = (labels + edge) * width + block
                        store(observed, at, load(observed, at) - gradient)
            # squares[a] += |gradient|^2;  weights[a] -= rate / sqrt(squares[a]) * (gradient @ coupling)
            first, added = t * count, total(square)
            for place in range(count):
                attribute = np.uint64(active[np.uint64(first + place)])
                sizes[place] = squares[attribute] = squares[attribute] + added
            for place in range(count):
                sizes[place] = rate / np.sqrt(sizes[place])
            if width > WIDE:
                times_wide_matrix(beta[t], labels, coupling, 0, wide_step)
            for block in range(0, narrow, LANES):
                step = load(wide_step, block) if width > WIDE else times_matrix(beta, t, labels, coupling, 0, block)
                for place in range(count):
                    at = active[np.uint64(first + place)] * narrow + block
                    store(weights, at, load(weights, at) - splat(sizes[place]) * step)
    last_lot[0] = lot


@kernel
def _step_transitions(
    transitions: Floats,
    squares: Floats,
    expected: Floats,
    observed: Floats,
    rate: np.float32,
    links: Floats,
    back_links: Floats,
) -> None:
    """One AdaGrad step on the counts gathered since the last, and then the new potentials."""
    labels = len(transitions) - 2
    for i in range(labels + 2):
        for j in range(transitions.shape[1]):
            gradient = expected[i, j] - observed[i, j]
            squares[i, j] += gradient * gradient
            transitions[i, j] -= np.float32(rate) * gradient / np.sqrt(squares[i, j])
            expected[i, j] = observed[i, j] = 0
    potentials(transitions[:labels], labels, links, back_links)
    for i in range(labels, labels + 2):
        for j in range(labels):
            links[i, j] = np.exp(transitions[i, j])
