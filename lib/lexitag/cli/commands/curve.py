import json

from lexitag.cli.options import AsJson, Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of
from lexitag.errors import LexitagError


def command(project: ProjectFile, assignments: Assignments = None, as_json: AsJson = False) -> None:
    """Print dev F1 for growing shares of the labels, with and without raw text."""
    job = job_of(project, assignments)

    from lexitag.evaluation.curves import LearningCurves
    from lexitag.pipeline.running import plan as plan_stages

    if not job.project.kind.fit:
        raise LexitagError(
            f"curves are for the kinds that use templates, and this is {job.project.model.kind}.", project
        )
    plan_stages(job, "select")
    if job.project.has_lexicon:
        bring_up_to_date(job, "lexicon")
    plan, settings = job.plan, job.project
    dev = plan.dev if plan.dev.sentences else plan.held_out
    curve = LearningCurves(
        plan.main_set, dev, plan.pool(job.lexicon), settings.model.kind, settings.crf, settings.seed
    ).curve()
    rows = [(share, tokens, plain.f1, rich.f1 if rich else None) for share, tokens, plain, rich in curve]
    if as_json:
        print(
            json.dumps([dict(zip(("share", "tokens", "spelling", "with_raw_text"), row, strict=True)) for row in rows])
        )
        return
    print("labels     tokens  spelling  with raw text")
    for share, tokens, without, with_raw in rows:
        print(
            f"{share:6.0%}  {tokens:9,}  {100 * without:8.2f}  "
            f"{'-' if with_raw is None else f'{100 * with_raw:.2f}':>13}"
        )
