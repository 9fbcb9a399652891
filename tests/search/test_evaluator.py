import numpy as np
import pytest

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.search.evaluator import Evaluator, SparkEvaluator, Trial, balanced_partitions
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset
from lexitag.training.designs import Design
from tests.search.planted import BEFORE, WORD, after_a_title, pool_of


def evaluator_of(train, dev=None, folds=None):
    encoded = EncodedDataset.of(train, pool_of(train))
    dev = dev and encoded.encode(dev)
    return Evaluator(encoded.examples, dev, encoded.encoder.layout, encoded.states, CrfSettings(), 0, folds)


@pytest.mark.parametrize(
    ("design", "counts"),
    [(((BEFORE,), ()), (3, 3)), (((WORD,), ()), (3, 5)), (((WORD,), (("recall_margin", -4),)), (0, 0))],
)
def test_a_trial_has_its_own_templates_and_settings_and_is_scored_on_dev(design, counts):
    evaluator = evaluator_of(after_a_title(40), after_a_title(5))
    assert evaluator.counts(Trial("crf", Design(*design))) == counts


def test_a_fold_is_scored_by_a_model_that_has_not_seen_it():
    rows = [Sentence(["rose"], ["B-PER"])] * 20 + [Sentence(["rose"], ["B-LOC"])] * 10
    evaluator = evaluator_of(Dataset(rows, Scheme.IOB2), folds=np.repeat([0, 1], [20, 10]))
    first, second = (Trial("crf", Design((WORD,)), fold) for fold in (0, 1))
    assert (evaluator.counts(first), evaluator.counts(second)) == ((0, 20), (0, 10))
    path = evaluator.path(second)[evaluator.train.table.token_rows()]
    assert path.tolist() == [-1] * 20 + [evaluator.states.names.index("S-PER")] * 10


def test_a_race_stops_at_the_first_bar_that_it_misses():
    evaluator = evaluator_of(after_a_title(60), folds=np.repeat([0, 1, 2], 20))
    for bars, folds in (((0.6, 0.6), 3), ((0.6, 0.7), 2), ((0.7, 0.6), 1)):
        assert evaluator.race(Trial("crf", Design((WORD,)), bars=bars)) == [10, 20, 10] * folds
    assert evaluator.blocks(Trial("crf", Design((WORD,)), 1), 2) == [5, 10, 5] * 2


def test_results_come_back_in_the_trials_order_from_a_task_for_each_core(one_process):
    trials = [Trial("crf", Design(tuple(range(size)))) for size in (1, 90, 2, 3)]
    with SparkEvaluator(one_process, 100) as workers:
        assert workers.map(lambda shared, trial: shared + len(trial[1].templates), trials) == [101, 190, 102, 103]
        assert workers.map(max, []) == []
    assert [list(map(len, job)) for job in one_process.tasks] == [[1, 3]]
    assert [each.destroyed for each in one_process.broadcasts] == [True]


def test_the_costliest_goes_first_to_the_lightest_partition():
    assert balanced_partitions([2, 7, 3, 5, 1], 2) == [[1, 0], [3, 2, 4]]
    assert balanced_partitions([4], 8) == [[0]]
