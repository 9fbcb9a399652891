"""The reference pages are true, and what any release stored still opens."""

import json
import pickle
import tarfile
from pathlib import Path

import pytest

import lexitag
from lexitag.pipeline.project import read_project
from lexitag.pipeline.workspace import Workspace
from scripts.reference import ROOT, pages
from tests.fixtures.predictions import prediction, predictions_path

FIXTURES = Path(__file__).with_name("fixtures")
ARCHIVES = sorted(FIXTURES.glob("format-*.tar.xz"))
KINDS = ["crf", "crfpp", "maxent", "svm", "ensemble"]
KINDS += ["identifinder", "fields", "hmm", "contextual-hmm", "kupiec", "utbl", "adapted-hmm"]


@pytest.mark.parametrize("path", pages(), ids=lambda path: path.name)
def test_the_reference_pages_match_the_declarations(path):
    assert path.read_text(encoding="utf-8").splitlines() == pages()[path].splitlines(), "run `make docs`"


@pytest.mark.parametrize("path", sorted((ROOT / "conf").rglob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_project_files_are_valid(path):
    assert read_project(path).workspace


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def archive(request):
    return request.param


@pytest.fixture(scope="module")
def stored(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(archive) as opened:
        opened.extractall(folder, filter="data")
    return folder


def test_stored_models_give_the_labels_and_confidences_that_they_did(archive, stored):
    recorded = json.loads(predictions_path(archive).read_text(encoding="utf-8"))
    names = {row["model"] for row in recorded if row["entities"]}
    assert names >= {*(f"models/{kind}" for kind in KINDS), "work/model"}
    for name in sorted(names):
        loaded = lexitag.load(stored / name)
        for model in (loaded, pickle.loads(pickle.dumps(loaded))):
            assert model.version == json.loads((stored / name / "manifest.json").read_text())["version"]
            for row in (row for row in recorded if row["model"] == name):
                # Confidences have four places, and the last may round the other way on another CPU.
                entities = [[*span, pytest.approx(confidence, abs=2e-4)] for *span, confidence in row["entities"]]
                assert prediction(model, row["text"]) == {"labels": row["labels"], "entities": entities}, name


def test_a_stored_workspace_opens_whole(cli, spark, stored):
    expected, workspace = json.loads((stored / "expected.json").read_text()), Workspace(stored / "work")
    assert {name: workspace.read_table(name).count() for name in workspace.names("tables")} == expected["tables"]
    assert cli("history", stored / "project.toml").out.splitlines()[1].endswith("current")
    assert "class" in cli("similar", stored / "work", "met").out
