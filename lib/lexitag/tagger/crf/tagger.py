"""The CRF as a tagger. Its own scores, a network's and the document's are summed, and one Viterbi decodes the sum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Answered, Sentence
from lexitag.kernels.compiled import kernel
from lexitag.kernels.lanes import padded
from lexitag.lexicon.lexicon import Lexicon
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.context import favour_one_type, nearby_shares
from lexitag.tagger.crf.decoding import Crf, masked
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.scoring import Batch, Scorer
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.supervision import Supervision
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.features.table import Encoder, Slots
from lexitag.tagger.network.scorer import Network
from lexitag.tagger.protocol import Scored

_ONE_TYPE_BONUS = 3.0
"""A name's likeliest type gets this much more than the other mentions can give any type."""
_STAND_IN = -4.0
"""Where the network does not run, this stands in for its log-probability of each state that is off the CRF's path."""
_LEAST_TEACHER_SCORE = -6.0
"""The log-probability of a state that a teacher's answer rules out."""


def log_odds(probabilities: NDArray[Any]) -> NDArray[np.float64]:
    clipped = np.clip(probabilities.astype(np.float64), 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


class Disagreement(NamedTuple):
    """One sentence's predicted labels, set against its gold ones."""

    labels: list[str]
    differs: list[bool]
    gains: list[float]
    """At each token, the predicted path's score minus the gold path's, counting the transition into the token."""

    def stretches(self) -> Iterator[tuple[int, int, float]]:
        """The start and end of each run of tokens that differ, and the log-odds of the prediction there."""
        for start, end in np.flatnonzero(np.diff(self.differs, prepend=False, append=False)).reshape(-1, 2).tolist():
            yield start, end, sum(self.gains[start : end + 1])


class ScorerWeights(NamedTuple):
    """The weights of the network's and the document context's scores. The CRF's own scores have weight 1."""

    network: float = 0.0
    context: float = 0.0


class Lattice(NamedTuple):
    """A batch's scores and its best path. Scores have a row for each token, and a column for each state."""

    bounds: NDArray[np.int64]
    """Where each sentence starts, and where the last one ends."""
    scores: Floats
    """The sum of the CRF's own scores and those in `parts`."""
    parts: dict[str, Floats]
    """The weighted scores of the network and of the document context, by name."""
    path: NDArray[np.int32]
    """Each token's state on the best path."""
    leads: Floats
    """For each sentence, the lead of the CRF's own best path over its next best."""

    def by_sentence(self, values: NDArray[Any]) -> list[list[Any]]:
        listed = values.tolist()
        return [listed] if len(self.bounds) == 2 else [listed[a:b] for a, b in pairwise(self.bounds.tolist())]


@dataclass(frozen=True)
class CrfTagger:
    kind: ClassVar[str] = "crf"

    encoder: Encoder
    crf: Crf
    """The CRF in its compact form, which has int8 weights and `rows`."""
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept that map an entity's raw log-odds to the log-odds that it is correct."""
    network: Network | None = None
    """The BiLSTM, if there is one. It reads the same columns as `encoder`."""
    weights: ScorerWeights = ScorerWeights()  # noqa: RUF009 (a tuple)
    sure_lead: float = inf
    """The network does not run on a sentence where the CRF's own best path leads the next best by more than this."""
    personal_type: str | None = None
    """The entity type of people's names, or "" if there is none. With None, as in models of formats 1 to 3, the
    document context does not ask that a name has one type."""
    teacher_weight: float = 0.0
    """From 0 to 1: the part of an `Answered` sentence's scores that comes from the answer. It is not stored."""

    @cached_property
    def slots(self) -> Slots:
        return self.encoder.layout.slots()

    @property
    def tags(self) -> list[str]:
        return self.crf.states.names

    @property
    def columns(self) -> Columns:
        return self.encoder.columns

    @property
    def lexicon(self) -> Lexicon | None:
        return self.encoder.columns.lexicon

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.encoder, self.crf, self.network)

    def with_network(self, network: Network | None) -> Self:
        """The same tagger with that network or with none, holding just the columns that the two read."""
        source = network.encoder if network else self.encoder
        names = {cell.column for template in [*self.encoder.templates, *source.templates] for cell in template.cells}
        columns = source.columns.only(names, dense=bool(network))
        network = network and replace(network, encoder=replace(network.encoder, columns=columns))
        return replace(self, encoder=replace(self.encoder, columns=columns), network=network)

    def with_weights(self, weights: ScorerWeights, sure_lead: float | None = None) -> Self:
        """The same tagger with other weights for its scorers. It shares this one's word cache."""
        return self._sharing_scorer(weights=weights, sure_lead=self.sure_lead if sure_lead is None else sure_lead)

    def with_teacher_weight(self, weight: float) -> Self:
        """The same tagger, which joins a teacher's answers by that weight. It shares this one's word cache."""
        return self._sharing_scorer(teacher_weight=weight)

    def _sharing_scorer(self, **changes: Any) -> Self:
        changed = replace(self, **changes)
        vars(changed)["scorer"] = self.scorer
        return changed

    def lattice(self, sentences: Sequence[Sentence]) -> Lattice:
        batch, parts = self.scorer(sentences), {}
        scores, path, bounds = batch.scores, batch.path, batch.bounds
        if self.network:
            parts["network"] = added = self.network_scores(batch, self.sure_lead)
            added *= np.float32(self.weights.network)
            scores += added
            path = self.crf.best_path(scores, bounds)
        if self.teacher_weight:
            self._join_answers(sentences, scores)
            path = self.crf.best_path(scores, bounds)
        if self.weights.context and (shares := nearby_shares(sentences, batch, path, self.crf.states)) is not None:
            parts["document context"] = shares
            shares *= np.float32(self.weights.context)
            if self.personal_type is not None:
                bonus = self.weights.context + _ONE_TYPE_BONUS * self.temperature
                favour_one_type(sentences, batch, path, self.crf.states, self.personal_type, shares, bonus)
            scores += shares
            path = self.crf.best_path(scores, bounds)
        return Lattice(bounds, scores, parts, path, batch.leads)

    def _join_answers(self, sentences: Sequence[Sentence], scores: Floats) -> None:
        """Move the scores of each `Answered` sentence towards the teacher's log-probabilities."""
        is_answered = np.repeat([isinstance(each, Answered) for each in sentences], list(map(len, sentences)))
        known = Supervision.of([each for each in sentences if isinstance(each, Answered)], self.crf.states)
        theirs = self.temperature * np.maximum(known.evidence[known.rows], _LEAST_TEACHER_SCORE)
        scores[is_answered] += self.teacher_weight * (theirs - scores[is_answered])

    def network_scores(self, batch: Batch, sure_lead: float = inf) -> Floats:
        """The network's log-probabilities. In a sentence whose lead is above `sure_lead`, they back the CRF's path."""
        assert self.network
        scores, (starts, ends) = np.empty_like(batch.scores), np.empty((2, len(batch.leads)), np.int64)
        if count := _back_sure_paths(
            batch.path, batch.leads, sure_lead, batch.bounds, len(self.tags), scores, starts, ends
        ):
            unsure = starts[:count], ends[:count]
            self.network.write_log_probabilities(batch.network_inputs, batch.words, batch.token_keys, *unsure, scores)
        return scores

    def network_share(self, sentences: Sequence[Sentence]) -> float:
        """The share of the sentences' tokens that the network runs on."""
        if not self.network or self.sure_lead == inf:
            return float(bool(self.network))
        batch = self.scorer(sentences)
        return float(np.average(batch.leads <= self.sure_lead, weights=np.diff(batch.bounds)))

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        lattice = self.lattice(sentences)
        return lattice.by_sentence(self.crf.states.written.take(lattice.path))

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        return self.scored(self.lattice(sentences))

    def scored(self, lattice: Lattice) -> list[Scored]:
        """Return the labels of the lattice's best path, with their calibrated confidences."""
        states = self.crf.states
        path = lattice.path
        found = self.crf.probabilities(lattice.scores, lattice.bounds, path, self.temperature)
        scored = np.flatnonzero((states.written != "O")[path])
        slope, intercept = self.calibration
        found[scored] = 1 / (1 + np.exp(-slope * log_odds(found[scored]) - intercept))
        return list(map(Scored, lattice.by_sentence(states.written[path]), lattice.by_sentence(found)))

    def disagreements(self, sentences: Sequence[Sentence]) -> list[Disagreement]:
        """Compare the predictions with the gold labels. A gold label that training never saw counts as agreeing."""
        lattice, crf = self.lattice(sentences), self.crf
        scores = lattice.scores, lattice.bounds
        path, gold = lattice.path, crf.states.numbers([sentence.labels for sentence in sentences])
        gold = np.where(gold < 0, path, gold)
        gains = (crf.path_scores(*scores, path) - crf.path_scores(*scores, gold)) / self.temperature
        return list(map(Disagreement, *map(lattice.by_sentence, (crf.states.written[path], path != gold, gains))))

    @property
    def temperature(self) -> float:
        """The divisor that brings the summed scores back to about the scale of the CRF's own."""
        return 1 + self.weights.network / 2

    def to_state_dict(self) -> StateDict:
        crf, stored = self.crf, self.encoder.to_state_dict()
        assert crf.rows is not None
        stored.put_nested("states", crf.states.to_state_dict())
        stored.values |= {"scale": crf.scale, "calibration": list(self.calibration)}
        stored.arrays["weighted"] = np.packbits(crf.rows > 0)
        stored.arrays["weights"] = crf.weights[1:, : len(crf.states) - 1]
        stored.arrays["transitions"] = crf.transitions[:, : len(crf.states)]
        stored.values["scorer_weights"] = self.weights._asdict()
        if self.network:
            stored.put_nested("network", self.network.to_state_dict())
        if self.network and self.sure_lead < inf:
            stored.values["sure_lead"] = self.sure_lead
        if self.personal_type is not None:
            stored.values["personal_type"] = self.personal_type
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict, columns: Columns | None = None) -> Self:
        """Load a tagger. If `columns` is given, it is used in place of the stored columns."""
        encoder, states = Encoder.from_state_dict(stored, columns), States.from_state_dict(stored.nested("states"))
        count = encoder.layout.slots().attribute_count
        weighted = np.unpackbits(stored.array("weighted", np.uint8, (-(-count // 8),)), count=count).view(bool)
        weights = stored.array("weights", np.int8, (int(np.count_nonzero(weighted)), len(states) - 1))
        transitions = masked(stored.array("transitions", np.float32, states.allowed.shape), states)
        slope, intercept = map(float, stored.values["calibration"])
        crf = quantised_crf(states, weighted, weights, transitions, float(stored.values["scale"]))
        network = None
        if "network" in stored.values:
            network = Network.from_state_dict(stored.nested("network"), encoder.columns, len(states))
        others = ScorerWeights(
            **{name: float(value) for name, value in stored.values.get("scorer_weights", {}).items()}
        )
        sure_lead = float(stored.values.get("sure_lead", inf)) if network and network.quantised else inf
        crf = replace(crf, local=cls.kind != "crf")
        return cls(encoder, crf, (slope, intercept), network, others, sure_lead, stored.values.get("personal_type"))


@kernel
def _back_sure_paths(
    path: NDArray[np.int32],
    leads: Floats,
    sure_lead: float,
    bounds: NDArray[np.int64],
    states: int,
    scores: Floats,
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
) -> int:
    """Fill the sure sentences' rows of `scores`. List the other sentences' starts and ends, and return their number."""
    count = 0
    for sentence in range(len(leads)):
        if leads[sentence] <= sure_lead:
            starts[count], ends[count], count = bounds[sentence], bounds[sentence + 1], count + 1
            continue
        for token in range(bounds[sentence], bounds[sentence + 1]):
            for state in range(scores.shape[1]):
                scores[token, state] = _STAND_IN if state < states and state != path[token] else 0
    return count


def quantised_crf(
    states: States, weighted: NDArray[np.bool_], weights: NDArray[np.int8], transitions: NDArray[Any], scale: float
) -> Crf:
    """Build a compact CRF from int8 `weights`, which has a row for each attribute that `weighted` marks."""
    wide = np.zeros((len(weights) + 1, padded(len(states) - 1)), np.int8)
    wide[1:, : weights.shape[1]] = weights
    return Crf(states, wide, transitions, scale, np.cumsum(weighted, dtype=np.int32) * weighted)
