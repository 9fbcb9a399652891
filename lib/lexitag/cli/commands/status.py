import json

from lexitag.cli.options import AsJson, Assignments, ProjectFile
from lexitag.cli.projects import job_of


def command(project: ProjectFile, assignments: Assignments = None, as_json: AsJson = False) -> None:
    """Say which stages are out of date and why, and which model is current."""
    from lexitag.pipeline.publishing.releases import current
    from lexitag.pipeline.running import plan, status

    job = job_of(project, assignments)
    if as_json:
        print(json.dumps(status(job), ensure_ascii=False, indent=1))
        return
    for step in (steps := plan(job)):
        print(f"{step.name:<11}{step.standing(job)}")
    if steps[0].name == "ingest" and steps[0].reason and any(step.change is not None for step in steps[1:]):
        print("What ingest finds adds to the change in the corpus. `lexitag ingest` counts it now.")
    now = current(job.workspace)
    print(f"The current model is number {now.number}, of {now.published}." if now else "There is no model yet.")
