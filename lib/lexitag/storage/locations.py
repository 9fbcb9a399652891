"""From a location to the file system that serves it. Only a URI starts a JVM."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lexitag.errors import LexitagError
from lexitag.storage.files import Files, LocalFiles, absolute, is_uri
from lexitag.storage.pointers import Readable, target_of

if TYPE_CHECKING:
    from lexitag.storage.hadoop import HadoopFiles


def files_at(location: str, spark_settings: Mapping[str, str] | None = None) -> Files:
    """The file system that serves an absolute path or a URI."""
    return hadoop_files(location, spark_settings) if is_uri(location) else LocalFiles()


def hadoop_files(uri: str, spark_settings: Mapping[str, str] | None = None) -> "HadoopFiles":
    from lexitag.storage.hadoop import HadoopFiles

    return HadoopFiles(uri, spark_settings or {})


@contextmanager
def local_folder(location: str | os.PathLike[str], spark_settings: Mapping[str, str] | None = None) -> Iterator[Path]:
    """A local path to read a folder from: the folder itself, or a temporary copy if it is at a URI."""
    location = absolute(os.fspath(location), Path.cwd())
    if is_uri(location):
        with downloaded_folder(hadoop_files(location, spark_settings), location) as folder:
            yield folder
    else:
        yield Path(location)


@contextmanager
def downloaded_folder(files: Readable, location: str) -> Iterator[Path]:
    """A copy of a folder, or of the one that a link points at. Messages about it name `location`."""
    target = target_of(files, location)
    with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
        copy = Path(scratch, "copy")
        if not files.download(f"{location.rpartition('/')[0]}/{target}" if target else location, copy):
            raise LexitagError("there is no such folder.", location)
        try:
            yield copy
        except LexitagError as error:
            error.args = (str(error).replace(str(copy), location),)
            raise
