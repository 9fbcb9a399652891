import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

import lexitag
from lexitag.integrations.wheel.card import _pretrained_origins
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.pretrained import Pretrained
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.columns import Columns

PROGRAM = """
import json, people
model = people.load(min_confidence=0.5)
print(json.dumps([model.version, model.labels, __import__("lexitag").__file__]))
"""


def card_of(wheel):
    return ZipFile(wheel).read(f"{Path(wheel).name.partition('-')[0]}/MODEL_CARD.md").decode()


def test_pip_installs_the_wheel_and_it_loads_with_no_lexitag_and_no_java(cli, model, tmp_path):
    wheel = Path(cli("package", model, "-o", tmp_path / "new/dist", "--name", "people").out.strip())
    assert parse_wheel_filename(wheel.name)[0] == "people" and list(wheel.parent.iterdir()) == [wheel]
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", "site"]
    subprocess.run([*install, wheel], cwd=tmp_path, check=True, capture_output=True)
    (installed,) = metadata.distributions(path=[str(tmp_path / "site")])
    needs = {Requirement(line).name for line in installed.requires}
    assert {"numpy", "numba"} <= needs and needs.isdisjoint({"lexitag", "pyspark", "scipy", "pytest"})
    assert "| Labels | LOC, PER |" in installed.metadata["Description"]
    # With -S, Python reads no .pth file, so it has the libraries but not the lexitag that is being developed.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    printed = subprocess.check_output([sys.executable, "-S", "-c", PROGRAM], cwd=tmp_path, env={"PYTHONPATH": path})
    runtime = tmp_path / "site/people/_runtime/lexitag/__init__.py"
    assert json.loads(printed) == [lexitag.load(model, min_confidence=0.5).version, ["LOC", "PER"], str(runtime)]
    (tmp_path / "lexitag").mkdir()
    for version, is_used in (("0.2.9", False), ("10.0.0", True)):
        (tmp_path / "lexitag/__init__.py").write_text(f'__version__ = "{version}"\nraise SystemExit(7)')
        done = subprocess.run([sys.executable, "-S", "-c", PROGRAM], cwd=tmp_path, env={"PYTHONPATH": path})
        assert done.returncode == (7 if is_used else 0)


def test_the_light_install_can_package(cli, model, tmp_path, monkeypatch):
    whole = metadata.distribution("lexitag")
    light = staticmethod(lambda name: iter([whole] if name == "lexitag-skinny" else []))
    monkeypatch.setattr(metadata.Distribution, "discover", light)
    assert f"lexitag {whole.version}" in card_of(cli("package", model, "-o", tmp_path).out.strip())


def test_the_card_of_a_workspaces_model_gives_its_score_and_its_teacher(cli, model, tmp_path):
    work, teacher = tmp_path / "Hindi-news", {"source": "some/teacher", "revision": "abc", "licence": "mit"}
    replace(lexitag.load(model), teacher=teacher).save(work / "models/0001")
    (work / "models/0001.json").write_text('{"published": "2025-03-14T09:30:00+00:00", "dev_f1": 81.5}')
    (work / "workspace.json").write_text("{}")
    (work / "model").symlink_to("models/0001")
    card = card_of(cli("package", work / "model", "-o", tmp_path).out.strip())
    assert all(
        part in card for part in ("import hindi_news_tagger", "81.50", "some/teacher, revision abc, licence mit")
    )


def test_pretrained_vectors_are_found_in_a_manifest():
    origin = {"source": "some/vectors", "revision": "abc", "licence": None}
    pretrained = Pretrained(origin, Lexicon(["a"], np.ones(1), vectors=np.zeros((1, 2), np.int8)), {})
    (stored := StateDict({})).put_nested("columns", Columns(pretrained=pretrained).to_state_dict())
    assert list(_pretrained_origins(stored.values)) == [origin]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((["model", "-o", "dist", "--name", name], "lower-case") for name in ("my-names", "1st", "class", "../up")),
        *((["model", "-o", "dist", "--name", name], "a library") for name in ("json", "numpy", "lexitag")),
        (["model", "-o", "model/dist"], "outside the model"),
        (["nowhere", "-o", "dist"], "nowhere: this is not a model folder"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(cli, model, tmp_path, monkeypatch, arguments, message):
    shutil.copytree(model, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    code, _, err = cli("package", *arguments)
    assert (code, message in err, list(tmp_path.rglob("dist"))) == (2, True, [])
