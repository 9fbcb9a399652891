"""Writes what is generated from declarations: docs/settings.md and docs/commands.md."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from typer.main import get_command

from lexitag.cli.main import application
from lexitag.pipeline.project import Project
from lexitag.settings import Settings
from lexitag.teacher.settings import LanguageModelSettings

ROOT = Path(__file__).parents[1]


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


def pages() -> dict[Path, str]:
    makers = {"docs/settings.md": settings_page, "docs/commands.md": commands_page}
    return {ROOT / name: "\n".join(maker()).replace("\n\n\n", "\n\n") + "\n" for name, maker in makers.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
