from pathlib import Path
from typing import Annotated

from typer import Argument

from lexitag.cli import new_project, options
from lexitag.errors import LexitagError


def command(
    project: Annotated[Path, Argument(help="The file to write.")] = Path("project.toml"),
    raw: new_project.Raw = None,
    teacher: options.Teacher = None,
    names: options.Names = None,
    train: new_project.Train = None,
    dev: new_project.Dev = None,
    test: new_project.Test = None,
    model_labelled: options.ModelLabelled = None,
    types: options.Types = None,
    rounds: options.Rounds = None,
    workspace: new_project.WorkspaceFolder = None,
    assignments: options.Assignments = None,
) -> None:
    """Write a commented project file."""
    given = new_project.NewProject(raw, teacher, names, train, dev, test, model_labelled, types, rounds, workspace)
    text = given.text(project, assignments or ())
    if project.exists():
        raise LexitagError("this file exists already. Name another, or delete it.", project)
    project.write_text(text, encoding="utf-8")
    print(f"Wrote {project}. Next: lexitag run {project}")
