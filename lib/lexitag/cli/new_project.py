"""The options that `init` and `run` share, and the project file that they stand for."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lexitag.cli.options import types_by_file
from lexitag.errors import LexitagError

Raw = Annotated[
    list[str] | None, Option("--raw", metavar="PATH", help="Raw text: a file, folder, glob or table. Repeatable.")
]
Train = Annotated[list[Path] | None, Option("--train", help="A labelled training file. Repeatable.")]
Dev = Annotated[Path | None, Option("--dev", help="A labelled file to tune and judge the model on.")]
Test = Annotated[Path | None, Option("--test", help="A labelled file for the final score.")]
WorkspaceFolder = Annotated[
    str | None, Option("--workspace", metavar="DIR", help="The folder for the tables, the model and the report.")
]

_TEMPLATE = """\
# Build the model with `lexitag run {name}`. Paths are relative to this file.
# workspace = "work"  # the tables, the model and report.html go here

[corpus]
# paths = ["raw/"]  # raw text: files, folders or globs; the more the better
# sample = 0.1  # a share of it, for a quick trial

[labelled]
# train = "train.conll"
# dev = "dev.conll"  # tunes and judges the model; without it, part of train is held out
# test = "test.conll"  # for the report's headline score only

[teacher]
# model = "dslim/bert-base-NER"  # a slow model that labels some raw text, for ours to learn from
# language_model = {{ url = "http://localhost:8000/v1", name = "a-chat-model" }}  # or this, or both
# types = {{ DRUG = "a medicine, by its generic or its brand name" }}  # what the language model is asked for

[vectors]
# pretrained = "FacebookAI/xlm-roberta-base"  # a download of 1 GB, and often worth a point

[search]
# max_size_mb = 10  # the best model of at most this size

[output]  # stored in the model; a change here trains nothing
# always = "always.txt"  # phrase, tab, type
# precision = 0.9  # or recall; the threshold is fitted on dev
"""


@dataclass(frozen=True)
class NewProject:
    """The values of those options."""

    raw: Sequence[str] | None
    teacher: str | None
    names: Path | None
    train: Sequence[Path] | None
    dev: Path | None
    test: Path | None
    model_labelled: Sequence[Path] | None
    types: Sequence[str] | None
    rounds: Path | None
    workspace: str | None

    @property
    def is_given(self) -> bool:
        return any(vars(self).values())

    def text(self, file: Path, assignments: Sequence[str]) -> str:
        """The text of the project file at that path, with comments. Settings that cannot work are refused."""
        from lexitag.pipeline.project import Project, dotted
        from lexitag.settings import merged, overridden

        values = merged({}, {key: value for key, value in self._values(file).items() if value})
        changes = overridden({}, assignments)
        if both := sorted(dict(dotted(values)).keys() & dict(dotted(changes)).keys()):
            raise LexitagError(f"--set gives {both[0]}, and so does an option of its own. Leave one out.")
        text = _with_settings(_TEMPLATE.format(name=file.name), overridden(values, assignments))
        project = Project.parse(tomllib.loads(text))
        if project.kind.fit and not project.has_labels and not (project.teacher.is_set and project.has_corpus):
            raise LexitagError("give labels with --train, or --raw text with a --teacher or --names to label it.")
        if project.teacher.is_set and not project.has_corpus:
            raise LexitagError("a teacher, or a list of --names, labels raw text. Give that with --raw.")
        return text

    def _values(self, file: Path) -> dict[str, Any]:
        from lexitag.storage.files import is_uri
        from lexitag.tables.names import CATALOG_PREFIX
        from lexitag.teacher.settings import teacher_key

        def located(name: str | Path | None, must_exist: bool = True) -> str | None:
            if name is None:
                return None
            if is_uri(str(name)) or str(name).startswith(CATALOG_PREFIX):
                return str(name)
            if must_exist and not Path(name).exists():
                raise LexitagError("there is no such file or folder.", name)
            return os.path.relpath(Path(name).resolve(), file.resolve().parent)

        def listed(files: Sequence[Path] | None) -> Any:
            entries = [
                {"path": located(each), "types": stated.pop(each)} if each in stated else located(each)
                for each in files or ()
            ]
            return entries[0] if len(entries) == 1 and isinstance(entries[0], str) else entries

        stated = {Path(name): own for name, own in types_by_file(self.types).items()}
        is_folder = self.teacher and Path(self.teacher).exists()
        values = {
            "workspace": located(self.workspace, False) or f"work/{file.stem}",
            "corpus.paths": [located(each, not re.search(r"[*?[{]", each)) for each in self.raw or ()],
            "labelled.train": listed(self.train),
            "labelled.model_labelled": listed(self.model_labelled),
            "labelled.dev": located(self.dev),
            "labelled.test": located(self.test),
            "labelled.rounds": located(self.rounds),
            "teacher.names": located(self.names),
            teacher_key(self.teacher or ""): located(self.teacher) if is_folder else self.teacher,
        }
        if stated:
            raise LexitagError("types are given for this file, but it is none of the labelled files.", min(stated))
        if teacher_key(self.teacher or "") == "teacher.function" and (here := located(".")) != ".":
            values["teacher.modules"] = here
        return values


def _with_settings(text: str, values: Mapping[str, Any]) -> str:
    """Write each setting in the place of its commented example, or else under its section's heading."""
    from lexitag.settings import toml_value

    sections = re.split(r"(?m)^(?=\[)", text)
    for name, value in values.items():
        is_section = isinstance(value, Mapping)
        heading = f"[{name}]" if is_section else "#"
        if not any(each.startswith(heading) for each in sections):
            sections[-1] += "\n"
            sections.append(f"{heading}\n")
        place = next(number for number, each in enumerate(sections) if each.startswith(heading))
        for key, each in value.items() if is_section else [(name, value)]:
            line = f"{key if key.isidentifier() else json.dumps(key)} = {toml_value(each)}"
            own = sections[place]
            if example := re.search(rf"(?m)^# {re.escape(key)} = .*?(?=  #|$)", own):
                sections[place] = own[: example.start()] + line + own[example.end() :]
            else:
                sections[place] = own.replace("\n", f"\n{line}\n", 1)
    return "".join(sections)
