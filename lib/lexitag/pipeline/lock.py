"""Lets one run at a time use a workspace.

A run writes a claim under a name of its own, and then lists the claims. It has the lock if no other is alive. Of two
rivals, the one that lists last must see the other, so they never both go on. That needs no hard links and no
conditional writes, only a listing that shows what has been written. Rivals that see each other wait, and try again.

A claim is never written over, since some file systems delete a file before they replace it. It is renewed by writing
another, and then deleting the old one.
"""

import json
import os
import random
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.pipeline.workspace import Workspace

LEASE_SECONDS = 300
_FOLDER = "locks"
_TRIES = 8

Claim = dict[str, Any]
"""Who wrote it, `until` when it counts, and whether its run is still `waiting` to see that it is alone."""


class _OwnClaim:
    """This run's claim, and the `names` of the files that hold it, with the newest last."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.run = uuid4().hex
        self.names: list[str] = []

    def renew(self, waiting: bool) -> None:
        name = f"{_FOLDER}/{self.run}-{uuid4().hex[:8]}.json"
        self._workspace.write_bytes(name, _new_claim(waiting))
        self.names.append(name)
        self.withdraw(keep=1)

    def withdraw(self, keep: int = 0) -> None:
        while len(self.names) > keep:
            self._workspace.remove(self.names[0])
            del self.names[0]


@contextmanager
def locked(workspace: Workspace) -> Iterator[Callable[[], None]]:
    """Hold the lock, renewing its lease. Gives a check to call before writing, which raises if the lock was lost."""
    own = _OwnClaim(workspace)
    renewing = threading.Lock()
    done = threading.Event()

    def check() -> None:
        if not workspace.exists(own.names[-1]) or _holder(_other_claims(workspace, own)):
            raise WorkspaceBusy("another run has taken over this workspace.", workspace.root)

    def check_between_renewals() -> None:
        with renewing:
            check()

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            with renewing, suppress(OSError, LexitagError):  # the next renewal tries again
                check()
                own.renew(waiting=False)

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    try:
        _acquire(workspace, own)
        check()
        renewer.start()
        yield check_between_renewals
    finally:
        done.set()
        if renewer.is_alive():
            renewer.join()
        with suppress(OSError):  # the claim then lapses, as a dead run's does
            own.withdraw()


def _acquire(workspace: Workspace, own: _OwnClaim) -> None:
    for attempt in range(_TRIES):
        if holder := _holder(_other_claims(workspace, own)):
            raise WorkspaceBusy(
                f"another run (process {holder['process']} on {holder['host']}) is using this workspace. If it has "
                f"died, its lock lapses within {LEASE_SECONDS} s.",
                workspace.root,
            )
        own.renew(waiting=True)
        others = _other_claims(workspace, own)
        if not any(map(_is_alive, others.values())):
            own.renew(waiting=False)
            for name in others:
                workspace.remove(name)
            return
        own.withdraw()
        time.sleep(random.SystemRandom().uniform(0, 0.05 * 2**attempt))
    raise WorkspaceBusy("another run is starting in this workspace.", workspace.root)


def _other_claims(workspace: Workspace, own: _OwnClaim) -> dict[str, Claim]:
    """Read the claims of other runs. One that has gone since the listing may have been renewed, so look again."""
    for _ in range(_TRIES):
        names = (name for name in workspace.names(_FOLDER) if name.endswith(".json") and name[0] != ".")
        others = (f"{_FOLDER}/{name}" for name in names if not name.startswith(own.run))
        claims = {name: workspace.read_json(name) for name in others}
        if None not in claims.values():
            return claims
    raise WorkspaceBusy("another run is starting in this workspace.", workspace.root)


def _holder(claims: dict[str, Claim]) -> Claim | None:
    return next((claim for claim in claims.values() if _is_alive(claim) and not claim.get("waiting")), None)


def _new_claim(waiting: bool) -> bytes:
    owner = {"host": socket.gethostname(), "process": os.getpid(), "process_space": process_space()}
    return json.dumps(owner | {"until": time.time() + LEASE_SECONDS, "waiting": waiting}).encode()


def process_space() -> str | None:
    """A name for the set of processes whose ids this one can see, or None if that cannot be told.

    On Linux a host name is not enough, since containers can share one and still have process ids of their own.
    """
    if sys.platform == "darwin":
        return socket.gethostname()
    with suppress(OSError):
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    return None


def _is_alive(claim: Claim) -> bool:
    """A claim counts until its lease ends, unless its process is one that we could see, and is gone."""
    if (space := process_space()) and claim.get("process_space") == space and claim["host"] == socket.gethostname():
        try:
            os.kill(claim["process"], 0)
        except ProcessLookupError:
            return False
        except PermissionError:  # it runs as another user
            pass
    return bool(claim["until"] >= time.time())
