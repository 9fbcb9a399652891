import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lexitag.cli.options import ModelFolder


def command(
    model: ModelFolder,
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write the wheel to.")],
    name: Annotated[
        str | None, Option(help="The name to import. By default that of the model's folder or workspace, and _tagger.")
    ] = None,
) -> None:
    """Build a wheel of a model, with a model card. After pip has installed it, NAME.load() gives the model."""
    from lexitag.integrations.wheel.building import build_wheel

    name, wheel = build_wheel(model, folder, name)
    print(wheel)
    print(f"Install it with pip, and then: import {name}; model = {name}.load()", file=sys.stderr)
