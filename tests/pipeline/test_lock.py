import errno
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, get_ident

import pytest

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.pipeline.lock import locked, process_space
from lexitag.pipeline.workspace import Workspace
from lexitag.storage.files import LocalFiles
from lexitag.storage.hadoop import HadoopFiles
from tests import samples


def test_a_second_run_exits_at_once(cli, tmp_path):
    project = samples.project(tmp_path)
    with locked(Workspace(tmp_path / "work")):
        code, _, err = cli("run", project)
    assert (code, "another run" in err) == (4, True)


@pytest.mark.parametrize(
    ("differences", "lease", "taken_over"),
    [
        ({}, 100, True),
        ({"process": os.getpid()}, 100, False),
        ({"process_space": "another container of the same name"}, 100, False),
        ({"process_space": None}, 100, False),
        ({"host": "elsewhere"}, 100, False),
        ({"host": "elsewhere"}, -1, True),
    ],
)
def test_a_lock_is_taken_over_only_if_its_owner_is_known_to_be_dead(tmp_path, differences, lease, taken_over):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    workspace = Workspace(tmp_path)
    owner = {"host": socket.gethostname(), "process": ended.pid, "process_space": process_space()} | differences
    workspace.write_json("locks/7.json", owner | {"until": time.time() + lease})
    if taken_over:
        with locked(workspace):
            assert len(workspace.names("locks")) == 1 and not workspace.exists("locks/7.json")
    else:
        with pytest.raises(WorkspaceBusy, match=owner["host"]), locked(workspace):
            pass
        assert workspace.names("locks") == ["7.json"]


def test_of_rivals_that_all_found_the_workspace_free_just_one_goes_on(tmp_path, monkeypatch):
    """No rival writes its claim until all have looked, and any write succeeds, as on S3 with an older Hadoop."""
    all_looked, all_told, waited, write = Barrier(4), Barrier(4), set(), LocalFiles.write

    def write_together(files, location, content):
        if get_ident() not in waited:
            waited.add(get_ident())
            all_looked.wait(60)
        write(files, location, content)

    def compete(_):
        with suppress(WorkspaceBusy), locked(Workspace(tmp_path)) as check:
            all_told.wait(60)
            check()
            return True
        all_told.wait(60)
        return False

    monkeypatch.setattr(LocalFiles, "write", write_together)
    with ThreadPoolExecutor(4) as rivals:
        assert sum(rivals.map(compete, range(4))) == 1


def test_the_lock_works_at_a_uri(spark, tmp_path):
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.lock.link./data", tmp_path.as_uri())
    workspace = Workspace("viewfs://lock/data/work")
    with locked(workspace) as check:
        with pytest.raises(WorkspaceBusy, match="is using"), locked(workspace):
            pass
        check()
    assert workspace.names("locks") == []


def test_a_disk_without_links_is_refused_before_any_work(cli, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(os, "symlink", refuse)
    code, _, err = cli("run", samples.project(tmp_path))
    assert (code, "has no symbolic links" in err, list((tmp_path / "work").iterdir())) == (2, True, [])


def test_a_newer_workspace_and_a_strangers_folder_are_refused(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(LexitagError, match="no workspace"):
        Workspace(tmp_path).check_format()
    Workspace(tmp_path).write_json("workspace.json", {"format_version": 2})
    with pytest.raises(LexitagError, match="Upgrade"):
        Workspace(tmp_path).check_format()


def test_a_folder_of_claims_that_goes_while_it_is_listed_is_empty(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(HadoopFiles, "exists", lambda self, location: True)
    assert HadoopFiles(tmp_path.as_uri(), {}).names(f"{tmp_path.as_uri()}/locks") == []
