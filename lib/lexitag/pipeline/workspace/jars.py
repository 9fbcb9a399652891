"""Delta's jars, which its Python package does not carry: fetched once, checked, and kept in the user's cache."""

import hashlib
import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from pyspark.find_spark_home import _find_spark_home

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace.delta_releases import Jar

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "LEXITAG_JARS"
PACKED_FOLDER = "share/lexitag/jars"
_FETCH_SECONDS = 900
_MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def local_jars(jars: list[Jar]) -> list[Path]:
    """Those that `make dist` packed into this environment, or else those of the cache.

    Each appears in the cache whole or not at all, so processes need no lock.
    """
    folder = Path(sys.prefix, PACKED_FOLDER)
    if not all(_is_whole(jar, folder) for jar in jars):
        folder = _folder()
        if missing := [jar for jar in jars if not _is_whole(jar, folder)]:
            _fetch(missing, folder)
    return [folder / jar.name for jar in jars]


def _folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "lexitag", "jars")
    return Path(os.environ.get(FOLDER_VARIABLE) or cache).expanduser().absolute()


def _is_whole(jar: Jar, folder: Path) -> bool:
    file = folder / jar.name
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == jar.sha256


def _fetch(jars: list[Jar], folder: Path) -> None:
    """Maven goes first, because it knows the user's mirrors. Ivy comes with Spark."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        workroom = tempfile.TemporaryDirectory(dir=folder, prefix=".fetch-")
    except OSError as error:
        raise LexitagError(
            f"Delta's jars cannot be kept here ({error.strerror}). Set {FOLDER_VARIABLE} to another folder.", folder
        ) from error
    log.info("Fetching Delta's jars into %s; this happens once", folder)
    reasons = []
    with workroom:
        scratch = Path(workroom.name)
        for resolver in [_maven, _ivy] if shutil.which("mvn") else [_ivy]:
            command = resolver(jars, scratch)
            failure = _failure_of(command, scratch)
            if all(_is_whole(jar, scratch) for jar in jars):
                for jar in jars:
                    (scratch / jar.name).replace(folder / jar.name)
                return
            reasons.append(f"{Path(command[0]).name}: {failure or 'a jar did not match its checksum'}")
    raise LexitagError(
        f"Delta's jars could not be fetched from Maven Central ({'; '.join(reasons)}). With no internet, copy "
        f"{', '.join(jar.name for jar in jars)} into this folder, or set {FOLDER_VARIABLE} to a folder that has them.",
        folder,
    )


def _failure_of(command: list[str], scratch: Path) -> str | None:
    # In the environment, since other users can read a command line, and a proxy may have a password.
    options = " ".join([*_proxy_options(), os.environ.get("JAVA_TOOL_OPTIONS", "")])
    try:
        done = subprocess.run(
            command,
            cwd=scratch,
            env=os.environ | {"JAVA_TOOL_OPTIONS": options},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_FETCH_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_FETCH_SECONDS} s"
    except OSError as error:
        return error.strerror
    if done.returncode == 0:
        return None
    lines = (line for line in (done.stdout + done.stderr).splitlines() if not line.startswith("Picked up"))
    errors = [line.strip(" \t:") for line in lines if "error" in line.lower()]
    return errors[0][:300] if errors else f"exit code {done.returncode}"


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
    properties["aether.connector.http.useSystemProperties"] = "true"  # for Maven 3.9
    if proxy.username:
        properties["jdk.http.auth.tunneling.disabledSchemes"] = ""
        properties["http.proxyUser"] = unquote(proxy.username)  # for Ivy; Maven takes none but its own
        properties["http.proxyPassword"] = unquote(proxy.password or "")
    return [shlex.quote(f"-D{name}={value}") for name, value in properties.items()]


def _maven(jars: list[Jar], scratch: Path) -> list[str]:
    alone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
        f"{alone}</dependency>"
        for group, artifact, version, _ in jars
    )
    (scratch / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>lexitag</groupId><artifactId>jars</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
    )
    return ["mvn", "--batch-mode", "--quiet", _MAVEN_COPY, "-DoutputDirectory=."]


def _ivy(jars: list[Jar], scratch: Path) -> list[str]:
    dependencies = "".join(
        f'<dependency org="{group}" name="{artifact}" rev="{version}" conf="default->master" transitive="false"/>'
        for group, artifact, version, _ in jars
    )
    (scratch / "ivy.xml").write_text(
        '<ivy-module version="2.0"><info organisation="lexitag" module="jars"/>'
        f"<dependencies>{dependencies}</dependencies></ivy-module>"
    )
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    ivy = os.pathsep.join(map(str, Path(_find_spark_home(), "jars").glob("ivy-*.jar")))
    arguments = ["-ivy", "ivy.xml", "-cache", "cache", "-retrieve", "[artifact]-[revision].[ext]", "-overwriteMode"]
    return [str(java), "-cp", ivy, "org.apache.ivy.Main", *arguments, "always", "-error"]
