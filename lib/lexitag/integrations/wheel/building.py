"""Writes a wheel that holds a model, its card, and a copy of lexitag to run it.

With that copy the wheel depends only on the libraries that tagging needs. It brings no Spark, and it never asks an
index for a package named lexitag.
"""

import base64
import hashlib
import keyword
import re
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lexitag.data.formats.outputs import explaining_write_faults
from lexitag.errors import LexitagError
from lexitag.extras import tagging_requirements
from lexitag.integrations.wheel.card import model_card
from lexitag.kernels.cache import SHIPPED, kernels_in_use
from lexitag.storage.model_folder import MANIFEST
from lexitag.tagger.model import Model

_TAG = "py3-none-any"
_WHEEL = f"Wheel-Version: 1.0\nGenerator: lexitag\nRoot-Is-Purelib: true\nTag: {_TAG}\n"


def build_wheel(model_folder: Path, out_folder: Path, name: str | None = None) -> tuple[str, Path]:
    """Write the wheel into `out_folder`, and return the name to import and the wheel's path.

    The wheel's version is the time in UTC, such as 2025.3.14.93000, so that pip takes a later one for an upgrade.
    """
    folder = model_folder.resolve()  # once, since a workspace's link may switch meanwhile
    model, name = Model.load(folder if folder.is_dir() else model_folder), name or _default_name(model_folder)
    requirements = tagging_requirements(model.tagger.kind)
    _check_name(name, requirements)
    if out_folder.resolve().is_relative_to(folder) or (out_folder.exists() and not out_folder.is_dir()):
        raise LexitagError("the wheel needs a folder outside the model. Name another.", out_folder)
    if not model.column_count:
        model.warm_up()
    now = datetime.now(UTC)
    version = f"{now.year}.{now.month}.{now.day}.{int(f'{now:%H%M%S}')}"
    stem, card = f"{name}-{version}", model_card(name, model, folder)
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Requires-Python: >=3.11"]
    headers += [f"Summary: The lexitag model {model.version}", "Description-Content-Type: text/markdown"]
    headers += [f"Requires-Dist: {line}" for line in requirements.values()]
    files = {
        f"{name}/__init__.py": (resources.files("lexitag.integrations.wheel") / "package_init.py.txt").read_bytes(),
        f"{name}/MODEL_CARD.md": card.encode(),
        **{f"{name}/model/{file.name}": file.read_bytes() for file in [folder / MANIFEST, *folder.glob("[!.]*.npy")]},
        **dict(_source_files(resources.files("lexitag"), f"{name}/_runtime/lexitag")),
        **{f"{name}/_runtime/lexitag/{SHIPPED}/{entry}": content for entry, content in kernels_in_use().items()},
        f"{stem}.dist-info/METADATA": "\n".join([*headers, "", card]).encode(),
        f"{stem}.dist-info/WHEEL": _WHEEL.encode(),
    }
    wheel = out_folder / f"{stem}-{_TAG}.whl"
    _write_wheel(wheel, files, f"{stem}.dist-info/RECORD")
    return name, wheel


def _default_name(folder: Path) -> str:
    """`names_tagger` for the folder `names`, and `hindi_tagger` for `work/hindi/model`."""
    folder = folder.absolute()
    words = re.findall("[a-z0-9]+", (folder.parent if folder.name == "model" else folder).name.lower())
    return "_".join([*(words if words and words[0][0].isalpha() else ["model", *words]), "tagger"])


def _check_name(name: str, requirements: dict[str, str]) -> None:
    if not re.fullmatch("[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or keyword.iskeyword(name):
        raise LexitagError(f"--name {name}: use lower-case letters, digits and underscores, as in hindi_names.")
    if name in {"lexitag", "lexitag_skinny", *sys.stdlib_module_names} or name.replace("_", "-") in requirements:
        raise LexitagError(f"--name {name}: the model needs a library of that name. Choose another.")


def _source_files(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name in ("__pycache__", SHIPPED) or entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _source_files(entry, f"{prefix}/{entry.name}")
        else:
            yield f"{prefix}/{entry.name}", entry.read_bytes()


def _write_wheel(wheel: Path, files: dict[str, bytes], record_name: str) -> None:
    """Zip the files with the RECORD of their hashes that installers check. The wheel appears whole or not at all."""
    record = ""
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f'"{path}",sha256={digest},{len(content)}\n'
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with explaining_write_faults(wheel), tempfile.TemporaryDirectory(dir=wheel.parent, prefix=".lexitag-") as scratch:
        with ZipFile(draft := Path(scratch, wheel.name), "w") as archive:
            for path, content in (files | {record_name: f"{record}{record_name},,\n".encode()}).items():
                entry = ZipInfo(path)
                entry.external_attr = 0o100644 << 16  # a plain file that all may read
                archive.writestr(entry, content, ZIP_DEFLATED)
        draft.replace(wheel)
