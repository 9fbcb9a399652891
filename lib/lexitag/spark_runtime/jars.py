"""Finds the Delta jars that suit a Spark. `spark-submit --packages` downloads them once, into the user's cache.

Delta's own `configure_spark_with_delta_pip` is not enough. It sets `spark.jars.packages`, which comes too late for a
JVM that spark-submit has started. That setting also brings 33 jars where 8 are needed, among them a second Hadoop,
Parquet and Jackson, and all of them would go to every executor.
"""

import logging
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment
from zipfile import is_zipfile

from pyspark.find_spark_home import _find_spark_home

from lexitag.errors import LexitagError
from lexitag.spark_runtime.versions import minor_version

log = logging.getLogger(__name__)

PACKED_FOLDER = "share/lexitag/jars"
_NEEDED_BESIDE = {
    "3.3.3": ["delta-storage-3.3.3"],
    "4.4.1": [
        *(f"delta-{part}-4.4.1" for part in ("storage", "kernel-api", "kernel-defaults", "kernel-unitycatalog")),
        *("unitycatalog-client-0.6.0", "unitycatalog-hadoop-0.6.0", "jackson-datatype-jdk8-2.13.5"),
    ],
}
"""For each version of Delta, those of its dependencies that Spark lacks."""
_JAR_NAME = re.compile(r"delta-(?:core|spark)_(?:(\d\.\d+)_)?(2\.1\d)-(\d+\.\d+)[^/]*\.jar")


def delta_package(spark: str, scala: str) -> str:
    """The Maven coordinates of the Delta for these versions of Spark and Scala."""
    minor = minor_version(spark)
    if not (3, 5) <= minor <= (4, 2) or re.match(r"(3\.5\.[012]|4\.0\.0)\b", spark):
        raise LexitagError(
            f"this is Spark {spark} with no Delta of its own, and lexitag has Delta for Spark 3.5 (from 3.5.3), "
            "4.0 (from 4.0.1), 4.1 and 4.2. Use one of those, or give this Spark its Delta with --packages."
        )
    if minor == (3, 5):
        return f"io.delta:delta-spark_2.{minor_version(scala)[1]}:3.3.3"
    return f"io.delta:delta-spark_4.{minor[1]}_2.13:4.4.1"


def check_own_delta(spark: str, scala: str, delta_location: str) -> None:
    """Refuse a cluster's own Delta if the name of its jar says that it was built for another Spark or Scala."""
    if not (jar := _JAR_NAME.search(delta_location)):
        return
    named_spark, its_scala, delta = jar.groups()
    built_for = named_spark or {"2": "3.4", "3": "3.5"}.get(delta[0]) or {"4.0": "4.0"}.get(delta)
    fits = minor_version(built_for) == minor_version(spark) if built_for else spark >= "4"
    if not fits or minor_version(its_scala) != minor_version(scala):
        raise LexitagError(
            f"{jar[0]} was not built for Spark {spark} with Scala {scala}. Give this Spark its own Delta, or "
            "none, and lexitag brings the right one."
        )


def local_jars(package: str, spark_settings: Mapping[str, str] | None = None) -> list[Path]:
    """The jars of a `delta_package`: those that `make dist` packed into this environment, or else the cache's."""
    _, artifact, version = package.split(":")
    names = [f"{name}.jar" for name in (f"{artifact}-{version}", *_NEEDED_BESIDE[version])]
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "lexitag", "jars")
    cache = Path(os.environ.get("LEXITAG_JARS") or default).expanduser().absolute()
    for folder in (Path(sys.prefix, PACKED_FOLDER), cache):
        if all(is_zipfile(folder / name) for name in names):
            return [folder / name for name in names]
    log.info("Fetching Delta's jars into %s; this happens once", cache)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        # Each process has a scratch folder and moves whole jars out of it, so processes need no lock.
        with tempfile.TemporaryDirectory(dir=cache, prefix=".fetch-") as scratch:
            reason = _resolve(package, Path(scratch), spark_settings or {})
            fetched = {jar.name.partition("_")[2]: jar for jar in Path(scratch).glob("jars/*")}  # GROUP_NAME.jar
            if fetched.keys() >= set(names):
                return [fetched[name].replace(cache / name) for name in names]
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    raise LexitagError(
        f"Delta's jars could not be fetched ({reason}). Name a mirror as spark.jars.repositories, or copy "
        f"{', '.join(names)} into this folder, or set LEXITAG_JARS to another.",
        cache,
    )


def _resolve(package: str, scratch: Path, spark_settings: Mapping[str, str]) -> str:
    """Submit an empty job, so that Spark downloads the package into `scratch/jars`. Returns Spark's complaint."""
    home = _find_spark_home()
    command = [f"{home}/bin/spark-submit", "--master=local", "--deploy-mode=client", f"--packages={package}"]
    command += [f"--conf=spark.jars.ivy={scratch}", f"--conf=spark.pyspark.driver.python={sys.executable}"]
    # Mirrors and proxies may have passwords, so they stay off the command line, which other users can read.
    if mirrors := spark_settings.keys() & {"spark.jars.repositories", "spark.jars.ivySettings"}:
        (scratch / "mirrors").write_text("".join(f"{key} {spark_settings[key]}\n" for key in mirrors))
        command.append(f"--properties-file={scratch / 'mirrors'}")
    options = " ".join([*_proxy_options(), os.environ.get("JAVA_TOOL_OPTIONS", "")])
    environment = os.environ | {"SPARK_HOME": home, "JAVA_TOOL_OPTIONS": options}
    (job := scratch / "empty.py").touch()
    done = subprocess.run([*command, str(job)], env=environment, capture_output=True, timeout=900)
    complaint = re.search("Exception in thread .*?: (.{1,300})", done.stderr.decode(errors="replace"))
    return complaint[1] if complaint else f"spark-submit ended with code {done.returncode}"


def _proxy_options() -> list[str]:
    """HTTPS_PROXY and NO_PROXY as Java's properties, since Java reads neither."""
    variables = getproxies_environment()
    address = variables.get("https", "")
    if not address or variables.get("no") == "*":
        return []
    try:
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        properties = {"https.proxyHost": proxy.hostname, "https.proxyPort": proxy.port or 80}
    except ValueError as error:
        raise LexitagError("HTTPS_PROXY is not an address such as http://HOST:3128.") from error
    domains = [name.lstrip("*.") for name in variables.get("no", "").replace(",", " ").split()]
    properties["http.nonProxyHosts"] = "|".join(f"{domain}|*.{domain}" for domain in domains)
    if proxy.username:
        properties["jdk.http.auth.tunneling.disabledSchemes"] = ""
        properties["http.proxyUser"] = unquote(proxy.username)
        properties["http.proxyPassword"] = unquote(proxy.password or "")
    return [shlex.quote(f"-D{name}={value}") for name, value in properties.items()]
