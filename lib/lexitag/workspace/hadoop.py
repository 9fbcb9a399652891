"""`Files` for URIs, through the Hadoop file system of Spark's JVM."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from lexitag.errors import LexitagError
from lexitag.workspace.files import FileStatus, draft_name, is_hidden


class HadoopFiles:
    """Hadoop has no symbolic links, so a link is a small file that holds its target's name."""

    def __init__(self, spark: SparkSession, location: str) -> None:
        jvm: Any = spark._jvm
        self._jvm = jvm
        self._gateway: Any = spark.sparkContext._gateway
        self._hadoop = self._jvm.org.apache.hadoop.fs
        self._path = self._hadoop.Path
        self._configuration = spark._jsparkSession.sessionState().newHadoopConf()
        try:
            self._system = self._path(location).getFileSystem(self._configuration)
        except Py4JJavaError as error:
            raise LexitagError(f"Hadoop cannot open this: {error.java_exception.getMessage()}", location) from error

    def exists(self, location: str) -> bool:
        return bool(self._system.exists(self._path(location)))

    def names(self, folder: str) -> list[str]:
        if not self.exists(folder):
            return []
        return sorted(status.getPath().getName() for status in self._system.listStatus(self._path(folder)))

    def matching(self, pattern: str) -> list[FileStatus]:
        if self.exists(pattern):
            return list(self._under(self._system.getFileStatus(self._path(pattern))))
        return list(self._visible(self._system.globStatus(self._path(pattern)) or []))

    def _visible(self, statuses: Any) -> Iterator[FileStatus]:
        for status in statuses:
            if not is_hidden(status.getPath().getName()):
                yield from self._under(status)

    def _under(self, status: Any) -> Iterator[FileStatus]:
        if status.isDirectory():
            yield from self._visible(self._system.listStatus(status.getPath()))
        else:
            yield FileStatus(status.getPath().toString(), status.getLen(), status.getModificationTime() * 10**6)

    def read(self, location: str) -> bytes | None:
        if not self.exists(location):
            return None
        stream = self._system.open(self._path(location))
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream))
        finally:
            stream.close()

    def write(self, location: str, content: bytes) -> None:
        self._rename(self._drafted(location, content), location, "OVERWRITE")

    def create(self, location: str, content: bytes) -> bool:
        draft = self._drafted(location, content)
        try:
            self._rename(draft, location, "NONE")
        except Py4JJavaError:
            self._system.delete(draft, False)
            if self.exists(location):
                return False
            raise
        return True

    def remove(self, location: str) -> None:
        self._system.delete(self._path(location), True)

    def link(self, location: str, target: str) -> None:
        self.write(location, target.encode())

    def link_target(self, location: str) -> str | None:
        is_file = self._system.isFile(self._path(location))
        return (self.read(location) or b"").decode(errors="replace").strip() if is_file else None

    def put_folder(self, source: Path, location: str) -> None:
        draft = self._draft(location)
        self._system.copyFromLocalFile(False, self._path(f"file:{source}"), draft)
        self._rename(draft, location, "NONE")

    def local_folder(self, location: str, scratch: Path) -> Path:
        if target := self.link_target(location):
            location = f"{location.rpartition('/')[0]}/{target}"
        if not self.exists(location):
            raise LexitagError("there is no such folder.", location)
        copy = scratch / "copy"
        self._system.copyToLocalFile(False, self._path(location), self._path(f"file:{copy}"), True)
        return copy

    def _draft(self, location: str) -> Any:
        folder, _, name = location.rpartition("/")
        self._system.mkdirs(self._path(folder))
        return self._path(f"{folder}/{draft_name(name)}")

    def _drafted(self, location: str, content: bytes) -> Any:
        draft = self._draft(location)
        stream = self._system.create(draft, False)
        try:
            stream.write(content)
        finally:
            stream.close()
        return draft

    def _rename(self, draft: Any, location: str, mode: str) -> None:
        """FileContext's rename, unlike FileSystem's, can replace a file in one step."""
        rename = getattr(self._hadoop, "Options$Rename")
        options = self._gateway.new_array(rename, 1)
        options[0] = rename.valueOf(mode)
        context = self._hadoop.FileContext.getFileContext(self._system.getUri(), self._configuration)
        context.rename(draft, self._path(location), options)
