import json
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

import lexitag
from lexitag.storage.model_folder import read_folder, write_folder
from lexitag.storage.state_dict import StateDict

NEW = StateDict({"kind": "new"}, {"fresh": np.arange(3)})


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path / "model", StateDict({"kind": "old"}, {"stale": np.arange(2)}))
    return tmp_path / "model"


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@pytest.mark.parametrize(
    "manifest", [None, {"arrays": {"mine": 1, "stale": 2}, "format_version": 1, "version": "2"}, []]
)
def test_arrays_that_no_manifest_of_ours_lists_are_never_deleted(folder, manifest):
    np.save(folder / "mine.npy", np.arange(4))
    if manifest is not None:
        (folder / "manifest.json").write_text(json.dumps(manifest))
    before = contents(folder)
    with pytest.raises(lexitag.LexitagError, match="something other than a model"):
        write_folder(folder, NEW)
    assert contents(folder) == before


def test_the_folder_stays_with_its_permissions_and_hidden_files(folder, monkeypatch):
    (folder / ".notes").write_text("mine")
    for file in folder.iterdir():
        file.chmod(0o600)
    folder.chmod(0o700)
    monkeypatch.chdir(folder)
    write_folder(Path(), NEW)
    modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in [Path.cwd(), *Path().iterdir()]}
    assert modes == {"model": 0o700, ".notes": 0o600, "manifest.json": 0o600, "fresh.npy": 0o600}
    assert read_folder(Path()).values["kind"] == "new"


@pytest.mark.parametrize("moves", range(4))
def test_a_swap_that_is_interrupted_is_undone(folder, monkeypatch, moves):
    before, calls = contents(folder), iter(range(100))

    def rename(source, target):
        shutil.move(source, target)
        if next(calls) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt):
        write_folder(folder, NEW)
    assert contents(folder) == before
