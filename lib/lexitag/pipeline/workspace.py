"""A project's storage: Delta tables, small files and folders, all by their names inside one location."""

import json
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from lexitag.errors import LexitagError
from lexitag.storage.files import Files, absolute, draft_name, is_uri
from lexitag.storage.locations import files_at, local_folder
from lexitag.tables.delta_log import current_files
from lexitag.tables.names import delta_name

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

FORMAT_VERSION = 1
TABLES = "tables"
_CHECKPOINTS = "staging/checkpoints"
_MARK = "workspace.json"


class Workspace:
    """The folder or URI of a project. Spark starts when a table first needs it, with the site's catalog if asked."""

    def __init__(
        self, location: str | os.PathLike[str], spark_settings: Mapping[str, str] | None = None, catalog: bool = False
    ) -> None:
        self.root = absolute(os.fspath(location), Path.cwd())
        self.fingerprint = ""
        """The fingerprint of the stage that is running now. Each commit to a table records it as `userMetadata`."""
        self.brief = False
        """Set this before Spark starts if there is little to do, and its JVM is tuned for a short job."""
        self.rewritten = set[str]()
        """The tables in which this process has replaced or deleted rows."""
        self._spark_settings, self._catalog = spark_settings, catalog

    @cached_property
    def spark(self) -> "SparkSession":
        from lexitag.spark_runtime.jvm import require_classic
        from lexitag.spark_runtime.session import spark_session

        require_classic()
        return spark_session(self._spark_settings, self._catalog, self.brief)

    @cached_property
    def files(self) -> Files:
        return files_at(self.root, self._spark_settings)

    def location(self, name: str) -> str:
        return f"{self.root}/{name}"

    def check_format(self) -> None:
        """Refuse a newer workspace, and a folder whose own files a run would replace."""
        mark = self.read_json(_MARK)
        if mark is None and (taken := {"model", "models", "lexicon", "report.html", TABLES} & set(self.names(""))):
            raise LexitagError(f"this is no workspace, yet it holds {min(taken)}. Name another folder.", self.root)
        if mark is not None and mark["format_version"] > FORMAT_VERSION:
            raise LexitagError(
                f"this workspace has format version {mark['format_version']}, and this lexitag reads up to "
                f"{FORMAT_VERSION}. Upgrade lexitag.",
                self.root,
            )

    def require(self) -> None:
        self.check_format()
        if not self.exists(_MARK):
            raise LexitagError("there is no workspace here yet. `lexitag run` makes it.", self.root)

    def create(self) -> None:
        """Mark the folder as a workspace, unless it is one. A disk without links is refused now, not after a build."""
        if not self.exists(_MARK):
            if not is_uri(self.root):
                self.files.link(self.location(trial := draft_name("link")), ".")
                self.remove(trial)
            self.write_json(_MARK, {"format_version": FORMAT_VERSION})

    def table_location(self, name: str) -> str:
        return self.files.uri(self.location(f"{TABLES}/{name}"))

    def has_table(self, name: str) -> bool:
        log = self.files.names(self.location(f"{TABLES}/{name}/_delta_log"))
        return any(entry.endswith(".json") and not entry.startswith(".") for entry in log)

    def read_table(self, name: str) -> "DataFrame":
        return self.spark.read.format("delta").load(self.table_location(name))

    def read_arrow(self, name: str, columns: Collection[str]) -> "pa.Table":
        """Read a table that fits in memory. Spark is started only if its files do not plainly hold those columns."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        from lexitag.spark_runtime.versions import to_arrow

        locations = current_files(self.location(f"{TABLES}/{name}"), self.files) or ()
        parts = [pq.ParquetFile(pa.BufferReader(self.files.read(each))).read() for each in locations]
        if parts and all(set(columns) <= set(each.column_names) for each in parts):  # column mapping renames them
            return pa.concat_tables(parts, promote_options="default")
        return to_arrow(self.read_table(name))

    def write_table(
        self,
        name: str,
        rows: "DataFrame | pa.Table",
        append: bool = False,
        replace_where: str | None = None,
        indexed: int = 0,
    ) -> None:
        """One commit: replace the whole table, add to it, or replace the rows that meet an SQL condition.

        Delta keeps statistics of a whole new table's first `indexed` columns.
        """
        from pyspark.sql import DataFrame

        from lexitag.spark_runtime.versions import from_arrow

        frame = rows if isinstance(rows, DataFrame) else from_arrow(self.spark, rows).coalesce(1)
        writer = frame.write.format("delta").mode("append" if append else "overwrite")
        if not append and self.has_table(name):
            self.rewritten.add(name)
        if replace_where is not None:
            writer = writer.option("replaceWhere", replace_where)
        elif not append:
            # Delta's log would keep each file's first and last word or text, long after those are deleted.
            writer = writer.option("overwriteSchema", "true").option("delta.dataSkippingNumIndexedCols", indexed)
        writer.option("userMetadata", self.fingerprint).save(self.table_location(name))

    def delete_rows(self, name: str, keys: "DataFrame") -> None:
        """One commit: delete the rows that equal one of `keys` in all of its columns."""
        view, noted = f"lexitag_{uuid4().hex}", "spark.databricks.delta.commitInfo.userMetadata"
        same = " AND ".join(f"stored.{column} = gone.{column}" for column in keys.columns)
        keys.createTempView(view)
        self.spark.conf.set(noted, self.fingerprint)
        self.rewritten.add(name)
        try:
            table = delta_name(self.table_location(name))
            self.spark.sql(f"MERGE INTO {table} AS stored USING {view} AS gone ON {same} WHEN MATCHED THEN DELETE")
        finally:
            self.spark.conf.unset(noted)
            self.spark.catalog.dropTempView(view)

    def remove_old_files(self, name: str) -> None:
        """Delete the files that a table's newest version does not use. Only a holder of the lock may do that.

        It is what VACUUM with no retention does, without the seconds that that takes for each table.
        """
        used = {uri.rpartition("/")[2] for uri in self.read_table(name).inputFiles()}
        for file in self.names(f"{TABLES}/{name}"):
            if (data := file.removeprefix(".").removesuffix(".crc")).endswith(".parquet") and data not in used:
                self.remove(f"{TABLES}/{name}/{file}")

    def vacuum(self) -> list[str]:
        """Delete the files that each table has not used for Delta's retention time, a week by default."""
        tables = list(filter(self.has_table, self.names(TABLES)))
        if tables:
            self.spark.conf.set("spark.sql.sources.parallelPartitionDiscovery.parallelism", "8")  # not 10,000 tasks
        for name in tables:
            self.spark.sql(f"VACUUM {delta_name(self.table_location(name))}")
        return tables

    @contextmanager
    def checkpointing(self) -> Iterator[None]:
        """Inside this block, `DataFrame.checkpoint` writes to the workspace, so a lost executor loses no data."""
        context = self.spark.sparkContext
        before: Any = context.getCheckpointDir()
        self.remove(_CHECKPOINTS)  # those of a run that was killed
        context.setCheckpointDir(self.files.uri(self.location(_CHECKPOINTS)))
        try:
            yield
        finally:
            context.setCheckpointDir(before and before.rpartition("/")[0])  # Spark adds a folder to what it is given
        self.remove(_CHECKPOINTS)

    def exists(self, name: str) -> bool:
        return self.files.exists(self.location(name))

    def names(self, folder: str) -> list[str]:
        return self.files.names(self.location(folder))

    def remove(self, name: str) -> None:
        self.files.remove(self.location(name))

    def read_bytes(self, name: str) -> bytes | None:
        return self.files.read(self.location(name))

    def write_bytes(self, name: str, content: bytes) -> None:
        """Replace a small file in one step."""
        self.files.write(self.location(name), content)

    def read_json(self, name: str) -> Any:
        """The values in a JSON file, or None if there is no such file."""
        content = self.read_bytes(name)
        try:
            return None if content is None else json.loads(content)
        except ValueError as error:
            raise LexitagError(
                f"this file is damaged ({error}). Delete it, and run again.", self.location(name)
            ) from error

    def write_json(self, name: str, values: Any) -> None:
        self.write_bytes(name, json.dumps(values, ensure_ascii=False, indent=1).encode(errors="backslashreplace"))

    def reading_folder(self, name: str) -> AbstractContextManager[Path]:
        return local_folder(self.location(name), self._spark_settings)

    @contextmanager
    def writing_folder(self, name: str) -> Iterator[Path]:
        """An empty local folder. If the block ends well, what it then holds replaces the folder `name`."""
        with tempfile.TemporaryDirectory(prefix="lexitag-") as scratch:
            folder = Path(scratch, "folder")
            folder.mkdir()
            yield folder
            self.remove(name)
            self.files.put_folder(folder, self.location(name))
