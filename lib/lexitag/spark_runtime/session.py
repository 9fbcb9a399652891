"""Starts Spark with Delta. Whatever the user has set, by any of Spark's own means, stays as it is."""

import logging
import os
import shutil
import sys
import tempfile
import time
from atexit import register as at_exit
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from lexitag.errors import LexitagError
from lexitag.spark_runtime.jars import check_own_delta, delta_package, local_jars
from lexitag.spark_runtime.jvm import is_local, is_remote, spark_version, started_jvm

log = logging.getLogger(__name__)

_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
_METASTORE_SETTINGS = ("spark.hadoop.hive.metastore.", "spark.hadoop.javax.jdo.", "spark.sql.hive.metastore.")

_EVERYWHERE = {
    "spark.app.name": "lexitag",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.execution.pyspark.udf.faulthandler.enabled": "true",
    "spark.sql.legacy.parquet.nanosAsLong": "true",  # or one timestamp column from pandas makes a file unreadable
    "spark.executorEnv.OMP_NUM_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.MKL_NUM_THREADS": "1",
    # Our tables have short logs: Delta's default would spread a few rows over 50 tasks at each read and write.
    "spark.databricks.delta.snapshotPartitions": "1",
}


def spark_session(
    settings: Mapping[str, str] | None = None, catalog: bool = False, brief: bool = False
) -> SparkSession:
    """The running session, or a new one. `settings` yield to those of spark-submit, and our defaults to both.

    With `catalog`, a new session sees the tables of the site's Hive metastore, if it has one. With `brief`, a new JVM
    is tuned for a job of a few minutes.
    """
    if is_remote() or SparkContext._active_spark_context is not None:
        try:
            return SparkSession.builder.getOrCreate()
        except ImportError as error:
            raise LexitagError(
                f'the client of Spark Connect is missing. Install "pyspark[connect]". {error}'
            ) from error
    started = time.monotonic()
    settings = dict(settings or {})
    os.environ.setdefault("PYSPARK_PYTHON", settings.get("spark.pyspark.python", sys.executable))
    jvm = started_jvm(settings, brief)
    conf = SparkConf()  # now holds what spark-submit and spark-defaults.conf gave
    if conf.get("spark.app.name") == "pyspark-shell":
        conf.set("spark.app.name", _EVERYWHERE["spark.app.name"])
        conf.set("spark.ui.showConsoleProgress", settings.get("spark.ui.showConsoleProgress", "false"))
    master = conf.get("spark.master") or "local[*]"
    local = is_local(master)
    for key, value in {**_EVERYWHERE, **(_local_defaults() if local else {}), **settings}.items():
        conf.setIfMissing(key, value)
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if catalog and _has_metastore(conf, loader):
        conf.setIfMissing("spark.sql.catalogImplementation", "hive")
    _add_delta(conf, jvm, loader, ship=not local)
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    log.info("Spark %s started on %s in %.0f s", spark.version, master, time.monotonic() - started)
    return spark


def _local_defaults() -> dict[str, str]:
    scratch = tempfile.mkdtemp(prefix="lexitag-")
    at_exit(shutil.rmtree, scratch, ignore_errors=True)
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": scratch,
        "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
        "spark.python.daemon.module": "lexitag.spark_runtime.daemon",
    }


def _has_metastore(conf: SparkConf, loader: Any) -> bool:
    """Whether the site has a Hive metastore. Without one, Hive support would create one in the current folder."""
    is_named = any(key.startswith(_METASTORE_SETTINGS) for key, _ in conf.getAll())
    return is_named or loader.getResource("hive-site.xml") is not None or Path("metastore_db").is_dir()


def _add_delta(conf: SparkConf, jvm: Any, loader: Any, ship: bool) -> None:
    """Turn Delta on. Its jars join the running JVM's class loader, as spark-submit starts that before our code."""
    extensions = [name for name in (conf.get("spark.sql.extensions") or "").split(",") if name]
    conf.set("spark.sql.extensions", ",".join(dict.fromkeys([*extensions, _DELTA_EXTENSION])))
    spark, scala = spark_version(jvm), jvm.scala.util.Properties.versionNumberString()
    if (own := loader.getResource(_DELTA_EXTENSION.replace(".", "/") + ".class")) is not None:
        check_own_delta(spark, scala, own.toString())
        return
    uris = [jar.as_uri() for jar in local_jars(delta_package(spark, scala), dict(conf.getAll()))]
    for uri in uris:
        loader.addURL(jvm.java.net.URL(uri))
    if ship:
        conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars"), *uris])))
