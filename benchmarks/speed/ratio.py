"""What a speed benchmark reports: our time against a peer's, taken in the same run."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


class Ratio(NamedTuple):
    what: str
    peer: str
    our_seconds: float
    peer_seconds: float
    beside: str = ""
    """Accuracy on both sides, or whatever else makes the times comparable."""

    @property
    def speed_up(self) -> float:
        return self.peer_seconds / self.our_seconds


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The shortest wall time of several runs, and the last one's result."""
    times = []
    for _ in range(repeats):
        gc.freeze()  # or the work would pay for Python's scans of the corpora that this process holds
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        gc.unfreeze()
    return min(times), result


def seconds_of(*arguments: object, repeats: int = 1, **environment: str) -> float:
    """The wall time of a new Python process with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    return timed(
        lambda: subprocess.run(command, env=os.environ | environment, check=True, capture_output=True), repeats
    )[0]
