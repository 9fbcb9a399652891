"""The main job on each Spark, and on the oldest version of every dependency. `make test-spark` runs this."""

import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement

import lexitag
from tests.cluster.environments import environment_with
from tests.cluster.processes import ENVIRONMENT, QUICK_SPARK, ROOT, completed, site_defaults
from tests.cluster.projects import check_entities, small_project

JOB = """
import json, shutil
from lexitag.cli.main import main
from lexitag.spark import tag_dataframe
from lexitag.spark_runtime.session import spark_session

def run(*arguments):
    try:
        main(list(arguments))
    except SystemExit as stop:
        assert not stop.code, arguments

run("run", "--help")
spark = spark_session()
spark.read.text("raw/1.txt").toDF("text").write.format("delta").save("raw/table")
shutil.move("raw/1.txt", "1.txt")
shutil.move("raw/0.txt", "raw/[0] 12:00.txt")
run("run", "project.toml")
spark.read.parquet("documents").selectExpr("id", "if(id < 5, text, 'old') AS text").createTempView("before")
for source in ("before", "documents"):
    run("tag-table", "work/model", source, "entities")
bad = tag_dataframe(spark.sql("SELECT cast(x'41ff' AS string) AS text"), "work/model").first().reason
rows = [row.asDict(True) for row in spark.read.format("delta").load("entities").drop("tagged_at").collect()]
print(json.dumps([spark.version, bad, rows]))
"""


def run_job(environment, folder, **variables):
    """The version of Spark that ran it."""
    small_project(folder)
    variables |= ENVIRONMENT | site_defaults(folder, QUICK_SPARK | {"spark.master": "local[2]"})
    done = completed(
        environment / "bin/python",
        "-c",
        JOB,
        cwd=folder,
        env=variables | {"PYSPARK_PYTHON": str(environment / "bin/python")},
    )
    version, bad, rows = json.loads(done.stdout.splitlines()[-1])
    assert bad == "not UTF-8"
    check_entities(rows, folder / "work/model")
    return version


@pytest.mark.parametrize("minor", ["3.5", "4.0", "4.1", "4.2"])
def test_each_spark_builds_the_same_model(minor, reference, tmp_path):
    pins = re.sub(r"(?m)^(pyspark|delta_spark|py4j)==.*\n", "", (ROOT / "constraints.txt").read_text())
    (tmp_path / "pins.txt").write_text(pins)
    environment = environment_with(
        minor, "--no-compile", "-c", tmp_path / "pins.txt", "-e", ROOT, f"pyspark=={minor}.*"
    )
    assert run_job(environment, tmp_path).startswith(f"{minor}.")
    assert lexitag.load(tmp_path / "work/model").version == lexitag.load(reference).version


def test_the_oldest_version_of_each_dependency_works(tmp_path):
    """Sums may round another way, so the model need not be the same to the bit."""
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    oldest = [
        f"{each.name}=={bound.version}" for each in declared for bound in each.specifier if bound.operator == ">="
    ]
    environment = environment_with(
        "oldest", "--no-compile", "-e", ROOT, *oldest, "pytest", "hypothesis", "python-crfsuite"
    )
    cache = {"NUMBA_CACHE_DIR": str(environment / "numba")}
    assert run_job(environment, tmp_path, **cache) == "3.5.3"
    assert lexitag.evaluate(tmp_path / "work/model", tmp_path / "test.conll").f1 > 0.9
    others = [
        "data/formats/test_excel.py",
        "data/formats/test_treebanks.py",
        "data/formats/test_shards.py",
        "lexicon/test_pretrained.py",
    ]
    tests = [f"tests/{name}" for name in [*others, "tagger/crf/test_engines.py", "tagger/test_linear.py"]]
    completed(environment / "bin/python", "-m", "pytest", "-q", *tests, cwd=ROOT, env=ENVIRONMENT | cache)
