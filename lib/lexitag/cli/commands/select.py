from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """Search for templates, and print the front."""
    from lexitag.pipeline.selections import chosen_candidate, required_selection

    job = job_of(project, assignments)
    bring_up_to_date(job, "train" if job.project.search.has_budget else "select")
    selection = required_selection(job.workspace)
    chosen = chosen_candidate(job.workspace, selection, job.project.search)
    print(selection.table(chosen))
