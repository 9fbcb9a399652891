from typing import Annotated

from typer import Option

from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of, print_plan


def command(
    project: ProjectFile,
    assignments: Assignments = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Say which stages would run and why, and stop.")] = False,
) -> None:
    """Run every stage that is out of date, and publish the model and its report."""
    from lexitag.workspace.releases import MODEL, REPORT

    job = job_of(project, assignments)
    if dry_run:
        print_plan(job)
        return
    bring_up_to_date(job, "publish")
    for name, value in job.workspace.read_json("state/report.json")["results"].items():
        if name.endswith("F1"):
            print(f"{name}: {value:.2f}")
    print(f"model: {job.workspace.location(MODEL)}\nreport: {job.workspace.location(REPORT)}")
