"""Stops within one JVM. tests/cluster/test_kills.py kills whole processes, before every write of the list."""

import pytest

import lexitag
from lexitag.pipeline.workspace import Workspace
from tests.faults import WRITES, check_resuming, stopping


class Stopped(BaseException):
    pass


def stop():
    raise Stopped


@pytest.mark.xdist_group("others")
def test_a_run_that_is_stopped_again_and_again_ends_with_the_unbroken_model(cli, built, tmp_path, monkeypatch):
    def run_until(project, name, count):
        with monkeypatch.context() as patch, pytest.raises(Stopped):
            patch.setattr(Workspace, "write_bytes", stopping(Workspace.write_bytes, name, count, stop))
            lexitag.run(project)

    chosen = ("state/ingest.json", "state/search.json", "models/0002.json", "report.html")
    check_resuming(cli, built, tmp_path, [each for each in WRITES if each[0] in chosen], run_until)
