"""Estimates a model's tagging time and size by formula, not by measuring, so that one seed always gives one model.

`make bench PARTS=costs` sets both against measurements.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lexitag.kernels.lanes import LANES, padded
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder, group_of, reads_one_word
from lexitag.tagger.features.templates import Template
from lexitag.tagger.network.training import state_size

# Nanoseconds of one core for each token, in bulk, on text in which a sixth of the tokens are new words.
_TOKEN = 560
_RESTORER = 150
_VITERBI_STEP = 1.0
"""Viterbi's time for each state and each block of sixteen states."""
_WORD_LOOK_UP, _WORD_SUM = 2.0, 0.7
_TOKEN_LOOK_UP, _TOKEN_SUM = 15, 4.0
_LEXICON, _CLASSES, _VECTORS, _PRETRAINED = 130, 330, 250, 900
_NETWORK, _EMBEDDING = 150, 2.2
"""What the network costs for each token even where it does not run, and more for each unit of its width."""
_RUN, _UNIT, _PRODUCTS = 250, 6.0, 73
"""Where it runs: a fixed time, one for each unit of the LSTM, and the multiplications that a nanosecond takes."""
_DISTINCT = 0.35
"""The share of a batch's tokens that are the first of their word."""

_KEPT_VALUES, _KEPT_WEIGHTS = 0.8, 0.65
"""The shares of values and of attributes that remain after those with tiny weights are dropped."""
_GROWTH = 0.85
"""The number of values grows as the number of tokens to this power."""
_MANIFEST_BYTES = 8000


def tagging_time(
    columns: Columns, templates: Sequence[Template], state_count: int, width: int = 0, share: float = 1.0
) -> float:
    """About how many nanoseconds a token takes.

    A network of that `width` reads all of `columns`, and runs on that `share` of the tokens. The width 0 means none.
    """
    blocks, groups = padded(state_count - 1) // LANES, list(map(group_of, templates))
    time = _TOKEN + _VITERBI_STEP * state_count * padded(state_count) / LANES
    if network := bool(width):
        size, has_vectors = state_size(width), columns.lexicon is not None and columns.lexicon.vectors is not None
        time += _NETWORK + _EMBEDDING * width + _VECTORS * has_vectors
        time += share * (_RUN + _UNIT * size + 8 * size * (size + _DISTINCT * width) / _PRODUCTS)
    for group in dict.fromkeys(groups):
        values, alone = columns.place(group[0].column).width, reads_one_word(group, columns)
        look_up, summing = (_WORD_LOOK_UP, _WORD_SUM) if alone else (_TOKEN_LOOK_UP, _TOKEN_SUM)
        time += values * (look_up + summing * blocks * groups.count(group))
    names = {name for template in templates for _, name in template.cells}
    time += _LEXICON * bool(names & columns.lexical.keys() or (network and columns.lexicon))
    time += _PRETRAINED * bool(names & columns.pieces.keys() or (network and columns.pretrained))
    return time + _CLASSES * ("class" in names)


def further_time(inner_time: float, restores_case: bool) -> float:
    """The nanoseconds that a token takes outside the tagger: for nested entities, and to look at its letter case."""
    return inner_time + (_RESTORER if restores_case else 0)


@dataclass(frozen=True)
class CostModel:
    """Estimates the speed and size of a linear model that uses some of an encoder's templates, given by position."""

    encoder: Encoder
    state_count: int
    fullest_time: float
    """The tagging time of the fullest model, whose speed is defined as 1."""
    growth: float = 1.0
    """The model's number of training tokens, divided by the number that the encoder was fitted on."""

    def speed(self, positions: Sequence[int]) -> float:
        templates = [self.encoder.templates[position] for position in positions]
        return round(self.fullest_time / tagging_time(self.encoder.columns, templates, self.state_count), 4)

    def megabytes(self, positions: Sequence[int]) -> float:
        groups = [group_of(self.encoder.templates[position]) for position in positions]
        values, attributes = (sum(len(self.encoder.vocabularies[g]) for g in each) for each in (set(groups), groups))
        own = 8 * _KEPT_VALUES * values + (self.state_count - 1) * _KEPT_WEIGHTS * attributes
        stored = self.encoder.columns.only({name for group in groups for _, name in group}).to_state_dict()
        fixed = _MANIFEST_BYTES + sum(array.nbytes for array in stored.arrays.values())
        return round((fixed + own * self.growth**_GROWTH) / 1e6, 4)
