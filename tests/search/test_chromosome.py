from itertools import product

import numpy as np
import pytest

from lexitag.search.chromosome import Chromosome
from lexitag.tagger.features.lexical import FAMILIES, family_of
from lexitag.tagger.features.pool import Pool
from lexitag.training.designs import Design
from tests import samples

TUNED = Chromosome(3, tuned={"rate": [0.1, 0.2, 0.3], "l2": [7], "epochs": [4, 5]})


def test_bits_name_templates_and_then_each_setting_in_gray_code():
    found = TUNED.design(np.array([1, 0, 1, 1, 1, 1], bool))
    assert found == Design((0, 2), (("rate", 0.3), ("l2", 7), ("epochs", 5)))
    assert TUNED.seed == Design((0, 1, 2))


def test_repair_changes_only_empty_masks_and_codes_past_the_last_value():
    rows = np.array(list(product([False, True], repeat=6)))
    for before, after in zip(rows.tolist(), TUNED.repair(rows, np.random.default_rng(0)).tolist(), strict=True):
        assert after[:3] == before[:3] if any(before[:3]) else sum(after[:3]) == 1
        assert after[3:5] == ([False, False] if before[3:5] == [True, False] else before[3:5])
        assert after[5] == before[5]
    assert not rows[0].any()


def test_a_random_start_tosses_a_coin_for_each_bit():
    rows = TUNED.first_generation(2000, False, np.random.default_rng(0))
    assert rows.mean(axis=0) == pytest.approx([0.5] * 6, abs=0.04)


GROUPED = Chromosome(4, [0, 1], {"margin": [2, 3, 4]}, {"margin": 3}, additions=[2, 3], parts=[{1}, {3}])


def test_one_bit_stands_for_a_group_of_additions_and_the_projects_own_setting_is_no_change():
    found = GROUPED.design(np.array([1, 0, 1, 1, 0, 1, 0, 1], bool))
    assert found == Design((0, 2, 3, 6, 7, 8))
    assert GROUPED.changes(found) == [range(1, 2), range(6, 9)]
    assert GROUPED.changed([("margin", 2), *GROUPED.changes(found), ("margin", 4)]) == Design(
        found[0], (("margin", 4),)
    )


def test_a_seeded_start_has_the_baselines_and_then_the_seed_with_additions_or_parts_of_it():
    rows = GROUPED.repair(GROUPED.first_generation(900, True, np.random.default_rng(0)), np.random.default_rng(0))
    baselines = [(0, 1, 2, 3), (0, 1), (0, 2, 3), (0, 1, 2), (0, 2), (0,)]
    assert list(map(GROUPED.design, rows[:6])) == GROUPED.baselines == list(map(Design, baselines))
    assert rows[7::3, :6].mean(axis=0) == pytest.approx([1, 1, 1, 1, 0.3, 0.3], abs=0.06)
    assert rows[6::6, :6].mean(axis=0) == pytest.approx([1, 1, 0.5, 0.5, 0, 0], abs=0.1)


def test_the_default_pool_has_a_few_hundred_templates_and_a_baseline_without_each_part_of_the_lexicon():
    pool = Pool.of(samples.dataset(20), samples.lexicon())
    chromosome, wide = Chromosome.of(pool, {}, {}), pool.widened().templates
    assert len(set(wide)) == len(wide) == chromosome.pool_size > 200
    assert wide[: chromosome.seed_size] == list(pool.templates)
    columns = [{name for place in each.templates for _, name in wide[place].cells} for each in chromosome.baselines]
    families = [set(map(family_of, names & pool.columns.lexical.keys())) for names in columns]
    assert all(set(FAMILIES) - {family} in families for family in FAMILIES) and set() in families
