from typing import Annotated

from typer import Argument

from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import job_of


def command(
    project: ProjectFile,
    number: Annotated[int | None, Argument(help="By default, the model before the current one.")] = None,
    assignments: Assignments = None,
) -> None:
    """Make another published model current. It stays so until a run has something new to publish."""
    from lexitag.pipeline.lock import locked
    from lexitag.pipeline.publishing.releases import roll_back

    workspace = job_of(project, assignments).workspace
    workspace.require()
    with locked(workspace):
        release = roll_back(workspace, number)
    print(f"The current model is now number {release.number}, of {release.published}.")
