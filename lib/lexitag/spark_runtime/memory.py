"""How much memory this process may use."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""The folder and the file of a control group's limit, by its controller: in cgroup v2, and in v1."""


def available_memory(root: Path = Path("/")) -> int:
    """The machine's memory in bytes, or the limit of this process's container or job if that is lower."""
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_limits(root)])


def _limits(root: Path) -> Iterator[int]:
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _LIMIT_FILES:
            mount, name = _LIMIT_FILES[controller]
            own = PurePosixPath(group.lstrip("/"))
            files = (root / "sys/fs/cgroup" / mount / folder / name for folder in (own, *own.parents))
            limits = (file.read_text().strip() for file in files if os.access(file, os.R_OK))
            yield from (int(limit) for limit in limits if limit.isdecimal())
