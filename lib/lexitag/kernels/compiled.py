"""The one decorator that turns a numeric loop into machine code."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from lexitag.kernels.cache import KernelCache

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused and reordered sums, but infinities stay meaningful: they mark forbidden transitions.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile on first call, unless `KernelCache` has the result."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


class _CompilingNotice(event.Listener):
    """Says once why a first run is slow. numba reports no event for a kernel that it finds on disk."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("lexitag."):
            self.said = True
            log.info("compiling for this CPU. It adds up to a minute, and later runs reuse the result")

    def on_end(self, compiling: event.Event) -> None:
        pass


class _HeldSignals(event.Listener):
    """Holds Ctrl-C and SIGTERM back while numba works, and passes them on between two of its steps.

    Their exception would otherwise often be raised inside a callback from LLVM, where Python can only drop it.
    """

    def __init__(self) -> None:
        self._depth, self._handlers, self._held = 0, dict[int, Any](), list[int]()

    def on_start(self, step: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        if step.kind == "numba:run_pass":
            self._pass_on(self._handlers)
            return
        self._depth += 1
        for number in (signal.SIGINT, signal.SIGTERM) if self._depth == 1 else ():
            if callable(signal.getsignal(number)):
                self._handlers[number] = signal.signal(number, lambda received, _: self._held.append(received))

    def on_end(self, step: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread() or step.kind == "numba:run_pass":
            return
        self._depth -= 1
        if not self._depth:
            handlers, self._handlers = self._handlers, {}
            for number, handler in handlers.items():
                signal.signal(number, handler)
            self._pass_on(handlers)

    def _pass_on(self, handlers: dict[int, Any]) -> None:
        if self._held:
            number, self._held = self._held[0], []
            handlers[number](number, None)


event.register("numba:compile", _CompilingNotice())
event.register("numba:compiler_lock", _signals := _HeldSignals())
event.register("numba:run_pass", _signals)
