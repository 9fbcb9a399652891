"""What `corpus.paths` stands for: files, and tables. A table's files are never read as files, since they keep rows
that the table has deleted."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from lexitag.data.formats.shards import split_of
from lexitag.errors import LexitagError
from lexitag.pipeline.workspace.files import Files, FileStatus, is_hidden, split_uri
from lexitag.pipeline.workspace.table_names import CATALOG_PREFIX

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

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


Source = FileStatus | CorpusTable


def sources_at(pattern: str, files: Files) -> list[Source]:
    """The files and Delta tables that a file name, folder or glob covers."""
    is_table = cache(lambda folder: files.exists(f"{folder}/{DELTA_LOG}"))
    if is_table(pattern):
        return [_delta_table(pattern, files)]
    found = files.matching(pattern)
    if not found:
        hint = f" For a catalog table, write {CATALOG_PREFIX}NAME." * ("." in PurePosixPath(pattern).name)
        raise LexitagError(f"corpus.paths names this, but there is no file there.{hint}", pattern)
    if is_hidden(PurePosixPath(found[0].location).name):
        raise LexitagError("Spark skips files whose names start with _ or a dot. Rename this one.", pattern)
    if any(file.location.endswith(".metadata.json") and "/metadata/" in file.location for file in found):
        raise LexitagError(f"here is an Iceberg table. Name it by its catalog, as {CATALOG_PREFIX}NAME.", pattern)
    folders = {file.location.rpartition("/")[0] for file in found if file.location.endswith(".parquet")}
    tables = sorted({root for folder in folders for root in _possible_roots(folder, _depth(pattern)) if is_table(root)})
    for table in tables:
        refuse_part_of(table, pattern)
    inside = tuple(f"{table}/" for table in tables)
    loose = [file for file in found if not file.location.startswith(inside)]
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


def catalog_table(spark: "SparkSession", location: str, text_column: str) -> CorpusTable:
    """Look up a catalog table. A Delta table's version tells when it changes; any other's texts are hashed."""
    from pyspark.sql import functions as F

    from lexitag.pipeline.workspace.reading import catalog_frame, named_column
    from lexitag.pipeline.workspace.table_names import catalog_name

    frame, name = catalog_frame(spark, location), catalog_name(location)
    if any(row[:2] == ("Provider", "delta") for row in spark.sql(f"DESCRIBE TABLE EXTENDED {name}").collect()):
        (commit,) = (
            spark.sql(f"DESCRIBE HISTORY {name} LIMIT 1").select("version", F.unix_millis("timestamp")).collect()
        )
        return CorpusTable(location, commit[0], str(commit[1]))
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
    commits = list(filter(_COMMIT.fullmatch, files.names(f"{location}/{DELTA_LOG}")))
    if not commits:
        raise LexitagError("this Delta table has no commit yet.", location)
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
