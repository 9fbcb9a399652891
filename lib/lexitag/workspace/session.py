"""Starts Spark with Delta. Whatever the user has set, by any of Spark's own means, stays as it is."""

import logging
import os
import shutil
import sys
import tempfile
import time
from atexit import register as at_exit
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession

from lexitag.errors import LexitagError
from lexitag.workspace.jars import delta_jars

log = logging.getLogger(__name__)

_INSTALL_JAVA = (
    "Install Java 17 or 21 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17` or "
    "`conda install openjdk=17`), and put `java` on the PATH or set JAVA_HOME."
)
_DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"

_EVERYWHERE = {
    "spark.app.name": "lexitag",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.execution.pyspark.udf.faulthandler.enabled": "true",
    "spark.executorEnv.OMP_NUM_THREADS": "1",
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.MKL_NUM_THREADS": "1",
    # Our tables have short logs: Delta's default would spread a few rows over 50 tasks at each read and write.
    "spark.databricks.delta.snapshotPartitions": "1",
}


def spark_session(settings: Mapping[str, str] | None = None) -> SparkSession:
    """The running session, or a new one. `settings` yield to those of spark-submit, and our defaults to both."""
    if SparkContext._active_spark_context is not None:
        return SparkSession.builder.getOrCreate()
    started = time.monotonic()
    settings = dict(settings or {})
    os.environ.setdefault("PYSPARK_PYTHON", settings.get("spark.pyspark.python", sys.executable))
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    require_java()
    _start_jvm(settings, submitted)
    conf = SparkConf()  # now holds what spark-submit and spark-defaults.conf gave
    if conf.get("spark.app.name") == "pyspark-shell":
        conf.set("spark.app.name", _EVERYWHERE["spark.app.name"])
        conf.set("spark.ui.showConsoleProgress", settings.get("spark.ui.showConsoleProgress", "false"))
    master = conf.get("spark.master") or "local[*]"
    local = master.partition("[")[0] == "local"
    for key, value in {**_EVERYWHERE, **(_local_defaults() if local else {}), **settings}.items():
        conf.setIfMissing(key, value)
    _add_delta(conf, ship=not local)
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    log.info("Spark started on %s in %.0f s", master, time.monotonic() - started)
    return spark


def require_java() -> None:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return
    home = os.environ.get("JAVA_HOME")
    if home and not shutil.which("java", path=Path(home, "bin")):
        raise LexitagError(f"this command runs Spark, but JAVA_HOME ({home}) holds no bin/java. {_INSTALL_JAVA}")
    if not home and not shutil.which("java"):
        raise LexitagError(f"this command runs Spark, which needs Java, and none was found. {_INSTALL_JAVA}")


def _start_jvm(settings: Mapping[str, str], submitted: bool) -> None:
    """Spark's launcher ranks these two variables below every other source of the same settings."""
    defaults = {} if submitted else {"SPARK_DRIVER_MEMORY": _default_heap(), "SPARK_SUBMIT_OPTS": _jvm_flags(settings)}
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        SparkContext._ensure_initialized(conf=SparkConf(loadDefaults=False).setAll(list(settings.items())))
    except PySparkRuntimeError as error:
        raise LexitagError(
            f"Spark did not start, for the reason above. Check its settings, and `java -version`. {_INSTALL_JAVA}"
        ) from error
    finally:
        for name in added:
            del os.environ[name]


def _default_heap() -> str:
    """A third of the machine, from 1 to 8 GB: Python workers need the rest."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return f"{min(max(memory // 3 >> 20, 1024), 8192)}m"


def _jvm_flags(settings: Mapping[str, str]) -> str:
    folder = Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf"))
    flags = [f'-XX:ErrorFile="{tempfile.gettempdir()}/lexitag-jvm-%p.log"']
    if not (folder / "log4j2.properties").exists():
        flags.append(f'-Dlog4j2.configurationFile="{resources.files(__package__) / "log4j2.properties"}"')
    # The JVM refuses to start with two collectors, so ours is named only where the user names none.
    given = [*settings.values(), *(value for name, value in os.environ.items() if "JAVA" in name or "SPARK" in name)]
    given += [file.read_text(errors="replace") for file in folder.glob("spark-*") if file.suffix in (".conf", ".sh")]
    if not any("GC" in text for text in given):
        flags.append("-XX:+UseParallelGC")
    return " ".join(flags)


def _local_defaults() -> dict[str, str]:
    scratch = tempfile.mkdtemp(prefix="lexitag-")
    at_exit(shutil.rmtree, scratch, ignore_errors=True)
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": scratch,
        "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
        "spark.python.daemon.module": "lexitag.workspace.daemon",
    }


def _add_delta(conf: SparkConf, ship: bool) -> None:
    """Under spark-submit the JVM is up before our code runs, so the jars join its class loader late."""
    extensions = [name for name in (conf.get("spark.sql.extensions") or "").split(",") if name]
    conf.set("spark.sql.extensions", ",".join(dict.fromkeys([*extensions, _DELTA_EXTENSION])))
    jvm: Any = SparkContext._jvm
    loader = jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource(_DELTA_EXTENSION.replace(".", "/") + ".class") is not None:
        return
    uris = [jar.as_uri() for jar in delta_jars()]
    for uri in uris:
        loader.addURL(jvm.java.net.URL(uri))
    if ship:
        conf.set("spark.jars", ",".join(filter(None, [conf.get("spark.jars"), *uris])))
