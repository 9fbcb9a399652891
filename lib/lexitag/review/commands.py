"""The commands that advice names, for a project or for a model from `lexitag train`."""

import json
import shlex
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lexitag.data.formats.reading import ReadOptions


class Commands(NamedTuple):
    """Each method gives a line for a shell. The files that the user is to supply have plain names such as raw.txt."""

    again: Sequence[str]
    """The arguments that made this model."""
    model: str
    train: Sequence[str]
    dev: str | None = None
    project: str | None = None
    test: str = "test.conll"
    reading: ReadOptions = ReadOptions()
    """How the first training file is read."""
    as_project: Sequence[str] = ()
    """For a model from `lexitag train`: the arguments of `lexitag init` that keep all that it was given."""

    def with_setting(self, key: str, value: object) -> str:
        return _line(*self.again, "--set", f"{key}={value}")

    def with_teacher(self, name: str, has_raw: bool) -> str:
        if not self.project:
            return _line(*self.again, "--teacher", name, "--raw", "raw.txt")
        return _line(*self.again, "--set", f"teacher.model={name}", *["--set", "corpus.paths=raw.txt"] * (not has_raw))

    def suggest(self, size: int) -> str:
        skipped = [self.project] if self.project else [*self.train, *filter(None, [self.dev])]
        skip = [word for path in skipped for word in ("--skip", path)]
        how = [] if self.project else self._reading("encoding", "token_column", "label_column")
        return _line("suggest", self.model, "unlabelled.txt", "-n", str(size), *skip, *how, "-o", "tasks.json")

    def add_raw(self, paths: Sequence[str]) -> str:
        if self.project:
            return self.with_setting("corpus.paths", json.dumps([*paths, "raw.txt"], ensure_ascii=False))
        file = next(
            name for number in count(1) if not Path(name := f"project{'' if number == 1 else number}.toml").exists()
        )
        return f"{_line('init', file, *self.as_project, '--raw', 'raw.txt')} && {_line('run', file)}"

    def audit(self) -> str:
        return _line("audit", self.train[0], *self._reading())

    def without(self, other: str) -> str:
        return _line("convert", self.train[0], *self._reading(), "--skip", other, "-o", "train-apart.conll")

    def larger_dev(self) -> str:
        if self.project:
            return self.with_setting("labelled.dev", "larger-dev.conll")
        return _line(*self.again, "--dev", "larger-dev.conll")

    def drop(self, label: str) -> str:
        if self.project and {".", "="}.isdisjoint(label):
            return self.with_setting(f"labelled.label_map.{label}", "O")
        if self.project:
            return self.with_setting("labelled.label_map", f'{{{json.dumps(label, ensure_ascii=False)} = "O"}}')
        return _line(*self.again, "--map", f"{label}=O")

    def _reading(self, *names: str) -> list[str]:
        """The flags of `reading` that differ from the defaults: all of them, or those named."""
        own, usual = self.reading, ReadOptions()
        given = (
            n
            for n in names or ("format", "encoding", "token_column", "label_column")
            if getattr(own, n) != getattr(usual, n)
        )
        flags = [word for name in given for word in (f"--{name.replace('_', '-')}", getattr(own, name))]
        if not names:
            flags += [word for old, new in own.label_map.items() for word in ("--map", f"{old}={new}")]
            flags += ["--whole-records"] * own.whole_records
        return flags


def _line(*arguments: str) -> str:
    return shlex.join(["lexitag", *arguments])
