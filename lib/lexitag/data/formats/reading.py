"""The options and the state that every reader of labelled data is given."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lexitag.data.formats.files import split_lines, whole_text
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError

log = logging.getLogger(__name__)

TOKEN_NAMES = ("token", "tokens", "word", "words", "form")
TEXT_NAMES = ("text", "content", "sentence", "data", "input")
TOKEN_LIST_NAMES = (*TOKEN_NAMES, "tokenized_text", "tokenised_text", "sentences", *TEXT_NAMES)
LABEL_NAMES = ("label", "labels", "ner_tags", "ner_tag", "ner", "tag", "tags", "pos_tags", "upos", "pos")
TITLE_ROWS = 20
"""A header is looked for in this many rows."""
CROSSING_SPANS = "spans overlapping another, left out"
UNLABELLED_RECORDS = "records that nobody has labelled, left out"


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    """A reader's name. After a colon it may say how offsets count, as in `json:tokens-inclusive`."""
    encoding: str = "utf-8"
    token_column: str | None = None
    """The name of the token column, or its number counted from 0."""
    label_column: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    """Renames whole labels or entity types. Mapping one to `O` drops it."""
    whole_records: bool = False
    """For spans over text: a record is one sentence, whatever marks it holds."""
    split: str | None = None
    """For a folder of Parquet files that holds several splits: `train`, `dev`, `test` or `all`."""
    tokeniser: Mapping[str, Any] = field(default_factory=dict)
    """For spans over text: the values of a [tokeniser] section, by which the text is split into tokens."""


class Reading:
    """One file that is being read, with the choices made and the warnings collected so far."""

    def __init__(self, path: str, options: ReadOptions, tokeniser: Tokeniser | None = None) -> None:
        self.path = path
        self.options = options
        self.tokeniser = tokeniser
        """The tokeniser for running text, or None for the default one."""
        self.format = ""
        self.counting: str | None = None
        """How the spans' offsets count, if the user has said so."""
        self.notes: list[str] = []
        self.choices: dict[str, str] = {}
        """What was taken for the `tokens`, `labels`, `scheme` and `outside`, and why."""
        self._counts: Counter[str] = Counter()
        self._first_lines: dict[str, int] = {}

    @cached_property
    def text(self) -> str:
        return whole_text(self.path, self.options.encoding)

    @property
    def counting_advice(self) -> str:
        """The sentence that ends a message about offsets that do not fit."""
        return (
            f"Say how the offsets count: --format {self.format}:tokens, or after the colon tokens-inclusive, "
            "characters, characters-inclusive, utf16 or bytes."
        )

    def lines(self) -> Iterator[str]:
        step = 1 << 20
        return split_lines((self.text[at : at + step] for at in range(0, len(self.text), step)), self.path)

    def error(self, message: str, line: int | None = None) -> LexitagError:
        return LexitagError(message, self.path, line)

    def count(self, what: str, line: int, times: int = 1) -> None:
        """Count something to warn of. All that has the same description ends up in one warning."""
        self._counts[what] += times
        self._first_lines.setdefault(what, line)

    @property
    def warnings(self) -> list[str]:
        counted = (
            f"{what}: {count:,} (first at line {self._first_lines[what]})" for what, count in self._counts.items()
        )
        return [*self.notes, *counted]

    def warn(self) -> None:
        for warning in self.warnings:
            log.warning("%s: %s", self.path, warning)
