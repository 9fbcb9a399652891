"""A design is a model to try: its templates, its trainer's settings, its share of the lexicon, and its network."""

from typing import Any, NamedTuple

from lexitag.tagger.features.pool import Pool
from lexitag.tagger.network.training import WIDTH

ALL = 10**9


class Design(NamedTuple):
    """By default it has the whole lexicon and the usual network, so the search over templates sets two fields."""

    templates: tuple[int, ...]
    """The positions of its templates in the pool."""
    settings: tuple[tuple[str, Any], ...] = ()
    """The settings of [crf] that differ from the project's."""
    candidate: int = 0
    """The number of the search's candidate that it comes from, or 0 without a search."""
    words: int | None = None
    """How many of the lexicon's words it keeps, with coarser vectors. None leaves the lexicon as it is."""
    width: int = WIDTH
    """The width of its network, or 0 for none."""
    vectors: bool = True
    """Whether the network reads word vectors, pretrained ones included. Without, it reads the words' clusters."""
    embeddings: int = ALL
    """How many values of each column keep their embeddings."""
    share: float = 1.0
    """The network runs on at most this share of the tokens, where the CRF is least sure."""

    def within(self, used: list[int]) -> "Design":
        """Return the design renumbered for a smaller pool that holds only the templates at the positions `used`."""
        return self._replace(templates=tuple(map(used.index, self.templates)))


def usual_designs(pool: Pool) -> list[Design]:
    """The designs without a search: all the templates, the core ones, and each of those sets with spelling alone."""
    learned = {*pool.columns.lexical, *pool.columns.pieces}
    spelling = {
        place for place, each in enumerate(pool.templates) if learned.isdisjoint(name for _, name in each.cells)
    }
    everything = range(len(pool.templates))
    sets = [everything, pool.core, sorted(spelling), sorted(spelling.intersection(pool.core))]
    return [Design(templates) for templates in dict.fromkeys(map(tuple, sets)) if templates]
