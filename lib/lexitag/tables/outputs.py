"""The Delta tables that tagging keeps in step with its input, each named by a path or as `table:NAME`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.storage.files import LocalFiles, absolute, is_uri
from lexitag.tables.names import CATALOG_PREFIX, catalog_name, delta_name, quoted
from lexitag.tables.sources import DELTA_LOG
from lexitag.tables.spark_files import SparkFiles

_CONFLICT = re.compile(r"DELTA_(CONCURRENT_|PROTOCOL_CHANGED|METADATA_CHANGED)|Concurrent(Append|Delete\w+)Exception")
# Every id that gets new rows first loses all that it has, even if it had none when we looked. So rows that another run
# has committed since then are replaced and not doubled. If that run commits during this MERGE, Delta refuses ours.
_MERGE = """
MERGE INTO {table} AS stored USING {changes} AS source
ON NOT source.is_new AND stored.{id} <=> source.{id}
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND source.is_new THEN INSERT ({columns}) VALUES ({values})
"""
_FOR_PURGING = {
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "8",  # not 10,000 tasks
}


def uri_of(location: str) -> str:
    """Return a path or a URI as Spark needs it."""
    location = absolute(location, Path.cwd())
    return location if is_uri(location) else LocalFiles().uri(location)


class OutputTable:
    """A Delta table whose first column is the id of the document that a row belongs to."""

    def __init__(self, spark: SparkSession, name: str) -> None:
        self.spark = spark
        self.name = name
        self._in_catalog = name.startswith(CATALOG_PREFIX)
        self.source = name if self._in_catalog else uri_of(name)
        self._sql_name = catalog_name(name) if self._in_catalog else delta_name(self.source)

    def beside(self, suffix: str) -> "OutputTable":
        return OutputTable(self.spark, f"{self.name.rstrip('/')}_{suffix}")

    def exists(self) -> bool:
        if self._in_catalog:
            return self.spark.catalog.tableExists(self._sql_name)
        return SparkFiles(self.spark).exists(f"{self.source}/{DELTA_LOG}")

    def create(self, rows: DataFrame) -> None:
        """Delta keeps no statistics of the table, since its log would hold some of each file's values for good."""
        try:
            self.write(rows, "error", {"delta.dataSkippingNumIndexedCols": "0"})
        except AnalysisException as error:
            raise LexitagError(f"a table cannot be made here: {str(error).splitlines()[0]}", self.name) from error

    def write(self, rows: DataFrame, mode: str, options: dict[str, str]) -> None:
        writer = rows.write.format("delta").mode(mode).options(**options)
        with self._explaining_conflicts():
            writer.saveAsTable(self._sql_name) if self._in_catalog else writer.save(self.source)

    def replace(self, ids: DataFrame, rows: DataFrame) -> None:
        """In one commit, delete the rows of the ids in a frame of one column, and add `rows`."""
        gone = ids.toDF(rows.columns[0]).withColumn("is_new", F.lit(False))
        view = f"lexitag_{uuid4().hex}"
        rows.withColumn("is_new", F.lit(True)).unionByName(gone, allowMissingColumns=True).createTempView(view)
        names = list(map(quoted, rows.columns))
        values = ", ".join(f"source.{name}" for name in names)
        merge = _MERGE.format(table=self._sql_name, changes=view, id=names[0], columns=", ".join(names), values=values)
        try:
            with self._explaining_conflicts():
                self.spark.sql(merge)
        finally:
            self.spark.catalog.dropTempView(view)

    def purge(self) -> None:
        """Delete every file that holds a row which the table no longer has. Its earlier versions go with them."""
        before = {key: self.spark.conf.get(key, None) for key in _FOR_PURGING}
        try:
            for key, value in _FOR_PURGING.items():
                self.spark.conf.set(key, value)
            with self._explaining_conflicts():
                self.spark.sql(f"REORG TABLE {self._sql_name} APPLY (PURGE)")  # rows that deletion vectors only hide
            self.spark.sql(f"VACUUM {self._sql_name} RETAIN 0 HOURS")
        finally:
            for key, old in before.items():
                self.spark.conf.unset(key) if old is None else self.spark.conf.set(key, old)

    @contextmanager
    def _explaining_conflicts(self) -> Iterator[None]:
        try:
            yield
        except (Py4JError, PySparkException) as error:
            if not _CONFLICT.search(str(error)):
                raise
            message = "another run wrote to this table meanwhile, so this one changed no row of it."
            raise WorkspaceBusy(message, self.name) from error
