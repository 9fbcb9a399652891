"""`Files` for URIs, through the Hadoop file system of Spark's JVM.

Spark reads and writes the tables through Hadoop, so the files beside them must go by the same URIs, settings and
credentials. pyarrow.fs refuses `s3a://`, and for `hdfs://` it needs libhdfs, which pyspark does not ship. fsspec uses
Arrow for `hdfs://`, does not know `viewfs://`, and gives `s3a://` to s3fs, which is configured apart from Hadoop.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException

from lexitag.errors import LexitagError
from lexitag.spark_runtime.jvm import hadoop_configuration
from lexitag.storage.failures import root_cause, storage_errors
from lexitag.storage.files import FileStatus, StorageError, draft_name, glob_escaped, is_hidden, split_uri
from lexitag.storage.pointers import next_pointer, target_of

_OBJECT_STORES = ("s3:", "s3a:", "s3n:", "gs:", "oss:", "cosn:")
"""The schemes under which an object appears whole when it is closed, and a rename is a copy."""


class HadoopFiles:
    def __init__(self, location: str, spark_settings: Mapping[str, str]) -> None:
        self._configuration = hadoop_configuration(spark_settings)
        self._gateway = gateway = cast(Any, SparkContext._gateway)
        self._hadoop = gateway.jvm.org.apache.hadoop.fs
        self._new_path = self._hadoop.Path
        try:
            self._system = self._new_path(location).getFileSystem(self._configuration)
        except (Py4JError, PySparkException) as error:
            raise LexitagError(f"Hadoop cannot open this: {root_cause(error)}", location) from error

    @storage_errors()
    def uri(self, location: str) -> str:
        return str(self._path(location).toString())

    @storage_errors()
    def exists(self, location: str) -> bool:
        return bool(self._system.exists(self._path(location)))

    @storage_errors()
    def names(self, folder: str) -> list[str]:
        if not self.exists(folder):
            return []
        try:
            statuses = self._system.listStatus(self._path(folder))
        except Py4JJavaError as error:  # on an object store, a folder goes when another run deletes its last file
            if error.java_exception.getClass().getName() != "java.io.FileNotFoundException":
                raise
            return []
        return sorted(status.getPath().getName() for status in statuses)

    @storage_errors()
    def matching(self, pattern: str) -> list[FileStatus]:
        if self.exists(pattern):
            return list(self._files_under(self._system.getFileStatus(self._path(pattern))))
        # The folders that exist are taken as they are named, brackets and all.
        root, path = split_uri(pattern)
        while path and not self.exists(root + path):
            path = path.rpartition("/")[0]
        escaped = root + glob_escaped(path) + pattern[len(root + path) :]
        return list(self._visible_files(self._system.globStatus(self._path(escaped)) or []))

    def _visible_files(self, statuses: Any) -> Iterator[FileStatus]:
        for status in statuses:
            if not is_hidden(status.getPath().getName()):
                yield from self._files_under(status)

    def _files_under(self, status: Any) -> Iterator[FileStatus]:
        if status.isDirectory():
            yield from self._visible_files(self._system.listStatus(status.getPath()))
        else:
            yield FileStatus(status.getPath().toString(), status.getLen(), status.getModificationTime() * 10**6)

    @storage_errors()
    def read(self, location: str) -> bytes | None:
        try:
            return self.head(location, 2**31 - 9)
        except StorageError:
            if self._system.isFile(self._path(location)):
                raise
            return None

    @storage_errors()
    def head(self, location: str, size: int) -> bytes:
        stream = self._system.open(self._path(location))
        try:
            return bytes(stream.readNBytes(size))
        finally:
            stream.close()

    @storage_errors()
    def write(self, location: str, content: bytes) -> None:
        if location.startswith(_OBJECT_STORES):
            self._put(location, content)
            return
        # Elsewhere a file is seen while it is written. FileContext's rename, unlike FileSystem's, can replace one.
        folder, _, name = location.rpartition("/")
        self._put(draft := f"{folder}/{draft_name(name)}", content)
        rename = getattr(self._hadoop, "Options$Rename")
        options = self._gateway.new_array(rename, 1)
        options[0] = rename.OVERWRITE
        context = self._hadoop.FileContext.getFileContext(self._system.getUri(), self._configuration)
        context.rename(self._path(draft), self._path(location), options)

    @storage_errors()
    def remove(self, location: str) -> None:
        self._system.delete(self._path(location), True)

    @storage_errors()
    def link(self, location: str, target: str) -> None:
        self._put(next_pointer(self, location, target), target.encode())
        self._put(location, target.encode())

    def link_target(self, location: str) -> str | None:
        return target_of(self, location)

    @storage_errors()
    def put_folder(self, source: Path, location: str) -> None:
        disk = self._hadoop.FileSystem.getLocal(self._configuration)
        for file in sorted(filter(Path.is_file, source.rglob("*"))):
            copy = self._path(f"{location}/{file.relative_to(source).as_posix()}")
            self._hadoop.FileUtil.copy(
                disk, self._new_path(f"file:{file}"), self._system, copy, False, self._configuration
            )

    @storage_errors()
    def download(self, location: str, copy: Path) -> bool:
        """Copy a file or a whole folder to the local disk. Returns False if there is none."""
        if found := self.exists(location):
            self._system.copyToLocalFile(False, self._path(location), self._new_path(f"file:{copy}"), True)
        return found

    def _path(self, location: str) -> Any:
        """Hadoop's Path object, with the default host filled in for a URI such as `hdfs:///work`."""
        return self._system.makeQualified(self._new_path(location))

    def _put(self, location: str, content: bytes) -> None:
        stream = self._system.create(self._path(location), True)
        try:
            stream.write(content)
        finally:
            stream.close()
