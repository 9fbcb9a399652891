"""A CRF that finds where words start in a script without spaces, and the stored form of a tokeniser that has one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.kinds import tagger_class
from lexitag.tagger.protocol import Tagger


@dataclass(frozen=True)
class CrfSegmenter:
    tagger: Tagger
    """A piece's tag starts with B, M or E for its place in its word, or with S if it is the only one."""

    def starts(self, pieces: Sequence[str]) -> list[bool]:
        return [tag[0] in "BS" for tag in self.tagger.predict([Sentence(pieces)])[0]] if pieces else []

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it in its stored form, without the look-up tables that it has built."""
        return _stored_segmenter, (self.tagger.to_state_dict(),)


def put_tokeniser(stored: StateDict, tokeniser: Tokeniser) -> None:
    stored.values["tokeniser"] = tokeniser.to_values()
    if isinstance(tokeniser.segmenter, CrfSegmenter):
        stored.put_nested("segmenter", tokeniser.segmenter.tagger.to_state_dict())


def stored_tokeniser(stored: StateDict) -> Tokeniser:
    segmenter = _stored_segmenter(stored.nested("segmenter")) if "segmenter" in stored.values else None
    return Tokeniser.from_values(stored.values["tokeniser"], segmenter)


def _stored_segmenter(stored: StateDict) -> CrfSegmenter:
    return CrfSegmenter(tagger_class("crf").from_state_dict(stored))
