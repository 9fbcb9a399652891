"""The user's regular expressions, matched against a token or, if they hold a space, against a run of tokens."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from lexitag.data.text.normalise import normalise
from lexitag.errors import LexitagError

LONGEST_RUN = 12
"""The most tokens that one match may cover."""
_SECONDS = 2
_NO_SPACE = re.compile(r"\\[^s ]|\[\^\]?(?:\\.|[^\]])*\]")


class Pattern:
    def __init__(self, name: str, expression: str) -> None:
        import regex

        self._name, self._compiled = name, regex.compile(expression)
        spaces = r"\\[s ]" if self._compiled.flags & regex.VERBOSE else r" |\\s"
        self.takes_runs = bool(re.search(spaces, _NO_SPACE.sub("", expression)))

    def matches(self, text: str, partial: bool = False) -> bool:
        """Whether it matches the whole text or, if `partial`, might match a text that starts so."""
        try:
            return bool(self._compiled.fullmatch(text, partial=partial, timeout=_SECONDS))
        except TimeoutError as error:
            raise LexitagError(f"the pattern {self._name} took over {_SECONDS} s on one token. Simplify it.") from error

    def find(self, tokens: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """The start and end of the leftmost longest matches, and an empty label. Tokens are joined by spaces."""
        words = list(map(normalise, tokens))
        start = 0
        while start < len(words):
            found = start
            run = words[start : start + (LONGEST_RUN if self.takes_runs else 1)]
            for end, text in enumerate(accumulate(run, "{} {}".format), start + 1):
                if not self.matches(text, partial=True):
                    break
                found = end if self.matches(text) else found
            if found > start:
                yield start, found, ""
            start = max(found, start + 1)
