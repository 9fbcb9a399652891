"""Starts Spark's JVM. That is enough to reach Hadoop's file systems, and asks the cluster for nothing."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession

from lexitag.errors import LexitagError
from lexitag.spark_runtime.memory import available_memory
from lexitag.spark_runtime.versions import minor_version

_INSTALL_JAVA = (
    "Install Java 17 (`apt install openjdk-17-jre-headless`, `brew install openjdk@17` or "
    "`conda install openjdk=17`), and put `java` on the PATH or set JAVA_HOME."
)


def started_jvm(settings: Mapping[str, str], brief: bool = False) -> Any:
    """Return Spark's JVM, starting it if need be. Any heap size or flags that the user has set win over ours.

    With `brief`, a new JVM leaves out the optimising compiler, which costs a short job more time than it saves.
    """
    if SparkContext._jvm is not None:
        return SparkContext._jvm
    require_java()
    defaults = (
        {}
        if _is_submitted()
        else {"SPARK_DRIVER_MEMORY": _heap_size(), "SPARK_SUBMIT_OPTS": _jvm_flags(settings, brief)}
    )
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
    check_versions(spark_version(SparkContext._jvm), pyspark.__version__)
    return SparkContext._jvm


def spark_version(jvm: Any) -> str:
    return str(getattr(getattr(jvm.org.apache.spark, "package$"), "MODULE$").SPARK_VERSION())


def check_versions(spark: str, python_package: str) -> None:
    if minor_version(spark) < (3, 5):
        raise LexitagError(f"this is Spark {spark}, and lexitag needs Spark 3.5 or later.")
    if minor_version(spark) != minor_version(python_package):
        raise LexitagError(
            f"this is Spark {spark}, but Python found pyspark {python_package}. Unset SPARK_HOME to use pyspark's own "
            f"Spark, or install pyspark=={spark.partition('-')[0]}."
        )


def hadoop_configuration(settings: Mapping[str, str]) -> Any:
    """Hadoop's configuration in the running session, or else as a session with these settings would have it."""
    if SparkContext._active_spark_context is not None:
        return SparkSession.builder.getOrCreate()._jsparkSession.sessionState().newHadoopConf()
    jvm, conf = started_jvm(settings), SparkConf()
    for key, value in settings.items():
        conf.setIfMissing(key, value)
    return jvm.org.apache.spark.deploy.SparkHadoopUtil.get().newConfiguration(conf._jconf)


def is_remote() -> bool:
    """Whether this process talks to Spark through Spark Connect. Spark itself sets the second variable."""
    return "SPARK_REMOTE" in os.environ or "SPARK_CONNECT_MODE_ENABLED" in os.environ


def require_classic() -> None:
    if is_remote():
        raise LexitagError(
            "building a model needs a classic Spark session, as do Hadoop's URIs outside tagging, and this is Spark "
            "Connect. Unset SPARK_REMOTE, or use spark-submit."
        )


def require_java() -> None:
    require_classic()
    if _is_submitted():
        return
    if os.name == "nt":
        raise LexitagError("this command runs Spark, which lexitag does not start on Windows. Run it in WSL.")
    home = os.environ.get("JAVA_HOME")
    if home and not shutil.which("java", path=Path(home, "bin")):
        raise LexitagError(f"this command runs Spark, but JAVA_HOME ({home}) holds no bin/java. {_INSTALL_JAVA}")
    if not home and not shutil.which("java"):
        raise LexitagError(f"this command runs Spark, which needs Java, and none was found. {_INSTALL_JAVA}")


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _heap_size() -> str:
    """A third of the memory, from 512 MB to 8 GB: Python workers need the rest."""
    return f"{min(max(available_memory() // 3 >> 20, 512), 8192)}m"


def _jvm_flags(settings: Mapping[str, str], brief: bool) -> str:
    folder = Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf"))
    flags = [f'-XX:ErrorFile="{tempfile.gettempdir()}/lexitag-jvm-%p.log"']
    if not (folder / "log4j2.properties").exists():
        flags.append(f'-Dlog4j2.configurationFile="{resources.files(__package__) / "log4j2.properties"}"')
    # The JVM refuses to start with two collectors, so ours is named only where the user names none.
    given = [*settings.values(), *(value for name, value in os.environ.items() if "JAVA" in name or "SPARK" in name)]
    given += [file.read_text(errors="replace") for file in folder.glob("spark-*") if file.suffix in (".conf", ".sh")]
    if not any("GC" in text for text in given):
        flags.append("-XX:+UseParallelGC")
    if brief:
        flags.append("-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m")
    return " ".join(flags)


def is_local(master: str | None) -> bool:
    """Whether this master runs its tasks in the driver's own JVM. That of `local-cluster` does not."""
    return str(master).partition("[")[0] == "local"
