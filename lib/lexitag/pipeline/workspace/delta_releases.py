"""Which Delta goes with which Spark."""

import re
from typing import NamedTuple

from lexitag.errors import LexitagError

_JAR_NAME = re.compile(r"delta-(?:core|spark)_(?:(\d\.\d+)_)?(2\.1\d)-(\d+\.\d+)[^/]*\.jar")


class Jar(NamedTuple):
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


def _delta_3(artifact: str, sha256: str) -> Jar:
    return Jar("io.delta", artifact, "3.3.3", sha256)


def _delta_4(artifact: str, sha256: str) -> Jar:
    return Jar("io.delta", artifact, "4.4.1", sha256)


_BESIDE_3 = [_delta_3("delta-storage", "45ad193053fd30cebe6d9ab1889873cde39b223a0f210e00ebee8b6642476901")]
_BESIDE_4 = [
    _delta_4("delta-storage", "f585818d646cb3625b305270ec24f3e6f0b6ea63ed9bac1ae8f340f8faaeae8f"),
    _delta_4("delta-kernel-api", "19c93b5e6740bb3001d3deca0b8c3fa5470197c520ffa36ffa58df98e91ae459"),
    _delta_4("delta-kernel-defaults", "329995bbc9b2e5d74a9a7c9e968574c1e438bbb183aaf1b2c629a87ce8558fe2"),
    _delta_4("delta-kernel-unitycatalog", "4d92b9248f8a5f9b3043fea2bb7666f0db26f5491e279c30868280be35450368"),
    Jar(
        "io.unitycatalog",
        "unitycatalog-client",
        "0.6.0",
        "48257499a86b801a3e2372cec55ac226ca1c1c7eabe5c118e7302f29a1fdbc19",
    ),
    Jar(
        "io.unitycatalog",
        "unitycatalog-hadoop",
        "0.6.0",
        "c47b63c961c87102b9e1d63809a0915ba4c86b7652f57c8d39ca3a05b441a150",
    ),
    Jar(
        "com.fasterxml.jackson.datatype",
        "jackson-datatype-jdk8",
        "2.13.5",
        "e58761751fea8a00dc626aae1c5f1be38c5cfd487aeb333d933a4ab5f5a73c55",
    ),
]

RELEASES = {
    ("3.5", "2.12"): [
        _delta_3("delta-spark_2.12", "4912bf902a1c453aba3bd838ff212dedd357155212f9bb37a6b47d97f2827ebc"),
        *_BESIDE_3,
    ],
    ("3.5", "2.13"): [
        _delta_3("delta-spark_2.13", "a1f5eab2a22efd66c8073e09648e1f346dbbf2f73a22babdf5cfc963afa73c69"),
        *_BESIDE_3,
    ],
    ("4.0", "2.13"): [
        _delta_4("delta-spark_4.0_2.13", "d0766b4b0ace348dca7a5851418767e1eea170c7303c4771cda2934f49627ce8"),
        *_BESIDE_4,
    ],
    ("4.1", "2.13"): [
        _delta_4("delta-spark_4.1_2.13", "ef0e152d6f43a22a4fed7b65a1b7508cee1e20a70f7d301fb53c6a9225e1b979"),
        *_BESIDE_4,
    ],
    ("4.2", "2.13"): [
        _delta_4("delta-spark_4.2_2.13", "2b1d2cd411bf0bbced64b96fe621f8ffce7bb6e394c8064ab783fc6edce449be"),
        *_BESIDE_4,
    ],
}
"""What Delta needs beyond Spark's own jars, by the versions of Spark and Scala."""

_TOO_EARLY = re.compile(r"(3\.5\.[012]|4\.0\.0)\b")
"""The releases of Spark that came before what those jars were built for."""


def jars_for(spark: str, scala: str) -> list[Jar]:
    if (pair := (_minor(spark), _minor(scala))) not in RELEASES or _TOO_EARLY.match(spark):
        raise LexitagError(
            f"this is Spark {spark} with no Delta of its own, and lexitag has Delta for Spark 3.5 (from 3.5.3), "
            "4.0 (from 4.0.1), 4.1 and 4.2. Use one of those, or give this Spark its Delta with --packages."
        )
    return RELEASES[pair]


def check_pair(spark: str, scala: str, delta_location: str) -> None:
    """Refuse a cluster's own Delta if its jar's name says that it was built for another Spark."""
    if not (jar := _JAR_NAME.search(delta_location)):
        return
    named_spark, its_scala, delta = jar.groups()
    built_for = named_spark or {"2": "3.4", "3": "3.5"}.get(delta[0]) or {"4.0": "4.0"}.get(delta)
    fits = built_for == _minor(spark) if built_for else spark >= "4"
    if not fits or its_scala != _minor(scala):
        raise LexitagError(
            f"{jar[0]} was not built for Spark {spark} with Scala {_minor(scala)}. Give this Spark its own Delta, or "
            "none, and lexitag brings the right one."
        )


def _minor(version: str) -> str:
    return ".".join(version.split(".")[:2])
