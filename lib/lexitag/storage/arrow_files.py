"""Reads a model from an object store with no JVM, through Arrow's file systems and their credentials."""

from pathlib import Path

import pyarrow as pa
import pyarrow.fs

from lexitag.errors import LexitagError


class ArrowFiles:
    """Adapts pyarrow.fs to `Readable`. Every location must be in the same store as `uri`."""

    def __init__(self, uri: str) -> None:
        try:
            self._system, _ = pyarrow.fs.FileSystem.from_uri(uri)
        except pa.ArrowException as error:
            raise LexitagError(f"Arrow cannot open this: {error}", uri) from error

    def names(self, folder: str) -> list[str]:
        selector = pyarrow.fs.FileSelector(_path(folder), allow_not_found=True)
        return sorted(entry.base_name for entry in self._system.get_file_info(selector))

    def read(self, location: str) -> bytes | None:
        if not self._system.get_file_info(_path(location)).is_file:
            return None
        with self._system.open_input_file(_path(location)) as file:
            return bytes(file.read())

    def download(self, location: str, copy: Path) -> bool:
        if found := self._system.get_file_info(_path(location)).type == pyarrow.fs.FileType.Directory:
            copy.mkdir()
            pyarrow.fs.copy_files(_path(location), str(copy), source_filesystem=self._system)
        return bool(found)


def _path(uri: str) -> str:
    return uri.partition("://")[2]
