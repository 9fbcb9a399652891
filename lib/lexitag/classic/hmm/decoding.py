"""What the hidden Markov taggers share at tagging time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.hmm.corpus import BATCH_TOKENS, Lines
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.protocol import Scored


class TokenTagger(ABC):
    """The base of taggers that give each token one of `tags`. Span labels are repaired to valid IOB2."""

    tags: list[str]
    spans: bool

    @abstractmethod
    def decode(self, sentences: Lines) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each token's place in `tags`, and its probability."""

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        return [scored.labels for scored in self.predict_scored(sentences)]

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        found, scheme = [], Scheme.IOB2 if self.spans else Scheme.PLAIN
        for batch in batches((sentence.tokens for sentence in sentences), BATCH_TOKENS):
            places, probabilities = self.decode(batch)
            labels, confidences = [self.tags[place] for place in places.tolist()], np.minimum(probabilities, 1).tolist()
            for start, end in pairwise(np.cumsum([0, *map(len, batch)]).tolist()):
                found.append(Scored(convert(labels[start:end], scheme), confidences[start:end]))
        return found
