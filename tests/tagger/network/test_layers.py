"""The compiled network against a plain one in float64, and its gradient against finite differences of that."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from lexitag.data.text.sentence import LabelSource, Sentence
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.network import quantised
from lexitag.tagger.network.inference import QuantisedLayers, gate_inputs, write_logits
from lexitag.tagger.network.layers import Layers, TrainingBatch, backpropagate, embed, logits, longest_first
from lexitag.tagger.network.lstm import multiply
from tests.tagger.crf.small import path_scores, wanted_shares

DENSE, WIDTH, SIZE, STATES = 5, 32, 32, 5
SCHEME = States.of_types("X")
ALLOWED = SCHEME.allowed


def sentences_of(lengths):
    """Of several sentences, some have open tokens, some a teacher's probabilities, and some half the weight."""
    kinds = [{}, {"possible": {0: {}}}, {"possible": {0: {"B-X": 0.4, "O": 0.6}}}, {"source": LabelSource(weight=0.5)}]
    found = [Sentence(["a"] * length, ["O"] * length, **kinds[n % 4]) for n, length in enumerate(lengths)]
    if len(found) > 2:
        found[0] = Sentence(
            ["a"] * lengths[0], ["B-X", *"O" * (lengths[0] - 1)], possible={1: {}} if lengths[0] > 1 else None
        )
    return found


def drawn(lengths, seed=0):
    random, count = np.random.default_rng(seed), sum(lengths)
    flat, layers = Layers.zeros(Layers.shapes(DENSE, WIDTH, SIZE, STATES))
    flat[:] = random.normal(0, 0.3, len(flat))
    floats = [random.normal(size=(count, DENSE)), *(2.0 * (random.random((count, n)) < 0.7) for n in (32, 64))]
    dense, *dropout = (each.astype(np.float32) for each in floats)
    flat[STATES - 16 :] = -100
    keys = random.integers(-1, 9, (count, 3), np.int32)
    known = Supervision.of(sentences_of(lengths), SCHEME)
    labels = known.evidence[known.rows], known.weights.repeat(lengths), known.soft.repeat(lengths)
    batch = TrainingBatch(keys, dense, np.cumsum([0, *lengths]), *labels, *dropout)
    return layers, random.normal(size=(9, WIDTH)).astype(np.float32), batch


def plain_logits(layers, embeddings, batch, shift=0.0):
    summed = (embeddings[batch.keys] * (batch.keys >= 0)[..., None]).sum(axis=1, dtype=float) + shift
    summed = summed + batch.dense.astype(float) @ layers.projection
    inputs = (summed - summed.mean(1, keepdims=True)) / np.sqrt(summed.var(1, keepdims=True) + 1e-5)
    gates = (inputs * batch.input_dropout @ layers.inputs + layers.bias).reshape(len(inputs), 2, -1)
    outputs = np.zeros((len(inputs), 2, SIZE))
    for start, end in zip(batch.bounds, batch.bounds[1:], strict=False):
        for direction, tokens in enumerate([range(start, end), range(end - 1, start - 1, -1)]):
            hidden = cell = np.zeros(SIZE)
            for token in tokens:
                i, f, o, g = np.split(gates[token, direction] + hidden @ layers.recurrent[direction], 4)
                cell = expit(f) * cell + expit(i) * np.tanh(g)
                hidden = outputs[token, direction] = expit(o) * np.tanh(cell)
    return outputs.reshape(len(inputs), -1) * batch.output_dropout @ layers.output + layers.output_bias


def plain_loss(layers, embeddings, batch, shift=0.0):
    """By listing every sequence of states: minus the log of the agreeing ones' probability, or a cross-entropy."""
    loss, links = 0.0, np.where(ALLOWED, 0, -1e30)
    parts = np.split(plain_logits(layers, embeddings, batch, shift)[:, :STATES], batch.bounds[1:-1])
    for sentence, nodes in zip(sentences_of(np.diff(batch.bounds).tolist()), parts, strict=True):
        scores, wanted = path_scores(nodes, links)[1], wanted_shares(sentence, SCHEME, nodes, links)[1]
        is_soft = bool((sentence.possible or {}).get(0))
        right = wanted[wanted > 0] @ scores[wanted > 0] if is_soft else logsumexp(scores[wanted > 0])
        loss += sentence.source.weight * (logsumexp(scores) - right)
    return loss


def compiled_logits(layers, embeddings, batch, in_integers):
    summed, rows = np.empty((len(batch.dense), WIDTH), np.float32), np.arange(len(batch.dense))
    multiply(batch.dense, len(summed), layers.projection, summed)
    embed(batch.keys, embeddings, 1.0, summed)
    order = longest_first(batch.bounds[:-1], batch.bounds[1:])
    if not in_integers:
        return logits(layers, summed, rows, *order)
    tables, found = tuple(QuantisedLayers.of(layers)), np.empty((len(rows), 16), np.float32)
    write_logits(tables, gate_inputs(tables, summed), rows, *order, found)
    return found


@pytest.mark.parametrize(("in_integers", "error"), [(False, 1e-4), (True, 5e-3)])
def test_tagging_scores_equal_a_plain_lstms_and_do_not_depend_on_the_batch(in_integers, error):
    layers, embeddings, batch = drawn(np.random.default_rng(1).integers(1, 9, 45).tolist())
    batch = batch._replace(input_dropout=1, output_dropout=1)
    together = compiled_logits(layers, embeddings, batch, in_integers)
    assert together == pytest.approx(plain_logits(layers, embeddings, batch), abs=error)
    for start, end in zip(batch.bounds, batch.bounds[1:], strict=False):
        alone = batch._replace(
            keys=batch.keys[start:end], dense=batch.dense[start:end], bounds=np.array([0, end - start])
        )
        assert np.array_equal(compiled_logits(layers, embeddings, alone, in_integers), together[start:end])


@pytest.mark.parametrize("rows", [1, 4, 7])
def test_products_in_integers_do_not_overflow_at_the_longest_rows(rows):
    weights = np.random.default_rng(rows).normal(0, 50, (96, 32))
    left = weights.T[:rows] / np.linalg.norm(weights.T[:rows], axis=1, keepdims=True) * np.sqrt(96)
    left[0], found = np.sqrt(96) * np.eye(96)[5], np.empty((rows, 32), np.float32)
    quantised.multiply(
        np.rint(left * quantised.left_scale(96)).astype(np.int16, order="C"), rows, *quantised.Matrix.of(weights), found
    )
    assert found == pytest.approx(left @ weights, abs=1e-4 * np.abs(left @ weights).max())


@pytest.mark.parametrize("lengths", [[1], [3, 1, 5, 2, 2, 4, 1, 3]])
def test_the_gradient_matches_finite_differences(lengths):
    layers, embeddings, batch = drawn(lengths)
    _, gradient = Layers.zeros([each.shape for each in layers])
    loss, by_sums = backpropagate(layers, embeddings, batch, np.pad(ALLOWED, [(0, 0), (0, 11)]).astype("f"), gradient)
    if len(lengths) == 1:
        assert loss == pytest.approx(plain_loss(layers, embeddings, batch), rel=1e-4)
    random, step = np.random.default_rng(2), 1e-6
    for name, weights in layers._asdict().items():
        direction = random.normal(size=weights.shape)
        up, down = (layers._replace(**{name: weights + sign * step * direction}) for sign in (1, -1))
        slope = (plain_loss(up, embeddings, batch) - plain_loss(down, embeddings, batch)) / (2 * step)
        assert (getattr(gradient, name) * direction).sum() == pytest.approx(slope, rel=1e-3, abs=1e-4), name
    direction = random.normal(size=by_sums.shape)
    up, down = (plain_loss(layers, embeddings, batch, sign * step * direction) for sign in (1, -1))
    assert (by_sums * direction).sum() == pytest.approx((up - down) / (2 * step), rel=1e-3)
