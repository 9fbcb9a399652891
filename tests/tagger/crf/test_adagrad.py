from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from lexitag.data.text.sentence import LabelSource, Sentence
from lexitag.tagger.crf.adagrad import train_adagrad
from lexitag.tagger.crf.settings import CrfSettings
from tests.tagger.crf.small import encoded, labelled, path_scores, wanted_shares, word_tagger

SPANS = labelled("a/B-X b/I-X c/O", "c/O a/B-Y", "b/B-X", "c/O c/O b/B-Y")
TAGS = labelled("a/N b/V c/D", "c/D a/N", "b/N", "c/D c/D")
WIDE = labelled("a/B-V b/B-W", "b/B-X c/I-X", "c/B-Y a/B-Z", "c/O")


def changed(data, **by_sentence):
    """`s1={...}` changes fields of the sentence at that position."""
    return replace(
        data, sentences=[replace(each, **by_sentence.get(f"s{n}", {})) for n, each in enumerate(data.sentences)]
    )


PARTIAL = changed(
    SPANS,
    s0={"labels": ["B-X", "O", "O"], "possible": {1: {}}},
    s1={"source": LabelSource(types=frozenset("Y"), weight=0.5)},
    s2={"source": LabelSource(weight=2)},
    s3={"possible": {0: {"O": 1, "B-X": 1}}},
)
SOFT = changed(
    SPANS, s0={"possible": {1: {"I-X": 0.6, "O": 0.3, "B-Y": 0.1}}}, s3={"possible": {2: {"B-Y": 0.7, "B-X": 0.3}}}
)


def textbook(data, examples, slots, states, settings):
    """AdaGrad on the softmax-margin loss, with expectations by enumeration, and a weight for each state and type."""
    table, size, random = examples.table, len(states), np.random.default_rng(0)
    order = [each for _ in range(settings.epochs) for each in random.permutation(len(table.starts))]
    attributes = np.split(table.attributes(slots), table.bounds()[1:-1])
    weights, squares = np.zeros((slots.attribute_count, size)), np.full(slots.attribute_count, 5.0)
    links, link_squares, pending = np.where(states.allowed, 0, -1e30), 1e-3, np.zeros((size + 2, size))
    types = np.array([name[2:] if states.spans else "" for name in states.names])
    same_type = (types[:, None] == types) & (types != "")
    for done, number in enumerate([*order, None]):
        rate = settings.rate * (1 - min(done, len(order) - 1) / len(order))
        if done % 16 == 0 or number is None:
            link_squares = link_squares + pending**2
            links, pending = links - rate * pending / np.sqrt(link_squares), 0 * pending
        if number is None:
            return (weights - weights[:, -1:])[:, :-1], links
        sentence, nodes = data.sentences[number], weights[attributes[number]].sum(axis=1)
        paths, wanted, possible = wanted_shares(sentence, states, nodes, links)
        costs = settings.margin * (1 - possible)
        costs[:, -1] += settings.recall_margin * (1 - possible[:, -1]) * states.spans
        visits, excess = np.eye(size)[paths], softmax(path_scores(nodes + costs, links)[1]) - wanted
        unsettled, excess = np.tensordot(excess, visits, 1).min(axis=1) < -0.01, excess * sentence.source.weight
        gradients = np.tensordot(excess, visits, 1)
        for t, own in enumerate(attributes[number]):
            if t and unsettled[t - 1 : t + 1].any():
                pending[:size] += visits[:, t - 1].T * excess @ visits[:, t]
            if unsettled[t]:
                pending[size:] += np.outer([t == 0, t == len(sentence) - 1], gradients[t])
                squares[own] += gradients[t] @ gradients[t]
                step = gradients[t] + settings.sharing * gradients[t] @ same_type
                weights[own] -= np.outer(rate / np.sqrt(squares[own]), step)


@pytest.mark.parametrize(
    ("data", "given"),
    [
        (SPANS, {}),
        (SPANS, {"margin": 1, "recall_margin": -0.5, "sharing": 0.3}),
        (TAGS, {"margin": 0}),
        (WIDE, {}),
        (PARTIAL, {}),
        (SOFT, {}),
    ],
)
def test_the_weights_are_those_of_adagrad_written_out(data, given):
    inputs, settings = encoded(data, 0, -1), CrfSettings(epochs=10, rate=2, dropout=0, **given)
    crf, (weights, links), size = train_adagrad(*inputs, settings, 0), textbook(data, *inputs, settings), len(inputs[2])
    np.testing.assert_allclose(crf.scale * crf.weights[:, : size - 1], weights, atol=2e-3)
    np.testing.assert_allclose(crf.transitions[:, :size], links, atol=2e-3, rtol=1e-6)


@pytest.mark.parametrize(("recall_margin", "found"), [(-3, []), (0, ["often"]), (4, ["seldom", "often"])])
def test_a_greater_recall_margin_finds_more_entities(recall_margin, found):
    """The loss is least with a word tagged if its odds of being an entity are over (1 + exp(-recall_margin)) / 2."""
    data = labelled(*["seldom/B-X", "often/O"] * 40, *["seldom/O", "often/B-X"] * 60)
    tagger = word_tagger(data, margin=0, recall_margin=recall_margin)
    assert [word for word in ("seldom", "often") if tagger.predict([Sentence([word])]) == [["B-X"]]] == found


@pytest.mark.parametrize(
    ("templates", "epochs", "rate", "dropout"),
    [(90, 12, 0.2, 0.35), (120, 20, 0.2, 0.35), (90, 3, 0.4, 0.35), (10, 12, 0.6, 0.35 / 9)],
)
def test_fewer_templates_or_epochs_mean_larger_steps_and_less_dropout(templates, epochs, rate, dropout):
    inputs = encoded(SPANS, *[0] * templates)
    default, given = (
        train_adagrad(*inputs, CrfSettings(epochs=epochs, **settings), 0)
        for settings in ({}, {"rate": rate, "dropout": dropout})
    )
    assert default.scale == pytest.approx(1 - dropout, abs=0.5 / templates + 1e-9)
    np.testing.assert_allclose(default.weights, given.weights, atol=1e-5)


@pytest.mark.parametrize(("dropout", "kept"), [(0.25, 3), (0.5, 2), (0.9, 1)])
def test_dropout_hides_a_share_of_each_tokens_attributes(dropout, kept):
    """Each word occurs once, so only the attributes that were shown at that one step have weights."""
    data = labelled(*(f"w{number}/{'ABC'[number % 3]}" for number in range(600)))
    examples, slots, states = encoded(data, 0, 0, 0, 0)
    crf = train_adagrad(examples, slots, states, CrfSettings(epochs=1, rate=0.1, dropout=dropout), 0)
    shown = crf.weights.any(axis=1)[examples.table.attributes(slots)[:, :4]]
    assert set(shown.sum(axis=1)) == {kept}
    assert shown.mean(axis=0) == pytest.approx([kept / 4] * 4, abs=0.1)
    assert crf.scale == kept / 4


def test_the_bias_is_never_hidden_and_so_never_scaled():
    inputs = encoded(labelled("a/B-X"), 0, 0)
    whole, half = (train_adagrad(*inputs, CrfSettings(epochs=1, dropout=dropout), 0) for dropout in (0, 0.5))
    assert whole.weights[0].any()
    assert half.scale * half.weights[0] == pytest.approx(whole.weights[0])


def test_the_seed_alone_decides_the_weights():
    first, again, other = (train_adagrad(*encoded(SPANS, 0), CrfSettings(), seed).weights for seed in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


def test_the_length_of_a_compiled_call_changes_no_weight(monkeypatch):
    parts, settings = encoded(PARTIAL, -1, 0, 1), CrfSettings(epochs=30, dropout=0.3)
    whole = train_adagrad(*parts, settings, 0)
    monkeypatch.setattr("lexitag.tagger.crf.adagrad._WORK_A_CALL", 1)
    in_pieces = train_adagrad(*parts, settings, 0)
    assert np.array_equal(whole.weights, in_pieces.weights)
    assert np.array_equal(whole.transitions, in_pieces.transitions)


def test_hundreds_of_tags_get_the_weights_of_adagrad_written_out():
    data = labelled(*(f"w{number % 7}/T{number}" for number in range(260)), "w1/T2 w2/T1")
    inputs, settings = encoded(data, 0), CrfSettings(epochs=1, rate=2, dropout=0)
    crf, (weights, links) = train_adagrad(*inputs, settings, 0), textbook(data, *inputs, settings)
    np.testing.assert_allclose(crf.scale * crf.weights[:, :259], weights, atol=2e-3)
    np.testing.assert_allclose(crf.transitions[:, :260], links, atol=2e-3)
