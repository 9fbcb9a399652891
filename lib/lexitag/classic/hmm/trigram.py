"""Second-order HMM taggers. In the contextualised one, a word depends on its neighbours' tags as well as its own."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexitag.classic.hmm.corpus import Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.hmm.symbols import Symbols
from lexitag.classic.hmm.tables import cells_of, sparse_from, sparse_parts, tallied
from lexitag.classic.trellis import Doubles, Places, Trellis, end_steps
from lexitag.kernels.compiled import kernel
from lexitag.storage.state_dict import StateDict

_DISCOUNT = 0.9


class Edges(NamedTuple):
    """What each edge (a, b, c) of a trellis stands for. Outside a sentence, the tag is the number of tags."""

    trigrams: Places
    """Its three tags as one number, (a * size + b) * size + c, where size is one more than the number of tags."""
    symbols: Places
    """The symbol of the token that is tagged b, or -1 before a sentence's first token."""
    cells: Places
    """The position of that symbol and b in the emission table's data."""


@dataclass(frozen=True)
class Contexts:
    """P(word | a, b, c) by absolute discounting, backing off to the mean of P(word | a, b) and P(word | b, c)."""

    counts: csr_array
    """How often each symbol was seen in the middle of each trigram of tags."""
    size: int

    @cached_property
    def _levels(self) -> list[tuple[csr_array, Doubles]]:
        """For (a, b, c), (a, b) and (b, c): the discounted estimates, and the mass that each context has left."""
        cells, levels = self.counts.tocoo(), []
        for contexts, width in zip(self._contexts(cells.col), (self.size**3, self.size**2, self.size**2), strict=True):
            table = tallied(cells.row, contexts, (self.counts.shape[0], width), cells.data)
            table.data = np.maximum(table.data - _DISCOUNT, 0) / table.sum(axis=0)[table.indices]
            table.eliminate_zeros()
            levels.append((table, 1 - table.sum(axis=0)))
        return levels

    def _contexts(self, trigrams: Places) -> tuple[Places, Places, Places]:
        return trigrams, trigrams // self.size, trigrams % self.size**2

    def probabilities(self, symbols: Places, trigrams: Places, plain: Doubles) -> Doubles:
        """Return P(word | a, b, c) for each symbol and trigram. `plain` is P(word | b)."""
        (whole, whole_rest), (left, left_rest), (right, right_rest) = (
            (cells_of(table, symbols, contexts), rest[contexts])
            for (table, rest), contexts in zip(self._levels, self._contexts(trigrams), strict=True)
        )
        return whole + whole_rest * (left + right + (left_rest + right_rest) * plain) / 2


@dataclass
class TrigramTagger(TokenTagger):
    kind: ClassVar[str] = "hmm"

    tags: list[str]
    spans: bool
    symbols: Symbols
    transitions: Doubles
    """The probability of the tag c after the tags a and b is `transitions[a, b, c]`."""
    emissions: csr_array
    """Each tag's probability of each symbol. A symbol's row stores only the tags that it can have."""
    contexts: Contexts | None = None

    def trellis(self, batch: SentenceBatch) -> tuple[Trellis, Edges]:
        """Build the trellis. A token is emitted on the edge to the next, where both its neighbours' tags are known."""
        offered = self.emissions.indptr.astype(np.int64), self.emissions.indices.astype(np.int64)
        shapes, *arrays = _edges(*batch, *offered, len(self.tags))
        edges = Edges(*arrays)
        weights, inside = self.transitions.ravel()[edges.trigrams], np.flatnonzero(edges.symbols >= 0)
        emitted = self.emissions.data[edges.cells[inside]]
        if self.contexts:
            emitted = self.contexts.probabilities(edges.symbols[inside], edges.trigrams[inside], emitted)
        weights[inside] *= emitted
        edge_starts, node_starts = (np.r_[0, np.cumsum(shapes[:, first:].prod(axis=1))] for first in (0, 1))
        return Trellis(
            batch.bounds, shapes, edge_starts[:-1], weights, node_starts[:-1], np.ones(node_starts[-1])
        ), edges

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        trellis, edges = self.trellis(SentenceBatch.of(sentences, self.symbols))
        options, probabilities = trellis.best_states()
        firsts = np.delete(trellis.edge_starts, end_steps(trellis.bounds))
        return edges.trigrams[firsts + options] % (len(self.tags) + 1), probabilities

    def to_state_dict(self) -> StateDict:
        stored = StateDict(
            {"tags": self.tags, "spans": self.spans}, {"transitions": self.transitions.astype(np.float32)}
        )
        stored.put_nested("symbols", self.symbols.to_state_dict())
        stored.put_nested("emissions", sparse_parts(self.emissions))
        if self.contexts:
            stored.put_nested("contexts", sparse_parts(self.contexts.counts))
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        tags, symbols = stored.names("tags"), Symbols.from_state_dict(stored.nested("symbols"))
        size, contexts = len(tags) + 1, None
        transitions = stored.array("transitions", np.float32, (size, size, size)).astype(np.float64)
        emissions = sparse_from(stored.nested("emissions"), (len(symbols), len(tags)), filled=True)
        if "contexts" in stored.values:
            contexts = Contexts(sparse_from(stored.nested("contexts"), (len(symbols), size**3)), size)
        return cls(tags, bool(stored.values["spans"]), symbols, transitions, emissions, contexts)


class ContextualTagger(TrigramTagger):
    kind: ClassVar[str] = "contextual-hmm"


class KupiecTagger(TrigramTagger):
    kind: ClassVar[str] = "kupiec"


@kernel
def _edges(
    symbols: Places, bounds: Places, starts: Places, tags: Places, outside: int
) -> tuple[Places, Places, Places, Places]:
    """The steps' shapes, and the fields of `Edges`. Symbol s can have `tags[starts[s] : starts[s + 1]]`."""
    steps = len(symbols) + len(bounds) - 1
    shapes, firsts, emitted = np.ones((steps, 3), np.int64), np.full((steps, 3), -1), np.full(steps, -1)
    total = 0
    for sequence in range(len(bounds) - 1):
        for token in range(bounds[sequence], bounds[sequence + 1] + 1):
            step = token + sequence
            for place in range(3):
                if bounds[sequence] <= token - 2 + place < bounds[sequence + 1]:
                    symbol = symbols[token - 2 + place]
                    firsts[step, place], shapes[step, place] = starts[symbol], starts[symbol + 1] - starts[symbol]
            emitted[step] = symbols[token - 1] if token > bounds[sequence] else -1
            total += shapes[step, 0] * shapes[step, 1] * shapes[step, 2]
    trigrams, middles, cells = np.empty(total, np.int64), np.empty(total, np.int64), np.empty(total, np.int64)
    edge = 0
    for step in range(steps):
        for a in range(firsts[step, 0], firsts[step, 0] + shapes[step, 0]):
            for b in range(firsts[step, 1], firsts[step, 1] + shapes[step, 1]):
                pair = (tags[a] if a >= 0 else outside) * (outside + 1) + (tags[b] if b >= 0 else outside)
                for c in range(firsts[step, 2], firsts[step, 2] + shapes[step, 2]):
                    trigrams[edge] = pair * (outside + 1) + (tags[c] if c >= 0 else outside)
                    middles[edge], cells[edge] = emitted[step], b
                    edge += 1
    return shapes, trigrams, middles, cells
