"""The options and the state that every reader of labelled data is given."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

from lexitag.data.formats.files import split_lines, whole_text
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError

log = logging.getLogger(__name__)

TOKEN_NAMES = ("token", "tokens", "word", "words", "form")
TEXT_NAMES = ("text", "content", "sentence", "data", "input")
TOKEN_LIST_NAMES = (*TOKEN_NAMES, "tokenized_text", "tokenised_text", "sentences", *TEXT_NAMES)
HIPE_LABELS = "ne-coarse-lit"
ENTITY_LABEL_NAMES = ("label", "labels", "ner_tags", "ner_tag", "ner", HIPE_LABELS)
LABEL_NAMES = (*ENTITY_LABEL_NAMES, "tag", "tags", "pos_tags", "upos", "pos")
TITLE_ROWS = 20
"""A header is looked for in this many rows."""
CROSSING_SPANS = "spans overlapping another, left out"
GAPPED_SPANS = "spans with gaps, read from their start to their end"
UNLABELLED_RECORDS = "records that nobody has labelled, left out"
PLAIN_SHAPE = 'A plain shape that is read is JSON, a record a line: {"text": "Ada left", "entities": [[0, 3, "PER"]]}'
"""The end of a message about a file whose shape was not understood."""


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
        self.wrappers: list[dict[str, Any]] = []
        """The JSON objects around the records, and the first record's other fields, which may name numbered tags."""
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

    def xml_elements(self) -> Iterator[tuple[int, ElementTree.Element]]:
        """Parse the file as XML, and yield each element once it is closed, with the line at which it opens."""
        parser: Any = ElementTree.XMLPullParser(["start", "end"])
        blank_lines = self.text.count("\n", 0, self.text.find("<"))
        opened = []
        try:
            for line, row in enumerate([*self.text.lstrip().split("\n"), None], blank_lines + 1):
                if row is None:
                    parser.close()
                else:
                    parser.feed(row + "\n")
                for event, element in parser.read_events():
                    if event == "start":
                        opened.append(line)
                    else:
                        yield opened.pop(), element
        except ElementTree.ParseError as error:
            message = f"this is not valid XML: {error.msg.partition(':')[0]}."
            raise self.error(message, blank_lines + error.position[0]) from error

    def trial(self) -> "Reading":
        """A reading of the same file for trying out a guess, whose warnings nobody sees."""
        trial = Reading(self.path, self.options)
        trial.counting = self.counting
        return trial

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
