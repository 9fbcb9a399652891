"""Writes what is generated from declarations: docs/settings.md and docs/commands.md."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from typer.core import TyperCommand, TyperOption
from typer.main import get_command

from lexitag.cli.main import application
from lexitag.pipeline.project import Project
from lexitag.settings import Settings
from lexitag.teacher.settings import LanguageModelSettings

ROOT = Path(__file__).parents[1]
OBVIOUS = (None, "The project file's path or URI.", "A model folder.")


def sections() -> dict[str, dict[str, FieldInfo]]:
    fields = Project.model_fields
    nested = {
        name: type(field.default).model_fields for name, field in fields.items() if isinstance(field.default, Settings)
    }
    nested["teacher.language_model"] = LanguageModelSettings.model_fields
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
    yield "`context`, `vectors` and `hmm`; `train` also takes `output`, `teacher`, and of `search` the keys"
    yield "`max_size_mb`, `min_speed`, `prune` and `generations`."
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


def option_line(option: TyperOption) -> str:
    default = f" Default: `{option.default}`." if option.default else " Required." * option.required
    return f"- `{', '.join(option.opts)}`: {option.help}{default}"


def options_of(command: TyperCommand) -> list[TyperOption]:
    return [each for each in command.params if each.param_type_name == "option" and not each.hidden]


def shared_options() -> list[str]:
    """The lines of the options that several commands take. Of two with one name, the commoner is the shared one."""
    counts = Counter(
        (each.opts[0], option_line(each)) for command in commands().values() for each in options_of(command)
    )
    commonest = {name: line for (name, line), count in reversed(counts.most_common()) if count > 1}
    return sorted(commonest.values())


def commands_page() -> Iterator[str]:
    shared = shared_options()
    yield "# Commands\n\n<!-- Written by `make docs`. -->\n"
    yield "Results go to standard output and progress to standard error. `PROJECT` is a project file's path or URI,"
    yield "and `MODEL` a model folder."
    for name, command in commands().items():
        arguments = {
            (each.metavar or each.name.upper()).strip("[]"): each
            for each in command.params
            if each.param_type_name == "argument"
        }
        usage = "".join(f" {text}" if each.required else f" [{text}]" for text, each in arguments.items())
        yield f"\n## {name}\n\n`lexitag {name}{usage}`: {command.help}\n"
        yield from (f"- `{text}`: {each.help}" for text, each in arguments.items() if each.help not in OBVIOUS)
        options = options_of(command)
        yield from (option_line(each) for each in options if option_line(each) not in shared)
        if names := [f"`{each.opts[0]}`" for each in options if option_line(each) in shared]:
            yield f"- [Shared](#shared-options): {', '.join(names)}"
    yield "\n## Shared options\n"
    yield from shared


def pages() -> dict[Path, str]:
    makers = {"docs/settings.md": settings_page, "docs/commands.md": commands_page}
    return {ROOT / name: "\n".join(maker()).replace("\n\n\n", "\n\n") + "\n" for name, maker in makers.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
