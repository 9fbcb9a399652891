"""The labels inside a CRF: BIOES for spans, whatever the file wrote, or else the plain tags."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lexitag import limits
from lexitag.data.text.labels import OUTSIDE, Scheme, convert, join_label, split_label
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.storage.state_dict import StateDict


@dataclass(frozen=True)
class States:
    """A CRF's states. The last is O, or the commonest plain tag; its score is fixed at 0, so it needs no weights."""

    names: list[str]
    spans: bool

    @classmethod
    def of(cls, data: Dataset) -> Self:
        counts = Counter(chain.from_iterable(data.labels))
        if data.scheme is Scheme.PLAIN:
            counts -= Counter(each.labels[position] for each in data.sentences for position in each.open_tokens)
            return cls(sorted(counts, key=lambda label: (counts[label], label)), False)
        types = {split_label(label)[1] for label in counts if label != OUTSIDE}
        if len(types) > limits.ENTITY_TYPES:
            raise LexitagError(
                f"the labels have {len(types):,} entity types, and the limit is {limits.ENTITY_TYPES:,}. "
                "Merge some with labelled.label_map.",
                data.source,
            )
        return cls.of_types(types)

    @classmethod
    def of_types(cls, types: Iterable[str]) -> Self:
        """The states of spans of these entity types."""
        return cls([*(join_label(prefix, name) for name in sorted(types) for prefix in "BIES"), OUTSIDE], True)

    def __len__(self) -> int:
        return len(self.names)

    def numbers(self, labels: Sequence[Sequence[str]]) -> NDArray[np.int32]:
        """Return the state numbers of all the sentences' labels as one array. An unknown label gets -1."""
        number = {name: place for place, name in enumerate(self.names)}
        inner = (convert(each, Scheme.BIOES) if self.spans else each for each in labels)
        return np.array([number.get(label, -1) for label in chain.from_iterable(inner)], np.int32)

    @cached_property
    def written(self) -> NDArray[np.object_]:
        """Each state as an IOB2 label or a plain tag."""
        if not self.spans:
            return np.array(self.names, object)
        outer = {"B": "B", "S": "B", "I": "I", "E": "I"}
        return np.array([outer.get(name[0], "O") + name[1:] for name in self.names], object)

    @cached_property
    def types(self) -> NDArray[np.int64]:
        return np.arange(len(self)) // (4 if self.spans else 1)

    @cached_property
    def continues(self) -> NDArray[np.bool_]:
        """Whether a state carries on the span of the one before."""
        return np.array([self.spans and name[0] in "IE" for name in self.names])

    @cached_property
    def closes(self) -> NDArray[np.bool_]:
        """Whether a state ends something that is scored: a span, or a plain tag other than O."""
        return np.array([name[0] in "ES" if self.spans else name != OUTSIDE for name in self.names])

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """Allowed transitions as [from, to], then a row of states that may start a sentence and one that may end it."""
        is_open = np.array([self.spans and name[0] in "BI" for name in self.names])
        inside = self.continues & (self.types[:, None] == self.types)
        return np.vstack([np.where(is_open[:, None], inside, ~self.continues), ~self.continues, ~is_open])

    def to_state_dict(self) -> StateDict:
        return StateDict({"names": self.names, "spans": self.spans})

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        return cls(stored.names("names"), bool(stored.values["spans"]))
