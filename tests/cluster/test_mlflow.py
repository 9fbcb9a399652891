"""A real MLflow server on loopback. MLflow holds pyarrow back, so it gets an environment of its own."""

import json
import time
import urllib.request

import lexitag
from tests import samples
from tests.cluster.environments import environment_with
from tests.cluster.processes import (
    ENVIRONMENT,
    QUICK_SPARK,
    ROOT,
    answers,
    completed,
    free_port,
    serving,
    site_defaults,
    started,
)

TEXTS = ["yesterday anna met bo in paris .", "😀"]
CLIENT = """
import json, sys, mlflow, pandas
from pyspark.sql import SparkSession
texts, uri = json.loads(sys.argv[1]), "models:/names/1"
(run,) = mlflow.search_runs(experiment_names=["nightly"], output_format="list")
model = mlflow.pyfunc.load_model(uri)
local = model.predict(pandas.DataFrame({"body": texts}))
assert local.equals(model.predict(pandas.DataFrame({"id": ["a", "b"], "text": texts})))
spark = SparkSession.builder.master("local[1]").getOrCreate()
rows = spark.createDataFrame([(text,) for text in texts], "body string")
tagged = rows.select(mlflow.pyfunc.spark_udf(spark, uri)("body").alias("found")).collect()
report = mlflow.artifacts.load_text(f"runs:/{run.info.run_id}/report.html")
in_spark = [[each.asDict() for each in row.found.entities] for row in tagged]
print(json.dumps([run.data.params, run.data.metrics, report[:100], list(local["entities"]), in_spark]))
"""


def test_a_run_is_logged_and_its_model_loads_runs_in_spark_and_serves(tmp_path):
    tools, port, project = (
        environment_with("mlflow", "-e", f"{ROOT}[mlflow]") / "bin",
        free_port(),
        samples.project(tmp_path, raw=False),
    )
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    own = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{port}", "PATH": f"{tools}:{ENVIRONMENT['PATH']}"}
    env = ENVIRONMENT | quiet | own | site_defaults(tmp_path, QUICK_SPARK)
    run = [tools / "lexitag", "run", project, "--json", "--set=search.generations=0", "--set=mlflow.experiment=nightly"]
    run.append("--set=mlflow.registered_model=names")
    assert "MLflow failed" in completed(*run, env=env | {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}, code=3).stderr
    server = [tools / "mlflow", "server", "--host=127.0.0.1", f"--port={port}", "--workers=1"]
    with serving(
        [*server, "--backend-store-uri=sqlite:///runs.db"],
        tmp_path / "log",
        lambda: answers(port),
        env=env,
        cwd=tmp_path,
    ):
        result = json.loads(completed(*run, env=env).stdout)
        assert [name for name, stage in result["stages"].items() if stage["ran"]] == ["mlflow"]
        expected = [
            [{name: value for name, value in vars(each).items() if name not in ("id", "found_by")} for each in entities]
            for entities in lexitag.load(result["model"]).iter_entities(TEXTS)
        ]
        said = completed(tools / "python", "-c", CLIENT, json.dumps(TEXTS), env=env, cwd=tmp_path).stdout
        settings, scores, report, local, in_spark = json.loads(said.splitlines()[-1])
        assert settings["search.generations"] == "0" and "html" in report
        assert round(scores["test_f1"], 4) == result["scores"]["test"]["f1"]
        assert local == in_spark == expected and expected[0]
        other = free_port()
        serve = [tools / "mlflow", "models", "serve", "-m", "models:/names/1", "--env-manager=local", f"--port={other}"]
        with started([*serve, "--host=127.0.0.1"], env=env, cwd=tmp_path) as process:
            while not answers(other):
                assert process.poll() is None
                time.sleep(0.2)
            body, headers = json.dumps({"inputs": TEXTS}).encode(), {"Content-Type": "application/json"}
            request = urllib.request.Request(f"http://127.0.0.1:{other}/invocations", body, headers)
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                assert [row["entities"] for row in json.load(answer)["predictions"]] == expected
