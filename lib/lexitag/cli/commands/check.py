import logging
import shlex
import webbrowser
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lexitag.cli import options
from lexitag.cli.projects import job_of
from lexitag.errors import LexitagError
from lexitag.storage.files import is_uri

if TYPE_CHECKING:
    from lexitag.review.checking import Checking

log = logging.getLogger(__name__)

_USUAL_COUNT = 100


def command(
    project: options.ProjectFile,
    count: Annotated[
        int | None, Option("-n", min=1, help="Write so many tasks for another tool; 100 by default.")
    ] = None,
    out: Annotated[
        Path | None,
        Option("--output", "-o", help="The file of tasks: .jsonl, .json for Label Studio, .csv or columns."),
    ] = None,
    answers: Annotated[Path | None, Option(help="Take back this file of checked tasks.")] = None,
    judging: Annotated[int, Option(min=0, help="How many sentences judge before any teaches.")] = 100,
    port: Annotated[int | None, Option(min=0, max=65535, help="The page's port; any free one by default.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the page's address, and open no browser.")] = False,
    assignments: options.Assignments = None,
) -> None:
    """Check sentences of the corpus in the browser, to learn the model's true score and to correct it."""
    if answers and (count or out):
        raise LexitagError("give --answers to take tasks back, or -n and -o to write new ones, but not both.")
    if (answers or count or out) and (port is not None or no_browser):
        raise LexitagError("--port and --no-browser are for the page, which -n, -o and --answers do not open.")
    checking = _checking(project, assignments, judging)
    if answers:
        taken = checking.take_back(answers)
        judges = sum(each.role == "judge" for each in taken)
        print(f"Took {len(taken):,} answers into {checking.file}: {judges:,} judge, and {len(taken) - judges:,} teach.")
    elif count or out:
        _write_tasks(checking, count or _USUAL_COUNT, out)
        return
    else:
        _serve_page(checking, port or 0, not no_browser)
    if score := checking.score():
        print(f"The current model's {score}.")
    print(f"Next: lexitag run {shlex.quote(project)}")


def _checking(project: str, assignments: list[str] | None, judging: int) -> "Checking":
    from lexitag.pipeline.publishing import releases
    from lexitag.review.checking import Checking

    job = job_of(project, assignments)
    job.workspace.check_format()
    if not job.project.has_sample:
        raise LexitagError("`check` takes its sentences from corpus.paths, for the kinds crf, maxent and svm.", project)
    if is_uri(job.file) or not (folder := job.project.labelled.checked):
        raise LexitagError("`check` keeps its answers beside the project file, so name a local copy of that.", project)
    if not (current := releases.current(job.workspace)) or not any(sample := job.sample):
        raise LexitagError(f"there is nothing to check yet. First call `lexitag run {project}`.")
    return Checking(folder, job.staged_model(current.folder), job.plan, sample, job.opinions, judging)


def _serve_page(checking: "Checking", port: int, opens_browser: bool) -> None:
    from lexitag.review.page.server import serve

    def announce(address: str) -> None:
        print(address, flush=True)
        log.info("check sentences at that address. Each answer is saved at once. Press Ctrl-C here to stop")
        if opens_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    log.info("choosing the sentences to check")
    serve(checking, port, announce)
    judges = checking.count("judge")
    print(f"\nOf the answers in {checking.file}, {judges:,} judge, and {checking.count('teach'):,} teach.")


def _write_tasks(checking: "Checking", count: int, out: Path | None) -> None:
    from lexitag.data.formats.files import extension
    from lexitag.data.formats.outputs import output
    from lexitag.data.formats.writers import json_line, writer_for
    from lexitag.data.text.labels import Scheme

    write = writer_for(None, out)
    tasks = checking.hand_out(count)
    with output(out) as file:
        if not out or extension(out) == ".jsonl":
            file.writelines(json_line(task.to_values()) + "\n" for task in tasks)
        else:
            write(
                file,
                [task.sentence(checking.tokeniser, n) for n, task in enumerate(tasks)],
                Scheme.IOB2,
            )
    judges = sum(each.role == "judge" for each in tasks)
    log.info("of these %d tasks, %d judge. Correct their labels, and give the file to --answers", len(tasks), judges)
