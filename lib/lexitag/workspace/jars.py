"""Delta's jars, which its Python package does not carry: fetched once, checked, and kept in the user's cache."""

import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from pyspark.find_spark_home import _find_spark_home

from lexitag.errors import LexitagError

log = logging.getLogger(__name__)

FOLDER_VARIABLE = "LEXITAG_JARS"
_FETCH_SECONDS = 900
_MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


class Jar(NamedTuple):
    group: str
    artifact: str
    version: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


# What delta-spark needs beyond Spark's own jars, each with its SHA-256. It changes with the pins in pyproject.toml.
JARS = {
    Jar("io.delta", "delta-spark_4.2_2.13", "4.4.1"): (
        "2b1d2cd411bf0bbced64b96fe621f8ffce7bb6e394c8064ab783fc6edce449be"
    ),
    Jar("io.delta", "delta-storage", "4.4.1"): "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f",
    Jar("io.delta", "delta-kernel-api", "4.4.1"): "19c93b5e6740bb3001d3deca0b8c3fa5470197c520ffa36ffa58df98e91ae459",
    Jar("io.delta", "delta-kernel-defaults", "4.4.1"): (
        "329995bbc9b2e5d74a9a7c9e968574c1e438bbb183aaf1b2c629a87ce8558fe2"
    ),
    Jar("io.delta", "delta-kernel-unitycatalog", "4.4.1"): (
        "4d92b9248f8a5f9b3043fea2bb7666f0db26f5491e279c30868280be35450368"
    ),
    Jar("io.unitycatalog", "unitycatalog-client", "0.6.0"): (
        "48257499a86b801a3e2372cec55ac226ca1c1c7eabe5c118e7302f29a1fdbc19"
    ),
    Jar("io.unitycatalog", "unitycatalog-hadoop", "0.6.0"): (
        "c47b63c961c87102b9e1d63809a0915ba4c86b7652f57c8d39ca3a05b441a150"
    ),
    Jar("com.fasterxml.jackson.datatype", "jackson-datatype-jdk8", "2.13.5"): (
        "e58761751fea8a00dc626aae1c5f1be38c5cfd487aeb333d933a4ab5f5a73c55"
    ),
}


def delta_jars() -> list[Path]:
    """The jars as local files. Each appears in the folder whole or not at all, so processes need no lock."""
    folder = _folder()
    missing = [jar for jar in JARS if not _is_whole(jar, folder)]
    if missing:
        _fetch(missing, folder)
    return [folder / jar.name for jar in JARS]


def _folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "lexitag", "jars")
    return Path(os.environ.get(FOLDER_VARIABLE) or cache).expanduser().absolute()


def _is_whole(jar: Jar, folder: Path) -> bool:
    file = folder / jar.name
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == JARS[jar]


def _fetch(jars: list[Jar], folder: Path) -> None:
    """Maven goes first, because it knows the user's mirrors and proxies. Ivy comes with Spark."""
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
    try:
        done = subprocess.run(
            command, cwd=scratch, capture_output=True, text=True, errors="replace", timeout=_FETCH_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {_FETCH_SECONDS} s"
    except OSError as error:
        return error.strerror
    if done.returncode == 0:
        return None
    errors = [line.strip(" \t:") for line in (done.stdout + done.stderr).splitlines() if "error" in line.lower()]
    return errors[0][:300] if errors else f"exit code {done.returncode}"


def _maven(jars: list[Jar], scratch: Path) -> list[str]:
    alone = "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
    dependencies = "".join(
        f"<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
        f"{alone}</dependency>"
        for group, artifact, version in jars
    )
    (scratch / "pom.xml").write_text(
        "<project><modelVersion>4.0.0</modelVersion><groupId>lexitag</groupId><artifactId>jars</artifactId>"
        f"<version>1</version><dependencies>{dependencies}</dependencies></project>"
    )
    return ["mvn", "--batch-mode", "--quiet", _MAVEN_COPY, "-DoutputDirectory=."]


def _ivy(jars: list[Jar], scratch: Path) -> list[str]:
    dependencies = "".join(
        f'<dependency org="{group}" name="{artifact}" rev="{version}" conf="default->master" transitive="false"/>'
        for group, artifact, version in jars
    )
    (scratch / "ivy.xml").write_text(
        '<ivy-module version="2.0"><info organisation="lexitag" module="jars"/>'
        f"<dependencies>{dependencies}</dependencies></ivy-module>"
    )
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    spark_jars = Path(_find_spark_home(), "jars", "*")
    arguments = ["-ivy", "ivy.xml", "-cache", "cache", "-retrieve", "[artifact]-[revision].[ext]", "-overwriteMode"]
    return [str(java), "-cp", str(spark_jars), "org.apache.ivy.Main", *arguments, "always", "-error"]
