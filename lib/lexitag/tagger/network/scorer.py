"""The trained network: from a batch of tokens to the log-probability of each state."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import LANES, load, splat, store
from lexitag.lexicon.hashing import SEED, Ids, Keys, mixed, slot_count, slot_of
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.crf.lattice import FORBIDDEN, Floats
from lexitag.tagger.crf.word_sums import SplitSlots, write_word_sums
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.joining import counted, values_of
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.network.characters import Convolution, write_pooled
from lexitag.tagger.network.inference import QuantisedLayers, gate_inputs, write_logits
from lexitag.tagger.network.layers import Layers, embed, log_softmax, logits, longest_first
from lexitag.tagger.network.lstm import Places, multiply


@dataclass(frozen=True)
class Network:
    encoder: Encoder
    """Its templates read only the token's own columns. Each of their attributes has an embedding."""
    embeddings: NDArray[np.int8]
    scale: float
    convolution: Convolution
    layers: Layers
    state_count: int
    quantised: bool = True
    """Whether it tags in 16-bit integers. A model of format 1 or 2 tags in floats, so that no label of it changes."""

    @property
    def width(self) -> int:
        return self.embeddings.shape[1]

    @cached_property
    def word_tables(self) -> tuple[Any, ...]:
        """The arrays from which the kernel `write_word_inputs` works out a word's input."""
        slots, rows = SplitSlots.of(self.encoder), np.arange(len(self.embeddings), dtype=np.int32)
        sums = tuple(self.encoder.word_index), slots.word_slots, slots.word_bounds, rows, self.embeddings
        return sums, self.scale, *self.convolution, self.layers.projection

    @cached_property
    def _token_tables(self) -> tuple[Any, ...]:
        slots = SplitSlots.of(self.encoder)
        return tuple(self.encoder.token_index), slots.steps, slots.bases, self.embeddings, self.scale

    @cached_property
    def _quantised_layers(self) -> tuple[Any, ...]:
        return tuple(QuantisedLayers.of(self.layers))

    def write_log_probabilities(
        self, inputs: Floats, words: Ids, token_keys: Keys, starts: Places, ends: Places, scores: Floats
    ) -> None:
        """Fill some sentences' rows of `scores`, with 0 in the padding. Token t has the row `words[t]` of `inputs`."""
        given = self._token_tables, inputs, words, token_keys, *(order := longest_first(starts, ends))
        if self.quantised:
            _write_log_probabilities(self._quantised_layers, self.state_count, given, scores)
            return
        scores[:] = logits(self.layers, *_distinct_inputs(*given), *order)  # such a model has no sure sentences
        _log_softmax(scores, *order, self.state_count)

    def to_state_dict(self) -> StateDict:
        """Store the network without its columns, which the CRF stores."""
        stored = replace(self.encoder, columns=Columns()).to_state_dict()
        stored.values |= {"scale": self.scale, "size": self.layers.recurrent.shape[1]}
        stored.values |= {"quantised": True} if self.quantised else {}
        stored.arrays["embeddings"] = self.embeddings
        stored.put_nested("characters", self.convolution.to_state_dict())
        stored.arrays |= {name: weights.astype(np.float16) for name, weights in self.layers._asdict().items()}
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict, columns: Columns, state_count: int) -> Self:
        encoder = Encoder.from_state_dict(stored, columns)
        embeddings = stored.array("embeddings", np.int8, (encoder.layout.slots().attribute_count, None))
        width, size = embeddings.shape[1], int(stored.values["size"])
        if width % LANES or size % LANES or min(width, size) <= 0:
            raise ValueError("the network's widths are not multiples of sixteen")
        if encoder.margin or not len(encoder.word_index.cells):
            raise ValueError("the network's templates are not the token's own columns")
        convolution = Convolution.from_state_dict(stored.nested("characters"))
        if convolution.table.shape[2] % LANES:
            raise ValueError("the number of filters is not a multiple of sixteen")
        shapes = Layers.shapes(columns.dense_width + convolution.table.shape[2], width, size, state_count)
        halves = [stored.array(name, np.float16, shape) for name, shape in zip(Layers._fields, shapes, strict=True)]
        _, layers = Layers.zeros(shapes)
        for weights, half in zip(layers, halves, strict=True):
            weights[:] = half
        return cls(
            encoder,
            embeddings,
            float(stored.values["scale"]),
            convolution,
            layers,
            state_count,
            "quantised" in stored.values,
        )


@kernel
def write_word_inputs(
    tables: Any, codes: NDArray[np.uint32], starts: Places, keys: Keys, dense: Floats, inputs: Floats
) -> None:
    """Fill `inputs` with the part of a token's input that depends on its word alone.

    `keys` and the first columns of `dense` are what `Columns` gives for the words. The last columns are filled here.
    """
    sums, scale, alphabet, filters, projection = tables
    write_pooled(codes, starts, alphabet, filters, dense)
    multiply(dense, len(dense), projection, inputs)
    embedded = np.empty((len(keys), 1, inputs.shape[1]), np.float32)
    write_word_sums(sums, keys, np.int64(-1), embedded)
    for at in range(0, embedded.size, LANES):
        store(inputs, at, load(embedded, at) * splat(scale) + load(inputs, at))


@kernel
def _write_log_probabilities(layers: Any, states: int, given: Any, scores: Floats) -> None:
    (normalised, rows), starts, ends = _distinct_inputs(*given), given[-2], given[-1]
    write_logits(layers, gate_inputs(layers, normalised), rows, starts, ends, scores)
    _log_softmax(scores, starts, ends, states)


@kernel
def _distinct_inputs(
    tables: Any, inputs: Floats, words: Ids, token_keys: Keys, starts: Places, ends: Places
) -> tuple[Floats, Places]:
    """Return the layer-normalised input of each distinct pair of a word and token attributes, and each token's pair."""
    index, steps, bases, embeddings, scale = tables
    values = values_of(index, token_keys, token_keys, words, counted(len(words)), np.int64(-1))
    slots, hashes = np.full(slot_count(len(words)), -1, np.int32), np.empty(len(words), np.uint64)
    firsts, rows, count = np.empty(len(words), np.int64), np.empty(len(words), np.int64), 0
    for sentence in range(len(starts)):
        for token in range(starts[sentence], ends[sentence]):
            key = mixed(SEED, words[token])
            for place in range(values.shape[1]):
                key = mixed(key, values[token, place])
            slot = slot_of(slots, hashes, key)
            if slots[slot] < 0:
                slots[slot], hashes[count], firsts[count] = count, key, token
                count += 1
            rows[token] = slots[slot]
    width = inputs.shape[1]
    summed, keys = np.empty((count, width), np.float32), np.zeros((count, len(steps) + 1), np.int32)
    for row in range(count):
        for block in range(0, width, LANES):
            store(summed, row * width + block, load(inputs, words[firsts[row]] * width + block))
        for slot in range(len(steps)):
            keys[row, slot] = bases[slot] + values[firsts[row], steps[slot]]
    embed(keys, embeddings, scale, summed)
    return summed, rows


@kernel
def _log_softmax(scores: Floats, starts: Places, ends: Places, states: int) -> None:
    """Turn the sentences' rows of `scores` into log-probabilities, with 0 in the padding."""
    for sentence in range(len(starts)):
        own = scores[starts[sentence] : ends[sentence]]
        _fill_padding(own, states, FORBIDDEN)
        log_softmax(own)
        _fill_padding(own, states, 0.0)


@register_jitable
def _fill_padding(scores: Any, states: int, value: float) -> None:
    for token in range(len(scores)):
        for state in range(states, scores.shape[1]):
            scores[token, np.uint64(state)] = value
