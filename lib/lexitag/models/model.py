"""A trained model as users hold it: a tagger, with the label scheme and tokeniser that it was trained for."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from lexitag.errors import LexitagError
from lexitag.models.folder import read_folder, write_folder
from lexitag.models.kinds import tagger_class
from lexitag.models.tagger import Tagger
from lexitag.parts import Parts
from lexitag.text.labels import Scheme, convert
from lexitag.text.sentence import Sentence
from lexitag.text.tokeniser import Tokeniser


@dataclass(frozen=True)
class Entity:
    start: int
    end: int
    label: str
    text: str
    confidence: float


class Model:
    def __init__(
        self, tagger: Tagger, scheme: Scheme, column_count: int = 0, tokeniser: Tokeniser | None = None
    ) -> None:
        self._tagger = tagger
        self._scheme = scheme
        self._column_count = column_count
        self._tokeniser = tokeniser or Tokeniser()

    def tag(self, tokens: Sequence[str]) -> list[str]:
        return convert(self._tagger.predict([Sentence(tokens)])[0], self._scheme) if tokens else []

    def save(self, folder: str | PathLike[str]) -> None:
        parts = Parts({"kind": self._tagger.kind, "scheme": self._scheme, "column_count": self._column_count})
        parts.values["tokeniser"] = self._tokeniser.to_values()
        parts.put_nested("tagger", self._tagger.to_parts())
        write_folder(Path(folder), parts)


class Contents(NamedTuple):
    tagger: Tagger
    scheme: Scheme
    column_count: int
    tokeniser: Tokeniser


def contents(model: Model) -> Contents:
    """What a model is made of. This is for lexitag's own use, and no part of the public interface."""
    return Contents(model._tagger, model._scheme, model._column_count, model._tokeniser)


def load(folder: str | PathLike[str]) -> Model:
    """Open a model folder."""
    try:
        parts = read_folder(Path(folder))
        tagger = tagger_class(parts.values["kind"]).from_parts(parts.nested("tagger"))
        tokeniser = Tokeniser.from_values(parts.values["tokeniser"])
        return Model(tagger, Scheme(parts.values["scheme"]), parts.values["column_count"], tokeniser)
    except (KeyError, TypeError, ValueError) as error:
        raise LexitagError(f"this model is damaged ({error}). Copy or train it again.", folder) from error
