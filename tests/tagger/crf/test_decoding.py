import numpy as np
import pytest
from scipy.special import softmax
from seqeval.metrics.sequence_labeling import get_entities

from lexitag.data.text.labels import Scheme, convert
from lexitag.kernels.lanes import aligned_zeros, padded
from lexitag.tagger.crf.decoding import Crf, count_matches, masked, normalise_locally
from lexitag.tagger.crf.states import States
from tests.tagger.crf.small import encoded, labelled, path_scores


def test_the_search_counts_the_spans_that_seqeval_does():
    states, random = States.of(labelled("a/B-X b/B-Y")), np.random.default_rng(0)
    for _ in range(200):
        gold = random.choice(["O", "B-X", "I-X", "I-X", "I-Y"], (3, 5))
        found = np.where(random.random(gold.shape) < 0.8, gold, random.choice(["O", "B-X", "I-X"], gold.shape))
        gold, found = ([convert(labels, Scheme.IOB2) for labels in each.tolist()] for each in (gold, found))
        bounds = np.arange(0, 20, 5)
        arrays = states.numbers(found), states.numbers(gold), bounds[:-1], bounds[1:], states.continues, states.closes
        gold, found = set(get_entities(gold)), set(get_entities(found))
        assert count_matches(*arrays) == (len(gold & found), len(found))


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("types", [1, 4, 5])
def test_viterbi_and_span_probabilities_match_enumeration(types, local):
    examples, slots, states = encoded(labelled(*(f"a/B-{kind} b/O c/O" for kind in range(types))), 0)
    table, size = examples.subset([0]).table, len(states)
    for random in map(np.random.default_rng, range(8)):
        weights = aligned_zeros(slots.attribute_count, padded(size - 1))
        weights[:, : size - 1] = random.normal(size=(len(weights), size - 1))
        crf = Crf(states, weights, masked(random.normal(size=states.allowed.shape), states), 0.7, local=local)
        nodes = np.c_[0.7 * weights[table.attributes(slots)].sum(axis=1)[:, : size - 1], np.zeros(3)]
        paths, scores = path_scores(nodes, crf.transitions)
        path, rows = crf.decode(table, slots), table.token_rows()
        emissions = np.pad(nodes, [(0, 0), (0, padded(size) - size)]).astype(np.float32)
        if local:
            normalise_locally(emissions, 3, crf.local_links)
        path, lattice = path[rows], (emissions, table.bounds())
        if local:
            for t in (1, 2):
                scores -= np.log(np.exp(crf.transitions[:size, :size] + nodes[t]).sum(axis=1))[paths[:, t - 1]]
        else:
            assert crf.path_scores(*lattice, path).sum() == pytest.approx(scores.max(), abs=1e-4)
        best = paths[scores.argmax()]
        assert path.tolist() == crf.best_path(*lattice).tolist() == best.tolist()
        spans = np.cumsum(~states.continues[best])
        for temperature in (1, 2.5):
            shares = softmax(scores / temperature)
            expected = [shares[(paths == best)[:, spans == span].all(axis=1)].sum() for span in spans]
            assert crf.probabilities(*lattice, path, temperature) == pytest.approx(expected, abs=1e-4)
