from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import job_of, print_plan


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """Say which stages are out of date and why, and which model is current."""
    from lexitag.workspace.releases import current

    job = job_of(project, assignments)
    print_plan(job)
    now = current(job.workspace)
    print(f"The current model is number {now.number}, of {now.published}." if now else "There is no model yet.")
