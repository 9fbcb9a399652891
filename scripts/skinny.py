"""Builds lexitag-skinny: the same code, with only what tagging needs, and extras for the rest.

python -m scripts.skinny FOLDER

The folder must hold the whole wheel, whose code and compiled kernels are taken.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from lexitag.extras import EXTRAS

ROOT = Path(__file__).parents[1]


def dependencies(project: dict) -> tuple[list[str], dict[str, list[str]]]:
    """Those of the light install, and those of each extra, with the bounds of the whole one."""
    left = {Requirement(line).name: line for line in project["dependencies"]}
    extras, earlier, optional = {}, [], project["optional-dependencies"]
    for name, libraries in EXTRAS.items():
        extras[name] = earlier = earlier + [left.pop(library) for library in libraries]
    return list(left.values()), extras | {name: optional[name] for name in ("mlflow", "spacy")} | {
        "teacher": extras["train"] + optional["teacher"]
    }


def description() -> str:
    whole = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed, extras = dependencies(whole["project"])
    project = whole["project"] | {"name": "lexitag-skinny", "dependencies": needed, "optional-dependencies": extras}
    del whole["tool"]["hatch"]["build"]["targets"]["wheel"]["hooks"]
    return _toml({"build-system": whole["build-system"], "project": project, "tool": {"hatch": whole["tool"]["hatch"]}})


def _toml(values: dict, between: str = "\n") -> str:
    def written(value: object) -> str:
        return f"{{{_toml(value, ', ')}}}" if isinstance(value, dict) else json.dumps(value)

    return between.join(f"{json.dumps(key)} = {written(value)}" for key, value in values.items())


def build(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        (whole,) = folder.glob("lexitag-*.whl")
        shutil.unpack_archive(whole, Path(scratch, "lib"), "zip")
        shutil.copy(ROOT / "README.md", scratch)
        Path(scratch, "pyproject.toml").write_text(description(), encoding="utf-8")
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, scratch], check=True)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
