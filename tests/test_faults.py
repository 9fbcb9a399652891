import json
import os
import signal
import subprocess
import sys

import pytest

import lexitag
from tests import samples
from tests.conftest import CHEAP_SPARK

DOOMED = """
import os, signal, sys
from lexitag.cli.main import main
from lexitag.workspace.workspace import Workspace

fatal, write = sys.argv[1].split(), Workspace.write_bytes

def write_or_die(workspace, name, content):
    if name == fatal[0] and fatal.pop(0) and not fatal:
        os.killpg(0, signal.SIGKILL)
    write(workspace, name, content)

Workspace.write_bytes = write_or_die
main(sys.argv[2:])
"""
STAGES = ["ingest", "vocabulary", "thesaurus", "classes", "clusters", "lexicon"]
DEATHS = [
    *(f"state/{stage}.json" for stage in STAGES),
    "state/search.json state/search.json state/search.json",
    "state/train.json",
    "staging/report.html",
    "models/0002.json",
    "report.html",
]


@pytest.mark.xdist_group("others")
def test_a_driver_killed_at_every_step_ends_with_the_unbroken_model(cli, built, tmp_path):
    """Each run resumes the one before on one core, and dies, JVM and all, just before a write. `built` had two
    cores."""
    project, work = samples.project(tmp_path), tmp_path / "work"
    assert cli("run", project, "--set=model.kind=hmm", "--set=corpus.paths=[]").code == 0
    old, new = lexitag.load(work / "model").version, lexitag.load(built.parent / "work/model").version
    settings = [f'--set={key}="{value}"' for key, value in (CHEAP_SPARK | {"spark.master": "local[1]"}).items()]
    for death in DEATHS:
        command = [sys.executable, "-c", DOOMED, death, "run", project, *settings]
        with (tmp_path / "log").open("w") as log:
            done = subprocess.run(
                command, start_new_session=True, stderr=log, env=os.environ | {"TMPDIR": str(tmp_path)}
            )
        assert done.returncode == -signal.SIGKILL, (tmp_path / "log").read_text()
        assert lexitag.load(work / "model").version == (new if death == "report.html" else old)
    assert cli("run", project).code == 0
    assert json.loads((work / "state/select.json").read_text())["results"]["resumed"] > 6
    assert (work / "selection.json").read_text() == (built.parent / "work/selection.json").read_text()
    assert new in (work / "report.html").read_text()
    assert len(cli("history", project).out.splitlines()) == 3
