from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """Search for templates, and print the front."""
    from lexitag.workspace.selections import required_selection

    job = job_of(project, assignments)
    bring_up_to_date(job, "select")
    selection = required_selection(job.workspace)
    print(selection.table(selection.choose(job.project.search)))
