"""The search's chromosome: a bit for each template, one for each group of additions, and a few for each setting."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from lexitag.search.nsga import Bits, bits_of, numbers_of
from lexitag.tagger.features.lexical import family_of
from lexitag.tagger.features.pool import Pool
from lexitag.training.designs import Design

_ADDED_SHARE = 0.3


@dataclass(frozen=True)
class Chromosome:
    seed_size: int
    """The number of templates in the seed, the model without a search. They come first in the pool."""
    core: Sequence[int] = ()
    """The positions of a sensible small set of templates."""
    tuned: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    usual: Mapping[str, Any] = field(default_factory=dict)
    """The trainer's settings as the project has them."""
    additions: Sequence[int] = ()
    """The size of each group of templates that follows the seed."""
    parts: Sequence[Collection[int]] = ()
    """For each part of the lexicon, and for the pretrained vectors, the templates of the seed that need it."""

    @classmethod
    def of(cls, pool: Pool, tuned: Mapping[str, Sequence[Any]], usual: Mapping[str, Any]) -> Self:
        """Build the chromosome for a pool. Templates are numbered by their positions in `pool.widened()`."""
        part_of = {name: family_of(name) for name in pool.columns.lexical} | dict.fromkeys(pool.columns.pieces, "")
        parts: dict[str, set[int]] = {}
        for position, template in enumerate(pool.templates):
            for _, name in template.cells:
                if name in part_of:
                    parts.setdefault(part_of[name], set()).add(position)
        return cls(len(pool.templates), pool.core, tuned, usual, list(map(len, pool.additions)), list(parts.values()))

    @cached_property
    def _genes(self) -> list[range]:
        """The templates that each bit stands for."""
        return [range(*ends) for ends in pairwise(accumulate([*[1] * self.seed_size, *self.additions], initial=0))]

    @property
    def pool_size(self) -> int:
        return self._genes[-1].stop

    def _fields(self) -> Iterator[tuple[str, Sequence[Any], slice]]:
        start = len(self._genes)
        for name, values in self.tuned.items():
            stop = start + (len(values) - 1).bit_length()
            yield name, values, slice(start, stop)
            start = stop

    @property
    def seed(self) -> Design:
        return Design(tuple(range(self.seed_size)))

    @cached_property
    def baselines(self) -> list[Design]:
        """The seed, the core, the seed without each of `parts`, and the seed and the core without all of them."""
        seed, core, needing = set(self.seed.templates), set(self.core), set().union(*self.parts)
        sets = [seed, core, *(seed.difference(part) for part in self.parts), seed - needing, core - needing]
        return list(dict.fromkeys(Design(tuple(sorted(each))) for each in sets if each))

    def design(self, bits: Bits) -> Design:
        chosen = {name: values[int(numbers_of(bits[place]))] for name, values, place in self._fields()}
        templates = (template for gene in np.flatnonzero(bits[: len(self._genes)]) for template in self._genes[gene])
        return Design(tuple(templates), tuple(pair for pair in chosen.items() if pair not in self.usual.items()))

    def changes(self, design: Design) -> list[Any]:
        """Return how a design differs from the seed: each flipped bit's range of templates, and each setting."""
        held = set(design.templates)
        flipped = [gene for gene in self._genes if (gene.start in held) != (gene.start < self.seed_size)]
        return [*flipped, *design.settings]

    def changed(self, changes: Sequence[Any]) -> Design:
        """The seed with some `changes`. Of two values for one setting, the later wins."""
        flipped = {template for change in changes if isinstance(change, range) for template in change}
        settings = dict(change for change in changes if not isinstance(change, range))
        templates = sorted(flipped.symmetric_difference(self.seed.templates))
        return Design(tuple(templates), tuple((name, settings[name]) for name in self.tuned if name in settings))

    def repair(self, rows: Bits, random: np.random.Generator) -> Bits:
        """Give a template to rows that have none, and bring each setting's code within its list of values."""
        rows = rows.copy()
        empty = np.flatnonzero(~rows[:, : len(self._genes)].any(axis=1))
        rows[empty, random.integers(self.seed_size, size=len(empty))] = True
        for _, values, place in self._fields():
            rows[:, place] = bits_of(numbers_of(rows[:, place]) % len(values), place.stop - place.start)
        return rows

    def first_generation(self, size: int, seeded: bool, random: np.random.Generator) -> Bits:
        """Return random rows of bits. If `seeded`, the baselines come first. Of the other rows, two thirds are the seed
        with random additions, and the rest are random subsets of it, half with the core. Their settings are random."""
        rows = random.random((size, max([len(self._genes), *(place.stop for _, _, place in self._fields())]))) < 0.5
        for number, row in enumerate(rows if seeded else ()):
            own, added = row[: self.seed_size], row[self.seed_size : len(self._genes)]
            if number < len(self.baselines):
                own[:], added[:] = np.isin(self.seed.templates, self.baselines[number].templates), False
                for name, values, place in self._fields():
                    usual = values.index(self.usual[name]) if self.usual.get(name) in values else 0
                    row[place] = bits_of(np.array(usual), place.stop - place.start)
            elif number % 3 and self.additions:
                own[:], added[:] = True, random.random(len(added)) < _ADDED_SHARE
            else:
                own[:], added[:] = random.random(len(own)) < random.random(), False
                own[list(self.core)] |= number % 2 == 0
        return rows
