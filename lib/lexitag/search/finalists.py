"""Picks the finalists to score again. The search's own scores are optimistic, since it selected on those scores."""

from math import prod

import numpy as np

from lexitag.search.chromosome import Chromosome
from lexitag.search.selection import Candidate, cost_of, ranked
from lexitag.search.settings import SearchSettings
from lexitag.training.designs import Design

_NEAR = 0.015
_RIDGE = 4.0
_LEAST_EFFECT = 0.0005
_LOSSES = (0.0, 0.002, 0.004, 0.008, 0.016, 0.032)
"""How far below the seed's score the cheap finalists may be."""


def finalists(
    candidates: list[Candidate], front: list[Candidate], chromosome: Chromosome, settings: SearchSettings
) -> list[Design]:
    """Return the seed, the best candidate, the seed with all helpful changes, and the cheapest at each of `_LOSSES`."""
    if not settings.finalists or not settings.generations:
        return []
    members, measure = ranked(front, settings.measure), settings.measure
    seed = next((each for each in candidates if each.design == chromosome.seed), members[0])
    picked = [members[0].design, _with_helpful_changes(candidates, seed, chromosome, measure)]
    for loss in _LOSSES:
        near = [each for each in members if getattr(each.dev, measure) >= getattr(seed.dev, measure) - loss]
        cheapest = min(near, key=lambda each: prod(cost_of(each, settings.objectives)), default=members[0])
        picked.append(cheapest.design)
    distinct = dict.fromkeys([chromosome.seed, *picked, *(each.design for each in members)])
    return [each for each in distinct if each.templates][: 1 + settings.finalists]


def _with_helpful_changes(candidates: list[Candidate], seed: Candidate, chromosome: Chromosome, measure: str) -> Design:
    """Return the seed with each change that helps, by a ridge regression over near candidates to even out noise."""
    base = getattr(seed.dev, measure)
    near = [each for each in candidates if getattr(each.dev, measure) >= base - _NEAR]
    made = [set(chromosome.changes(each.design)) for each in near]
    changes = sorted(set().union(*made), key=repr)
    matrix = np.array([[1.0, *(change in each for change in changes)] for each in made])
    gains = np.array([getattr(each.dev, measure) - base for each in near])
    effects = np.linalg.solve(matrix.T @ matrix + _RIDGE * np.eye(matrix.shape[1]), matrix.T @ gains)[1:].round(8)
    return chromosome.changed([changes[place] for place in effects.argsort() if effects[place] >= _LEAST_EFFECT])
