import numpy as np

from lexitag.storage.model_folder import megabytes_of
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.training.pruning import LEVELS, Pruner
from tests import samples


def test_each_level_keeps_less_than_the_one_before():
    words, embeddings, least_weights = np.diff(LEVELS, axis=0).T
    assert (words[1:] < 0).all() and (embeddings < 0).all() and (least_weights > 0).all()


def test_a_level_drops_the_attributes_whose_weights_are_all_small():
    data = samples.dataset(300, novel=0.3)
    tagger = train_tagger("crf", data, Pool.of(data), CrfSettings())
    largest = np.abs(tagger.crf.weights[tagger.crf.rows[1:]].astype(int)).max(axis=1) * tagger.crf.scale
    whole, *pruned = Pruner(None).ladder(tagger)
    assert whole is tagger
    assert [np.count_nonzero(each.crf.rows[1:]) for each in pruned] == [
        (largest >= level.least_weight).sum() for level in LEVELS
    ]
    assert megabytes_of(pruned[-1].to_state_dict()) < megabytes_of(tagger.to_state_dict()) / 2
