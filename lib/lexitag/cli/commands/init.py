import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lexitag.cli import options
from lexitag.errors import LexitagError
from lexitag.lexicon.pretrained import RECOMMENDED

_PROJECT = """\
# Build the model with `lexitag run {name}`. Paths are relative to this file.
workspace = {workspace}  # the tables, the model and report.html go here

[corpus]
paths = {raw}  # raw text: files, folders or globs; the more the better
# sample = 0.1  # a share of it, for a quick trial

[labelled]
{train}
{dev}  # the search selects on this; without it, part of train is held out
{test}  # for the report's headline score only
{rounds}  # a folder for each round's export from the annotation tool

{teacher}  # a slow model that labels some raw text, for ours to learn from

[vectors]
# pretrained = "{recommended}"  # a download of 1 GB, and often worth a point or more

[search]
# population = {search.population}
# generations = {search.generations}  # 0 skips the search
# choose = "smallest"  # a smaller, faster model that is nearly as good

[output]  # stored in the model; a change here trains nothing
# always = "always.txt"  # phrase, tab, type
# never = "never.txt"
# precision = 0.9  # or recall; the threshold is fitted on dev
"""


def command(
    project: Annotated[Path, Argument(help="The file to write.")] = Path("project.toml"),
    train: Annotated[list[Path] | None, Option(help="A labelled training file. Repeatable.")] = None,
    teacher: Annotated[
        str | None, Option(metavar="NAME", help="A Hugging Face name or folder, as the teacher.")
    ] = None,
    raw: Annotated[list[Path] | None, Option(help="A file or folder of raw text. Repeatable.")] = None,
    dev: Annotated[Path | None, Option(help="A labelled file to select on.")] = None,
    test: Annotated[Path | None, Option(help="A labelled file for the final score.")] = None,
    rounds: options.Rounds = None,
    model_labelled: options.ModelLabelled = None,
    types: options.Types = None,
    assignments: options.Assignments = None,
) -> None:
    """Write a commented project file."""
    from lexitag.search.settings import SearchSettings
    from lexitag.settings import overridden, toml_value

    def written(path: Path) -> str:
        if not path.exists():
            raise LexitagError("there is no such file or folder.", path)
        return json.dumps(os.path.relpath(path.resolve(), project.resolve().parent), ensure_ascii=False)

    def listed(files: list[Path]) -> str:
        entries = [
            f"{{ path = {written(file)}, types = {toml_value(stated[file])} }}" if file in stated else written(file)
            for file in files
        ]
        return entries[0] if len(files) == 1 else f"[{', '.join(entries)}]"

    changes, stated = (
        overridden({}, assignments or ()),
        {Path(file): own for file, own in options.types_by_file(types).items()},
    )
    if not train and not model_labelled and not ((teacher or "teacher" in changes) and raw):
        raise LexitagError("give labels with --train, or a ready-made --teacher and --raw text for it to label.")
    model = written(Path(teacher)) if teacher and Path(teacher).exists() else json.dumps(teacher or RECOMMENDED)
    if project.exists():
        raise LexitagError("this file exists already. Name another, or delete it.", project)
    text = _PROJECT.format(
        name=project.name,
        workspace=json.dumps(f"work/{project.stem}", ensure_ascii=False),
        raw=f"[{', '.join(map(written, raw or []))}]",
        train=(f"train = {listed(train)}" if train else '# train = "train.conll"')
        + (f"\nmodel_labelled = {listed(model_labelled)}" if model_labelled else ""),
        rounds=f"rounds = {written(rounds)}" if rounds else '# rounds = "rounds"',
        teacher=f"[teacher]\n{'' if teacher else '# '}model = {model}",
        dev=f"dev = {written(dev)}" if dev else '# dev = "dev.conll"',
        test=f"test = {written(test)}" if test else '# test = "test.conll"',
        recommended=RECOMMENDED,
        search=SearchSettings(),
    )
    project.write_text(_with_settings(text, changes) if changes else text, encoding="utf-8")
    print(f"Wrote {project}. Next: lexitag run {project}")


def _with_settings(text: str, changes: Mapping[str, Any]) -> str:
    """The project file with each setting written under its section's heading. A faulty one is refused."""
    from lexitag.pipeline.project import Project
    from lexitag.settings import toml_value

    for name, value in changes.items():
        if not isinstance(value, Mapping):
            text = text.replace("\n", f"\n{name} = {toml_value(value)}\n", 1)
            continue
        lines = "".join(f"{key} = {toml_value(each)}\n" for key, each in value.items())
        heading = re.search(rf"(?m)^\[{re.escape(name)}\].*\n", text)
        text = text[: heading.end()] + lines + text[heading.end() :] if heading else f"{text}\n[{name}]\n{lines}"
    try:
        Project.parse(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise LexitagError(
            f"--set gives a setting that has an option of its own, or no valid name: {error}."
        ) from error
    return text
