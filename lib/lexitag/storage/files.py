"""Files by location: a path, or a URI that Hadoop's file system serves. Paths need no JVM."""

import errno
import glob
import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from urllib.parse import unquote
from uuid import uuid4

from lexitag.errors import LexitagError

if TYPE_CHECKING:
    from lexitag.storage.hadoop import HadoopFiles

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")
_ROOT = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(//[^/]*)?")
_FILE_SCHEME = re.compile(r"file:(//(localhost)?)?(?=/)", re.IGNORECASE)


class FileStatus(NamedTuple):
    location: str
    size: int
    modified: int
    """Nanoseconds since 1970."""


class StorageError(OSError):
    """A file system that is reached over the network failed."""


Files: TypeAlias = "LocalFiles | HadoopFiles"
"""A file system. The two classes have the same methods, and `LocalFiles` describes them."""


def is_uri(location: str) -> bool:
    return bool(_SCHEME.match(location))


def is_hidden(name: str) -> bool:
    """Whether a file holds no data by Hadoop's conventions: `_SUCCESS`, a checksum, or an upload in progress."""
    return name.startswith((".", "_")) or name.endswith(("._COPYING_", ".crc"))


def absolute(location: str, base: Path) -> str:
    """A path made absolute from `base`, or a URI. A `file:` URI becomes its path."""
    if scheme := _FILE_SCHEME.match(location):
        location = unquote(location[scheme.end() :])
    if is_uri(location):
        return location.rstrip("/")
    return os.path.abspath(base / os.path.expanduser(location))  # noqa: PTH100, PTH111 (links stay links)


def joined(folder: str, location: str) -> str:
    """`location` made absolute from a folder that may be a URI. A path from the root stays on the local disk."""
    if not is_uri(folder) or is_uri(location) or location.startswith(("/", "~")):
        return absolute(location, Path(folder))
    root, path = split_uri(folder)
    return root + posixpath.normpath(f"/{path.lstrip('/')}/{location}".replace("//", "/")).rstrip("/")


def glob_escaped(path: str) -> str:
    """The path with every character escaped that Hadoop would read as part of a glob."""
    return re.sub(r"[\[\]{}*?\\]", r"\\\g<0>", path)


def split_uri(location: str) -> tuple[str, str]:
    """Split `hdfs://host/a` into `hdfs://host` and `/a`. Unlike in a URL, the path may hold `?` and `#`."""
    root = _ROOT.match(location)
    return (root[0], location[root.end() :]) if root else ("", location)


class LocalFiles:
    """Files on a local disk. Readers never see half of a file that these methods write.

    fsspec's local file system never calls fsync and cannot replace a link, and Arrow's has no links at all.
    """

    def uri(self, location: str) -> str:
        return f"file:{location}"  # to Spark on a cluster, a bare path would mean HDFS

    def exists(self, location: str) -> bool:
        return Path(location).exists()

    def names(self, folder: str) -> list[str]:
        """List what a folder holds, sorted. A missing folder holds nothing."""
        return sorted(entry.name for entry in Path(folder).iterdir()) if Path(folder).is_dir() else []

    def matching(self, pattern: str) -> list[FileStatus]:
        """List the files that a file name, folder or glob covers. Hidden files inside folders are left out."""
        if Path(pattern).exists():
            return list(self._files_under(Path(pattern), frozenset()))
        # The folders that exist are taken as they are named, brackets and all.
        root = next(folder for folder in Path(pattern).parents if folder.is_dir())
        names = glob.glob(str(Path(pattern).relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
        spelt = set(Path(pattern).parent.parts)
        paths = [root / name for name in names if not any(map(is_hidden, set(Path(name).parts) - spelt))]
        return [status for path in paths for status in self._files_under(path, frozenset())]

    def _files_under(self, path: Path, ancestors: frozenset[Path]) -> Iterator[FileStatus]:
        if not path.is_dir():
            status = path.stat()
            yield FileStatus(str(path), status.st_size, status.st_mtime_ns)
        elif (real := path.resolve()) not in ancestors:
            for entry in path.iterdir():
                if not is_hidden(entry.name):
                    yield from self._files_under(entry, ancestors | {real})

    def read(self, location: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return Path(location).read_bytes()
        return None

    def head(self, location: str, size: int) -> bytes:
        with Path(location).open("rb") as file:
            return file.read(size)

    def write(self, location: str, content: bytes) -> None:
        with self._draft(location) as draft:
            self._write_through(draft, content)
            draft.replace(location)

    def remove(self, location: str) -> None:
        path = Path(location)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def link(self, location: str, target: str) -> None:
        """Point `location` at the folder `target`, which is relative to the folder that holds it."""
        with self._draft(location) as draft:
            try:
                draft.symlink_to(target, target_is_directory=True)
            except OSError as error:
                if error.errno not in (errno.EOPNOTSUPP, errno.ENOTSUP, errno.ENOSYS, errno.EPERM):
                    raise
                raise LexitagError(
                    "this file system has no symbolic links, which a workspace needs. Mount it with links (for SMB "
                    "and Azure Files, the option mfsymlinks), or put the workspace on another disk or at a URI.",
                    draft.parent,
                ) from error
            draft.replace(location)

    def link_target(self, location: str) -> str | None:
        return str(Path(location).readlink()) if Path(location).is_symlink() else None

    def put_folder(self, source: Path, location: str) -> None:
        """Copy a local folder to a place that is free."""
        with self._draft(location) as draft:
            draft.mkdir()
            for path in sorted(source.rglob("*")):
                copy = draft / path.relative_to(source)
                if path.is_dir():
                    copy.mkdir()
                else:
                    self._write_through(copy, path.read_bytes())
            draft.rename(location)

    @contextmanager
    def _draft(self, location: str) -> Iterator[Path]:
        """An unused path beside `location` to write to first. Errors name `location`, which the user knows."""
        path = Path(location)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(draft_name(path.name))
        try:
            yield draft
        except OSError as error:
            raise OSError(error.errno, error.strerror, location) from error
        finally:
            self.remove(str(draft))

    def _write_through(self, path: Path, content: bytes) -> None:
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def draft_name(name: str) -> str:
    return f".{name}.{uuid4().hex[:12]}.draft"
