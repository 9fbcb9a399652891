"""The light wheel of dist/, installed by itself."""

import json
import shutil
import tarfile

import pytest

import lexitag
from tests import samples
from tests.cluster.environments import environment_with
from tests.cluster.processes import DIST, ROOT, completed

TEXT = "yesterday anna met bo in paris ."
WITH_SCIPY = ("hmm", "contextual-hmm", "kupiec", "utbl", "adapted-hmm")


@pytest.fixture(scope="module")
def skinny():
    shutil.rmtree(ROOT / "work/environments/skinny", ignore_errors=True)
    return environment_with("skinny", "-c", ROOT / "constraints.txt", *DIST.glob("lexitag_skinny-*.whl"))


def test_it_is_small_and_has_neither_spark_nor_plots(skinny):
    files = [file for file in skinny.rglob("*") if file.is_file()]
    assert sum(file.stat().st_size for file in files) < 450 * 10**6
    assert {"pyspark", "matplotlib"}.isdisjoint(file.parent.name for file in files)


def test_the_packed_environment_has_no_second_pyspark():
    with tarfile.open(DIST / "environment.tar.gz") as archive:
        folders = {name.rpartition("/")[2] for name in archive.getnames()}
    assert "pandas" in folders and {"pyspark", "py4j"}.isdisjoint(folders)


def test_it_tags_as_the_whole_install_does(skinny, model, tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for folder in [model, tmp_path / "work/model", *(tmp_path / "models").iterdir()]:
        if folder.name in WITH_SCIPY:
            assert "needs scipy" in completed(skinny / "bin/lexitag", "tag", folder, "-", input=TEXT, code=2).stderr
            continue
        printed = completed(skinny / "bin/lexitag", "tag", folder, "-", "--format=text", input=TEXT).stdout
        found = [lexitag.Entity(**each) for each in json.loads(printed)["entities"]]
        assert found == lexitag.load(folder).entities(TEXT), folder


def test_it_packages_a_model(skinny, model, tmp_path):
    assert completed(skinny / "bin/lexitag", "package", model, "-o", tmp_path).stdout.strip().endswith(".whl")


def test_what_needs_more_names_the_extra(skinny, model, tmp_path):
    project = samples.project(tmp_path)
    assert "tag-table" in completed(skinny / "bin/lexitag", "--help").stdout
    for extra, *command in [
        ("train", "train", "--model", tmp_path / "model", "--train", tmp_path / "train.conll"),
        ("spark", "run", project),
        ("spark", "tag-table", model, "in", "out"),
    ]:
        assert completed(skinny / "bin/lexitag", *command, code=2).stderr.endswith(f"lexitag-skinny[{extra}].\n")
    assert "skinny[spark]" in completed(skinny / "bin/python", "-c", "import lexitag.spark", code=1).stderr
