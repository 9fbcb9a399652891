"""A Spark Connect server, and a client that has no Java."""

import json
import sys

import pyarrow.parquet as pq
import pyspark
import pytest

from lexitag.spark_runtime.jars import delta_package, local_jars
from tests.cluster.processes import (
    ENVIRONMENT,
    QUICK_SPARK,
    ROOT,
    SPARK,
    WITH_SPARK,
    answers,
    as_options,
    completed,
    free_port,
    serving,
)
from tests.cluster.projects import TEXTS, check_entities, small_project

CLIENT = """
import json, sys
from pyspark.sql import SparkSession
from lexitag.spark import tag_dataframe

model, documents = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
stream = spark.readStream.schema("id long, text string").parquet(documents)
query = tag_dataframe(stream, model).writeStream.format("memory").queryName("streamed").trigger(availableNow=True)
query.start().awaitTermination()
for tagged in (tag_dataframe(spark.read.parquet(documents), model), spark.table("streamed")):
    print(json.dumps([row.asDict(True) for row in tagged.collect()]))
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The environment of a client. The server alone knows the file system `viewfs://server`."""
    folder, port = tmp_path_factory.mktemp("connect"), free_port()
    settings = QUICK_SPARK | {
        "spark.master": "local[2]",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.extraClassPath": ":".join(map(str, local_jars(delta_package(pyspark.__version__, "2.13")))),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions": 1,
        "spark.hadoop.fs.viewfs.mounttable.server.link./tests": folder.parent.as_uri(),
    }
    server = ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    library = {"PYTHONPATH": str(ROOT / "lib")}
    with serving(
        [SPARK / "bin/spark-submit", *as_options(settings), *server],
        folder / "log",
        lambda: answers(port),
        env=WITH_SPARK | library | {"PYSPARK_PYTHON": sys.executable},
        cwd=folder,
    ):
        yield ENVIRONMENT | library | {"SPARK_REMOTE": f"sc://127.0.0.1:{port}", "JAVA_HOME": str(folder), "PATH": ""}


def test_a_dataframe_and_a_stream_are_tagged_with_a_model_that_only_the_server_can_read(client, model, tmp_path):
    small_project(tmp_path)
    uri = f"viewfs://server/tests/{model.relative_to(tmp_path.parent)}"
    done = completed(sys.executable, "-c", CLIENT, uri, tmp_path / "documents", env=client)
    whole, streamed = map(json.loads, done.stdout.splitlines())
    check_entities(whole, model)
    check_entities(streamed, model)


def test_a_table_is_kept_in_step_but_nothing_is_built(client, model, tmp_path):
    project, file = small_project(tmp_path), tmp_path / "documents/0.parquet"
    command = [sys.executable, "-m", "lexitag", "tag-table", model, file.parent, "table:entities", "--json"]
    assert json.loads(completed(*command, env=client).stdout)["tagged"] == len(TEXTS)
    pq.write_table(pq.read_table(file)[3:], file)
    changes = json.loads(completed(*command, "--purge", env=client).stdout)
    assert changes == {"tagged": 0, "removed": 3, "by_other_models": 0, "drift": None}
    refusal = completed(sys.executable, "-m", "lexitag", "run", project, env=client, code=2).stderr
    assert refusal.startswith("building a model needs a classic Spark session")
