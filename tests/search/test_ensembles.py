from dataclasses import replace

import pytest

from lexitag.search.ensembles import Ensemble
from lexitag.search.settings import EnsembleSettings
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.tagger import ScorerWeights
from lexitag.tagger.crf.training import train_tagger
from lexitag.training.designs import Design
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from tests.search.planted import AFTER, BEFORE, WORD, after_a_title, pool_of


def built(spark, templates, linear, **scorers):
    data, settings = after_a_title(48), EnsembleSettings(linear=linear, vote="members", population=2, generations=1)
    designs = [Design((each,)) for each in templates]
    single = replace(train_tagger("crf", data, pool_of(data), CrfSettings()), **scorers)
    ensemble = Ensemble(spark, designs, settings)
    return ensemble.fit(Plan.of(Training(), data, data), pool_of(data), single), ensemble.results["votes out of fold"]


def test_the_one_member_that_is_right_out_of_fold_is_kept(one_process):
    """The other two take every rose for a name, which has precision 1/2 and recall 1."""
    ensemble, scores = built(one_process, [WORD, BEFORE, AFTER], [])
    assert scores == {"majority": 66.67, "F-weighted": 66.67, "searched": 100}
    assert [list(map(str, each.encoder.templates)) for each in ensemble.members] == [["%x[-1,0]"]]
    assert ensemble.predict(after_a_title(2).sentences) == after_a_title(2).labels


def test_a_linear_member_takes_the_first_designs_templates(one_process):
    ensemble, scores = built(one_process, [BEFORE, WORD], ["maxent"])
    assert scores["majority"] == 100
    members = [(each.kind, *map(str, each.encoder.templates)) for each in ensemble.members]
    assert members == [("crf", "%x[-1,0]"), ("crf", "%x[0,0]"), ("maxent", "%x[-1,0]")]


@pytest.mark.parametrize("weights", [ScorerWeights(), ScorerWeights(0, 3.0)])
def test_crf_members_take_the_single_models_scorers_if_it_has_any(one_process, weights):
    members = built(one_process, [BEFORE, WORD], ["maxent"], weights=weights, calibration=(0.5, 0.5))[0].members
    assert [each.weights for each in members] == [weights, weights, ScorerWeights()]
    assert [each.calibration == (0.5, 0.5) for each in members] == [any(weights), any(weights), False]
