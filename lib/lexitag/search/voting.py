"""Chooses an ensemble's members, or their weights for each type, by NSGA-II on held-out predictions."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.evaluation.scores import Counts
from lexitag.search.nsga import Bits, Breeding, Costs, bits_of, evolve, numbers_of
from lexitag.search.settings import EnsembleSettings
from lexitag.tagger.ensemble import Ballot

_WEIGHT_BITS = 3


class Vote(NamedTuple):
    weights: NDArray[np.float64]
    counts: Counts


def votes(
    ballot: Ballot, right: NDArray[np.bool_], gold: int, type_count: int, settings: EnsembleSettings, seed: int
) -> dict[str, Vote]:
    """Return the majority vote, the F1-weighted vote, and the vote with the best F1 that the search finds."""
    member_count = ballot.votes.shape[1]

    def tried(weights: NDArray[np.float64]) -> Vote:
        weights = np.ascontiguousarray(np.broadcast_to(weights, (member_count, type_count)), np.float64)
        won = ballot.winners(weights)
        return Vote(weights, Counts(int(right[won].sum()), int(won.sum()), gold))

    shape = (member_count, type_count, _WEIGHT_BITS) if settings.vote == "weights" else (member_count, 1, 1)
    searched: list[Vote] = []

    def costs(rows: Bits) -> Costs:
        found = [tried(numbers_of(row.reshape(shape)) / (2 ** shape[2] - 1)) for row in rows]
        searched[:] = [max([*searched, *found], key=lambda vote: vote.counts.f1)]
        return np.array([(1 - vote.counts.precision, 1 - vote.counts.recall) for vote in found])

    # The first generation holds each member alone, and all of them alike.
    first = np.random.default_rng(seed).random((settings.population + member_count + 1, *shape)) < 0.5
    given = np.vstack([np.eye(member_count, dtype=int), np.ones(member_count, int)]) * (2 ** shape[2] - 1)
    first[: len(given)] = bits_of(given, shape[2])[:, :, None, :]
    generations = evolve(
        first.reshape(len(first), -1), costs, 2, lambda rows, _: rows, Breeding(settings.population), seed
    )
    list(islice(generations, settings.generations))
    alone = np.array([[tried(row[:, None]).counts.f1] for row in np.eye(member_count)])
    return {"majority": tried(np.ones((1, 1))), "F-weighted": tried(alone), "searched": searched[0]}
