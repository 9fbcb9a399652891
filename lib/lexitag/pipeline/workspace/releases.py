"""The numbered models of a workspace, and the link `model` that points at the current one."""

from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace.workspace import Workspace

MODEL = "model"
REPORT = "report.html"
_FOLDER = "models"


class Release(NamedTuple):
    number: int
    version: str
    published: str
    dev_f1: float | None

    @property
    def folder(self) -> str:
        return f"{_FOLDER}/{self.number:04}"

    @property
    def gate(self) -> str:
        """The folder of what the next run needs in order to compare its model with this one."""
        return f"{self.folder}.gate"


def history(workspace: Workspace) -> list[Release]:
    """The published models, oldest first. A model counts only once its record exists, which is written last."""
    names = [name for name in workspace.names(_FOLDER) if name.endswith(".json") and name[0].isdecimal()]
    return sorted(Release(**workspace.read_json(f"{_FOLDER}/{name}")) for name in names)


def current(workspace: Workspace) -> Release | None:
    target = workspace.files.link_target(workspace.location(MODEL))
    return next((release for release in history(workspace) if release.folder == target), None)


def publish(
    workspace: Workspace, model: Path, version: str, report: bytes, dev_f1: float | None, gate: Path
) -> Release:
    """Store a model under the next number and make it current. Repeating this after a crash adds no second copy."""
    earlier = history(workspace)
    if earlier and earlier[-1].version == version and workspace.exists(earlier[-1].folder):
        release = earlier[-1]
    else:
        number = earlier[-1].number + 1 if earlier else 1
        release = Release(number, version, datetime.now(UTC).isoformat(timespec="seconds"), dev_f1)
        workspace.remove(release.folder)
        workspace.files.put_folder(model, workspace.location(release.folder))
    workspace.remove(release.gate)
    workspace.files.put_folder(gate, workspace.location(release.gate))
    workspace.write_bytes(f"{release.folder}.html", report)
    workspace.write_json(f"{release.folder}.json", release._asdict())
    _switch(workspace, release)
    return release


def roll_back(workspace: Workspace, number: int | None = None) -> Release:
    """Make the model with this number current, or by default the one before the current one."""
    kept, now = history(workspace), current(workspace)
    wanted = [each for each in kept if (each.number == number if number is not None else now and each < now)]
    if not wanted:
        what = "earlier model" if number is None else f"model {number}"
        raise LexitagError(f"there is no {what} here. `lexitag history` lists them.", workspace.root)
    _switch(workspace, wanted[-1])
    return wanted[-1]


def remove_old(workspace: Workspace, keep: int) -> list[Release]:
    now = current(workspace)
    old = [release for release in history(workspace)[:-keep] if release != now]
    for release in old:
        for suffix in (".json", ".html", ".gate", ""):
            workspace.remove(release.folder + suffix)
    return old


def _switch(workspace: Workspace, release: Release) -> None:
    workspace.files.link(workspace.location(MODEL), release.folder)
    workspace.write_bytes(REPORT, workspace.read_bytes(f"{release.folder}.html") or b"")
