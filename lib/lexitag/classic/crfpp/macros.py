"""Templates as CRF++ reads them: an attribute is the whole line, with its macros replaced."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple, Self

from lexitag import limits
from lexitag.data.formats.files import Source, text_lines
from lexitag.data.text.normalise import normalise
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.tagger.features.templates import FARTHEST_ROW

_MACRO = re.compile(r"%x\[(-?[0-9]{1,9}),([0-9]{1,9})\]")
_BEFORE = [f"_B{distance}" for distance in range(-FARTHEST_ROW, 0)]
_AFTER = [f"_B+{distance}" for distance in range(1, FARTHEST_ROW + 1)]


class Line(NamedTuple):
    text: str
    pattern: str
    cells: list[tuple[int, int]]

    @classmethod
    def parse(cls, text: str, width: int) -> Self:
        """Parse a template line, or raise ValueError with the reason. `width` counts the columns besides the label."""
        if text[:1] not in ("U", "B"):
            raise ValueError("a template starts with U or B, and a comment with #. CRF++ would ignore this line.")
        if "%" in _MACRO.sub("", text):
            raise ValueError("a macro is written %x[row,column], with numbers, no spaces and no plus sign.")
        cells = [(int(row), int(column)) for row, column in _MACRO.findall(text)]
        for row, column in cells:
            if abs(row) > FARTHEST_ROW:
                raise ValueError(f"a template reaches at most {FARTHEST_ROW} tokens to either side.")
            if column >= width:
                raise ValueError(
                    f"there is no column {column}: the training file has 0 to {width - 1} besides its labels."
                )
        return cls(text, _MACRO.sub("%s", text), cells)


def read_lines(path: Source, width: int) -> list[Line]:
    lines = []
    for number, text in enumerate(map(str.rstrip, text_lines(path)), 1):
        if text and not text.lstrip().startswith("#"):
            try:
                lines.append(Line.parse(text, width))
            except ValueError as error:
                raise LexitagError(str(error), path, number) from error
    if not 0 < len(lines) <= limits.TEMPLATES:
        raise LexitagError(f"this file holds {len(lines):,} templates, and must hold 1 to {limits.TEMPLATES:,}.", path)
    return lines


def expanded(lines: Sequence[Line], sentences: Sequence[Sentence]) -> Iterator[list[str]]:
    """For each line, its attribute at every token."""
    padded = [
        [[*_BEFORE, *map(normalise, column), *_AFTER] for column in (sentence.tokens, *sentence.columns)]
        for sentence in sentences
    ]
    for line in lines:
        found: list[str] = []
        for sentence, columns in zip(sentences, padded, strict=True):
            cells = [columns[column][FARTHEST_ROW + row :][: len(sentence)] for row, column in line.cells]
            found += map(line.pattern.__mod__, zip(*cells, strict=True)) if cells else repeat(line.text, len(sentence))
        yield found
