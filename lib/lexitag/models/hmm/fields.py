"""An HMM whose states are the fields of a record (Grenager, Klein and Manning 2005)."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.models.hmm.corpus import Batch, Lines
from lexitag.models.hmm.decoding import TokenTagger
from lexitag.models.trellis import Doubles, Trellis
from lexitag.parts import Parts

_DIGIT = re.compile(r"\d")


def form_of(word: str) -> str:
    return _DIGIT.sub("0", word.lower())


def shape_of(word: str) -> str:
    """What a rare word is emitted as. No word starts with a tab."""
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
    """[square, from, to]"""
    squares: NDArray[np.int64]
    """For each form, the square of links that leads on from it."""
    emissions: Doubles
    """[form, state]"""

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.forms, count()))

    def encode(self, word: str) -> int:
        return self._numbers.get(form_of(word), self._numbers[shape_of(word)])

    def trellis(self, batch: Batch) -> Trellis:
        squares = batch.shifted(self.squares[batch.symbols], -1, 0) if len(self.links) > 1 else 0
        nodes = self.emissions.take(batch.symbols, axis=0)
        return Trellis.first_order(self.first, self.links, np.ones(len(self.first)), nodes, batch.bounds, squares)

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        """Each token's likeliest field, whichever of its states emits the token."""
        trellis = self.trellis(Batch.of(sentences, self.encode))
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
        return replace(self, tags=[names.get(tag, tag) for tag in self.tags], unnamed=False)

    def to_parts(self) -> Parts:
        arrays: dict[str, Any] = {name: getattr(self, name) for name in ("first", "links", "squares", "emissions")}
        parts = Parts({"tags": self.tags, "spans": self.spans, "unnamed": self.unnamed}, arrays)
        parts.put_strings("forms", self.forms)
        return parts

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        tags, forms, first = parts.names("tags"), parts.strings("forms"), parts.array("first", np.float64, (None,))
        links = parts.array("links", np.float64, (None, len(first), len(first)))
        if len(first) not in (len(tags), 2 * len(tags)) or not set(SHAPES) <= set(forms):
            raise ValueError("the states do not fit the fields")
        squares = parts.array("squares", np.int64, (len(forms),), (0, len(links)))
        emissions = parts.array("emissions", np.float64, (len(forms), len(first)))
        return cls(
            tags, bool(parts.values["spans"]), bool(parts.values["unnamed"]), forms, first, links, squares, emissions
        )
