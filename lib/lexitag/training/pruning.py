"""Smaller forms of a trained tagger, with coarser vectors and without rare words and small weights."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.crf.training import compacted, expanded
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.network.scorer import Network


class Level(NamedTuple):
    words: float
    """The share of the lexicon's words to keep. The commonest are kept."""
    embeddings: float
    """The share of the network's embeddings to keep in each column."""
    least_weight: float
    """An attribute is dropped if all its weights are smaller than this."""


LEVELS = (
    Level(1.0, 1.0, 0.02),
    Level(1.0, 0.7, 0.06),
    Level(0.65, 0.5, 0.1),
    Level(0.45, 0.35, 0.15),
    Level(0.33, 0.25, 0.2),
    Level(0.22, 0.15, 0.25),
    Level(0.14, 0.1, 0.3),
    Level(0.07, 0.05, 0.4),
    Level(0.03, 0.02, 0.5),
)
"""The levels of pruning, mildest first. All of them quantise word vectors from eight bits to four."""
_FEWEST = 500
"""Pruning never cuts the words, the vectors or one column's values to fewer than this."""


class Pruner:
    """Prunes taggers that all use parts of one lexicon. That lexicon is pruned only once for each level."""

    def __init__(self, lexicon: Lexicon | None) -> None:
        self._lexicon, self._pruned = lexicon, dict[Level, Lexicon]()

    def ladder(self, tagger: CrfTagger, first: int = 0) -> Iterator[CrfTagger]:
        """The tagger at each level of pruning from `first` on. Level 0 is the tagger itself, and then come `LEVELS`."""
        yield from [tagger] * (first == 0)
        whole = expanded(tagger.crf)
        for number, level in list(enumerate(LEVELS, 1))[max(first - 1, 0) :]:
            columns = self.columns(tagger.encoder.columns, number)
            encoder, crf = compacted(replace(tagger.encoder, columns=columns), whole, level.least_weight)
            network = tagger.network and pruned_network(
                tagger.network, columns, partial(_count_to_keep, share=level.embeddings)
            )
            yield replace(tagger, encoder=encoder, crf=crf).with_network(network)

    def columns(self, columns: Columns, level: int) -> Columns:
        """The columns with the lexicon and the pretrained vectors of that level of pruning."""
        if not level:
            return columns
        pretrained = columns.pretrained and columns.pretrained.coarse()
        return replace(columns, lexicon=self._lexicon_at(LEVELS[level - 1]), pretrained=pretrained)

    def _lexicon_at(self, level: Level) -> Lexicon | None:
        if self._lexicon and level not in self._pruned:
            vectors = 0 if self._lexicon.vectors is None else len(self._lexicon.vectors)
            counts = _count_to_keep(len(self._lexicon), level.words), _count_to_keep(vectors, level.words)
            self._pruned[level] = self._lexicon.pruned(*counts)
        return self._pruned.get(level)


def with_fewer_weights(tagger: CrfTagger) -> Iterator[CrfTagger]:
    """The tagger itself, and then with ever fewer of its CRF's weights. Its lexicon stays as it is."""
    yield tagger
    whole = expanded(tagger.crf)
    for least in (*(level.least_weight for level in LEVELS[1::2]), 0.7, 1.0, 1.5):
        encoder, crf = compacted(tagger.encoder, whole, least)
        yield replace(tagger, encoder=encoder, crf=crf)


def _count_to_keep(count: int, share: float) -> int:
    return min(count, max(_FEWEST, round(share * count)))


def pruned_network(network: Network, columns: Columns, kept: Callable[[int], int]) -> Network:
    """Keep the embeddings of each column's commonest values. `kept` says how many, of those that it has.

    A dropped value gets the unknown value's embedding, as it often did in training.
    """
    encoder = network.encoder
    vocabularies = {group: keys[: kept(len(keys))] for group, keys in encoder.vocabularies.items()}
    firsts = np.cumsum([1, *encoder.layout.sizes])
    rows = [np.arange(first, first + 1 + len(keys)) for first, keys in zip(firsts, vocabularies.values(), strict=False)]
    smaller = replace(encoder, columns=columns, vocabularies=vocabularies)
    return replace(network, encoder=smaller, embeddings=network.embeddings[np.concatenate([[0], *rows])])
