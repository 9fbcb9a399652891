"""Which stages are out of date and why, and running them in order."""

import json
import logging
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module, metadata
from typing import Any

from py4j.protocol import Py4JError

from lexitag.errors import LexitagError
from lexitag.stages.stage import Job, Stage, digest
from lexitag.workspace.failures import told_briefly
from lexitag.workspace.lock import locked
from lexitag.workspace.session import require_java

log = logging.getLogger(__name__)

ORDER = (
    "ingest",
    "vocabulary",
    "thesaurus",
    "classes",
    "clusters",
    "lexicon",
    "select",
    "train",
    "estimate",
    "report",
    "publish",
)
_PACKAGES = ("lexitag", "pyspark", "delta-spark", "numpy", "numba", "pymoo", "scikit-learn")


@dataclass(frozen=True)
class Step:
    name: str
    stage: Stage
    grounds: dict[str, Any]
    """All that the stage's outputs depend on."""
    reason: str | None
    """Why it must run. None when it is up to date."""

    @property
    def fingerprint(self) -> str:
        return digest(self.grounds)


def plan(job: Job, goal: str = "publish") -> list[Step]:
    """The goal and the stages that it needs, in order. This writes nothing, and starts Spark only for a URI."""
    job.workspace.check_format()
    steps: dict[str, Step] = {}

    def visit(name: str) -> None:
        stage: Stage = import_module(f"lexitag.stages.{name}").STAGE
        if name in steps or not stage.applies(job.project):
            return
        for need in stage.needs:
            visit(need)
        stage.check(job)
        grounds = stage.grounds(job) | {
            f"the stage {need}": steps[need].fingerprint for need in stage.needs if need in steps
        }
        steps[name] = Step(name, stage, grounds, _reason(job, name, stage, grounds))

    visit(goal)
    if not steps:
        cause = "names no corpus.paths" if job.project.has_templates else f"trains a {job.project.model.kind} model"
        raise LexitagError(f"this project has no stage {goal}: it {cause}.")
    return sorted(steps.values(), key=lambda step: ORDER.index(step.name))


def _reason(job: Job, name: str, stage: Stage, grounds: dict[str, Any]) -> str | None:
    workspace = job.workspace
    state = workspace.read_json(f"state/{name}.json")
    if state is None:
        return "it has not been completed"
    changed = [key for key in {**state["grounds"], **grounds} if state["grounds"].get(key) != grounds.get(key)]
    if changed:
        return f"{', '.join(changed)} changed"
    lost = [table for table in stage.tables if not workspace.has_table(table)]
    lost += [file for file in stage.files if not workspace.exists(file)]
    return f"{', '.join(lost)} is missing" if lost else None


def run(job: Job, goal: str = "publish") -> None:
    """Bring the goal up to date, and leave a record of the run."""
    if any(step.reason for step in plan(job, goal)):
        require_java()
    job.workspace.create()
    with locked(job.workspace) as job.check_lock, _recorded(job, goal) as stages:
        for step in plan(job, goal):
            if step.reason is None:
                log.info("%s: up to date", step.name)
                stages[step.name] = {"fingerprint": step.fingerprint, "ran": False}
            else:
                stages[step.name] = _run_step(job, step)


def _run_step(job: Job, step: Step) -> dict[str, Any]:
    """The marker goes first and comes back last, so that half-written outputs never pass for current."""
    workspace, marker = job.workspace, f"state/{step.name}.json"
    log.info("%s: running, because %s", step.name, step.reason)
    started = time.monotonic()
    job.check_lock()
    workspace.remove(marker)
    workspace.fingerprint = step.fingerprint
    with told_briefly(step.name):
        results = dict(step.stage.run(job))
    outcome = {"fingerprint": step.fingerprint, "seconds": round(time.monotonic() - started, 1), "results": results}
    job.check_lock()
    workspace.write_json(marker, outcome | {"grounds": step.grounds})
    log.info("%s: done in %.0f s %s", step.name, outcome["seconds"], json.dumps(results) if results else "")
    return outcome | {"ran": True, "reason": step.reason}


@contextmanager
def _recorded(job: Job, goal: str) -> Iterator[dict[str, Any]]:
    started, stages = datetime.now(UTC), dict[str, Any]()
    record = {
        "goal": goal,
        "started": started.isoformat(timespec="seconds"),
        "versions": {"python": platform.python_version(), **{name: metadata.version(name) for name in _PACKAGES}},
        "settings": job.project.model_dump(mode="json", exclude={"spark"}),  # Spark's may hold passwords
        "raw files": [file._asdict() for file in job.raw_files],
        "stages": stages,
        "exit code": 0,
    }
    try:
        yield stages
    except BaseException as error:
        record |= {"exit code": getattr(error, "exit_code", 1), "error": str(error) or type(error).__name__}
        raise
    finally:
        record["seconds"] = round((datetime.now(UTC) - started).total_seconds(), 1)
        with suppress(*([OSError, Py4JError] if record["exit code"] else [])):
            job.workspace.write_json(f"runs/{started:%Y%m%dT%H%M%S.%f}.json", record)
