"""Everything on S3, served by moto. Each client is given the endpoint, the region and keys, so none looks for any."""

import io
import json
import shutil
import sys

import boto3
import pyarrow.parquet as pq
import pytest

import lexitag
from tests import samples
from tests.cluster.processes import (
    ENVIRONMENT,
    QUICK_SPARK,
    ROOT,
    SERVICE_JARS,
    answers,
    completed,
    free_port,
    serving,
    site_defaults,
)
from tests.cluster.projects import check_entities, small_project

RIVALS = """
import traceback
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from lexitag.errors import WorkspaceBusy
from lexitag.pipeline.lock import locked
from lexitag.pipeline.workspace import Workspace

workspace, all_told = Workspace("s3a://bucket/work"), Barrier(6)
workspace.create()

def compete(_):
    try:
        with locked(workspace):
            all_told.wait(120)
            return True
    except WorkspaceBusy:
        all_told.wait(120)
        return False
    except Exception:
        traceback.print_exc()
        all_told.abort()
        raise

with ThreadPoolExecutor(6) as rivals:
    for _ in range(10):
        print(sum(rivals.map(compete, range(6))))
"""


@pytest.fixture
def s3(tmp_path):
    """A client, and the environment of a process that reaches the same server."""
    endpoint = f"http://127.0.0.1:{(port := free_port())}"
    hadoop = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "cross.region.access.enabled": "false",
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": "test",
        "secret.key": "test",
    }
    jars = [jar for jar in SERVICE_JARS.iterdir() if jar.name.startswith(("hadoop-aws", "bundle", "analytics"))]
    site = QUICK_SPARK | {f"spark.hadoop.fs.s3a.{key}": value for key, value in hadoop.items()}
    site |= {"spark.master": "local[2]", "spark.driver.extraClassPath": ":".join(map(str, jars))}
    aws = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}
    environment = ENVIRONMENT | site_defaults(tmp_path, site) | aws | {"AWS_REGION": "us-east-1"}
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with serving(command, tmp_path / "s3.log", lambda: answers(port), env=environment):
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1", **keys)
        client.create_bucket(Bucket="bucket")
        yield client, environment | {"PYTHONPATH": str(ROOT / "lib")}


def upload(client, folder):
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        client.upload_file(file, "bucket", str(file.relative_to(folder)))


def test_a_build_a_rebuild_and_a_rollback(s3, reference, tmp_path):
    (client, environment), folder = s3, small_project(tmp_path / "project").parent
    project = "s3a://bucket/project.toml"

    def run(*arguments):
        return completed(sys.executable, "-m", "lexitag", *arguments, env=environment).stdout

    def version_without_java():
        uri = f"s3://bucket/work/model?region=us-east-1&endpoint_override={client.meta.endpoint_url}"
        program = "import lexitag, sys; print(lexitag.load(sys.argv[1]).version); assert 'pyspark' not in sys.modules"
        return completed(sys.executable, "-c", program, uri, env=environment).stdout.strip()

    upload(client, folder)
    first = json.loads(run("run", project, "--json"))["model_version"]
    assert first == lexitag.load(reference).version
    client.upload_file(samples.write_raw(tmp_path / "new", samples.dataset(300, 20)), "bucket", "raw/10:00 [new].txt")
    second = json.loads(run("run", project, "--json"))
    assert second["stages"]["ingest"]["results"]["files read"] == 1
    assert version_without_java() == second["model_version"] != first
    run("rollback", project)
    assert version_without_java() == first


def test_a_table_is_tagged(s3, reference, tmp_path):
    (client, environment), folder = s3, small_project(tmp_path / "project").parent
    shutil.copytree(reference, folder / "models/0001")
    (folder / "model").write_text("models/0001")
    upload(client, folder)
    places = (f"s3a://bucket/{name}" for name in ("model", "documents", "entities"))
    completed(sys.executable, "-m", "lexitag", "tag-table", *places, env=environment)

    def rows_of(table):
        """The rows of the files that the table's only commit lists."""
        commit = content(f"{table}/_delta_log/{0:020}.json").splitlines()
        paths = [action["add"]["path"] for action in map(json.loads, commit) if "add" in action]
        return [row for path in paths for row in pq.read_table(io.BytesIO(content(f"{table}/{path}"))).to_pylist()]

    def content(key):
        return client.get_object(Bucket="bucket", Key=key)["Body"].read()

    entities = rows_of("entities")
    check_entities(entities, reference)
    flat = sorted((row["id"], each["start"], each["text"]) for row in entities for each in row["entities"])
    assert sorted((row["document_id"], row["start"], row["text"]) for row in rows_of("entities_mentions")) == flat


def test_of_rivals_for_the_lock_one_wins(s3):
    assert completed(sys.executable, "-c", RIVALS, env=s3[1]).stdout.splitlines() == ["1"] * 10
