"""What holds for every command: it spares its input, sends no control character to a terminal, and stops cleanly."""

import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import Any, TextIO, cast

_OUTPUTS = ("out", "target", "errors", "labelling_config")
"""The parameters that name a file to write. Any other path is an input."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escaped(text: str) -> str:
    """Write control characters, except tabs and line ends, as JSON escapes. JSON output keeps its meaning."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class Escaping:
    """Wraps a stream, and escapes the control characters in whatever is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(escaped(text))

    def writelines(self, lines: Any) -> None:
        self._stream.writelines(map(escaped, lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def safeguarded(command: Callable[..., None]) -> Callable[..., None]:
    """Add both safeguards to a command. Data that a command with `--output` prints is escaped only on a terminal."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        _check_outputs(arguments)
        prints_data = "out" in arguments and not sys.stdout.isatty()
        with redirect_stdout(sys.stdout if prints_data else cast(TextIO, Escaping(sys.stdout))):
            command(**arguments)

    return run


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Let SIGTERM unwind the command as Ctrl-C does, so that it leaves no temporary file and no lock."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _check_outputs(arguments: dict[str, Any]) -> None:
    if arguments.keys().isdisjoint(_OUTPUTS):
        return
    from lexitag.data.formats.outputs import check_not_an_input

    given = (value for name, value in arguments.items() if name not in _OUTPUTS)
    paths = [each for value in given for each in (value if isinstance(value, list | tuple) else [value])]
    inputs = [*(path for path in paths if isinstance(path, Path)), Path("-")]
    for output in [arguments[name] for name in _OUTPUTS if isinstance(arguments.get(name), Path)] or [None]:
        check_not_an_input(output, inputs)
