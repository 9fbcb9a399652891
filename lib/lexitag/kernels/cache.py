"""Keeps compiled kernels on disk, and carries them to processes that have none.

numba's own cache is not read from a folder that cannot be written, and is lost when a file's time changes, so an image
or an unpacked environment would compile in every process. Here an entry's name is a hash of all that went into it.
"""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import resources
from importlib.resources.abc import Traversable
from itertools import chain
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from uuid import uuid4

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

SHIPPED = "shipped_kernels"
"""The folder of this package that may come with entries."""

_CHECKSUM_BYTES = 32
"""An entry ends with the SHA-256 of the rest, since damaged machine code would crash the process that loads it."""

_used: dict[str, bytes] = {}
"""The entries that this process has loaded, compiled or been sent, by name."""
_siblings: set[str] = set()
"""The names that those entries would have on each class of CPU."""


class CpuClass(NamedTuple):
    """CPUs that can all run the same machine code. Features are named as LLVM names them."""

    name: str
    additions: str
    """What the code is compiled with besides the features of `name`."""
    needs: str
    """The features that a CPU must have."""


_AVX2 = "+avx +avx2 +bmi +bmi2 +f16c +fma +lzcnt +movbe +popcnt +sse4.2"
_AVX512 = f"{_AVX2} +avx512f +avx512bw +avx512cd +avx512dq +avx512vl +avx512vnni"
_CLASSES = (CpuClass("x86-64-v4", "+avx512vnni,-prefer-256-bit", _AVX512), CpuClass("x86-64-v3", "", _AVX2))
_ANY_CPU = CpuClass("generic", "", "")
"""This is the class of other architectures, such as ARM, whose CPUs all have vectors of one width."""


def fitting_classes(codegen: Any) -> list[CpuClass]:
    """The classes whose code can run where this code generator's can, the fastest first."""
    system, _, features = codegen.magic_tuple()
    classes = _CLASSES if system.startswith("x86_64") else [_ANY_CPU]
    return [each for each in classes if set(each.needs.split()) <= set(features.split(","))]


def kernels_in_use() -> dict[str, bytes]:
    """The kernels that this process has run so far, for `adopt_kernels` or for the folder `SHIPPED`.

    Their shipped versions for other classes of CPU come with them.
    """
    others = (_read(resources.files("lexitag") / SHIPPED, name) for name in _siblings - _used.keys())
    return dict(filter(None, others)) | _used


def adopt_kernels(entries: Mapping[str, bytes]) -> None:
    """Take kernels from another process of ours. Those for another CPU, Python or numba are simply never asked for."""
    _used.update(entries)


class KernelCache(NullCache):
    """What numba asks before it compiles a function, and tells afterwards."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        own = context.codegen().magic_tuple()
        names = {each: self._name(signature, (own[0], each.name, each.additions)) for each in (*_CLASSES, _ANY_CPU)}
        _siblings.update(names.values())
        # A class's entry comes first, so the same install runs the same code, whatever it has compiled since.
        wanted = [*map(names.__getitem__, fitting_classes(context.codegen())), self._name(signature, own)]
        for name, content in chain.from_iterable(map(_entries, wanted)):
            pickled = content[:-_CHECKSUM_BYTES]
            if content == _with_checksum(pickled):
                _used[name] = content
                return CompileResult._rebuild(context, *pickle.loads(pickled))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return
        name = self._name(signature, compiled.codegen.magic_tuple())
        _used[name] = _with_checksum(dumps(compiled._reduce()))
        for folder in _own_folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                draft = folder / f".{name}.{uuid4().hex}"  # on a shared disk, process ids are not unique
                draft.write_bytes(_used[name])
                draft.replace(folder / name)
                return

    def _name(self, signature: Any, target: tuple[str, str, str]) -> str:
        types = [(str(each), getattr(each, "aligned", True)) for each in signature]
        versions = numba.__version__, np.__version__.split(".")[:2], sys.version_info[:2]
        grounds = self._source, types, target, versions
        return f"{self._function.__name__}-{hashlib.sha256(repr(grounds).encode()).hexdigest()[:24]}.kernel"

    @cached_property
    def _source(self) -> list[str]:
        """The hashes of the modules of the function and of all that it calls, and the constants that those read."""
        found, waiting, seen = {_module_hash("lexitag.kernels.compiled")}, [self._function], set[Any]()
        while waiting:
            seen.add(function := waiting.pop())
            found.add(_module_hash(function.__module__))
            for name in function.__globals__.keys() & set(_names(function.__code__)):
                value = function.__globals__[name]
                value = getattr(value, "py_func", None) or getattr(value, "__wrapped__", value)
                if isinstance(value, FunctionType) and value.__module__.startswith("lexitag.") and value not in seen:
                    waiting.append(value)
                elif isinstance(value, int | float | tuple | np.generic):
                    found.add(f"{name}={value!r}")
        return [self._function.__module__, *sorted(found)]


def _with_checksum(pickled: bytes) -> bytes:
    return pickled + hashlib.sha256(pickled).digest()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


@cache
def _module_hash(name: str) -> str:
    module: Any = sys.modules[name]
    return hashlib.sha256(module.__loader__.get_data(module.__file__)).hexdigest()


def _entries(name: str) -> Iterator[tuple[str, bytes]]:
    if name in _used:
        yield name, _used[name]
    yield from filter(None, (_read(folder, name) for folder in (*_own_folders(), resources.files("lexitag") / SHIPPED)))


def _read(folder: Traversable, name: str) -> tuple[str, bytes] | None:
    try:
        return name, (folder / name).read_bytes()
    except OSError:
        return None


@cache
def _own_folders() -> list[Path]:
    """Where entries are written: to the first that allows it. An entry is code, so no other user may write there."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "lexitag")]
    folders = [Path(__file__).parent / "__pycache__" / "kernels"]
    with suppress(RuntimeError):  # there is no home
        folders.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lexitag", "kernels"))
    if hasattr(os, "getuid") and not any(map(_may_be_written, folders)):
        with suppress(OSError):
            (private := Path(tempfile.gettempdir(), f"lexitag-kernels-{os.getuid()}")).mkdir(0o700, exist_ok=True)
            status = private.lstat()
            if status.st_uid == os.getuid() and status.st_mode & 0o170077 == 0o040000:
                folders.append(private)
    return folders


def _may_be_written(folder: Path) -> bool:
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))  # noqa: PTH110 (it never raises)
    return nearest.is_dir() and os.access(nearest, os.W_OK)
