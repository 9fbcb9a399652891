"""The trained network: from a batch of tokens to the log-probability of each state."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.compiled import kernel
from lexitag.lexicon.hashing import SEED, Ids, Keys, mixed, slot_count, slot_of
from lexitag.state_dict import StateDict
from lexitag.tagger.crf.lanes import LANES, load, store
from lexitag.tagger.crf.lattice import FORBIDDEN, Floats
from lexitag.tagger.crf.word_sums import SplitSlots, word_sums
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.joining import values_of
from lexitag.tagger.features.table import Encoder
from lexitag.tagger.network.characters import Convolution
from lexitag.tagger.network.layers import Layers, embed, log_softmax, logits
from lexitag.tagger.network.lstm import Places, product


@dataclass(frozen=True)
class Network:
    encoder: Encoder
    """Its templates read only the token's own columns. Each of their attributes has an embedding."""
    embeddings: NDArray[np.int8]
    scale: float
    convolution: Convolution
    layers: Layers
    state_count: int

    @property
    def width(self) -> int:
        return self.embeddings.shape[1]

    @cached_property
    def _slots(self) -> SplitSlots:
        return SplitSlots.of(self.encoder)

    @cached_property
    def _rows(self) -> Ids:
        return np.arange(len(self.embeddings), dtype=np.int32)

    def word_inputs(self, words: Sequence[str], keys: Keys, vectors: list[Floats]) -> Floats:
        """Return the part of a token's input that depends on its word alone. The arrays are from `Columns.of_words`."""
        summed = word_sums(self.encoder, self._slots, keys, self._rows, self.embeddings)[:, 0] * np.float32(self.scale)
        summed += product(np.hstack([*vectors, self.convolution(words)]), self.layers.projection)
        return summed

    def log_probabilities(self, inputs: Floats, words: Ids, token_keys: Keys, bounds: Places) -> Floats:
        """[token, padded states], 0 in the padding. Token t has the row `words[t]` of `word_inputs`."""
        index, slots = tuple(self.encoder.token_index), self._slots
        summed, keys, rows = _deduplicate_inputs(index, slots.steps, slots.bases, inputs, words, token_keys)
        embed(keys, self.embeddings, self.scale, summed)
        scores = logits(self.layers, summed, rows, bounds)
        scores[:, self.state_count :] = FORBIDDEN
        log_softmax(scores)
        scores[:, self.state_count :] = 0
        return scores

    def to_state_dict(self) -> StateDict:
        """Store the network without its columns, which the CRF stores."""
        stored = replace(self.encoder, columns=Columns()).to_state_dict()
        stored.values |= {"scale": self.scale, "size": self.layers.recurrent.shape[1]}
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
        shapes = Layers.shapes(columns.dense_width + convolution.table.shape[2], width, size, state_count)
        halves = [stored.array(name, np.float16, shape) for name, shape in zip(Layers._fields, shapes, strict=True)]
        _, layers = Layers.zeros(shapes)
        for weights, half in zip(layers, halves, strict=True):
            weights[:] = half
        return cls(encoder, embeddings, float(stored.values["scale"]), convolution, layers, state_count)


@kernel
def _deduplicate_inputs(
    index: Any, steps: Places, bases: Places, inputs: Floats, words: Ids, token_keys: Keys
) -> tuple[Floats, Ids, Places]:
    """Return the input and attributes of each distinct (word, token attributes) pair, and each token's pair."""
    tokens = np.empty(len(words), np.int32)
    for token in range(len(words)):
        tokens[token] = token
    values = values_of(index, token_keys, token_keys, words, tokens, np.int64(-1))
    slots, hashes = np.full(slot_count(len(words)), -1, np.int32), np.empty(len(words), np.uint64)
    firsts, rows, count = np.empty(len(words), np.int64), np.empty(len(words), np.int64), 0
    for token in range(len(words)):
        key = mixed(SEED, words[token])
        for value in values[token]:
            key = mixed(key, value)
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
    return summed, keys, rows
