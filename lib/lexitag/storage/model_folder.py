"""The model folder: a JSON manifest and plain arrays. No pickle."""

import hashlib
import io
import json
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from lexitag.data.formats.outputs import copy_permissions, explaining_write_faults
from lexitag.errors import LexitagError
from lexitag.storage.state_dict import StateDict

FORMAT_VERSION = 4
MANIFEST = "manifest.json"


@contextmanager
def refusing_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, EOFError, RecursionError, zlib.error) as error:
        raise LexitagError(f"this model is damaged ({error}). Copy or train it again.", folder) from error


def check_replaceable(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a destination that holds anything but a model's own files and hidden ones, or that is among the inputs."""
    if not folder.exists():
        return
    if any(each.exists() and folder.samefile(each) for each in inputs):
        raise LexitagError("this output is also an input. Name another folder.", folder)
    if not folder.is_dir():
        raise LexitagError("this exists and holds something other than a model. Name a new or empty folder.", folder)
    own = _own_files(folder)
    if others := sorted(each.name for each in _list_visible(folder) if each.name not in own or each.is_dir()):
        message = f"this exists and holds something other than a model: {others[0]}. Name a new or empty folder."
        raise LexitagError(message, folder)


def write_folder(folder: Path, stored: StateDict) -> None:
    """Write aside and then swap, so that a failure leaves the old model whole.

    A folder that exists stays, with its permissions and hidden files, and its files keep theirs.
    """
    check_replaceable(folder)
    real = folder.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    with (
        explaining_write_faults(folder),
        tempfile.TemporaryDirectory(dir=real if real.exists() else real.parent, prefix=".lexitag-") as scratch,
    ):
        fresh = Path(scratch, "new")
        fresh.mkdir()
        manifest = _manifest(stored, lambda name, content: (fresh / name).write_bytes(content))
        (fresh / MANIFEST).write_text(_text_of(manifest), encoding="utf-8")
        if real.exists():
            _swap_files(real, fresh, Path(scratch))
        else:
            fresh.rename(real)


def _list_visible(folder: Path) -> list[Path]:
    """Return the folder's entries that are not hidden, with the manifest first."""
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted(entries, key=lambda entry: entry.name != MANIFEST)


def _own_files(folder: Path) -> set[str]:
    """Return the names of the manifest and the files that it lists, or nothing if `write_folder` did not write it."""
    try:
        values = json.loads((folder / MANIFEST).read_bytes())
        is_ours = type(values["format_version"]) is int and re.fullmatch("[0-9a-f]{12}", values["version"])
        listed = (f"{name}.npy" for name, checksum in values["arrays"].items() if type(checksum) is int)
        return {MANIFEST, *listed} if is_ours else set()
    except (OSError, LookupError, TypeError, ValueError, AttributeError, RecursionError):
        return set()


def _swap_files(folder: Path, fresh: Path, aside: Path) -> None:
    """Move the folder's files aside and the fresh ones in. A failure or Ctrl-C moves them all back."""
    old, new = _list_visible(folder), _list_visible(fresh)
    for file in new if old else ():
        copy_permissions(folder / file.name if folder / file.name in old else old[0], file)
    moves = [(file, aside / file.name) for file in reversed(old)] + [(file, folder / file.name) for file in new]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.rename(source)
        raise


def read_folder(folder: Path) -> StateDict:
    """Read a whole model, refusing one that is missing, newer than this program or changed since it was written."""
    if not (folder / MANIFEST).is_file():
        raise LexitagError(f"this is not a model folder: there is no {MANIFEST} in it.", folder)
    real = folder.resolve()  # once: a link to the current model may switch while we read
    values = json.loads((real / MANIFEST).read_bytes())
    if values["format_version"] > FORMAT_VERSION:
        raise LexitagError(
            f"this model has format version {values['format_version']}, and this lexitag reads up to "
            f"{FORMAT_VERSION}. Upgrade lexitag.",
            folder,
        )
    if values["version"] != _version(values):
        raise ValueError(f"{MANIFEST} has changed since it was written")
    arrays = {}
    for name, checksum in dict(values.pop("arrays")).items():
        file = real / f"{name}.npy"
        if file.parent != real or not file.is_file():
            raise ValueError(f"{name}.npy is missing")
        content = file.read_bytes()
        if zlib.crc32(content) != checksum:
            raise ValueError(f"{name}.npy has changed since it was written")
        arrays[name] = np.load(io.BytesIO(content), allow_pickle=False)
    return StateDict(values, arrays)


def version_of(stored: StateDict) -> str:
    """Return the version hash that `write_folder` would record for this model."""
    return str(_manifest(stored, lambda name, content: None)["version"])


def megabytes_of(stored: StateDict) -> float:
    """Return the total size, in megabytes, of the files that `write_folder` would write."""
    sizes: list[int] = []
    manifest = _manifest(stored, lambda name, content: sizes.append(len(content)))
    return (sum(sizes) + len(_text_of(manifest).encode())) / 1e6


def _text_of(manifest: dict[str, Any]) -> str:
    return json.dumps(manifest, ensure_ascii=False, indent=1)


def _manifest(stored: StateDict, write: Callable[[str, bytes], object]) -> dict[str, Any]:
    """Call `write` with the name and content of each array's file, and return the manifest."""
    checksums = {}
    for name, array in sorted(stored.arrays.items()):
        np.save(file := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        write(f"{name}.npy", content := file.getvalue())
        checksums[name] = zlib.crc32(content)
    manifest = {"format_version": FORMAT_VERSION, **stored.values, "arrays": checksums}
    return manifest | {"version": _version(manifest)}


def _version(manifest: dict[str, Any]) -> str:
    content = json.dumps({key: value for key, value in manifest.items() if key != "version"}, sort_keys=True)
    return hashlib.blake2b(content.encode(), digest_size=6).hexdigest()
