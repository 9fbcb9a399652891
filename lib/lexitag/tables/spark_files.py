"""Reads files as DataFrames. That needs no JVM on this side, so it works through Spark Connect too."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from lexitag.storage.failures import storage_errors
from lexitag.storage.files import glob_escaped, split_uri


def read_path(spark: SparkSession, file_format: str, uri: str, schema: StructType | None = None) -> DataFrame:
    """Read one file or folder by its exact name, so that brackets and braces are not taken for a glob."""
    return spark.read.load(uri, file_format, schema, **_reader_options(uri), __globPaths__="false")


def read_files(
    spark: SparkSession, file_format: str, uris: Iterable[str], schema: StructType | None = None
) -> DataFrame:
    """Read many files into one DataFrame, whose first column, `file_path`, is the URI of each row's file.

    Told not to glob, Spark reads every path again for each one that looks like a glob, so paths are escaped instead.
    Hadoop's globs cannot hold a colon, so a path that has one and needs escaping is read by itself.
    """
    frames, together = [], defaultdict(list)
    for uri in uris:
        root, path = split_uri(uri)
        if ":" in path and glob_escaped(path) != path:
            frames.append(read_path(spark, file_format, uri, schema))
        else:
            together[root].append(root + glob_escaped(path))
    frames += [spark.read.load(paths, file_format, schema, **_reader_options(root)) for root, paths in together.items()]
    return reduce(DataFrame.union, (frame.select("_metadata.file_path", "*") for frame in frames))


def _reader_options(uri: str) -> dict[str, str]:
    """Options to read local files without checksums, since a colon in a name or a stale `.crc` file breaks those.

    Other URIs get no options, because S3A needs Hadoop's usual local file system for its buffers.
    """
    plain = {"fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem", "fs.file.impl.disable.cache": "true"}
    return plain if uri.startswith("file:") else {}


class SparkFiles:
    """Reads files with the cluster's own view and credentials. It sees no empty or hidden file.

    A client of Spark Connect has no JVM and often no access to the storage, so no file-system library can do this.
    """

    def __init__(self, spark: SparkSession) -> None:
        self._spark = spark

    def exists(self, location: str) -> bool:
        return self._files(location) is not None

    def names(self, folder: str) -> list[str]:
        files = self._files(folder)
        return sorted(_name(unquote(uri)) for uri in files.inputFiles()) if files is not None else []

    def read(self, location: str) -> bytes | None:
        files = self._files(location)
        if files is None or [_name(uri) for uri in map(unquote, files.inputFiles())] != [_name(location)]:
            return None
        return next((bytes(row.content) for row in files.select("content").collect()), None)

    def download(self, location: str, copy: Path) -> bool:
        if (files := self._files(location)) is None:
            return False
        copy.mkdir()
        for path, content in files.select("path", "content").collect():
            (copy / _name(path)).write_bytes(content)
        return True

    @storage_errors()
    def _files(self, location: str) -> DataFrame | None:
        try:
            files = read_path(self._spark, "binaryFile", location)
            return files if files.inputFiles() else None
        except AnalysisException as error:
            if "PATH_NOT_FOUND" in str(error):
                return None
            raise


def _name(uri: str) -> str:
    return uri.rpartition("/")[2]
