import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.conftest import CHEAP_SPARK
from tests.faults import WRITES, check_resuming

DOOMED = """
import os, signal, sys
from lexitag.cli.main import main
from lexitag.pipeline.workspace import Workspace
from tests.faults import stopping

die = lambda: os.killpg(0, signal.SIGKILL)
Workspace.write_bytes = stopping(Workspace.write_bytes, sys.argv[1], int(sys.argv[2]), die)
main(sys.argv[3:])
"""


def test_a_driver_killed_at_every_step_ends_with_the_unbroken_model(cli, built, tmp_path):
    """Each run has one core, and dies JVM and all. `built` had two cores."""
    settings = [f'--set={key}="{value}"' for key, value in (CHEAP_SPARK | {"spark.master": "local[1]"}).items()]

    def run_until(project, name, count):
        with (tmp_path / "log").open("w") as log:
            done = subprocess.run(
                [sys.executable, "-c", DOOMED, name, str(count), "run", project, *settings],
                cwd=Path(__file__).parents[2],
                start_new_session=True,
                stderr=log,
                env=os.environ | {"TMPDIR": str(tmp_path)},
            )
        assert done.returncode == -signal.SIGKILL, (tmp_path / "log").read_text()

    check_resuming(cli, built, tmp_path, WRITES, run_until)
