"""One run at a time in a workspace.

Lock files are numbered, and the highest rules. To take over, a run creates the next number, which only one can do.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from lexitag.errors import LexitagError, WorkspaceBusy
from lexitag.pipeline.workspace.workspace import Workspace

LEASE_SECONDS = 300
_FOLDER = "locks"


@contextmanager
def locked(workspace: Workspace) -> Iterator[Callable[[], None]]:
    """Hold the lock, renewing its lease. Gives a check to call before writing, which raises if the lock was lost."""
    numbers = _numbers(workspace)
    holder = workspace.read_json(_name(numbers[-1])) if numbers else None
    if holder and _is_alive(holder):
        raise WorkspaceBusy(
            f"another run (process {holder['process']} on {holder['host']}) is using this workspace. If it has died, "
            f"its lock lapses within {LEASE_SECONDS} s.",
            workspace.root,
        )
    own, run, beating = max(numbers, default=0) + 1, uuid4().hex, threading.Lock()

    def is_held() -> bool:
        """The file says whose it is, since an object store without conditional writes lets two runs create it."""
        claim = workspace.read_json(_name(own)) if max(_numbers(workspace), default=0) == own else None
        return claim is not None and claim.get("run") == run

    def check() -> None:
        with beating:
            if not is_held():
                raise WorkspaceBusy("another run has taken over this workspace.", workspace.root)

    def renew(seconds: float) -> None:
        # The next beat tries again. If the last one fails, the lock lapses as a dead owner's does.
        with beating, suppress(OSError, LexitagError):
            if is_held():
                workspace.write_bytes(_name(own), _claim(run, seconds))

    if not workspace.files.create(workspace.location(_name(own)), _claim(run, LEASE_SECONDS)):
        raise WorkspaceBusy("another run has just started in this workspace.", workspace.root)
    check()
    for number in numbers:
        workspace.remove(_name(number))
    done = threading.Event()

    def beat() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            renew(LEASE_SECONDS)

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield check
    finally:
        done.set()
        heart.join()
        renew(0)


def _name(number: int) -> str:
    return f"{_FOLDER}/{number}.json"


def _numbers(workspace: Workspace) -> list[int]:
    stems = (name.removesuffix(".json") for name in workspace.names(_FOLDER))
    return sorted(int(stem) for stem in stems if stem.isdecimal())


def _claim(run: str, seconds: float) -> bytes:
    until = time.time() + seconds if seconds else 0
    return json.dumps({"host": socket.gethostname(), "process": os.getpid(), "run": run, "until": until}).encode()


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder["until"] < time.time():
        return False
    if holder["host"] == socket.gethostname() and os.name == "posix":  # on Windows, signal 0 is Ctrl-C
        try:
            os.kill(holder["process"], 0)
        except ProcessLookupError:
            return False
        except PermissionError:
            return True
    return True
