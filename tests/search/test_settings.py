import pytest

from lexitag.errors import LexitagError
from lexitag.search.settings import EnsembleSettings, SearchSettings
from lexitag.tagger.crf.settings import CrfSettings


@pytest.mark.parametrize(
    ("objectives", "measure"),
    [("F1, templates", "f1"), (["templates", "Recall"], "recall"), ("precision,recall", "f1"), ("templates", "f1")],
)
def test_best_means_the_one_score_among_the_objectives_or_else_f1(objectives, measure):
    assert SearchSettings(objectives=objectives).measure == measure


def test_tuned_values_are_parsed_sorted_by_name_and_kept_once():
    tune = SearchSettings(tune={"rate": [0.2, 0.1, 0.2], "epochs": [3]}).tune
    assert list(tune.items()) == [("epochs", [3]), ("rate", [0.2, 0.1])]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"objectives": "f1,f1"}, "must differ"),
        ({"objectives": []}, "objectives"),
        ({"objectives": "f1,recall,templates,size"}, "objectives"),
        ({"tune": {"rate": []}}, "at least one value"),
        ({"tune": {"rate": [-1]}}, "rate"),
        ({"member": 1, "choose": "knee"}, "not both"),
    ],
)
def test_a_contradiction_is_refused(given, message):
    with pytest.raises(LexitagError, match=message):
        SearchSettings.parse(given, "search")


@pytest.mark.parametrize(
    ("section", "name", "least"),
    [
        *((SearchSettings, name, 0) for name in ("generations", "crossover", "mutation", "finalists", "within")),
        *((SearchSettings, name, 1) for name in ("patience", "sample", "epochs", "member")),
        *((section, name, 2) for section in (SearchSettings, EnsembleSettings) for name in ("population", "folds")),
        (EnsembleSettings, "crfs", 0),
        (EnsembleSettings, "generations", 1),
    ],
)
def test_the_least_value_that_makes_sense_is_the_least_allowed(section, name, least):
    assert getattr(section.parse({name: least}, "project"), name) == least
    with pytest.raises(LexitagError, match=name):
        section.parse({name: least - 1}, "project")


def test_by_default_the_search_tunes_only_what_the_project_leaves_open():
    assert list(SearchSettings().tuned("crf", CrfSettings(margin=3))) == ["recall_margin", "sharing"]
    assert (
        SearchSettings().tuned("svm", CrfSettings()) == SearchSettings().tuned("crf", CrfSettings(engine="lbfgs")) == {}
    )
    assert SearchSettings(tune={}).tuned("crf", CrfSettings()) == {}


def test_candidates_have_the_models_engine_unless_the_search_names_another():
    crf = CrfSettings(engine="lbfgs", l2=2)
    assert SearchSettings().trainer(crf) == crf
    assert SearchSettings(engine="compiled").trainer(crf) == CrfSettings(l2=2)
