from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import job_of


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """Delete old models, and the files that the tables no longer use."""
    from lexitag.pipeline.lock import locked
    from lexitag.pipeline.publishing.releases import remove_old
    from lexitag.storage.failures import short_errors

    job = job_of(project, assignments)
    job.workspace.require()
    with locked(job.workspace), short_errors("cleaning"):
        old, tables = remove_old(job.workspace, job.project.publish.keep), job.workspace.vacuum()
    print(f"Deleted {len(old)} old model(s), and vacuumed {len(tables)} table(s).")
