"""The one decorator that turns a numeric loop into machine code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused and reordered sums, but infinities stay meaningful: they mark forbidden transitions.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result on disk where there is a place to write it.

    numba's cache notices edits to the kernel's own file only: after editing a helper in another
    file, delete the `__pycache__` folders.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    try:
        compiled.enable_caching()
        compiled._cache._impl.locator.ensure_cache_path()  # a zipped package is not checked until the first call
    except (RuntimeError, OSError):
        compiled = numba.njit(**_OPTIONS)(function)
    return cast(Function, compiled)
