"""A tagger for a new domain, from another domain's labels (Miller, Torii and Vijay-Shanker 2007)."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lexitag.classic.hmm.corpus import Lines, SentenceBatch
from lexitag.classic.hmm.decoding import TokenTagger
from lexitag.classic.hmm.symbols import Symbols
from lexitag.classic.hmm.tables import sparse_from, sparse_parts
from lexitag.classic.hmm.trigram import TrigramTagger
from lexitag.classic.trellis import Doubles, Trellis
from lexitag.storage.state_dict import StateDict


@dataclass
class AdaptedTagger(TokenTagger):
    kind: ClassVar[str] = "adapted-hmm"

    tags: list[str]
    """Each state's tag. Where common words have states of their own, a tag is repeated."""
    spans: bool
    symbols: Symbols
    transitions: Doubles
    """The probability of each state after one state or, in the second order, two. The last is a sentence's edge."""
    emissions: csr_array

    @property
    def order(self) -> int:
        return self.transitions.ndim - 1

    @property
    def trigram_tagger(self) -> TrigramTagger:
        """This model as a `TrigramTagger`. It must be of the second order."""
        return TrigramTagger(self.tags, self.spans, self.symbols, self.transitions, self.emissions)

    def trellis(self, batch: SentenceBatch) -> Trellis:
        """Return the trellis of a batch. The model must be of the first order."""
        links, nodes = self.transitions, self.emissions[batch.symbols].toarray()
        return Trellis.first_order(links[-1, :-1], links[:-1, :-1], links[:-1, -1], nodes, batch.bounds)

    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], Doubles]:
        if self.order == 2:
            return self.trigram_tagger.decode(sentences)
        return self.trellis(SentenceBatch.of(sentences, self.symbols)).best_states()

    def to_state_dict(self) -> StateDict:
        if self.order == 2:
            return self.trigram_tagger.to_state_dict()
        stored = StateDict({"tags": self.tags, "spans": self.spans}, {"transitions": self.transitions})
        stored.put_nested("symbols", self.symbols.to_state_dict())
        stored.put_nested("emissions", sparse_parts(self.emissions))
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        if stored.arrays["transitions"].ndim == 3:
            read = TrigramTagger.from_state_dict(stored)
            return cls(read.tags, read.spans, read.symbols, read.transitions, read.emissions)
        tags, symbols = stored.names("tags"), Symbols.from_state_dict(stored.nested("symbols"))
        transitions = stored.array("transitions", np.float64, (len(tags) + 1,) * 2)
        emissions = sparse_from(stored.nested("emissions"), (len(symbols), len(tags)), filled=True)
        return cls(tags, bool(stored.values["spans"]), symbols, transitions, emissions)
