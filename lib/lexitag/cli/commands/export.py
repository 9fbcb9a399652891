from pathlib import Path
from typing import Annotated

from typer import Argument

from lexitag.cli.options import Assignments, ProjectFile
from lexitag.cli.projects import bring_up_to_date, job_of


def command(
    project: ProjectFile,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Gets template, train.conll, dev.conll and test.conll.")],
    assignments: Assignments = None,
) -> None:
    """Write the chosen candidate's template, and column files with its features, for CRF++."""
    job = job_of(project, assignments)

    from lexitag.classic.crfpp.exporting import export
    from lexitag.errors import LexitagError
    from lexitag.pipeline.selections import chosen_candidate, required_selection
    from lexitag.tagger.features.templates import Template

    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LexitagError("this exists and is not an empty folder. Name a new one.", folder)
    bring_up_to_date(job, "train" if job.project.search.has_budget else "select")
    selection = required_selection(job.workspace)
    chosen = chosen_candidate(job.workspace, selection, job.project.search)
    pool = job.plan.pool(job.lexicon).only(map(Template.parse, selection.templates(chosen)))
    plan = job.plan
    export(
        pool,
        {"train": plan.main_set, "dev": plan.dev if plan.dev.sentences else plan.held_out, "test": plan.test},
        folder,
    )
    print(f"Next: crf_learn {folder / 'template'} {folder / 'train.conll'} model")
