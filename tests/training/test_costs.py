import pytest

from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset, train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.features.templates import Template
from lexitag.training.costs import CostModel, tagging_time
from tests import samples

DATA = samples.dataset(600, novel=0.5)
POOL = Pool.of(DATA, samples.lexicon())


def time_of(*templates, states=9, width=0, share=1.0):
    return tagging_time(POOL.columns, list(map(Template.parse, templates)), states, width, share)


def test_work_at_each_token_costs_more_than_work_for_each_word():
    word, joined = "%x[0,0]", "%x[0,0]/%x[1,0]"
    assert time_of(word) < time_of(word, "%x[1,0]") < time_of(word, "%x[0,lower]") < time_of(word, joined)
    assert time_of(word, joined) < time_of("%x[0,frequency]", joined) < time_of("%x[0,class]", joined)
    assert time_of(word) < time_of(word, states=49) < time_of(word, width=32) < time_of(word, width=128)
    assert time_of(word) < time_of(word, width=128, share=0) < time_of(word, width=128, share=0.5)


def test_sizes_are_near_those_of_trained_models():
    encoder, states, _ = EncodedDataset.of(DATA, POOL)
    model = CostModel(encoder, len(states), tagging_time(POOL.columns, POOL.templates, len(states)))
    for positions in (range(len(POOL.templates)), POOL.core, range(3)):
        tagger = train_tagger("crf", DATA, POOL.only(POOL.templates[each] for each in positions), CrfSettings())
        stored = sum(array.nbytes for array in tagger.to_state_dict().arrays.values())
        assert 1e6 * model.megabytes(positions) - 8000 == pytest.approx(stored, rel=0.5)
    assert model.speed(range(len(POOL.templates))) == 1 < model.speed(POOL.core)


def test_a_size_counts_each_value_once_and_its_weights_at_each_offset():
    encoder, states, _ = EncodedDataset.of(DATA, POOL.only(map(Template.parse, ["%x[0,0]", "%x[1,0]"])))
    (values,), model = map(len, encoder.vocabularies.values()), CostModel(encoder, len(states), 1.0, growth=1000)
    keys, weights = (values * size * 1000**0.85 / 1e6 for size in (8 * 0.8, (len(states) - 1) * 0.65))
    assert [model.megabytes([0]), model.megabytes([0, 1])] == pytest.approx(
        [0.008 + keys + n * weights for n in (1, 2)], abs=1e-3
    )
