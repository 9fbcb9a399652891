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
    from lexitag.errors import LexitagError
    from lexitag.features.templates import Template
    from lexitag.formats.writers import output
    from lexitag.models.crfpp.exporting import exported_rows, exported_template
    from lexitag.workspace.selections import required_selection

    job = job_of(project, assignments)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LexitagError("this exists and is not an empty folder. Name a new one.", folder)
    bring_up_to_date(job, "select")
    selection = required_selection(job.workspace)
    pool = job.pool.only(map(Template.parse, selection.templates(selection.choose(job.project.search))))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "template").write_text(exported_template(pool), encoding="utf-8")
    for name, data in vars(job.splits).items():
        if data.sentences:
            with output(folder / f"{name}.conll") as file:
                file.writelines(exported_rows(pool, data))
    print(f"Next: crf_learn {folder / 'template'} {folder / 'train.conll'} model")
