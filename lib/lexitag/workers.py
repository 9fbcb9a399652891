"""Runs one function over a stream in several processes, and keeps the order."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from lexitag.errors import LexitagError

Key = TypeVar("Key")
Given = TypeVar("Given")
Result = TypeVar("Result")

_function: Callable[[Any], Any]
"""In a worker, what it runs."""


def collect_cycles_rarely() -> None:
    """Sentences are many lists without reference cycles, and Python's search for those takes a fifth of the time."""
    gc.set_threshold(200_000)


def mapped(
    function: Callable[[Given], Result], stream: Iterable[tuple[Key, Given]], processes: int
) -> Iterator[tuple[Key, Result]]:
    """Yield each key with the function's result for what came with it. Keys stay in this process.

    So does the first piece of work: a short stream then starts no process, and forked ones find the kernels loaded.
    """
    stream, running = iter(stream), deque[tuple[Key, Future[Result]]]()
    yield from ((key, function(given)) for key, given in islice(stream, 1 if processes > 1 else None))
    if processes == 1:
        return
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(function,))
    try:
        for key, given in stream:
            running.append((key, pool.submit(_work, given)))
            if len(running) > 2 * processes:
                key, future = running.popleft()
                yield key, future.result()
        for key, future in running:
            yield key, future.result()
    except BrokenProcessPool as error:
        raise LexitagError("a worker process was killed, perhaps for want of memory. Give fewer --cores.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle, and a worker never outlives its parent."""
    global _function
    _function, parent = function, multiprocessing.parent_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def follow_parent() -> None:
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _work(given: Any) -> Any:
    return _function(given)
