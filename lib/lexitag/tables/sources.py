"""What `corpus.paths` stands for: files, and tables. A table's files are never read as files, since they keep rows
that the table has deleted."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from lexitag.data.formats.shards import split_of
from lexitag.errors import LexitagError
from lexitag.storage.files import Files, FileStatus, is_hidden, split_uri
from lexitag.tables.names import CATALOG_PREFIX

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from lexitag.tables.spark_files import SparkFiles

log = logging.getLogger(__name__)

DELTA_LOG = "_delta_log"
_COMMIT = re.compile(r"[0-9]{20}\.json")


class CorpusTable(NamedTuple):
    location: str
    """A Delta table's folder, or a catalog table's name with its prefix."""
    version: int | None
    """The version to read, or None if this is not a Delta table."""
    stamp: str
    """Changes when the rows do, even if the table was made anew."""
    home: str = ""
    """Where the catalog says that a Delta table's files are. A table that is made anew may have another folder."""


Source = FileStatus | CorpusTable


def sources_at(pattern: str, files: Files) -> list[Source]:
    """The files and Delta tables that a file name, folder or glob covers."""
    is_table = cache(lambda folder: files.exists(f"{folder}/{DELTA_LOG}"))
    if is_table(pattern):
        return [_delta_table(pattern, files)]
    found = files.matching(pattern)
    if not found:
        hint = f" For a catalog table, write {CATALOG_PREFIX}NAME." if "." in PurePosixPath(pattern).name else ""
        raise LexitagError(f"corpus.paths names this, but there is no file there.{hint}", pattern)
    if is_hidden(PurePosixPath(found[0].location).name):
        raise LexitagError("Spark skips files whose names start with _ or a dot. Rename this one.", pattern)
    folders = {file.location.rpartition("/")[0] for file in found if file.location.endswith(".parquet")}
    tables = sorted({root for folder in folders for root in _possible_roots(folder, _depth(pattern)) if is_table(root)})
    for table in tables:
        refuse_part_of(table, pattern)
    inside = tuple(f"{table}/" for table in tables)
    loose = [file for file in found if not file.location.startswith(inside)]
    table_files = (file.location for file in loose if file.location.endswith((".parquet", ".orc", ".metadata.json")))
    refuse_hudi_and_iceberg({location.rpartition("/")[0] for location in table_files}, files, pattern)
    return [*_training_split(loose, pattern), *(_delta_table(table, files) for table in tables)]


def enclosing_table(location: str, exists: Callable[[str], bool]) -> str | None:
    """The Delta table that a folder is, or that a folder or a Parquet file is a part of."""
    folder = location.rpartition("/")[0] if location.endswith(".parquet") else location
    roots = dict.fromkeys([location, *_possible_roots(folder, _depth(location))])
    return next((root for root in roots if exists(f"{root}/{DELTA_LOG}")), None)


def refuse_part_of(table: str, named: str) -> None:
    if _depth(table) < _depth(named):
        raise LexitagError(
            f"this is a part of the Delta table {table}, whose files keep its deleted rows. Name the table.", named
        )


def refuse_hudi_and_iceberg(folders: Iterable[str], files: "Files | SparkFiles", named: str) -> None:
    """Refuse folders that lie in a Hudi or Iceberg table, whose files keep deleted and superseded rows.

    A Hudi table has `.hoodie` at its root. An Iceberg table has `metadata` beside `data`.
    """
    enclosing = {folder.rsplit("/", levels)[0] for folder in folders for levels in range(_depth(folder))}
    for folder in sorted(enclosing):
        parent, _, name = folder.rpartition("/")
        root = parent if name in ("data", "metadata") else folder
        try:
            is_hudi = files.exists(f"{folder}/.hoodie/hoodie.properties")
            metadata = files.names(f"{root}/metadata") if root == parent or folder == named else []
        except OSError:
            if _depth(folder) > _depth(named):
                raise
            continue  # access is often granted to one folder, and not to those around it
        if is_hudi or any(".metadata.json" in each for each in metadata):
            table = f"Hudi table {folder}" if is_hudi else f"Iceberg table {root}"
            raise LexitagError(
                f"this would read files of the {table}, which keep its deleted rows. Name the table by its catalog, "
                f"as {CATALOG_PREFIX}NAME.",
                named,
            )


def delta_commits(location: str, files: "Files | SparkFiles") -> list[str]:
    """The names of the commit files in a Delta table's log, oldest first."""
    if commits := list(filter(_COMMIT.fullmatch, files.names(f"{location}/{DELTA_LOG}"))):
        return commits
    raise LexitagError("this Delta table has no commit yet.", location)


def catalog_table(spark: "SparkSession", location: str, text_column: str) -> CorpusTable:
    """Look up a catalog table. A Delta table's version tells when it changes; any other's texts are hashed."""
    from pyspark.sql import functions as F

    from lexitag.tables.reading import catalog_frame, named_column, newest_delta_commit

    frame = catalog_frame(spark, location)
    if commit := newest_delta_commit(spark, location):
        return CorpusTable(location, commit.version, str(commit.milliseconds), commit.folder_uri)
    hashes = F.xxhash64(named_column(frame, text_column, location)).cast("decimal(38)")
    count, total = frame.agg(F.count("*"), F.sum(hashes)).collect()[0]
    return CorpusTable(location, None, f"{count} {total}")


def _possible_roots(folder: str, named_depth: int) -> Iterator[str]:
    """The folders that could be the root of a table with files in `folder`, from the innermost outwards."""
    yield folder
    while _depth(folder) > named_depth or "=" in PurePosixPath(folder).name:
        folder = folder.rpartition("/")[0]
        yield folder


def _depth(location: str) -> int:
    return split_uri(location)[1].count("/")


def _delta_table(location: str, files: Files) -> CorpusTable:
    commits = delta_commits(location, files)
    (newest,) = files.matching(f"{location}/{DELTA_LOG}/{commits[-1]}")
    folder = newest.location.rpartition(f"/{DELTA_LOG}/")[0]
    return CorpusTable(folder, int(commits[-1].removesuffix(".json")), f"{newest.size} {newest.modified}")


def _training_split(found: list[FileStatus], pattern: str) -> list[FileStatus]:
    """Leave out dev and test shards, since a lexicon must not learn from the text that its model is scored on."""
    splits = [split_of(file.location) for file in found]
    kept = [file for file, split in zip(found, splits, strict=True) if split in ("train", None)]
    if "train" not in splits or len(kept) == len(found):
        return found
    log.warning("%s: %d file(s) of dev and test splits are left out of the corpus", pattern, len(found) - len(kept))
    return kept
