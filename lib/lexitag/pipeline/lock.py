"""Lets one run at a time use a workspace.

A run writes a claim under a name of its own, and then lists the claims. It has the lock if no other is alive. Of two
rivals, the one that lists last must see the other, so they never both go on. That needs no hard links and no
conditional writes, only a listing that shows what has been written. Rivals that see each other wait, and try again.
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


@contextmanager
def locked(workspace: Workspace) -> Iterator[Callable[[], None]]:
    """Hold the lock, renewing its lease. Gives a check to call before writing, which raises if the lock was lost."""
    own, renewing, done = f"{_FOLDER}/{uuid4().hex}.json", threading.Lock(), threading.Event()

    def check() -> None:
        if not workspace.exists(own) or _holder(_other_claims(workspace, own)):
            raise WorkspaceBusy("another run has taken over this workspace.", workspace.root)

    def check_between_renewals() -> None:
        with renewing:
            check()

    def keep_renewing() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            with renewing, suppress(OSError, LexitagError):  # the next renewal tries again
                check()
                workspace.write_bytes(own, _new_claim(waiting=False))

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
            workspace.remove(own)


def _acquire(workspace: Workspace, own: str) -> None:
    for attempt in range(_TRIES):
        if holder := _holder(_other_claims(workspace, own)):
            raise WorkspaceBusy(
                f"another run (process {holder['process']} on {holder['host']}) is using this workspace. If it has "
                f"died, its lock lapses within {LEASE_SECONDS} s.",
                workspace.root,
            )
        workspace.files.write(workspace.location(own), _new_claim(waiting=True))
        others = _other_claims(workspace, own)
        if not any(map(_is_alive, others.values())):
            workspace.files.write(workspace.location(own), _new_claim(waiting=False))
            for name in others:
                workspace.remove(name)
            return
        workspace.remove(own)
        time.sleep(random.SystemRandom().uniform(0, 0.05 * 2**attempt))
    raise WorkspaceBusy("another run is starting in this workspace.", workspace.root)


def _other_claims(workspace: Workspace, own: str) -> dict[str, Claim]:
    names = (f"{_FOLDER}/{name}" for name in workspace.names(_FOLDER) if name.endswith(".json") and name[0] != ".")
    return {name: claim for name in names if name != own and (claim := workspace.read_json(name))}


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
