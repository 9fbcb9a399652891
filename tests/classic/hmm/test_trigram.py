from itertools import product

import numpy as np
import pytest

from lexitag.classic.hmm.corpus import SentenceBatch
from lexitag.evaluation.predicting import evaluate
from tests import samples
from tests.classic.hmm.small import trained


@pytest.mark.parametrize("kind", ["hmm", "contextual-hmm"])
def test_second_order_trellis_matches_enumeration(kind):
    model, words = trained(kind, samples.tagged(12)).tagger, ["saw", "can", "zebra", "saw"]
    batch, edge = SentenceBatch.of([words], model.symbols), len(model.tags)
    paths, weights = list(product(*(model.emissions[[symbol]].indices for symbol in batch.symbols))), []
    for path in paths:
        tags = [edge, edge, *path, edge]
        weight = np.prod([model.transitions[tuple(tags[t : t + 3])] for t in range(5)])
        for t, symbol in enumerate(batch.symbols):
            emitted = np.array([model.emissions[symbol, path[t]]])
            around = np.array([np.ravel_multi_index(tags[t + 1 : t + 4], model.transitions.shape)])
            weight *= (
                model.contexts.probabilities(np.array([symbol]), around, emitted) if model.contexts else emitted
            )[0]
        weights.append(weight)
    paths, weights = np.array(paths), np.array(weights)
    best, (states, probabilities) = paths[weights.argmax()], model.decode([["the"], words])
    assert len(paths) > 8
    assert model.trellis(batch)[0].posteriors().log_likelihood == pytest.approx(np.log(weights.sum()))
    assert states[1:].tolist() == best.tolist()
    assert probabilities[1:] == pytest.approx(weights @ (paths == best) / weights.sum())


def test_trigram_distributions_sum_to_one():
    model = trained("contextual-hmm", samples.tagged(40)).tagger
    assert model.transitions.sum(axis=-1) == pytest.approx(1)
    symbols = np.arange(len(model.symbols))
    for a, b, c in product(range(len(model.tags)), repeat=3):
        around = np.full(len(symbols), np.ravel_multi_index((a, b, c), model.transitions.shape))
        assert model.contexts.probabilities(symbols, around, model.emissions.toarray()[:, b]).sum() == pytest.approx(1)


def test_context_beats_the_commonest_tag():
    train, test = samples.tagged(200), samples.tagged(100, 1)
    assert evaluate(trained("hmm", train, baseline=True), test).accuracy < 0.95
    assert evaluate(trained("hmm", train), test).accuracy == 1
