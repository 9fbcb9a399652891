"""A whole `lexitag select` on bn/news with no raw text, as a process with nothing compiled yet."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpora import project_file
from benchmarks.speed import crfsuite
from benchmarks.speed.ratio import Ratio, timed


def select(data: Path, cores: int) -> tuple[float, dict]:
    with TemporaryDirectory() as scratch:
        project = project_file(data, "bn/news", Path(scratch), raw=False)
        command = [sys.executable, "-m", "lexitag", "select", project, "--set", f"spark.master=local[{cores}]"]
        environment = os.environ | {"NUMBA_CACHE_DIR": f"{scratch}/compiled"}
        seconds, _ = timed(lambda: subprocess.run(command, env=environment, check=True, capture_output=True))
        return seconds, json.loads(Path(scratch, "bn-news/state/select.json").read_text())["results"]


def measure(data: Path) -> Iterator[Ratio]:
    (whole, two), (_, one) = select(data, 2), select(data, 1)
    peer = crfsuite.trained(data / "bn/news").training_seconds
    beside = f"costs {whole / peer:.1f} trainings; {two['candidates']:,} candidates, best dev F1 {two['best dev F1']}"
    yield Ratio("a whole select, 32 × 50", "one CRFsuite training", whole, peer, 1 / 8, beside)
    idle = 1 - two["seconds in training"] / two["seconds in generations"]
    beside = f"best dev F1 {two['best dev F1']} and {one['best dev F1']}; {idle:.0%} of a generation is not training"
    yield Ratio(
        "generations 2 to 50 on two cores",
        "on one",
        two["seconds in generations"],
        one["seconds in generations"],
        1.7,
        beside,
    )
