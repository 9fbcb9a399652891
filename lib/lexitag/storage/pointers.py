"""Links for file systems that have none, and that cannot replace a file in one step either.

A link is a small file that holds its target's name. Before it is replaced, a new file is added to the folder beside it,
with a number and the target in its name. A reader that finds the link missing or empty takes the newest of those.
"""

from contextlib import suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import quote, unquote

_SUFFIX = ".pointers"


class Readable(Protocol):
    """The part of a file system that is needed to download a model."""

    def names(self, folder: str) -> list[str]:
        """What a folder holds, sorted. A missing folder holds nothing."""

    def read(self, location: str) -> bytes | None:
        """The content of a file, or None if there is no such file."""

    def download(self, location: str, copy: Path) -> bool:
        """Copy a folder to the local disk. False when there is no such folder."""


def next_pointer(files: Readable, location: str, target: str) -> str:
    """The file to create before the link at `location` is replaced."""
    number = max((number for number, _ in _pointers(files, location)), default=0) + 1
    return f"{location}{_SUFFIX}/{number:06}-{quote(target, safe='').replace('%', '+')}"


def target_of(files: Readable, location: str) -> str | None:
    """The name of the folder that a link points at, or None if `location` is not a link."""
    with suppress(OSError):  # it was replaced while it was being read
        if content := files.read(location):
            return content.decode(errors="replace").strip()
    return max(_pointers(files, location), default=(0, None))[1]


def _pointers(files: Readable, location: str) -> list[tuple[int, str]]:
    parts = (name.partition("-") for name in files.names(location + _SUFFIX))
    return [(int(number), unquote(target.replace("+", "%"))) for number, _, target in parts if number.isdecimal()]
