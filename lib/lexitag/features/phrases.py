"""Lists of phrases, found in sentences whatever their letter case."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lexitag.formats.files import text_lines
from lexitag.text.normalise import normalise

Entry = tuple[str, str]
"""A phrase and its label, which may be empty."""


def read_phrases(path: Path) -> list[Entry]:
    """A phrase a line, perhaps with a tab and a label after it."""
    rows = (line.strip().partition("\t") for line in text_lines(path))
    return [(phrase.strip(), label.strip()) for phrase, _, label in rows if phrase]


class Phrases:
    """A phrase matches any run of whole tokens that spells it, so the list need not be tokenised."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._labels = {"".join(map(_form, phrase.split())): label for phrase, label in entries}
        self._beginnings = {phrase[:end] for phrase in self._labels for end in range(1, len(phrase))}

    def label_of(self, tokens: Sequence[str]) -> str | None:
        """That of the phrase that these tokens spell, if there is one."""
        return self._labels.get("".join(map(_form, tokens)))

    def find(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """The start, end and label of the leftmost longest matches."""
        forms = list(map(_form, tokens))
        start = 0
        while start < len(forms):
            spelling, found = "", None
            for end in range(start, len(forms)):
                spelling += forms[end]
                if spelling in self._labels:
                    found = start, end + 1, self._labels[spelling]
                if spelling not in self._beginnings:
                    break
            if found:
                yield found
            start = found[1] if found else start + 1


def _form(token: str) -> str:
    return normalise(token).casefold().replace(" ", "")
