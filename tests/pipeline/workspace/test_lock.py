import socket
import subprocess
import sys
import time

import pytest

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.pipeline.workspace.lock import locked
from lexitag.pipeline.workspace.workspace import Workspace
from tests import samples


def test_a_second_run_exits_at_once(cli, tmp_path):
    project = samples.project(tmp_path)
    with locked(Workspace(tmp_path / "work")):
        code, _, err = cli("run", project)
    assert (code, "another run" in err) == (4, True)


@pytest.mark.parametrize(
    ("host", "lease", "taken_over"),
    [(socket.gethostname(), 100, True), ("elsewhere", 100, False), ("elsewhere", -1, True)],
)
def test_a_dead_owners_lock(tmp_path, host, lease, taken_over):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    workspace = Workspace(tmp_path)
    workspace.write_json("locks/7.json", {"host": host, "process": ended.pid, "until": time.time() + lease})
    if taken_over:
        with locked(workspace):
            assert workspace.names("locks") == ["8.json"]
    else:
        with pytest.raises(WorkspaceBusy, match="elsewhere"), locked(workspace):
            pass


def test_a_newer_workspace_and_a_strangers_folder_are_refused(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(LexitagError, match="no workspace"):
        Workspace(tmp_path).check_format()
    Workspace(tmp_path).write_json("workspace.json", {"format_version": 2})
    with pytest.raises(LexitagError, match="Upgrade"):
        Workspace(tmp_path).check_format()
