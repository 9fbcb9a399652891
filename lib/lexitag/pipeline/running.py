"""Which stages are out of date and why, and running them in order."""

import json
import logging
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import import_module, metadata
from typing import Any

import pyspark

from lexitag.errors import LexitagError, NotPublished
from lexitag.pipeline.lock import locked
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.purging import remove_leftovers
from lexitag.pipeline.selections import chosen_candidate, stored_selection
from lexitag.pipeline.stages.job import Job, digest
from lexitag.pipeline.stages.report import STAGED_ADVICE, STAGED_SUMMARY
from lexitag.pipeline.stages.stage import Stage
from lexitag.pipeline.workspace import TABLES
from lexitag.spark_runtime.jvm import require_java
from lexitag.storage.failures import short_errors

log = logging.getLogger(__name__)

ORDER = (
    "ingest",
    "vocabulary",
    "thesaurus",
    "classes",
    "clusters",
    "lexicon",
    "sample",
    "teacher",
    "teach",
    "inherit",
    "select",
    "train",
    "estimate",
    "output",
    "report",
    "publish",
    "mlflow",
)
_PACKAGES = (
    "lexitag",
    "lexitag-skinny",
    "delta-spark",
    "numpy",
    "numba",
    "pymoo",
    "scikit-learn",
    "torch",
    "transformers",
)


@dataclass(frozen=True)
class PlannedStage:
    name: str
    stage: Stage
    dependencies: dict[str, Any]
    """All that the stage's outputs depend on."""
    reason: str | None
    """Why it must run. None when it is up to date."""
    change: float | None = None
    """If it is waiting for more to change: the share that has so far."""

    def standing(self, job: Job) -> str:
        """One line on whether it will run, and why."""
        if self.reason:
            return f"will run, because {self.reason}"
        if self.change is None or not (slack := self.stage.slack):
            return "up to date"
        limit = getattr(job.project.rebuild, slack.limit)
        return f"waits, since {self.change:.1%} of the {slack.limit} changed. It runs again at {limit:.0%}"

    @property
    def fingerprint(self) -> str:
        return digest(self.dependencies)


@dataclass(frozen=True)
class Run:
    """What a run of a project did. `run --json` prints the same."""

    published: bool
    """Whether this run made a new model the current one."""
    model_version: str | None
    """The version of the current model."""
    refusal: str | None
    """Why the new model was kept back, if it was."""
    model: str
    report: str
    scores: dict[str, dict[str, Any]]
    """The newest model's `precision`, `recall`, `f1` and its `interval`, from 0 to 1, on `dev` and on `test`.

    Where nobody checked dev's labels, it has `agreement` in place of `f1`, and no interval.
    """
    stages: dict[str, dict[str, Any]]
    """For each stage, whether it `ran`; and the `seconds` and `results` of the last time that it did."""
    front: list[dict[str, Any]]
    """The search's front and finalists, each with its `place`, `templates` and scores."""
    seconds: float
    advice: list[dict[str, Any]]
    """What to do next, best first: each step's `name`, `title`, `reason` and `command`."""
    summary: list[str]
    """The scores in words, a line at a time."""


def run_project(job: Job) -> Run:
    """Run every stage that is out of date, and sum up."""
    started, workspace, refusal, outcomes = time.monotonic(), job.workspace, None, dict[str, Any]()
    workspace.check_format()
    before = releases.current(workspace)
    try:
        run(job, outcomes=outcomes)
    except NotPublished as error:
        refusal = str(error)
    ran = {name: outcome["ran"] for name, outcome in outcomes.items()}
    if refusal:
        ran["publish" if "report" in outcomes else "output"] = True
    stages = {step.name: {"ran": ran.get(step.name, False), **_last_outcome(job, step)} for step in plan(job)}
    selection = stored_selection(workspace) if "select" in stages else None
    front = selection.rows(chosen_candidate(workspace, selection, job.project.search)) if selection else []
    now, places = releases.current(workspace), (workspace.location(releases.MODEL), workspace.location(releases.REPORT))
    seconds = round(time.monotonic() - started, 1)
    version, advice = now.version if now else None, workspace.read_json(STAGED_ADVICE) or []
    is_scored = "report" in outcomes  # a target that is out of reach ends the run before that
    summary = workspace.read_json(STAGED_SUMMARY) if is_scored else {"scores": {}, "lines": []}
    is_published = now is not None and (before is None or now.number != before.number)
    return Run(
        is_published, version, refusal, *places, summary["scores"], stages, front, seconds, advice, summary["lines"]
    )


def status(job: Job) -> dict[str, Any]:
    """What `status --json` prints. It runs nothing."""
    workspace, steps = job.workspace, plan(job)
    stages = {
        step.name: {
            "up_to_date": step.reason is None,
            "reason": step.reason,
            "change": step.change,
            **_last_outcome(job, step),
        }
        for step in steps
    }
    now, newest = releases.current(workspace), stages["publish"]["results"] or {}
    return {
        "up_to_date": not any(step.reason for step in steps),
        "published": bool(now and newest.get("version") == now.version),
        "model_version": now.version if now else None,
        "model_number": now.number if now else None,
        "published_at": now.published if now else None,
        "scores": (workspace.read_json(STAGED_SUMMARY) or {"scores": _scores(stages)})["scores"],
        "stages": stages,
    }


def _last_outcome(job: Job, step: PlannedStage) -> dict[str, Any]:
    state = job.workspace.read_json(f"state/{step.name}.json") or {}
    return {key: state.get(key) for key in ("seconds", "results")}


def _scores(stages: dict[str, dict[str, Any]]) -> dict[str, dict[str, float]]:
    """The scores in a workspace that an earlier release wrote, which has no summary."""
    scores: dict[str, dict[str, float]] = {}
    for key, points in (stages["report"]["results"] or {}).items():
        split, measure = key.lower().split()
        scores.setdefault(split, {})[measure] = round(points / 100, 4)
    return scores


def plan(job: Job, goal: str | None = None) -> list[PlannedStage]:
    """The goal and the stages that it needs, or else all, in order. It writes nothing, and seldom starts Spark."""
    job.workspace.check_format()
    steps: dict[str, PlannedStage] = {}

    def visit(name: str) -> None:
        stage: Stage = import_module(f"lexitag.pipeline.stages.{name}").STAGE
        if name in steps or not stage.applies(job.project):
            return
        stage.check(job)
        for need in stage.needs:
            visit(need)
        dependencies = stage.dependencies(job) | {
            f"the stage {need}": steps[need].fingerprint for need in stage.needs if need in steps
        }
        steps[name] = _planned(job, name, stage, dependencies)

    for name in [goal] if goal else ["publish", "mlflow"]:
        visit(name)
    if not steps:
        kind = job.project.model.kind
        cause = "names no corpus.paths" if job.project.kind.takes("lexicon") else f"trains a {kind} model"
        cause = "learns from a teacher, with the default templates" if job.project.teacher.is_set else cause
        raise LexitagError(f"this project has no stage {goal}: it {cause}.")
    return sorted(steps.values(), key=lambda step: ORDER.index(step.name))


def _planned(job: Job, name: str, stage: Stage, dependencies: dict[str, Any]) -> PlannedStage:
    """A stage that is within its slack keeps its old dependencies, so the stages after it see no change."""
    workspace, slack = job.workspace, None if job.project.rebuild.purge else stage.slack
    state = workspace.read_json(f"state/{name}.json")
    if state is None:
        return PlannedStage(name, stage, dependencies, "it has not been completed")
    grounds, change = state["grounds"], None
    changed = [key for key in {**grounds, **dependencies} if grounds.get(key) != dependencies.get(key)]
    reason = f"{', '.join(changed)} changed" if changed else None
    if changed and slack and "basis" in state and set(changed) <= set(slack.keys):
        change = slack.change(job, state["basis"])
        is_enough = change and change >= getattr(job.project.rebuild, slack.limit)
        reason = f"{change:.1%} of the {slack.limit} changed" if is_enough else None
    lost = [table for table in stage.tables if not workspace.has_table(table)]
    lost += [file for file in stage.files if not workspace.exists(file)]
    if reason := reason or (f"{', '.join(lost)} is missing" if lost else stage.is_due(job, state["results"])):
        return PlannedStage(name, stage, dependencies, reason)
    return PlannedStage(name, stage, grounds, None, change)


def run(job: Job, goal: str | None = None, outcomes: dict[str, Any] | None = None) -> None:
    """Bring the goal up to date, and leave a record of the run. `outcomes` gets what each stage did."""
    if any(step.reason for step in plan(job, goal)):
        require_java()
    job.workspace.brief, outcomes = job.has_small_corpus, {} if outcomes is None else outcomes
    job.workspace.create()
    with locked(job.workspace) as job.check_lock, _recorded(job, goal, outcomes):
        for each in plan(job, goal):
            each.stage.look(job, each.reason is None)
        steps = plan(job, goal)
        try:
            while step := next((each for each in steps if each.name not in outcomes), None):
                if step.reason is None:
                    log.info("%s: %s", step.name, step.standing(job))
                    outcomes[step.name] = {"fingerprint": step.fingerprint, "ran": False}
                    continue
                outcomes[step.name] = _run_step(job, step, [each.name for each in steps])
                if step.name in ("ingest", "publish"):  # what these find decides whether later stages run
                    steps = plan(job, goal)
        except NotPublished:
            _free_space(job, is_finished=False)
            raise
        _free_space(job, is_finished="publish" in outcomes)


def _free_space(job: Job, is_finished: bool) -> None:
    """Delete the files that this run has superseded in the tables and, once a model is settled on, old models."""
    workspace, purge = job.workspace, job.project.rebuild.purge
    job.check_lock()
    with short_errors("cleaning"):
        if purge:
            remove_leftovers(workspace, {step.name: step.stage for step in plan(job)})
        for table in filter(workspace.has_table, workspace.names(TABLES)) if purge else sorted(workspace.rewritten):
            workspace.remove_old_files(table)
    if is_finished and purge:
        releases.remove_others(workspace)
    elif is_finished:
        releases.remove_old(workspace, job.project.publish.keep, only_expiring=True)


def _run_step(job: Job, step: PlannedStage, planned: list[str]) -> dict[str, Any]:
    """The marker goes first and comes back last, so that half-written outputs never pass for current."""
    workspace, marker = job.workspace, f"state/{step.name}.json"
    log.info("%s: running, because %s", step.name, step.reason)
    started = time.monotonic()
    job.check_lock()
    workspace.remove(marker)
    workspace.fingerprint = step.fingerprint
    with short_errors(step.name), workspace.checkpointing() if step.stage.checkpoints else nullcontext():
        results = dict(step.stage.run(step.stage.given(job, planned)))
    outcome = {"fingerprint": step.fingerprint, "seconds": round(time.monotonic() - started, 1), "results": results}
    job.check_lock()
    basis = {"basis": step.stage.slack.basis(job)} if step.stage.slack else {}
    workspace.write_json(marker, outcome | {"grounds": step.dependencies} | basis)
    log.info("%s: done in %.0f s %s", step.name, outcome["seconds"], json.dumps(results) if results else "")
    return outcome | {"ran": True, "reason": step.reason}


def _versions() -> dict[str, str]:
    """A cluster's own pyspark is on the path without being installed."""
    installed = {name: each.version for name in _PACKAGES for each in metadata.distributions(name=name)}
    return {"python": platform.python_version(), "pyspark": pyspark.__version__, **installed}


@contextmanager
def _recorded(job: Job, goal: str | None, stages: dict[str, Any]) -> Iterator[None]:
    started = datetime.now(UTC)
    record = {
        "goal": goal or "publish",
        "started": started.isoformat(timespec="seconds"),
        "versions": _versions(),
        "settings": job.project.model_dump(mode="json", exclude={"spark", "mlflow"}),  # those may hold passwords
        "raw files": [file._asdict() for file in job.raw_files],
        "stages": stages,
        "exit code": 0,
    }
    try:
        yield
    except BaseException as error:
        message = str(error).partition("\n")[0] or type(error).__name__  # further lines may quote the corpus
        record |= {"exit code": getattr(error, "exit_code", 1), "error": message}
        raise
    finally:
        record["seconds"] = round((datetime.now(UTC) - started).total_seconds(), 1)
        with suppress(*([OSError] if record["exit code"] else [])):
            job.workspace.write_json(f"runs/{started:%Y%m%dT%H%M%S.%f}.json", record)
