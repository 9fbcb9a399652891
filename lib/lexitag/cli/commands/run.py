import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import new_project, options
from lexitag.cli.projects import job_of, log_with_times
from lexitag.errors import LexitagError, NotPublished

log = logging.getLogger(__name__)


def command(
    project: Annotated[
        str | None, Argument(metavar="PROJECT", help="The project file's path or URI. Without it, one is written.")
    ] = None,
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
    as_json: options.AsJson = False,
    purge: Annotated[
        bool, Option("--purge", help="Take deleted text out of the lexicon and every model, now.")
    ] = False,
) -> None:
    """Build a model from raw text, with labels or a teacher, and publish it with its report."""
    given = new_project.NewProject(raw, teacher, names, train, dev, test, model_labelled, types, rounds, workspace)
    assignments = [*(assignments or ()), "rebuild.purge=true"] if purge else assignments or []
    if project and given.is_given:
        raise LexitagError("give a project file, or the options that stand for one. To change a setting, use --set.")
    log_with_times()
    if not project:
        project, assignments = _write_project(given, assignments)
    job = job_of(project, assignments)

    from lexitag.cli.advice import print_advice
    from lexitag.pipeline.running import run_project
    from lexitag.review.advice import Step

    result = run_project(job)
    if as_json:
        print(json.dumps(asdict(result), ensure_ascii=False, indent=1))
    if result.refusal:
        raise NotPublished(result.refusal)
    if not as_json:
        print(*result.summary, sep="\n")
        if result.stages["publish"]["ran"] and not result.stages["publish"]["results"]["model"]:
            print("The new model is no better than the current one, which stays.")
        print(f"model: {result.model}\nreport: {result.report}")
        print_advice([Step(**step) for step in result.advice])


def _write_project(given: new_project.NewProject, assignments: Sequence[str]) -> tuple[str, list[str]]:
    """Write the project file into the workspace. Return its path, and the assignments that hold for this run only.

    A file that an earlier run wrote is replaced, unless it has been edited since.
    """
    from lexitag.pipeline.project import FOR_ONE_RUN, PROJECT_FILE, WRITTEN_PROJECT
    from lexitag.storage.files import is_uri

    workspace = given.workspace or "work"
    if is_uri(workspace):
        raise LexitagError("a workspace at a URI needs a project file. `lexitag init` takes the same options.")
    file = Path(workspace, PROJECT_FILE)
    copy = Path(workspace, WRITTEN_PROJECT)
    lasting = [each for each in assignments if not each.startswith(FOR_ONE_RUN)]
    content = replace(given, workspace=workspace).text(file, lasting).encode()
    if file.exists() and file.read_bytes() not in (content, copy.read_bytes() if copy.exists() else None):
        raise LexitagError(f"this file has settings of yours. Run it, with `lexitag run {file}`, or delete it.", file)
    copy.parent.mkdir(parents=True, exist_ok=True)
    for path in (file, copy):
        path.write_bytes(content)
    log.info("wrote the project file %s", file)
    return str(file), [each for each in assignments if each not in lasting]
