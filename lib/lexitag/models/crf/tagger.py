"""The CRF as a tagger: an encoder from sentences to a table, and a chain over it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.features.table import Encoder, Slots
from lexitag.models.crf.chain import Chain, masked
from lexitag.models.crf.lanes import padded
from lexitag.models.crf.states import States
from lexitag.models.tagger import Scored
from lexitag.parts import Parts
from lexitag.text.sentence import Sentence


def log_odds(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    clipped = np.clip(probabilities.astype(np.float64), 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


@dataclass(frozen=True)
class CrfTagger:
    kind: ClassVar[str] = "crf"

    encoder: Encoder
    chain: Chain
    """Compact: int8 weights, and `rows`."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept that turn the chain's log-odds for an entity into those of its being right."""

    @cached_property
    def slots(self) -> Slots:
        return self.encoder.layout.slots()

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        table = self.encoder.encode(sentences)
        return table.by_sentence(self.chain.states.written[self.chain.decode(table, self.slots)])

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        table, states = self.encoder.encode(sentences), self.chain.states
        path = self.chain.decode(table, self.slots)
        found = self.chain.probabilities(table, self.slots, path)
        scored = np.flatnonzero((path >= 0) & (states.written != "O")[path])
        slope, intercept = self.calibration
        found[scored] = 1 / (1 + np.exp(-slope * log_odds(found[scored]) - intercept))
        return list(map(Scored, table.by_sentence(states.written[path]), table.by_sentence(found)))

    def to_parts(self) -> Parts:
        chain, parts = self.chain, self.encoder.to_parts()
        assert chain.rows is not None
        parts.put_nested("states", chain.states.to_parts())
        parts.values |= {"scale": chain.scale, "calibration": list(self.calibration)}
        parts.arrays["weighted"] = np.packbits(chain.rows > 0)
        parts.arrays["weights"] = chain.weights[1:, : len(chain.states) - 1]
        parts.arrays["transitions"] = chain.transitions[:, : len(chain.states)]
        return parts

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        encoder, states = Encoder.from_parts(parts), States.from_parts(parts.nested("states"))
        count = encoder.layout.slots().attribute_count
        weighted = np.unpackbits(parts.array("weighted", np.uint8, (-(-count // 8),)), count=count).view(bool)
        weights = parts.array("weights", np.int8, (int(np.count_nonzero(weighted)), len(states) - 1))
        transitions = masked(parts.array("transitions", np.float32, states.allowed.shape), states)
        slope, intercept = map(float, parts.values["calibration"])
        chain = compact_chain(states, weighted, weights, transitions, float(parts.values["scale"]))
        return cls(encoder, replace(chain, local=cls.kind != "crf"), (slope, intercept))


def compact_chain(
    states: States, weighted: NDArray[np.bool_], weights: NDArray[np.int8], transitions: NDArray[Any], scale: float
) -> Chain:
    """From the weights of those attributes that have any."""
    wide = np.zeros((len(weights) + 1, padded(len(states) - 1)), np.int8)
    wide[1:, : weights.shape[1]] = weights
    return Chain(states, wide, transitions, scale, np.cumsum(weighted, dtype=np.int32) * weighted)
