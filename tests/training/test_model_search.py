from dataclasses import replace

import numpy as np
import pytest

import lexitag
from lexitag.data.splits import Splits
from lexitag.training.budgets import megabytes
from lexitag.training.designs import FAR, JOINED, NEAR_AFFIXES, Builder, Design
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.settings import Training
from lexitag.training.train import train_model, usual_recipes
from tests import samples

TRAIN, DEV = samples.dataset(300, novel=0.5), samples.dataset(150, 1, novel=0.5)


def inputs_of(dev=DEV, **search):
    settings = Training.parse({"search": search, "network": {"epochs": 2, "weight": 1}})
    inputs = Inputs(settings, Splits(TRAIN, dev) if dev else Splits(TRAIN), samples.lexicon())
    return replace(inputs, pool=inputs.chosen_pool())


@pytest.fixture(autouse=True)
def few_trainings(monkeypatch):
    monkeypatch.setattr("lexitag.training.model_search._MOST_TRAININGS", 32)


def test_a_design_is_built_as_it_says_and_as_it_is_stored(tmp_path):
    inputs = inputs_of()
    builder = Builder(inputs, usual_recipes(inputs.pool), 0.2, fit_model(inputs))
    model = builder.model(Design(0, frozenset([FAR, JOINED, NEAR_AFFIXES]), 100, 32, False, 20, 0.02))
    tagger = model.tagger
    assert (len(tagger.lexicon), tagger.lexicon.vectors, tagger.network.width) == (100, None, 32)
    assert max(map(len, tagger.network.encoder.vocabularies.values())) == 20
    assert tagger.encoder.margin == 1 and all(len(each.cells) == 1 for each in tagger.encoder.templates)
    assert 0.01 < tagger.network_share(DEV.sentences) < 0.03 and megabytes(model) <= 0.2
    model.save(tmp_path / "model")
    assert lexitag.load(tmp_path / "model").predict_scored(DEV.sentences) == model.predict_scored(DEV.sentences)
    assert lexitag.evaluate(model, [DEV.sentences]).f1 > 0.9


def test_a_designs_crf_is_the_one_that_its_templates_train_alone():
    inputs = inputs_of()
    builder, design = Builder(inputs, usual_recipes(inputs.pool), 100, fit_model(inputs)), Design(1, frozenset([FAR]))
    linear = Training.parse({"network": {"enabled": False}})
    alone = fit_model(replace(inputs, settings=linear, pool=inputs.pool.only(builder.templates(design))))
    ours, theirs = (each.tagger.scorer(DEV.sentences).scores for each in (builder.model(design), alone))
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("dev", [DEV, None])
def test_the_search_meets_a_speed_that_no_pruning_does_and_one_seed_gives_one_model(dev):
    recipes = usual_recipes(inputs_of().pool)[:1]
    usual = train_model(inputs_of(dev, max_size_mb=100, generations=0), recipes).options
    wanted = {"min_speed": max(each.speed for each in usual) * 1.2}
    with pytest.raises(lexitag.LexitagError, match="no model fits"):
        train_model(inputs_of(dev, generations=0, **wanted), recipes)
    first, second = (train_model(inputs_of(dev, **wanted), recipes) for _ in range(2))
    assert first.chosen.model == -1 and first.chosen.speed >= wanted["min_speed"] and first.chosen.f1 > 0.9
    assert first.model.version == second.model.version
    assert (first.before_refit is None) == (dev is not None)


def test_a_budget_that_the_usual_model_meets_starts_no_search(monkeypatch):
    monkeypatch.setattr("lexitag.training.model_search.ModelSearch", None)
    assert train_model(inputs_of(max_size_mb=100)).chosen.model >= 0
