"""Errors that a user can mend. Anything else that escapes is a bug."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

_WRITE_FAULTS = {
    errno.EFBIG: "the file would pass the limit on a file's size (see ulimit -f)",
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your disk quota is used up",
}


class LexitagError(Exception):
    """A mistake in the user's files, settings or set-up, told as `file:line: what, and how to mend it`."""

    exit_code = 2

    def __init__(self, message: str, path: str | PathLike[str] | None = None, line: int | None = None) -> None:
        if path is not None:
            message = f"{path}: {message}" if line is None else f"{path}:{line}: {message}"
        super().__init__(message)


class StageFailed(LexitagError):
    """Spark or the file system failed."""

    exit_code = 3


class WorkspaceBusy(LexitagError):
    exit_code = 4


class NotPublished(LexitagError):
    """The new model is worse than the current one, or misses a target of [output]."""

    exit_code = 5


def write_fault(error: OSError) -> str | None:
    """The message for a write that failed for want of room. None for any other error."""
    return f"the output could not be written: {_WRITE_FAULTS[error.errno]}." if error.errno in _WRITE_FAULTS else None


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that follows "unknown X": the nearest known name, or else all of them."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"Choose from: {', '.join(names)}."
