"""An ensemble: its members vote on whole entities, so the result is always a valid sequence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of, units_of
from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.lexicon import Lexicon
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.crf.states import States
from lexitag.tagger.crf.tagger import CrfTagger
from lexitag.tagger.features.columns import Columns
from lexitag.tagger.kinds import KINDS, tagger_class
from lexitag.tagger.protocol import Scored

_SHARED = ("lexicon", "pretrained", "network")


class Ballot(NamedTuple):
    """Every entity that some member found, in order."""

    entities: list[tuple[int, Span]]
    """Each entity, as the number of its sentence and its span."""
    places: NDArray[np.int64]
    """[entity, 3]: its sentence, start and end."""
    types: NDArray[np.int64]
    votes: NDArray[np.bool_]
    """[entity, member]"""
    compulsory: bool
    """Whether every token must get a tag."""

    @classmethod
    def of(cls, predictions: Sequence[Sequence[Sequence[str]]], types: Sequence[str], scheme: Scheme) -> Self:
        """Build it from each member's labels for each sentence. `types` includes O unless every token has a tag."""
        found = [
            {(n, span) for n, labels in enumerate(each) for span in units_of(labels, scheme)} for each in predictions
        ]
        entities = sorted(set().union(*found))
        places = np.array([(number, *span[:2]) for number, span in entities], np.int64).reshape(-1, 3)
        kinds = np.array([types.index(span.label) for _, span in entities], np.int64)
        votes = np.array([[entity in each for each in found] for entity in entities], bool).reshape(-1, len(found))
        return cls(entities, places, kinds, votes, OUTSIDE not in types)

    def winners(self, weights: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Return which entities win. A member that found one votes `weights[member, type]` for it; any other votes
        its last weight, that of O, against it."""
        return _winners(self.places, self.types, self.votes, weights, self.compulsory)


@kernel
def _winners(
    places: NDArray[np.int64],
    types: NDArray[np.int64],
    votes: NDArray[np.bool_],
    weights: NDArray[np.float64],
    compulsory: bool,
) -> NDArray[np.bool_]:
    won = np.zeros(len(types), np.bool_)
    last, last_lead = -1, 0.0
    for entity in range(len(types)):
        # lead = the weight for it - the weight against it; of two that overlap, the greater lead wins
        lead = 1.0 if compulsory else 0.0
        for member in range(len(weights)):
            if votes[entity, member]:
                lead += weights[member, types[entity]]
            elif not compulsory:
                lead -= weights[member, -1]
        overlaps = last >= 0 and places[last, 0] == places[entity, 0] and places[entity, 1] < places[last, 2]
        if lead > (last_lead if overlaps else 0.0):
            if overlaps:
                won[last] = False
            won[entity], last, last_lead = True, entity, lead
    return won


def vote_types(states: States) -> list[str]:
    """Return the entity types or plain tags, with O last. They name the columns of an ensemble's weights."""
    names = {name[2:] if states.spans and name != OUTSIDE else name for name in states.names}
    return sorted(names, key=lambda name: (name == OUTSIDE, name))


@dataclass(frozen=True)
class EnsembleTagger:
    kind: ClassVar[str] = "ensemble"

    members: Sequence[CrfTagger]
    weights: NDArray[np.float64]
    """[member, one of `vote_types`]"""

    @property
    def tags(self) -> list[str]:
        return self.members[0].tags

    @property
    def columns(self) -> Columns:
        return self.members[0].columns

    @property
    def lexicon(self) -> Lexicon | None:
        return next((member.lexicon for member in self.members if member.lexicon), None)

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        return [scored.labels for scored in self.predict_scored(sentences)]

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        """An entity's confidence is the mean of those of the members that found it."""
        opinions = [member.predict_scored(sentences) for member in self.members]
        states = self.members[0].crf.states
        scheme = Scheme.IOB2 if states.spans else Scheme.PLAIN
        ballot = Ballot.of([[each.labels for each in opinion] for opinion in opinions], vote_types(states), scheme)
        spans: list[list[Span]] = [[] for _ in sentences]
        confidences = [list(scored.confidences) for scored in opinions[0]]
        for place in np.flatnonzero(ballot.winners(self.weights)):
            number, span = ballot.entities[place]
            said = [opinions[member][number].confidences[span.start] for member in np.flatnonzero(ballot.votes[place])]
            confidences[number][span.start : span.end] = [sum(said) / len(said)] * (span.end - span.start)
            spans[number].append(span)
        return [
            Scored(labels_of(found, len(each), scheme), each) for found, each in zip(spans, confidences, strict=True)
        ]

    def to_state_dict(self) -> StateDict:
        """Store the members. A lexicon, pretrained vectors or a network that they share is stored only once."""
        stored = StateDict({"members": [member.kind for member in self.members]}, {"weights": self.weights})
        for number, member in enumerate(self.members):
            own = member.to_state_dict()
            for name in filter(own.values.__contains__, _SHARED):
                stored.put_nested(name, own.nested(name))
                own.values[name] = {}
            arrays = {name: array for name, array in own.arrays.items() if name.split(".")[0] not in _SHARED}
            stored.put_nested(f"member{number}", StateDict(own.values, arrays))
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        members = []
        for number, kind in enumerate(stored.values["members"]):
            own = stored.nested(f"member{number}")
            own.values = dict(own.values)
            for name in filter(own.values.__contains__, _SHARED):
                own.put_nested(name, stored.nested(name))
            if not KINDS[kind].fit:
                raise ValueError("a member is of the wrong kind")
            members.append(cast(CrfTagger, tagger_class(kind).from_state_dict(own)))
        return cls(members, stored.array("weights", np.float64, (len(members), len(vote_types(members[0].crf.states)))))
