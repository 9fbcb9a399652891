from dataclasses import replace

import numpy as np

from lexitag.data.splits import Splits
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.folds import local_repetition
from lexitag.evaluation.intervals import prediction_interval
from lexitag.evaluation.scores import score_spans
from lexitag.training import estimating
from lexitag.training.estimating import estimated
from lexitag.training.inputs import Inputs
from lexitag.training.settings import Training
from lexitag.training.train import train_model
from tests import samples

LINEAR = Training.parse({"network": {"enabled": False}})


def test_few_labels_are_cross_validated_so_a_model_that_learns_by_heart_gets_no_credit():
    data, lot = samples.dataset(200, novel=0.5), np.random.default_rng(0)
    for each in data.sentences:  # the types cannot be learned, but the made-up names can be remembered
        kind = lot.choice(["X", "Y"])
        each.labels = [label if label == "O" else f"{label[0]}-{kind}" for label in each.labels]
    trained = train_model(Inputs(LINEAR, Splits(data)))
    estimate = estimated(trained.judged, trained.splits, LINEAR)
    assert estimate.is_cross_validated and len(estimate.pairs) == 200
    assert estimate.interval.low < 0.5 < estimate.interval.high < 0.7


def test_the_interval_reaches_lower_where_nearby_sentences_repeat_their_names():
    lot, data = np.random.default_rng(0), samples.dataset(0)
    for topic in range(40):
        data.sentences += [Sentence(["we", "met", f"name{topic}"], ["O", "O", "B-X"]) for _ in range(5)]
    shuffled, marked = (
        data.subset(lot.permutation(200)),
        [replace(each, document=n // 5) for n, each in enumerate(data.sentences)],
    )
    assert local_repetition(data) == 1 and local_repetition(shuffled) < 0.1
    assert local_repetition(replace(data, sentences=marked)) == 0
    lows = [
        estimated(each.judged, each.splits, LINEAR).interval.low
        for own in (data, shuffled)
        for each in [train_model(Inputs(LINEAR, Splits(own)))]
    ]
    assert lows[0] < 0.5 and lows[1] > 0.85


def test_no_dev_sentence_is_tagged_with_weights_that_were_fitted_on_it(monkeypatch):
    splits, seen = Splits(samples.dataset(50), samples.dataset(40, 1)), []
    model, fit, pairs = train_model(Inputs(LINEAR, splits)).model, estimating.fitted_weights, estimating.entity_pairs

    def noting(function):
        return lambda first, data, *rest: seen.append(set(map(id, data.sentences))) or function(first, data, *rest)

    monkeypatch.setattr(estimating, "fitted_weights", noting(fit))
    monkeypatch.setattr(estimating, "entity_pairs", noting(pairs))
    assert not estimated(model, splits, LINEAR).is_cross_validated
    assert all(fitted.isdisjoint(scored) for fitted, scored in zip(seen[::2], seen[1::2], strict=True))
    assert set().union(*seen[1::2]) == set(map(id, splits.dev.sentences))


def test_the_interval_holds_a_fresh_samples_f1_though_mistakes_come_in_passages():
    lot, passages, one = np.random.default_rng(0), np.arange(300) // 10, Span(0, 1, "X")

    def sample():
        rights = lot.random(300) < lot.beta(3, 1, 30)[passages]
        return score_spans(([one], [one if right else one._replace(label="Y")]) for right in rights)

    trials = [(sample(), sample().f1) for _ in range(100)]
    held = [low <= fresh <= high for own, fresh in trials for low, high in [prediction_interval(own, passages)]]
    assert 0.9 <= np.mean(held) < 1
