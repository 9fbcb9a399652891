import json
from dataclasses import asdict
from typing import Annotated

from typer import Option

from lexitag.cli.options import AsJson, Assignments, ProjectFile
from lexitag.cli.projects import job_of, log_with_times
from lexitag.errors import NotPublished


def command(
    project: ProjectFile,
    assignments: Assignments = None,
    as_json: AsJson = False,
    purge: Annotated[
        bool, Option("--purge", help="Take deleted text out of the lexicon and every model, now.")
    ] = False,
) -> None:
    """Run every stage that is out of date, and publish the model and its report."""
    # Before the imports, so that a light install hears of Spark first.
    job = job_of(project, [*(assignments or ()), *["rebuild.purge=true"] * purge])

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
        if result.stages["publish"]["ran"] and not result.published:
            print("The new model is no better than the current one, which stays.")
        print(f"model: {result.model}\nreport: {result.report}")
        print_advice([Step(**step) for step in result.advice])
