"""Writes what is generated from declarations: docs/settings.md, docs/commands.md and tests/surface.txt."""

import inspect
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from typer.main import get_command

import lexitag
import lexitag.spark
from lexitag.cli.main import application
from lexitag.pipeline.project import Project
from lexitag.pipeline.running import Run
from lexitag.settings import Settings

ROOT = Path(__file__).parents[1]
MEMBERS = ("version", "labels", "tag", "tag_document", "entities", "iter_entities", "lookup", "save", "exit_code")
RESULT_MEMBERS = {
    "Entity": lexitag.Entity.__annotations__,
    "read()[0][0]": ("tokens", "labels", "columns"),
    "evaluate()": ("precision", "recall", "f1", "types"),
    "run()": Run.__annotations__,
}


def sections() -> dict[str, dict[str, FieldInfo]]:
    fields = Project.model_fields
    nested = {
        name: type(field.default).model_fields for name, field in fields.items() if isinstance(field.default, Settings)
    }
    return {"": {name: field for name, field in fields.items() if name not in nested}, **nested}


def choices(field: FieldInfo) -> tuple[str, ...]:
    options = (
        get_args(each) for each in (field.annotation, *get_args(field.annotation)) if get_origin(each) is Literal
    )
    return next(options, ())


def settings_page() -> Iterator[str]:
    yield "# Settings\n\n<!-- Written by `make docs`. -->\n"
    yield "A project file is TOML, and its paths are relative to it. `--set section.key=value` overrules any setting."
    yield "`train` and `audit` take `seed` and the sections `model`, `tokeniser`, `features`, `crf`, `network`,"
    yield "`context`, `vectors` and `hmm`; `train` takes `output` too."
    yield "Whatever `tokeniser` leaves unset is learned from the training file."
    for section, fields in sections().items():
        yield f"\n## {f'[{section}]' if section else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|"
        for name, field in fields.items():
            default = (
                "required"
                if field.is_required()
                else ""
                if field.default is None
                else f"`{json.dumps(field.default, ensure_ascii=False)}`"
            )
            values = f" ({', '.join(f'`{value}`' for value in choices(field))})" * bool(choices(field))
            yield f"| `{name}`{values} | {default} | {field.description} |"


def commands() -> dict:
    return get_command(application()).commands


def commands_page() -> Iterator[str]:
    yield "# Commands\n\n<!-- Written by `make docs`. -->\n"
    yield "Results go to standard output and progress to standard error."
    for name, command in commands().items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        shown = [(each.metavar or each.name.upper()).strip("[]") for each in arguments]
        usage = "".join(
            f" {text}" if each.required else f" [{text}]" for each, text in zip(arguments, shown, strict=True)
        )
        yield f"\n## {name}\n\n`lexitag {name}{usage}`: {command.help}\n"
        yield from (f"- `{text}`: {each.help}" for each, text in zip(arguments, shown, strict=True) if each.help)
        for each in command.params:
            if each not in arguments and not each.hidden:
                default = f" Default: `{each.default}`." if each.default else " Required." * each.required
                yield f"- `{', '.join(each.opts)}`: {each.help}{default}"


def surface() -> Iterator[str]:
    """All that programs may rely on. A later release only adds lines."""
    for module in (lexitag, lexitag.spark):
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}"
            members = (
                {f"{name}.{key}": each for key, each in vars(value).items() if key in MEMBERS}
                if inspect.isclass(value)
                else {name: value}
            )
            for key, member in members.items():
                parameters = inspect.signature(member).parameters.values() if inspect.isfunction(member) else []
                yield from [f"{module.__name__}.{key}"] * (key != name)
                for place, each in enumerate(parameters):
                    position = "keyword" if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else place
                    yield f"{module.__name__}.{key}({position}: {each.name})"
    yield from (f"lexitag.{owner}.{name}" for owner, names in RESULT_MEMBERS.items() for name in names)
    for name, command in commands().items():
        for place, each in enumerate(command.params):
            yield from (f"lexitag {name} {flag if flag[0] == '-' else f'argument {place}'}" for flag in each.opts)
    for section, fields in sections().items():
        for name, field in fields.items():
            yield from (
                f"setting {section}{'.' * bool(section)}{name}{value}"
                for value in ["", *map(" = {}".format, choices(field))]
            )


def pages() -> dict[Path, str]:
    makers = {"docs/settings.md": settings_page, "docs/commands.md": commands_page, "tests/surface.txt": surface}
    return {ROOT / name: "\n".join(maker()).replace("\n\n\n", "\n\n") + "\n" for name, maker in makers.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
