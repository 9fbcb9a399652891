"""Reads text, a piece at a time, from a file that may be compressed."""

import bz2
import codecs
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from os import PathLike
from pathlib import Path, PurePath
from typing import IO, Any

import webencodings

from lexitag import limits
from lexitag.errors import LexitagError

Source = str | PathLike[str]
STANDARD_STREAM = "-"
COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
LINE_END = re.compile(r"\r\n?|\n")
_LINE_FEED = re.compile(r"\n")
_PIECE = 1 << 16


def extension(path: Source) -> str:
    """The extension in lower case, before any for compression: `.conll` for `a.CONLL.gz`."""
    name = PurePath(str(path).lower())
    return PurePath(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def text_pieces(path: Source, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the text of a file, or of standard input for `-`, in pieces. Line ends are left as they are."""
    with nullcontext(sys.stdin.buffer) if str(path) == STANDARD_STREAM else Path(path).open("rb") as file:
        yield from decoded(file, path, encoding)


def decoded(file: IO[bytes], path: Source, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Decompress and decode a file, and yield its text in pieces. A byte-order mark overrides `encoding`."""
    codec = _codec(encoding)
    unpack = COMPRESSIONS.get(PurePath(path).suffix.lower())
    stream = unpack(file) if unpack else file
    line = 1
    try:
        for piece in webencodings.iter_decode(iter(lambda: stream.read(_PIECE), b""), codec, errors)[0]:
            line += piece.count("\n")
            yield piece
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise LexitagError(
            f"this line is not {encoding} text. Save the file as UTF-8, or name its encoding with --encoding "
            "(`encoding` in a project file), such as windows-1252.",
            path,
            line + before.count(b"\n"),
        ) from error
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise LexitagError(f"this file is cut short or damaged ({error}). Copy it again.", path) from error


def _codec(encoding: str) -> Any:
    """Look an encoding up by the web's name for it, or by Python's."""
    try:
        if known := webencodings.lookup(encoding):
            return known
        "a".encode(encoding)  # refuses the codecs that are not for text, such as hex
        return webencodings.Encoding(encoding, codecs.lookup(encoding))
    except (LookupError, ValueError) as error:
        raise LexitagError(f"unknown encoding {encoding}. Try utf-8, utf-16, windows-1252 or latin-1.") from error


def split_lines(
    pieces: Iterable[str], path: Source, refuse_long: bool = True, line_end: re.Pattern[str] = LINE_END
) -> Iterator[str]:
    """Yield lines without their ends: by default LF, CRLF or CR.

    A line over the limit is refused or, without `refuse_long`, cut a little past it.
    """
    unfinished: list[str] = []
    size = count = 0
    after_return = False
    for piece in pieces:
        *whole, rest = line_end.split(piece.removeprefix("\n") if after_return else piece)
        after_return = piece.endswith("\r") and line_end is LINE_END
        if whole:
            whole[0] = "".join([*unfinished, whole[0]])
            unfinished, size = [], 0
            count += len(whole)
            yield from whole
        if size <= limits.LINE_CHARACTERS:
            unfinished.append(rest)
        size += len(rest)
        if size > limits.LINE_CHARACTERS and refuse_long:
            raise LexitagError(
                f"this line is over the limit of {limits.LINE_CHARACTERS:,} characters.", path, count + 1
            )
    if size:
        yield "".join(unfinished)


def text_lines(path: Source, encoding: str = "utf-8") -> Iterator[str]:
    """Yield a file's lines. A lone CR ends a line only in a file without LF, so lines are those that `wc` counts."""
    pieces, head = text_pieces(path, encoding), []
    for piece in pieces:
        head.append(piece)
        if "\n" in piece or len(head) * _PIECE > limits.LINE_CHARACTERS:
            break
    line_end = _LINE_FEED if head and "\n" in head[-1] else LINE_END
    yield from (line.rstrip("\r") for line in split_lines(chain(head, pieces), path, line_end=line_end))


def whole_text(path: Source, encoding: str = "utf-8") -> str:
    """Read all of a file that is to be held in memory, as a labelled one is."""
    pieces, size = [], 0
    for piece in text_pieces(path, encoding):
        pieces.append(piece)
        size += len(piece)
        if size > limits.LABELLED_CHARACTERS:
            raise LexitagError(f"this file is over the limit of {limits.LABELLED_CHARACTERS:,} characters.", path)
    text = "".join(pieces)
    if "\0" in text[:_PIECE]:
        raise LexitagError("this is not plain text. Save it as UTF-8 text, or name its encoding with --encoding.", path)
    return text
