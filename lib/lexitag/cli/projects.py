"""What the commands that take a project file have in common."""

import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from lexitag.cli.options import Assignments, ProjectFile

if TYPE_CHECKING:
    from lexitag.pipeline.stages.job import Job


def job_of(project: str, assignments: list[str] | None) -> "Job":
    from lexitag.pipeline.project import read_project
    from lexitag.pipeline.stages.job import Job

    return Job(read_project(project, assignments or ()), project, assignments or ())


def bring_up_to_date(job: "Job", goal: str) -> None:
    from lexitag.pipeline.running import run

    log_with_times()
    run(job, goal)


def log_with_times() -> None:
    if not sys.stderr.isatty():
        for handler in logging.getLogger("lexitag").handlers:
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))


def stage_command(goal: str, summary: str) -> Callable[..., None]:
    def command(project: ProjectFile, assignments: Assignments = None) -> None:
        bring_up_to_date(job_of(project, assignments), goal)

    command.__doc__ = summary
    return command
