"""The tokeniser that split a workspace's corpus. It is kept while new labels would hardly change what it does."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.pipeline.workspace import Workspace
from lexitag.storage.model_folder import read_folder, refusing_damage, version_of, write_folder
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.segmenter import put_tokeniser, stored_tokeniser

TOKENISER = "state/tokeniser"
_SAMPLE_TOKENS, _MOST_CHANGE = 50_000, 0.015
"""It is replaced once the newest tokeniser would split this share of a sample of the training text otherwise."""
_MOST_GROWTH = 1.5
"""A segmenter is replaced once there are this many times the labelled tokens to learn one from."""


class CorpusTokeniser(NamedTuple):
    tokeniser: Tokeniser
    settings: dict[str, Any]
    """The project's [tokeniser] section."""
    labelled_tokens: int

    @property
    def version(self) -> str:
        put_tokeniser(stored := StateDict(), self.tokeniser)
        return version_of(stored)

    def can_stand_for(self, newest: Self, train: Dataset) -> bool:
        old, new = self.tokeniser.conventions, newest.tokeniser.conventions
        has_grown = self.tokeniser.segmenter and newest.labelled_tokens > _MOST_GROWTH * self.labelled_tokens
        if self.settings != newest.settings or old.units != new.units or has_grown:
            return False
        new = replace(
            new, abbreviations=old.abbreviations, non_abbreviations=old.non_abbreviations, openers=old.openers
        )
        if replace(new, common_words=old.common_words) == old:
            return True
        text = " ".join(printed(each)[0] for each in train.head(_SAMPLE_TOKENS).sentences)
        before, after = (
            {(place, not number) for places in Tokeniser(each).offsets(text) for number, place in enumerate(places)}
            for each in (old, new)
        )
        return len(before ^ after) < _MOST_CHANGE * len(before)

    def write(self, workspace: Workspace) -> None:
        stored = StateDict({"settings": self.settings, "labelled_tokens": self.labelled_tokens})
        put_tokeniser(stored, self.tokeniser)
        with workspace.writing_folder(TOKENISER) as folder:
            write_folder(folder, stored)

    @classmethod
    def read(cls, workspace: Workspace) -> Self | None:
        """None if there is none, or only the part of one that a killed run left."""
        if not workspace.exists(TOKENISER):
            return None
        try:
            with workspace.reading_folder(TOKENISER) as folder, refusing_damage(folder):
                stored = read_folder(folder)
                return cls(stored_tokeniser(stored), stored.values["settings"], stored.values["labelled_tokens"])
        except LexitagError:
            return None
