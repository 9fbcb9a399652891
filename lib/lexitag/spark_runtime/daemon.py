"""Forks Spark's Python workers in local mode, as `spark.python.daemon.module`.

Spark puts its own archives first on a worker's path. Python would compile pyspark from them at every start, and
read their whole directories again before every task. An installed pyspark is the same code, compiled once.
"""

import sys
from importlib.machinery import PathFinder
from pathlib import Path


def prefer_installed_pyspark() -> None:
    archives = [entry for entry in sys.path if Path(entry).name.startswith(("pyspark.zip", "py4j-", "spark-core"))]
    others = [entry for entry in sys.path if entry not in archives]
    installed = PathFinder.find_spec("pyspark", others)
    if installed is None or installed.origin is None:
        return
    if all(Path(entry).resolve().is_relative_to(Path(installed.origin).resolve().parent) for entry in archives):
        sys.path[:] = others
        for entry in archives:
            sys.path_importer_cache.pop(entry, None)


if __name__ == "__main__":
    prefer_installed_pyspark()
    from pyspark.daemon import manager

    manager()
