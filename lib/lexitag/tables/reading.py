"""Users' tables and columns as DataFrames, with a message for a wrong name."""

from typing import NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from lexitag.errors import LexitagError, suggest
from lexitag.tables.names import catalog_name, quoted


class Commit(NamedTuple):
    """A commit of a Delta table."""

    folder_uri: str
    version: int
    milliseconds: int


def catalog_frame(spark: SparkSession, name: str, version: int | None = None) -> DataFrame:
    try:
        frame = (spark.read if version is None else spark.read.option("versionAsOf", version)).table(catalog_name(name))
        frame.schema  # noqa: B018 (Spark Connect looks for the table only now)
    except AnalysisException as error:
        raise LexitagError(f"this table cannot be read: {str(error).splitlines()[0]}", name) from error
    return frame


def newest_delta_commit(spark: SparkSession, name: str) -> Commit | None:
    """Return a catalog table's last commit, or None if it is not a Delta table."""
    table = catalog_name(name)
    facts = {row[0]: row[1] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {table}").collect()}
    if facts.get("Provider") != "delta":
        return None
    (commit,) = spark.sql(f"DESCRIBE HISTORY {table} LIMIT 1").select("version", F.unix_millis("timestamp")).collect()
    return Commit(facts.get("Location", ""), *commit)


def named_column(frame: DataFrame, name: str, source: str | None = None) -> Column:
    if name.lower() not in map(str.lower, frame.columns):
        raise LexitagError(f"there is no column {name}. {suggest(name, frame.columns)}", source)
    return F.col(quoted(name))
