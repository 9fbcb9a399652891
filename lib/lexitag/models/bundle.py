"""All that a model folder holds: a tagger, with the label scheme and tokeniser that it was trained for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Self

from lexitag.models.folder import read_folder, refusing_damage, write_folder
from lexitag.models.kinds import tagger_class
from lexitag.models.tagger import Scored, Tagger
from lexitag.parts import Parts
from lexitag.text.labels import Scheme
from lexitag.text.sentence import Dataset, Sentence
from lexitag.text.tokeniser import Tokeniser

BATCH_TOKENS = 200_000
_LEAST_REPEATS = 0.3


@dataclass(frozen=True)
class Bundle:
    tagger: Tagger
    scheme: Scheme
    column_count: int = 0
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    runs: bool = False
    """Whether a run of one plain tag is one entity, as a field is and a part of speech is not."""
    version: str = ""
    """A hash of the folder that it was read from."""

    @classmethod
    def trained(cls, tagger: Tagger, data: Dataset, tokeniser: Tokeniser) -> Self:
        repeats = sum(before == now for labels in data.labels for before, now in pairwise(labels))
        runs = data.scheme is Scheme.PLAIN and repeats >= _LEAST_REPEATS * data.token_count
        return cls(tagger, data.scheme, data.column_count, tokeniser, runs)

    def predict(self, sentences: Sequence[Sentence]) -> list[list[str]]:
        return [labels for batch in batches(sentences) for labels in self.tagger.predict(batch)]

    def predict_scored(self, sentences: Sequence[Sentence]) -> list[Scored]:
        return [scored for batch in batches(sentences) for scored in self.tagger.predict_scored(batch)]

    def to_parts(self) -> Parts:
        parts = Parts({"kind": self.tagger.kind, "scheme": self.scheme.value, "column_count": self.column_count})
        parts.values |= {"runs": self.runs, "tokeniser": self.tokeniser.to_values()}
        parts.put_nested("tagger", self.tagger.to_parts())
        return parts

    @classmethod
    def from_parts(cls, parts: Parts) -> Self:
        values = parts.values
        tagger = tagger_class(values["kind"]).from_parts(parts.nested("tagger"))
        tokeniser = Tokeniser.from_values(values["tokeniser"])
        facts = int(values["column_count"]), tokeniser, bool(values["runs"]), values.get("version", "")
        return cls(tagger, Scheme(values["scheme"]), *facts)

    def __reduce__(self) -> tuple[Callable[[Parts], Self], tuple[Parts]]:
        """It travels to an executor as it is stored, without the look-up tables that it has built."""
        parts = self.to_parts()
        parts.values["version"] = self.version
        return type(self).from_parts, (parts,)

    def save(self, folder: str | PathLike[str]) -> None:
        write_folder(Path(folder), self.to_parts())

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        with refusing_damage(Path(folder)):
            return cls.from_parts(read_folder(Path(folder)))


def batches(sentences: Sequence[Sentence]) -> Iterator[Sequence[Sentence]]:
    """Slices that bound the size of a feature table."""
    start = size = 0
    for end, sentence in enumerate(sentences, 1):
        size += len(sentence.tokens)
        if size >= BATCH_TOKENS or end == len(sentences):
            yield sentences[start:end]
            start, size = end, 0
