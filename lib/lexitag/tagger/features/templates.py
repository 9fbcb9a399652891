"""Feature templates, in CRF++'s `%x[row,col]` syntax."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import webencodings

from lexitag.errors import LexitagError

FARTHEST_ROW = 8
MOST_CELLS = 16
_MACRO = re.compile(r"%x\[\s*([+-]?[0-9]{1,9})\s*,\s*([0-9]{1,9}|[^\W\d]\w*)\s*\]", re.IGNORECASE)


class Cell(NamedTuple):
    row: int
    """The token's offset from the one being labelled."""
    column: str
    """The number of a column in the user's file, 0 for the token, or the name of a computed column."""


@dataclass(frozen=True)
class Template:
    """The cells whose values, taken together, are one attribute of a token."""

    cells: tuple[Cell, ...]
    path: str | None = field(default=None, compare=False)
    line: int | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, text: str, path: str | None = None, line: int | None = None) -> "Template":
        """Read the macros. The text between them only names the template."""
        if "%" in _MACRO.sub("", text):
            raise LexitagError("a macro is written %x[row,column], as in %x[-1,0] or %x[0,suffix3].", path, line)
        cells = tuple(
            Cell(int(row), str(int(column)) if column.isdecimal() else column.lower())
            for row, column in _MACRO.findall(text)
        )
        if any(abs(cell.row) > FARTHEST_ROW for cell in cells):
            raise LexitagError(f"a template reaches at most {FARTHEST_ROW} tokens to either side.", path, line)
        if len(cells) > MOST_CELLS:
            raise LexitagError(f"a template joins at most {MOST_CELLS} macros.", path, line)
        return cls(cells, path, line)

    def __str__(self) -> str:
        return "/".join(f"%x[{row},{column}]" for row, column in self.cells)


def read_templates(path: str | PathLike[str]) -> list[Template]:
    """The distinct templates of a file. Transitions and a bias are always learned, so `B` and a bare `U` add none."""
    text, _ = webencodings.decode(Path(path).read_bytes(), webencodings.UTF8)
    templates = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        template = Template.parse(line, str(path), number)
        if line[0] in "Bb" and template.cells:
            message = "B lines with macros work in lexitag crf-learn only. Here, write a bare B, or make this a U line."
            raise LexitagError(message, path, number)
        if not template.cells and not re.fullmatch(r"[UB](\S*|\S*:.*)", line, re.IGNORECASE):
            raise LexitagError("a template looks like U01:%x[-1,0], and a comment starts with #.", path, number)
        if template.cells:
            templates.append(template)
    if not templates:
        raise LexitagError("this file holds no template. Write one a line, such as U01:%x[-1,0].", path)
    return list(dict.fromkeys(templates))
