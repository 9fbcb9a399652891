import os
import uuid
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from lexitag.cli.main import main
from tests import samples

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps the labels that a session's fixtures have taught out of the user's own cache."""
    os.environ["LEXITAG_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def teacher_cache(session_cache, monkeypatch):
    """The default cache of teachers' labels, which is empty at the start of each test."""
    folder = Path(os.environ["LEXITAG_CACHE"], uuid.uuid4().hex)
    monkeypatch.setenv("LEXITAG_CACHE", str(folder))
    return folder


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("inspect", path).out`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def corpora():
    """The public corpora, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public corpora are not in ../shared/data")
    return folder


# A JVM for tiny data: the quick compiler only, and no generated code for whole stages.
CHEAP_SPARK = {
    "spark.master": "local[2]",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.codegen.wholeStage": "false",
}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One session for all tests. Commands that run in this process use it too. Never stop it."""
    from lexitag.spark_runtime.session import spark_session

    session = spark_session(CHEAP_SPARK)
    session.sparkContext.setCheckpointDir(str(tmp_path_factory.mktemp("checkpoints")))
    return session


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A CRF of the made-up names."""
    folder = tmp_path_factory.mktemp("model")
    train = samples.write(folder / "train.conll", samples.dataset(300, novel=0.3))
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--model", str(folder / "model"), "--train", str(train)])
    return folder / "model"


@pytest.fixture(scope="session")
def built(spark, tmp_path_factory):
    """The project file of a finished run on two cores."""
    project = samples.project(tmp_path_factory.mktemp("built"))
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(project)])
    return project


@pytest.fixture
def no_lexicon(monkeypatch):
    """Leave the lexicon's stages, which other tests run, out of every project."""
    monkeypatch.setattr("lexitag.pipeline.project.Project.has_lexicon", False)
    for name in ("vocabulary", "thesaurus", "classes", "clusters"):
        stage = import_module(f"lexitag.pipeline.stages.{name}")
        monkeypatch.setattr(stage, "STAGE", replace(stage.STAGE, applies=lambda project: False))
    teach = import_module("lexitag.pipeline.stages.teach")  # it follows the corpus by way of the lexicon
    monkeypatch.setattr(teach, "STAGE", replace(teach.STAGE, needs=("ingest", *teach.STAGE.needs)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a JVM run in one worker. `-m "not spark"` leaves out all that start one."""
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("session" if "spark" in item.fixturenames else "others"))
