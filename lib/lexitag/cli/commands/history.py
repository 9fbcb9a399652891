from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import job_of


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """List the published models."""
    from lexitag.pipeline.publishing.releases import current, history

    workspace = job_of(project, assignments).workspace
    workspace.check_format()
    now = current(workspace)
    print(f"number  {'version':12}  {'published':25}  score on dev")
    for each in history(workspace):
        f1 = "-" if each.dev_f1 is None else f"{each.measure} {each.dev_f1:.2f}"
        print(f"{each.number:6}  {each.version}  {each.published}  {f1:15}{'  current' * (each == now)}")
