import numpy as np
import pytest
from pymoo.indicators.hv import HV

from lexitag.search.chromosome import Chromosome
from lexitag.search.settings import SearchSettings
from lexitag.search.templates import TemplateSearch
from tests.search.planted import quality

WORTH = {3: 0.5, 11: 0.3, 17: 0.004}


def costs(templates):
    """Template 3 is slow, and template 11 large."""
    return 1 / (len(templates) + 30 * (3 in templates)), len(templates) + 30 * (11 in templates)


def searched(**given):
    """The finished search, and the designs that it asked about at each call."""
    settings, asked = SearchSettings(**{"objectives": "f1,templates", "patience": None} | given), []

    def evaluate(designs):
        asked.append(designs)
        scores = [
            sum(WORTH.get(template, 0) for template in each.templates) + dict(each.settings).get("rate", 0)
            for each in designs
        ]
        return [quality(each, each, each) for each in scores]

    search = TemplateSearch(Chromosome(20, [5], settings.tune or {}), evaluate, costs, settings, 0)
    assert list(search.generations()) == search.history
    return search, asked


def test_the_front_is_the_planted_one_and_no_mask_is_trained_twice():
    search, asked = searched(start="random")
    assert [each.templates for each in search.front] == [[3], [3, 11], [3, 11, 17]]
    assert sum(map(len, asked)) == len(set().union(*asked))


def test_three_objectives_keep_what_is_fast_and_what_is_small():
    search, _ = searched(objectives="f1,speed,size")
    assert {(3,), (11,), (3, 11), (3, 11, 17)} <= {tuple(each.templates) for each in search.front}
    assert all((each.speed, each.megabytes) == costs(each.templates) for each in search.candidates)


def test_the_history_describes_all_candidates_so_far():
    search, asked = searched(population=6, generations=3)
    assert [each.templates for each in asked[0][:2]] == [tuple(range(20)), (5,)]
    assert [(each.number, each.generation) for each in search.candidates] == list(
        enumerate((generation for generation, new in enumerate(asked, 1) for _ in new), 1)
    )
    assert [step.generation for step in search.history] == [1, 2, 3]
    for step in search.history:
        so_far = [each for each in search.candidates if each.generation <= step.generation]
        points = np.array([(1 - each.dev.f1, len(each.templates) / 21) for each in so_far])
        assert (step.trained, step.best_f1) == (len(so_far), pytest.approx(0.804))
        assert step.hypervolume == pytest.approx(HV(ref_point=np.ones(2))(points))


def test_one_objective_chooses_a_tuned_setting():
    search, _ = searched(objectives="recall", generations=4, tune={"rate": [0.01, 0.1, 0.05]})
    assert [each.settings for each in search.front] == [{"rate": 0.1}]


@pytest.mark.parametrize("patience", [1, 3])
def test_it_stops_after_so_many_generations_without_gain(patience):
    """The full set, in the first generation, has the best F1 that there is."""
    assert len(searched(objectives="f1", patience=patience)[0].history) == 1 + patience


def test_it_goes_on_while_it_gains():
    volumes = [step.hypervolume for step in searched(start="random", patience=2)[0].history]
    assert volumes[-1] - volumes[-3] < 0.005 <= volumes[-2] - volumes[-4]


def test_without_generations_the_full_set_is_the_front():
    search, asked = searched(generations=0)
    assert [(each.number, each.generation, len(each.templates)) for each in search.front] == [(1, 0, 20)]
    assert (len(asked), search.history) == (1, [])
