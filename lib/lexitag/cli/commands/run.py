import json
from dataclasses import asdict

from lexitag.cli.options import AsJson, Assignments, ProjectFile
from lexitag.cli.projects import job_of, log_with_times
from lexitag.errors import NotPublished


def command(project: ProjectFile, assignments: Assignments = None, as_json: AsJson = False) -> None:
    """Run every stage that is out of date, and publish the model and its report."""
    job = job_of(project, assignments)  # before the imports, so that a light install hears of Spark first

    from lexitag.cli.advice import print_advice
    from lexitag.pipeline.running import run_project
    from lexitag.review.advice import Step

    log_with_times()
    result = run_project(job)
    if as_json:
        print(json.dumps(asdict(result), ensure_ascii=False, indent=1))
    if result.refusal:
        raise NotPublished(result.refusal)
    if not as_json:
        for split, scores in result.scores.items():
            measure = "F1" if "f1" in scores else "agreement"
            print(f"{split} {measure}: {100 * scores[measure.lower()]:.2f}")
        print(f"model: {result.model}\nreport: {result.report}")
        print_advice([Step(**step) for step in result.advice])
