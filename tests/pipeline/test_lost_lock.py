"""A run whose lock another has taken over stops before it writes again."""

import threading
import time

import pytest
from py4j.protocol import Py4JError

from lexitag.errors import WorkspaceBusy
from lexitag.pipeline.lock import locked
from lexitag.pipeline.workspace import Workspace
from lexitag.storage.failures import storage_errors
from tests import samples


def take_over(workspace):
    workspace.write_json("locks/99.json", {"host": "elsewhere", "process": 1, "until": time.time() + 100})


def test_the_check_passes_until_another_run_takes_over(tmp_path):
    workspace = Workspace(tmp_path)
    with locked(workspace) as check:
        check()
        take_over(workspace)
        with pytest.raises(WorkspaceBusy, match="taken over"):
            check()
    with pytest.raises(WorkspaceBusy, match="elsewhere"), locked(workspace):
        pass


def test_a_released_lock_is_free_though_its_process_lives(tmp_path):
    workspace = Workspace(tmp_path)
    for _ in range(2):
        with locked(workspace):
            assert len(workspace.names("locks")) == 1


def test_the_lease_is_renewed(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.pipeline.lock.LEASE_SECONDS", 0.01)
    workspace, renewed = Workspace(tmp_path), threading.Event()
    monkeypatch.setattr(workspace, "write_bytes", lambda name, content: name.startswith("locks/") and renewed.set())
    with locked(workspace):
        assert renewed.wait(60)


def test_the_heartbeat_outlives_a_failure_of_the_file_system(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.pipeline.lock.LEASE_SECONDS", 0.01)
    workspace, failures, renewed = Workspace(tmp_path), [Py4JError("the name node is failing over")], threading.Event()

    @storage_errors()
    def write(name, content):
        if failures:
            raise failures.pop()
        renewed.set()

    monkeypatch.setattr(workspace, "write_bytes", write)
    with locked(workspace):
        assert renewed.wait(20)


def test_a_run_whose_lapsed_claim_was_removed_stops_but_a_rival_that_only_waits_stops_nothing(tmp_path):
    workspace = Workspace(tmp_path)
    with locked(workspace) as check:
        (own,) = workspace.names("locks")
        workspace.write_json("locks/x.json", {"host": "a", "process": 1, "until": time.time() + 100, "waiting": True})
        check()
        workspace.remove(f"locks/{own}")
        with pytest.raises(WorkspaceBusy, match="taken over"):
            check()


@pytest.mark.parametrize(
    ("method", "name", "completed"),
    [
        ("write_bytes", "state/estimate.json", ["estimate.json"]),  # between two stages
        ("write_bytes", "staging/report.html", ["estimate.json"]),  # within a stage
        ("remove", "state/publish.json", ["estimate.json", "report.json"]),  # just before publishing
    ],
)
def test_a_run_that_loses_its_lock_completes_nothing_more(cli, tmp_path, monkeypatch, method, name, completed):
    original, work = getattr(Workspace, method), Workspace(tmp_path / "work")

    def then_lose_the_lock(workspace, own_name, *content):
        original(workspace, own_name, *content)
        if own_name == name:
            take_over(workspace)

    monkeypatch.setattr(Workspace, method, then_lose_the_lock)
    code, _, err = cli("run", samples.project(tmp_path, raw=False), "--set=model.kind=hmm")
    assert (code, "taken over" in err) == (4, True)
    assert sorted(work.names("state")) == completed
    assert work.exists("staging/report.html") == (name != "state/estimate.json")
    assert not work.exists("model")
