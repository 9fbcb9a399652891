from collections import Counter

import numpy as np
import pytest

from lexitag.data.text.labels import spans_of
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.network.batching import DropoutMasks, gathered, shuffled_batches, swapped_entities
from tests import samples


def test_swapping_keeps_each_sentences_frame_and_uses_whole_entities_of_the_same_type():
    data = samples.dataset(200)
    states, words = States.of(data), np.array([token for each in data.sentences for token in each.tokens])
    gold, bounds = states.numbers(data.labels), np.cumsum([0, *map(len, data.sentences)])
    places, new_bounds = swapped_entities(gold, bounds, states, 0.4, np.random.default_rng(0))

    def names(tokens, labels):
        return [(label, *tokens[start:end]) for start, end, label in spans_of(labels)]

    known, changed = {name for each in data.sentences for name in names(each.tokens, each.labels)}, []
    for old, new in zip(data.sentences, np.split(places, new_bounds[1:-1]), strict=True):
        tokens, labels = words[new], states.written[gold[new]]
        assert tokens[labels == "O"].tolist() == np.array(old.tokens)[np.array(old.labels) == "O"].tolist()
        pairs = list(zip(names(old.tokens, old.labels), names(tokens, labels), strict=True))
        assert all(after in known and after[0] == before[0] for before, after in pairs)
        changed += [before != after for before, after in pairs]
    assert np.mean(changed) == pytest.approx(0.4, abs=0.08)


def test_an_entity_with_an_uncertain_token_is_neither_swapped_nor_used():
    data = samples.dataset(200)
    for each in data.sentences[::2]:
        each.possible = {n: {label: 0.5, "O": 0.5} for n, label in enumerate(each.labels) if label == "I-PER"}
    states, bounds = States.of(data), np.cumsum([0, *map(len, data.sentences)])
    rows = Supervision.of(data.sentences, states).rows
    places, _ = swapped_entities(rows, bounds, states, 1.0, np.random.default_rng(0))
    uncertain = np.flatnonzero(rows >= len(states))
    assert len(uncertain) > 20 and places[np.isin(places, uncertain)].tolist() == uncertain.tolist()


def test_an_epochs_batches_hold_each_sentence_once():
    bounds = np.cumsum([0, *np.random.default_rng(0).integers(1, 30, 200)])
    batches = [gathered(bounds, each) for each in shuffled_batches(np.diff(bounds), 100, np.random.default_rng(1))]
    found = Counter(tuple(each) for places, ends in batches for each in np.split(places, ends[1:-1]))
    assert found == Counter(map(tuple, np.split(np.arange(bounds[-1]), bounds[1:-1])))
    assert all(70 < len(places) < 130 for places, _ in sorted(batches, key=lambda each: len(each[0]))[1:])


@pytest.mark.parametrize("rows", [500, 20_000])
def test_dropout_keeps_the_mean(rows):
    mask = DropoutMasks(0.25, np.random.default_rng(0)).draw(rows, 64)
    assert (mask.shape, mask.mean(), np.mean(mask == 0)) == (
        (rows, 64),
        *(pytest.approx(x, 0.04) for x in (1, 0.25)),
    )
