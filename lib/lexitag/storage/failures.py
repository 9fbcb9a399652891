"""Failures of Spark or the file system, as one message."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from lexitag.errors import StageFailed
from lexitag.storage.files import StorageError

log = logging.getLogger(__name__)


@contextmanager
def short_errors(work: str) -> Iterator[None]:
    try:
        yield
    except (Py4JError, PySparkException, OSError) as error:
        log.debug("the failure in full", exc_info=True)
        raise StageFailed(f"{work} failed: {root_cause(error)}\nThe next run goes on from here.") from error


@contextmanager
def storage_errors() -> Iterator[None]:
    """Turn Java's exceptions into an OSError, so that callers treat them like the failures of a local disk."""
    try:
        yield
    except (Py4JError, PySparkException) as error:
        raise StorageError(root_cause(error)) from error


def root_cause(error: Exception) -> str:
    """Cut Spark's stack trace down to its first line, which often names the file, and its last cause."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.startswith(("\t", " "))]
    lines = [line for line in lines if not line.startswith(("An error occurred while calling", "Driver stacktrace"))]
    causes = [line for line in lines if line.startswith("Caused by")] or lines
    return " ".join(dict.fromkeys(line[:500] for line in lines[:1] + causes[-1:])) or type(error).__name__
