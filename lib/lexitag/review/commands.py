"""The commands that advice names, for a project or for a model from `lexitag train`."""

import json
import shlex
from collections.abc import Sequence
from typing import NamedTuple


class Commands(NamedTuple):
    """Each method gives a line for a shell. The files that the user is to supply have plain names such as raw.txt."""

    again: Sequence[str]
    """The arguments that made this model."""
    model: str
    train: Sequence[str]
    dev: str | None = None
    project: str | None = None

    def with_setting(self, key: str, value: object) -> str:
        return _line(*self.again, "--set", f"{key}={value}")

    def with_teacher(self, name: str, has_raw: bool) -> str:
        if not self.project:
            return _line(*self.again, "--teacher", name, "--raw", "raw.txt")
        return _line(*self.again, "--set", f"teacher.model={name}", *["--set", "corpus.paths=raw.txt"] * (not has_raw))

    def suggest(self, count: int) -> str:
        skipped = [self.project] if self.project else [*self.train, *filter(None, [self.dev])]
        skip = [word for path in skipped for word in ("--skip", path)]
        return _line("suggest", self.model, "unlabelled.txt", "-n", str(count), *skip, "-o", "tasks.json")

    def add_raw(self, paths: Sequence[str]) -> str:
        if self.project:
            return self.with_setting("corpus.paths", json.dumps([*paths, "raw.txt"], ensure_ascii=False))
        dev = ["--dev", self.dev] if self.dev else []
        return f"{_line('init', '--train', self.train[0], *dev, '--raw', 'raw.txt')} && lexitag run project.toml"

    def audit(self) -> str:
        return _line("audit", self.train[0])

    def without(self, other: str) -> str:
        return _line("convert", self.train[0], "--skip", other, "-o", "train-apart.conll")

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


def _line(*arguments: str) -> str:
    return shlex.join(["lexitag", *arguments])
