"""What a release offers stays on offer, and what it stored still opens."""

import json
import pickle
import tarfile
from pathlib import Path

import pytest

import lexitag
from lexitag.config import read_project
from lexitag.models.kinds import TAGGERS
from lexitag.workspace.workspace import Workspace
from scripts.reference import ROOT, pages
from tests.fixtures.write import TOKENS

ARCHIVES = sorted(Path(__file__).with_name("fixtures").glob("format-*.tar.xz"))


@pytest.mark.parametrize("path", pages(), ids=lambda path: path.name)
def test_the_public_surface_and_the_reference_match_the_declarations(path):
    assert path.read_text(encoding="utf-8").splitlines() == pages()[path].splitlines(), "see CONTRIBUTING.md"


@pytest.mark.parametrize("path", sorted((ROOT / "conf").rglob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_project_files_are_valid(path):
    assert read_project(path).workspace


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("kind", TAGGERS)
def test_stored_models_tag_as_they_did(stored, kind):
    model, expected = lexitag.load(stored / "models" / kind), json.loads((stored / "expected.json").read_text())[kind]
    assert model.tag(TOKENS) == expected
    shipped = pickle.loads(pickle.dumps(model))
    assert (shipped.tag(TOKENS), shipped.version) == (expected, model.version)


def test_a_stored_workspace_opens_whole(cli, spark, stored):
    expected, workspace = json.loads((stored / "expected.json").read_text()), Workspace(stored / "work")
    assert {name: workspace.read_table(name).count() for name in workspace.names("tables")} == expected["tables"]
    assert lexitag.load(stored / "work/model").tag(TOKENS) == expected["workspace"]
    assert cli("history", stored / "project.toml").out.splitlines()[1].endswith("current")
    assert "class" in cli("similar", stored / "work", "met").out
