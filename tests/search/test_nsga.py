from itertools import islice

import numpy as np
import pytest

from lexitag.search.nsga import Breeding, bits_of, evolve, numbers_of


def test_the_gray_code_of_three_bits():
    codes = ["000", "001", "011", "010", "110", "111", "101", "100"]
    bits = np.array([[bit == "1" for bit in code] for code in codes])
    assert bits_of(np.arange(8), 3).tolist() == bits.tolist()
    assert numbers_of(bits).tolist() == list(range(8))


def bred(first, breeding, generations, repair=lambda rows, _: rows, seed=0):
    """The numbers that `evolve` yields, and the rows that it scores. A row costs its share of ones."""
    scored = []

    def costs(rows):
        scored.append(rows.copy())
        return rows.mean(axis=1, keepdims=True)

    return list(islice(evolve(first, costs, 1, repair, breeding, seed), generations)), scored


def test_the_cheapest_allowed_row_is_found_and_the_seed_decides_the_way():
    first, allowed = np.random.default_rng(0).random((10, 12)) < 0.5, np.arange(12) == 3
    runs = [bred(first, Breeding(10), 12, lambda rows, _: rows | allowed, seed) for seed in (1, 1, 2)]
    once, again, other = (np.vstack(scored).tolist() for _, scored in runs)
    assert runs[0][0] == list(range(1, 13))
    assert min(once, key=sum) == allowed.tolist()
    assert once == again != other


@pytest.mark.parametrize("mutation", [0.2, 0.4])
def test_without_crossover_the_given_share_of_bits_flips(mutation):
    _, scored = bred(np.eye(10, 500, dtype=bool), Breeding(10, 0, mutation), 2)
    assert scored[1].mean() == pytest.approx(mutation, abs=0.03)


def test_no_row_is_scored_twice_in_a_generation_and_it_ends_when_none_is_new():
    numbers, scored = bred(np.array([[True], [False], [True]]), Breeding(3), 5)
    assert (numbers, scored[0].tolist()) == ([1], [[True], [False]])
