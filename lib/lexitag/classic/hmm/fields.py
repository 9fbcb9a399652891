"""An HMM whose states are the fields of a record (Grenager, Klein and Manning 2005)."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.hmm.corpus import Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.trellis import Doubles, Trellis
from lexitag.errors import LexitagError, suggest
from lexitag.storage.state_dict import StateDict

_DIGIT = re.compile(r"\d")


def form_of(word: str) -> str:
    return _DIGIT.sub("0", word.lower())


def shape_of(word: str) -> str:
    """Return the shape that stands in for a rare word. It starts with a tab, which no word does."""
    return "\t" + (
        "0" if any(map(str.isdigit, word)) else "A" if word.isupper() else "Aa" if word[0].isupper() else "a"
    )


SHAPES = sorted({shape_of(word) for word in ("0", "A", "Aa", "a")})


@dataclass
class FieldTagger(TokenTagger):
    """With a boundary model there are twice as many states as fields: the non-final ones, and then the final ones."""

    kind: ClassVar[str] = "fields"

    tags: list[str]
    spans: bool
    unnamed: bool
    """Whether the tags are mere numbers, which scoring maps to the commonest gold labels."""
    forms: list[str]
    first: Doubles
    links: Doubles
    """The transition matrices, as [matrix, from, to]."""
    squares: NDArray[np.int64]
    """For each form, the index of the matrix in `links` that is used after it."""
    emissions: Doubles
    """The probability that each state emits each form, with a row for each form."""
    verbatim: bool = False
    """Whether the forms are words as written. All unknown words are then emitted as the first shape."""

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.forms, count()))

    def encode(self, word: str) -> int:
        if self.verbatim:
            return self._numbers.get(word, self._numbers[SHAPES[0]])
        return self._numbers.get(form_of(word), self._numbers[shape_of(word)])

    def trellis(self, batch: SentenceBatch) -> Trellis:
        squares = batch.shifted(self.squares[batch.symbols], -1, 0) if len(self.links) > 1 else 0
        nodes = self.emissions.take(batch.symbols, axis=0)
        return Trellis.first_order(self.first, self.links, np.ones(len(self.first)), nodes, batch.bounds, squares)

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        """Each token's likeliest field, whichever of its states emits the token."""
        trellis = self.trellis(SentenceBatch.of(sentences, self.encode))
        nodes = trellis.by_token(trellis.posteriors().nodes)
        fields = nodes.reshape(len(nodes), -1, len(self.tags)).sum(axis=1)
        return fields.argmax(axis=1), fields.max(axis=1)

    def typical_words(self, wanted: int) -> list[list[str]]:
        """For each field, the words that it emits often and the others seldom."""
        own = self.emissions[:, : len(self.tags)] + 1e-12
        scores = own * np.log(own / own.mean(axis=1, keepdims=True))
        scores[[self._numbers[shape] for shape in SHAPES]] = -np.inf
        order = np.argsort(-scores, axis=0, kind="stable")[: min(wanted, len(self.forms) - len(SHAPES))]
        return [[self.forms[form] for form in column] for column in order.T.tolist()]

    def named(self, names: dict[str, str]) -> Self:
        """Return a copy with states renamed by the mapping from old names to new."""
        for old, new in names.items():
            if old not in self.tags:
                raise LexitagError(f"there is no state {old}. {suggest(old, self.tags)}")
            if len(new.split()) != 1:
                raise LexitagError(f"give {old} a name without spaces, as in --name {old}=author.")
        return replace(self, tags=[names.get(tag, tag) for tag in self.tags], unnamed=False)

    def to_state_dict(self) -> StateDict:
        arrays: dict[str, Any] = {name: getattr(self, name) for name in ("first", "links", "squares", "emissions")}
        stored = StateDict({name: getattr(self, name) for name in ("tags", "spans", "unnamed", "verbatim")}, arrays)
        stored.put_strings("forms", self.forms)
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        tags, forms, first = stored.names("tags"), stored.strings("forms"), stored.array("first", np.float64, (None,))
        links = stored.array("links", np.float64, (None, len(first), len(first)))
        if len(first) not in (len(tags), 2 * len(tags)) or not set(SHAPES) <= set(forms):
            raise ValueError("the states do not fit the fields")
        squares = stored.array("squares", np.int64, (len(forms),), (0, len(links)))
        emissions = stored.array("emissions", np.float64, (len(forms), len(first)))
        spans, unnamed = bool(stored.values["spans"]), bool(stored.values["unnamed"])
        return cls(tags, spans, unnamed, forms, first, links, squares, emissions, bool(stored.values.get("verbatim")))
