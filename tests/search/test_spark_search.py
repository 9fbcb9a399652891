from dataclasses import replace

import pytest

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.search.settings import SearchSettings
from lexitag.search.spark_search import SparkSearch
from lexitag.tagger.crf.settings import CrfSettings
from tests.search.planted import BEFORE, after_a_title, pool_of, quality

TRAIN = after_a_title(60)
MISLEADING_DEV = Dataset([Sentence(["a", "rose", "."], ["O", "B-PER", "O"])] * 4, Scheme.IOB2)


def run(spark, counts, train=TRAIN, save=lambda candidates: None, **given):
    settings = SearchSettings(**{"population": 4, "generations": 2, "tune": {}} | given)
    search = SparkSearch(spark, "crf", pool_of(TRAIN), CrfSettings(), settings, 0, counts, save)
    return search.run(train, MISLEADING_DEV)


def test_cross_validation_overrules_a_misleading_dev_set(one_process):
    """Without the word before, every rose is taken for a name: right on all of dev, and on half of the training set."""
    selection, candidates = run(one_process, {}, score_on="dev", objectives="f1,templates")
    blind, seeing = quality(2 / 3, 0.5, 1), quality(1, 1, 1)
    for each in candidates:
        assert each.dev == (quality(0) if BEFORE in each.templates else seeing)
    for each in selection.finalists:
        assert each.held_out == (seeing if BEFORE in each.templates else blind)
    assert [BEFORE in each.templates for each in selection.front] == [False]
    assert BEFORE in selection.choose(SearchSettings()).templates
    assert selection.cloud == [(len(each.templates), *[each.dev.f1] * 3) for each in candidates]


def test_by_default_dev_plays_no_part_in_the_generations(one_process):
    selection, candidates = run(one_process, {})
    assert all((each.dev.f1 > 0.9) == (BEFORE in each.templates) for each in candidates)
    assert selection.choose(SearchSettings()).templates == [BEFORE]


def test_a_template_that_only_the_additions_hold_is_taken_if_dev_bears_it_out(one_process):
    narrow = pool_of(TRAIN)
    pool = replace(narrow, templates=narrow.templates[:1], additions=[narrow.templates[2:], narrow.templates[1:2]])
    for generations, dev, found in ((3, after_a_title(12), True), (0, TRAIN, False), (3, MISLEADING_DEV, False)):
        settings = SearchSettings(population=8, generations=generations)
        selection, _ = SparkSearch(one_process, "crf", pool, CrfSettings(), settings, 0, {}).run(TRAIN, dev)
        assert ("%x[-1,0]" in selection.templates(selection.choose(settings))) == found


def test_candidates_train_briefly_on_a_sample_and_finalists_fully_on_all(one_process):
    run(one_process, {}, sample=30, epochs=2, folds=4)
    quick, full = (each.value for each in one_process.broadcasts)
    assert [(len(each.train.table.starts), each.settings.epochs) for each in (quick, full)] == [(10, 2), (60, 12)]
    assert set(full.folds) == {trial.fold for task in one_process.tasks[-2] for _, trial in task} == {0, 1, 2, 3}


def test_a_search_is_saved_at_each_step_and_replayed_without_training(one_process):
    counts, saved = {}, []
    first = run(
        one_process, counts, score_on="dev", save=lambda candidates: saved.append((len(candidates), len(counts)))
    )
    trained = [step.trained for step in first[0].history]
    assert saved == [*zip(trained, trained, strict=True), (0, len(first[1]) + (3 + 1) * len(first[0].finalists))]
    one_process.tasks.clear()
    assert run(one_process, counts, score_on="dev") == first
    assert one_process.tasks == []


@pytest.mark.parametrize(
    ("sentences", "given", "any_finalists"), [(1, {}, False), (2, {}, True), (9, {"finalists": 0}, False)]
)
def test_cross_validation_needs_finalists_and_two_sentences(one_process, sentences, given, any_finalists):
    assert bool(run(one_process, {}, after_a_title(sentences), **given)[0].finalists) == any_finalists
