import numpy as np
import pytest

import lexitag
from lexitag.building.building import Searched, build
from lexitag.building.planning import make_plan
from lexitag.data.splits import Splits
from lexitag.tagger.model import Model
from lexitag.teacher.settings import TrainingWithTeacher
from lexitag.training.budgets import megabytes
from lexitag.training.designs import Design, usual_designs
from lexitag.training.fitting import Fitter, fit_model
from tests import samples

TRAIN, DEV = samples.dataset(300, novel=0.5), samples.dataset(150, 1, novel=0.5)
LEXICON = samples.lexicon()


def plan_of(dev=DEV, **search):
    settings = TrainingWithTeacher.parse({"search": search, "network": {"epochs": 2, "weight": 1}})
    return make_plan(settings, Splits(TRAIN, dev) if dev else Splits(TRAIN))


@pytest.fixture(autouse=True)
def few_trainings(monkeypatch):
    monkeypatch.setattr("lexitag.search.whole_models._MOST_TRAININGS", 32)


def near_and_single(pool):
    cells = (each.cells for each in pool.templates)
    return tuple(place for place, own in enumerate(cells) if len(own) == 1 and abs(own[0].row) <= 1)


def test_a_design_is_fitted_as_it_says_and_as_it_is_stored(tmp_path):
    pool = (plan := plan_of()).pool(LEXICON)
    design = Design(near_and_single(pool), words=100, width=32, vectors=False, embeddings=20, share=0.02)
    tagger = Fitter(plan, pool, usual_designs(pool), 0.19).fit(design)
    model = Model.trained(tagger, TRAIN, plan.tokeniser)
    assert (len(tagger.lexicon), tagger.lexicon.vectors, tagger.network.width) == (100, None, 32)
    assert max(map(len, tagger.network.encoder.vocabularies.values())) == 20
    assert tagger.encoder.margin == 1 and all(len(each.cells) == 1 for each in tagger.encoder.templates)
    assert 0.01 < tagger.network_share(DEV.sentences) < 0.03 and megabytes(model) <= 0.2
    model.save(tmp_path / "model")
    assert lexitag.load(tmp_path / "model").predict_scored(DEV.sentences) == model.predict_scored(DEV.sentences)
    assert lexitag.evaluate(model, [DEV.sentences]).f1 > 0.9


def test_a_crf_from_the_shared_table_is_the_one_that_its_templates_train_alone():
    pool = (plan := plan_of()).pool(LEXICON)
    design = Design(near_and_single(pool), words=len(LEXICON), width=0)
    shared = Fitter(plan, pool, usual_designs(pool)).fit(design)
    alone = fit_model(plan, pool=pool.only(shared.encoder.templates)).tagger
    ours, theirs = (each.scorer(DEV.sentences).scores for each in (shared, alone))
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


@pytest.mark.parametrize("dev", [DEV, None])
def test_the_search_meets_a_speed_that_no_pruning_does_and_one_seed_gives_one_model(dev):
    pool = plan_of().pool(LEXICON)
    searched = Searched(pool.templates, usual_designs(pool)[:1])
    usual = build(plan_of(dev, max_size_mb=100, generations=0), LEXICON, searched=searched).tradeoffs
    wanted = {"min_speed": max(each.speed for each in usual) * 1.2}
    with pytest.raises(lexitag.LexitagError, match="no model fits"):
        build(plan_of(dev, generations=0, **wanted), LEXICON, searched=searched)
    first, second = (build(plan_of(dev, **wanted), LEXICON, searched=searched) for _ in range(2))
    assert first.chosen.speed >= wanted["min_speed"] and first.chosen.f1 > 0.9
    assert first.model.version == second.model.version
    assert (first.before_refit is None) == (dev is not None)


def test_a_budget_that_the_usual_model_meets_starts_no_search(monkeypatch):
    monkeypatch.setattr("lexitag.search.whole_models.WholeModelSearch", None)
    assert build(plan_of(max_size_mb=100), LEXICON).chosen.f1 > 0.9


def test_generations_limit_the_search(caplog):
    caplog.set_level("INFO", "lexitag")
    build(plan_of(max_size_mb=0.03, generations=1), LEXICON)
    assert [each.split(":")[0] for each in caplog.messages if "whole models" in each] == ["whole models, generation 1"]
