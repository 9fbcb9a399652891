import json
import shutil

import numpy as np
import pytest

import lexitag
from lexitag.errors import LexitagError
from lexitag.storage.model_folder import read_folder, version_of, write_folder
from lexitag.storage.state_dict import StateDict
from tests import samples


def stored(number=1, name="é"):
    return StateDict({"name": name, "kind": "any"}, {"numbers": np.arange(number)})


def test_writing_replaces_a_model_and_keeps_hidden_files(tmp_path):
    folder = tmp_path / "new/deep/model"
    write_folder(folder, StateDict({}, {"old": np.zeros(1)}))
    (folder / ".keep").touch()
    write_folder(folder, stored(3))
    assert sorted(each.name for each in folder.parent.rglob("*")) == [".keep", "manifest.json", "model", "numbers.npy"]
    found = read_folder(folder)
    assert (found.values["name"], found.arrays["numbers"].tolist()) == ("é", [0, 1, 2])
    assert found.values["version"] == version_of(stored(3))


def test_the_version_depends_on_values_and_arrays_but_not_on_their_order():
    assert len({version_of(each) for each in (stored(), stored(2), stored(name="e"))}) == 3
    assert version_of(stored()) == version_of(StateDict({"kind": "any", "name": "é"}, stored().arrays))


@pytest.mark.parametrize("names", [["a.npy"], ["manifest.json", "a.npy", "notes.txt"]])
def test_anything_but_a_model_or_an_empty_folder_is_left_alone(tmp_path, names):
    (tmp_path / "empty").mkdir()
    write_folder(tmp_path / "empty", stored())
    (folder := tmp_path / "other").mkdir()
    for name in names:
        (folder / name).touch()
    for destination in (folder, folder / "a.npy"):
        with pytest.raises(LexitagError, match="other than a model"):
            write_folder(destination, stored())


def test_objects_are_never_pickled_and_a_failed_write_leaves_the_old_model(tmp_path):
    write_folder(tmp_path / "model", stored())
    with pytest.raises(ValueError, match="pickle"):
        write_folder(tmp_path / "model", StateDict({}, {"objects": np.array([{}])}))
    assert json.loads((tmp_path / "model/manifest.json").read_bytes())["version"] == version_of(stored())


def test_a_missing_file_is_named(tmp_path):
    write_folder(folder := tmp_path / "model", stored())
    for name, error in (("numbers.npy", ValueError), ("manifest.json", LexitagError)):
        (folder / name).unlink()
        with pytest.raises(error, match=name):
            read_folder(folder)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("manifest.json", lambda content: content.replace(b'"format_version": ', b'"format_version": 9'), "Upgrade"),
        ("manifest.json", lambda content: content.replace(b"B-LOC", b"B-LOX"), "damaged"),
        ("manifest.json", lambda content: content[:100], "damaged"),
        ("tagger.weights.npy", lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        ("tagger.weights.npy", lambda content: b"", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(model, tmp_path, file, change, message):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(lexitag.LexitagError, match=message):
        lexitag.load(copy)


def test_a_folder_of_other_files_is_never_replaced(cli, tmp_path):
    train = samples.write(tmp_path / "train.conll", samples.dataset(5))
    assert cli("train", "--model", tmp_path, "--train", train).code == 2
    assert train.exists()
