import pytest

from lexitag.search.racing import Racing
from lexitag.training.designs import Design

SEED, SMALL = Design((0, 1, 2)), Design((0,))
RIGHT = {SEED: [80, 60, 70], SMALL: [50, 50, 50]}


def raced(templates, right):
    """The score of a candidate that gets so many of each fold's hundred entities right, and its bars."""
    design, asked = Design(templates), {}

    def race(entries):
        asked.update(entries)
        return [[n for count in RIGHT.get(each, right) for n in (count, 100, 100)] for each, _ in entries]

    (found,) = Racing(race, [SEED, SMALL], lambda each: [len(each.templates)], 3, "f1")([design])
    return found.f1, asked[design]


def test_a_candidate_must_keep_up_with_the_baselines_that_cost_no_more():
    assert raced((0, 1, 2, 3), [90, 90, 90]) == (pytest.approx(0.9), pytest.approx((0.799, 0.699)))
    assert raced((0, 1), [60, 60, 60])[1] == pytest.approx((0.499, 0.499))
    assert raced(SEED.templates, [])[1] == (0, 0)


def test_one_that_stops_early_keeps_its_distance_from_the_seed():
    assert raced((0, 1, 2, 3), [75])[0] == pytest.approx(0.65)
    assert raced((0, 1, 2, 3), [80, 50])[0] == pytest.approx(0.65)
    assert raced((0, 1, 2, 3), [0])[0] == 0
