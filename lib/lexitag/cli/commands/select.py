from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of


def command(project: ProjectFile, assignments: Assignments = None) -> None:
    """Search for templates, and print the front."""
    from lexitag.pipeline.selections import chosen_candidate, required_selection

    job = job_of(project, assignments)
    bring_up_to_date(job, "train" if job.project.search.has_budget else "select")
    selection = required_selection(job.workspace)
    chosen = chosen_candidate(job.workspace, selection, job.project.search)
    print("member  templates  speed      MB  precision  recall      F1  cross-validated F1")
    for row in selection.rows(chosen):
        held_out = "" if row["held_out"] is None else f"{100 * row['held_out']:.2f}"
        costs = f"{row['speed']:5.1f}  {row['megabytes']:6.1f}" if row["speed"] else ""
        scores = f"{100 * row['precision']:9.2f}  {100 * row['recall']:6.2f}  {100 * row['f1']:6.2f}  {held_out:>18}"
        notes = [f"{name}={value}" for name, value in row["settings"].items()]
        mark = "chosen" if row["chosen"] else ""
        cells = [f"{row['place'] or '-':>6}", f"{len(row['templates']):9}", f"{costs:13}", scores, *notes, mark]
        print("  ".join(cells).rstrip())
