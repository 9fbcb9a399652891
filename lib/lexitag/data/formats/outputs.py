"""Files to write, opened so that nothing of the user's is lost."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

from lexitag.data.formats.files import COMPRESSIONS, STANDARD_STREAM, Source
from lexitag.errors import LexitagError, write_fault

_READ_IN_FOLDERS = (".ann", ".txt", ".xml", ".parquet", ".npy")


@contextmanager
def output(path: Source | None) -> Iterator[TextIO]:
    """Standard output, or a file that is replaced only once it is whole and keeps its permissions.

    A pipe, a device and a file that is open already, as `/dev/stdout` is, are appended to.
    """
    if path is None or str(path) == STANDARD_STREAM:
        yield sys.stdout
        return
    target = Path(path)
    opener = COMPRESSIONS.get(target.suffix.lower(), open)
    is_stream = target.exists() and (not target.is_file() or _is_descriptor(target))
    with (
        explaining_write_faults(path),
        nullcontext(target) if is_stream else _replace_atomically(target) as place,
        opener(place, "at", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


@contextmanager
def explaining_write_faults(path: Source) -> Iterator[None]:
    """Turn a full disk or quota during a write into a message that names the file."""
    try:
        yield
    except OSError as error:
        if message := write_fault(error):
            raise LexitagError(message, path) from error
        raise


def copy_permissions(source: Path, target: Path) -> None:
    """Copy a file's mode to another, and its group and owner as far as this user may set them."""
    status = source.stat()
    for owner in (-1, status.st_uid) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(target, owner, status.st_gid)
    target.chmod(stat.S_IMODE(status.st_mode))


def check_not_an_input(path: Source | None, inputs: Iterable[Source]) -> None:
    """Refuse an output that is, under any name, one of these files or a file in one of these folders.

    No path stands for standard output, and an input of `-` for standard input.
    """
    written = _status(STANDARD_STREAM if path is None else path, sys.stdout)
    if written is None or not stat.S_ISREG(written.st_mode):
        return
    for given in inputs:
        for file in _files_of(given):
            if (read := _status(file, sys.stdin)) and os.path.samestat(read, written):
                what = "standard input" if str(file) == STANDARD_STREAM else f"the input {file}"
                raise LexitagError(f"this output is also {what}. Name another file.", path or "standard output")


def _files_of(given: Source) -> Iterator[Source]:
    """Yield an input path and the files read along with it: those in its folder, or both halves of a brat pair."""
    path = Path(given)
    yield given
    if path.is_dir():
        yield from (file for file in path.rglob("*") if file.suffix in _READ_IN_FOLDERS or file.name == "manifest.json")
    elif path.suffix in (".ann", ".txt") and path.with_suffix(".ann").exists():
        yield from (path.with_suffix(".ann"), path.with_suffix(".txt"))


def _status(path: Source, standard: TextIO) -> os.stat_result | None:
    try:
        return os.fstat(standard.fileno()) if str(path) == STANDARD_STREAM else Path(path).stat()
    except (OSError, ValueError, AttributeError):
        return None


def _is_descriptor(path: Path) -> bool:
    """Whether a path such as /dev/stdout names, perhaps through links, a file descriptor of this process."""
    while path.parent.resolve().name != "fd" or not path.name.isdecimal():
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return path.parent.resolve().parts[1] in ("dev", "proc")


@contextmanager
def _replace_atomically(target: Path) -> Iterator[Path]:
    """Yield the path of a temporary file beside the target, and move it over the target on success."""
    real = target.resolve()
    if not real.parent.is_dir():
        raise LexitagError("the folder for this file does not exist.", target)
    if not os.access(real.parent, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        raise LexitagError("this file or its folder is read-only.", target)
    draft = real.with_name(f".{real.name[:50]}.{os.getpid()}")
    try:
        draft.write_bytes(b"")
        if real.exists():
            copy_permissions(real, draft)
        yield draft
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
