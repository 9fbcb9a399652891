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


def test_the_lease_is_renewed_without_replacing_a_file_even_after_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.pipeline.lock.LEASE_SECONDS", 0.01)
    workspace, written, renewed = Workspace(tmp_path), [], threading.Event()

    @storage_errors()
    def write(name, content):
        written.append(name)
        if len(written) == 3:  # the first renewal
            raise Py4JError("the name node is failing over")
        Workspace.write_bytes(workspace, name, content)
        if len(written) > 4:
            renewed.set()

    monkeypatch.setattr(workspace, "write_bytes", write)
    with locked(workspace):
        assert renewed.wait(20)
    assert len(set(written)) == len(written) and workspace.names("locks") == []


def test_a_rival_sees_a_claim_that_is_renewed_whenever_it_has_listed_the_claims(tmp_path, monkeypatch):
    workspace, renewals = Workspace(tmp_path), iter(range(3))
    take_over(workspace)

    def names_before_a_renewal(folder):
        names = Workspace.names(workspace, folder)
        if (number := next(renewals, None)) is not None:
            next((tmp_path / "locks").glob("99*")).rename(tmp_path / f"locks/99-{number}.json")
        return names

    monkeypatch.setattr(workspace, "names", names_before_a_renewal)
    with pytest.raises(WorkspaceBusy, match=r"on elsewhere\) is using"), locked(workspace):
        pass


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
