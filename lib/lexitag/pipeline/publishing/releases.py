"""The numbered models of a workspace, and the link `model` that points at the current one."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace import Workspace

MODEL = "model"
REPORT = "report.html"
_FOLDER = "models"
_BEST = f"{_FOLDER}/best.json"


class Release(NamedTuple):
    number: int
    version: str
    published: str
    dev_f1: float | None
    grounds: str = ""
    """A hash of the labels and settings that it was built from. Releases 0.2.0 and earlier noted none."""
    measure: str = "F1"
    """What `dev_f1` is: F1, or agreement if nobody checked the labels."""
    output: str = ""
    """A hash of the [output] section that it was published with."""
    targets: Sequence[tuple[str, str | None, float]] = ()
    """The precision or recall that its thresholds hold, as `OutputSettings.targets` gives them."""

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


def best(workspace: Workspace) -> Release | None:
    """The release that no later one has matched on dev. Where none is noted, it is the current one."""
    number = workspace.read_json(_BEST)
    return next((release for release in history(workspace) if release.number == number), None) or current(workspace)


def publish(workspace: Workspace, model: Path, gate: Path, report: bytes, record: Release, is_best: bool) -> Release:
    """Store a model under the next number and make it current. Repeating this after a crash adds no second copy.

    `record` is the release without its number and time.
    """
    earlier, best_before = history(workspace), best(workspace)
    if earlier and earlier[-1].version == record.version and workspace.exists(earlier[-1].folder):
        release = record._replace(number=earlier[-1].number, published=earlier[-1].published)
    else:
        number = earlier[-1].number + 1 if earlier else 1
        release = record._replace(number=number, published=datetime.now(UTC).isoformat(timespec="seconds"))
        workspace.remove(release.folder)
        workspace.files.put_folder(model, workspace.location(release.folder))
    workspace.remove(release.gate)
    workspace.files.put_folder(gate, workspace.location(release.gate))
    workspace.write_bytes(f"{release.folder}.html", report)
    workspace.write_json(f"{release.folder}.json", release._asdict())
    workspace.write_json(_BEST, (release if is_best else best_before or release).number)
    _switch(workspace, release)
    return release


def roll_back(workspace: Workspace, number: int | None = None) -> Release:
    """Make the model with this number current, or by default the one before the current one.

    It counts as the best from then on, unless an older one does: the user has rejected those after it.
    """
    kept, now = history(workspace), current(workspace)
    wanted = [each for each in kept if (each.number == number if number is not None else now and each < now)]
    if not wanted:
        what = "earlier model" if number is None else f"model {number}"
        raise LexitagError(f"there is no {what} here. `lexitag history` lists them.", workspace.root)
    workspace.write_json(_BEST, min(wanted[-1], best(workspace) or wanted[-1]).number)
    _switch(workspace, wanted[-1])
    return wanted[-1]


def remove_old(workspace: Workspace, keep: int, only_expiring: bool = False) -> list[Release]:
    """Delete all but the `keep` newest models, the current one and the best.

    With `only_expiring`, those of releases 0.2.0 and earlier stay: nothing deleted them unasked when they were made.
    """
    spared = current(workspace), best(workspace)
    old = [each for each in history(workspace)[:-keep] if each not in spared and (each.grounds or not only_expiring)]
    return _remove(workspace, old)


def remove_others(workspace: Workspace) -> list[Release]:
    """Delete every model but the current one."""
    now = current(workspace)
    return _remove(workspace, [each for each in history(workspace) if each != now])


def _remove(workspace: Workspace, old: list[Release]) -> list[Release]:
    for release in old:
        for suffix in (".json", ".html", ".gate", ""):
            workspace.remove(release.folder + suffix)
    return old


def _switch(workspace: Workspace, release: Release) -> None:
    workspace.files.link(workspace.location(MODEL), release.folder)
    workspace.write_bytes(REPORT, workspace.read_bytes(f"{release.folder}.html") or b"")
