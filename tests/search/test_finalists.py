import numpy as np
import pytest

from lexitag.search.chromosome import Chromosome
from lexitag.search.finalists import finalists
from lexitag.search.selection import Candidate, Quality, Selection
from lexitag.search.settings import SearchSettings
from lexitag.training.designs import Design
from tests.search.planted import candidate

CHROMOSOME = Chromosome(5, additions=[1] * 8)
SEED = candidate(1, range(5), 0.8, speed=1, megabytes=9)


def test_the_seed_the_best_and_the_cheapest_that_lose_ever_more():
    front = [
        candidate(2, [0], 0.81, speed=1, megabytes=8),
        candidate(3, [1], 0.80, speed=1, megabytes=7),
        candidate(4, [2], 0.799, speed=1, megabytes=6),
        candidate(5, [3], 0.7985, speed=2, megabytes=7),
        candidate(6, [4], 0.79, speed=2, megabytes=2),
    ]
    found = finalists([SEED], front, CHROMOSOME, SearchSettings(finalists=4))
    assert [each.templates for each in found] == [(0, 1, 2, 3, 4), (0,), (1,), (3,), (4,)]


def test_changes_that_help_are_found_under_noise_and_put_together():
    """Additions 5 and 9 add 0.3 points each and the others cost 0.1. No candidate has just those two."""
    random, tried = np.random.default_rng(0), [SEED]
    for added in random.random((300, 8)) < 0.4:
        extra = (5 + np.flatnonzero(added)).tolist()
        f1 = 0.8 + sum(0.003 if each in (5, 9) else -0.001 for each in extra) + random.normal(0, 0.002)
        tried += [candidate(len(tried) + 1, [*range(5), *extra], f1)] * (extra != [5, 9])
    assert finalists(tried, [SEED], CHROMOSOME, SearchSettings())[1] == Design((*range(5), 5, 9))


@pytest.mark.parametrize("given", [{"finalists": 0}, {"generations": 0}])
def test_there_may_be_none(given):
    assert finalists([SEED], [SEED], CHROMOSOME, SearchSettings(**given)) == []


def test_a_finalist_that_wins_every_fold_is_not_chosen_if_it_loses_on_the_sentences_that_tune():
    def finalist(number, right, right_on_dev):
        blocks = [count for block in range(20) for count in (right + block % 2, 50, 50)]
        scores = {"held_out": Quality.of_blocks(blocks), "tuning": Quality.of(right_on_dev, 100, 100)}
        own = {"number": number, "generation": 1, "templates": list(range(number)), "settings": {}}
        return Candidate(**own, dev=scores["held_out"], blocks=blocks, **scores)

    def chosen(*finalists):
        lists = {"pool": [], "front": [], "history": [], "cloud": []}
        return Selection(**lists, objectives=["f1", "size"], finalists=finalists).choose(SearchSettings()).number

    assert chosen(finalist(1, 30, 80), finalist(2, 40, 80)) == 2
    assert chosen(finalist(1, 30, 80), finalist(2, 40, 79)) == 1
