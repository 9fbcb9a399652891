"""Hadoop's minicluster: HDFS, and YARN with one node. The jobs come from dist/, and paths name no host."""

import json
import re
import sys

import pytest

import lexitag
from tests import samples
from tests.cluster.processes import (
    DIST,
    QUICK_JVM,
    QUICK_SPARK,
    ROOT,
    SERVICE_JARS,
    SPARK,
    WITH_SPARK,
    as_options,
    completed,
    serving,
    site_defaults,
)
from tests.cluster.projects import TEXTS, check_entities, small_project

KINDS = {word: kind for kind, words in samples.vocabulary().items() for word in words if kind != "THING"}
RULE = """
def find(texts):
    return [[(word, KINDS[word]) for word in text.split() if word in KINDS] for text in texts]
"""


class Hdfs:
    """Through Hadoop's own client, not ours."""

    def __init__(self, spark, conf):
        self.conf, self.root = conf, re.search("hdfs://[^<]+", (conf / "core-site.xml").read_text())[0]
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        self._system = self._path(self.root).getFileSystem(spark._jsc.hadoopConfiguration())

    def put(self, local, path):
        self._system.copyFromLocalFile(self._path(local.as_uri()), self._path(path))

    def get(self, path, local):
        self._system.copyToLocalFile(False, self._path(path), self._path(local.as_uri()), True)
        return local


@pytest.fixture(scope="module")
def hdfs(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hadoop")
    jars = [SPARK / "jars/*", *(jar for jar in SERVICE_JARS.iterdir() if not jar.name.startswith("bundle"))]
    java = ["java", *QUICK_JVM.split(), "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", ":".join(map(str, jars))]
    command = [*java, ROOT / "tests/cluster/MiniCluster.java", folder]
    with serving(command, folder / "log", (folder / "conf").exists, cwd=folder):
        hdfs = Hdfs(spark, folder / "conf")
        hdfs.put(DIST / "environment.tar.gz", "/environment.tar.gz")  # so that the node unpacks it once
        yield hdfs


def submitter(hdfs, folder, mode, *options, cwd):
    """A function that submits a job of dist/ in that deploy mode."""
    site = {
        **QUICK_SPARK,
        "spark.yarn.jars": f"local:{SPARK}/jars/*",
        "spark.yarn.am.extraJavaOptions": QUICK_JVM,
        "spark.yarn.am.waitTime": "600s",
        **{f"spark.{side}Env.SPARK_LOCAL_IP": "127.0.0.1" for side in ("executor", "yarn.appMaster")},
    }
    environment = WITH_SPARK | site_defaults(folder, site) | {"HADOOP_CONF_DIR": str(hdfs.conf)}
    own = {
        "spark.yarn.dist.archives": "hdfs:///environment.tar.gz#environment",
        "spark.executor.instances": 1,
        "spark.default.parallelism": 2,
    }
    command = [DIST / "submit", "yarn", "--deploy-mode", mode, *as_options(own), *options]
    return lambda job, *arguments: completed(*command, DIST / "jobs" / job, *arguments, env=environment, cwd=cwd)


@pytest.mark.parametrize("mode", ["client", "cluster"])
def test_a_build_a_rebuild_a_rollback_and_tagging(spark, hdfs, reference, tmp_path, mode):
    """In client mode the project file is on HDFS. In cluster mode it and the labelled files go by --files."""
    local, home = small_project(tmp_path / "project"), f"hdfs:///{mode}"
    if mode == "cluster":
        local.write_text(local.read_text().replace('"work"', f'"{home}/work"').replace("'raw'", f"'{home}/raw'"))
    hdfs.put(local.parent, f"/{mode}")
    shipped = ["--files", ",".join(map(str, [local, *local.parent.glob("*.conll")]))] * (mode == "cluster")
    project = "project.toml" if shipped else f"{home}/project.toml"
    submit = submitter(hdfs, tmp_path, mode, *shipped, cwd=tmp_path)

    submit("run.py", project)
    hdfs.put(samples.write_raw(tmp_path / "new.txt", samples.dataset(300, 20)), f"/{mode}/raw/new.txt")
    submit("run.py", project)
    work = hdfs.get(f"/{mode}/work", tmp_path / "work")
    assert lexitag.load(work / "models/0001").version == lexitag.load(reference).version
    assert (work / "model").read_text() == "models/0002"
    assert json.loads((work / "state/ingest.json").read_text())["results"]["files read"] == 1
    assert not (work / "staging/checkpoints").exists()

    environment = WITH_SPARK | {"SPARK_CONF_DIR": str(tmp_path / "site"), "HADOOP_CONF_DIR": str(hdfs.conf)}
    done = completed(sys.executable, "-m", "lexitag", "rollback", local if shipped else project, env=environment)
    assert "number 1" in done.stdout
    submit("tag.py", f"{home}/work/model", f"{home}/documents", f"{home}/entities")
    check_entities(spark.read.format("delta").load(f"{hdfs.root}/{mode}/entities").collect(), reference)


def test_a_teacher_teaches_and_is_on_call_on_the_executors(spark, hdfs, tmp_path):
    """The teacher is a module beside the project file, which the executors cannot import unless it is sent."""
    local = small_project(tmp_path / "project")
    (local.parent / "yarn_rule.py").write_text(f"KINDS = {KINDS}\n{RULE}")
    local.write_text(
        'workspace = "work"\ncorpus.paths = "raw"\nnetwork.enabled = false\n'
        "clusters = { sizes = [8], dimensions = 10 }\n"
        'teacher = { function = "yarn_rule:find", tokens = 5000 }\n'
    )
    hdfs.put(local.parent, "/taught")
    submit, home = submitter(hdfs, tmp_path, "client", cwd=local.parent), "hdfs:///taught"

    submit("run.py", local, f"--set=workspace={home}/work", f"--set=corpus.paths={home}/raw")
    model = hdfs.get("/taught/work/models/0001", tmp_path / "model")
    assert lexitag.load(model).version == lexitag.load(lexitag.run(local).model).version

    call = ["--teacher", "yarn_rule:find", "--teacher-share", 1]
    submit("tag.py", f"{home}/work/model", f"{home}/documents", f"{home}/entities", *call)
    rows = spark.read.format("delta").load(f"{hdfs.root}/taught/entities").collect()
    assert len(rows) == len(TEXTS)
    assert all(row.on_call.sent == row.on_call.tokens and not row.on_call.failed for row in rows)
    assert "teacher" in {each.found_by for row in rows for each in row.entities}
