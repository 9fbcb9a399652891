"""Logs a run's settings, scores and report to MLflow, with its model if that was published."""

import logging
import shutil
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lexitag.errors import LexitagError
from lexitag.extras import tagging_requirements
from lexitag.kernels.cache import SHIPPED, kernels_in_use
from lexitag.pipeline.stages.job import STAGED_REPORT, Job, digest
from lexitag.pipeline.stages.stage import Stage
from lexitag.storage.files import StorageError

log = logging.getLogger(__name__)

_LONGEST_VALUE = 500


def run(job: Job) -> dict[str, Any]:
    import mlflow

    settings = job.project.mlflow
    workspace = job.workspace
    scores, published = (workspace.read_json(f"state/{name}.json")["results"] for name in ("report", "publish"))
    values = job.project.model_dump(mode="json", exclude={"spark", "mlflow"})  # those may hold passwords
    tags = {"lexitag.version": published["version"], "lexitag.published": str(bool(published["model"])).lower()}
    try:
        if settings.tracking_uri:
            mlflow.set_tracking_uri(settings.tracking_uri)
        experiment = mlflow.set_experiment(settings.experiment).experiment_id
        with (
            redirect_stdout(sys.stderr),  # MLflow prints links, and standard output is for our results
            mlflow.start_run(experiment_id=experiment, tags=tags, nested=bool(mlflow.active_run())) as logged,
        ):
            mlflow.log_params({key: str(value)[:_LONGEST_VALUE] for key, value in _parameters(values).items()})
            mlflow.log_metrics({name.lower().replace(" ", "_"): points / 100 for name, points in scores.items()})
            mlflow.log_text((workspace.read_bytes(STAGED_REPORT) or b"").decode(), "report.html")
            uri = _log_model(job) if published["model"] else None
    except mlflow.MlflowException as error:
        raise StorageError(f"MLflow failed: {str(error).splitlines()[0][:300]}") from error
    return {"run": logged.info.run_id, "model": uri, "number": published["model"]}


def _parameters(values: dict[str, Any]) -> dict[str, Any]:
    """Settings by section and name. A table stays one value, since MLflow restricts the characters of a name."""
    sections = {name: own for name, own in values.items() if isinstance(own, dict)}
    plain = {name: value for name, value in values.items() if name not in sections}
    return plain | {f"{name}.{key}": value for name, own in sections.items() for key, value in own.items()}


def _log_model(job: Job) -> str | None:
    """The model goes with a copy of lexitag and its kernels, so that serving it needs only the libraries of tagging."""
    import mlflow
    from mlflow.types.schema import Array, ColSpec, DataType, Object, Property, Schema

    from lexitag.mlflow_model import ENTITY_FIELDS

    model = job.staged_model(job.finished)
    if model.column_count:
        log.warning("this model needs further columns, which text lacks, so it is not logged to MLflow")
        return None
    model.warm_up()
    entity = Object([Property(name, DataType[kind]) for name, kind in ENTITY_FIELDS.items()])
    columns = [ColSpec(Array(entity), "entities"), ColSpec("string", "model_version")]
    # Given a schema for the input, MLflow would keep just the first column, or just the one of a fixed name.
    signature = mlflow.models.ModelSignature(inputs=None, outputs=Schema(columns))
    with job.workspace.reading_folder(job.finished) as folder, TemporaryDirectory(prefix="lexitag-") as scratch:
        source = Path(__file__).parents[2]
        left_out = shutil.ignore_patterns("__pycache__", ".*", SHIPPED)
        code = shutil.copytree(source, Path(scratch, "lexitag"), ignore=left_out)
        (code / SHIPPED).mkdir()
        for name, content in kernels_in_use().items():
            (code / SHIPPED / name).write_bytes(content)
        logged = mlflow.pyfunc.log_model(
            name="model",
            loader_module="lexitag.mlflow_model",
            data_path=str(folder),
            code_paths=[str(code)],
            signature=signature,
            pip_requirements=[*tagging_requirements(model.tagger.kind).values(), "pandas"],
            registered_model_name=job.project.mlflow.registered_model,
        )
    return str(logged.model_uri)


def _lacks_model(job: Job, results: Mapping[str, Any]) -> str | None:
    """A model that was kept back, and so not logged, may have been published since."""
    published = (job.workspace.read_json("state/publish.json") or {}).get("results", {})
    return "another model was published" if published.get("model") != results["number"] else None


def _check(job: Job) -> None:
    if not find_spec("mlflow"):
        raise LexitagError("[mlflow] needs MLflow: pip install 'lexitag[mlflow]'.")


STAGE = Stage(
    run,
    needs=("publish",),
    settings=("mlflow.experiment", "mlflow.registered_model"),
    sees_all=True,
    inputs=lambda job: {"MLflow's server": digest(job.project.mlflow.tracking_uri)},
    is_due=_lacks_model,
    applies=lambda project: bool(project.mlflow.experiment),
    check=_check,
)
