"""The base of every part's settings class, and the `--set key=value` notation.

Loading a model and tagging with it must not import this module: pydantic would double the start-up time.
"""

import json
import tomllib
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from os import PathLike
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from lexitag.errors import LexitagError, suggest


class Settings(BaseModel):
    """Declare each setting once, as `name: type = Field(default, description=...)`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], source: str | PathLike[str] | None = None) -> Self:
        """Validate what the user wrote, and name the first fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = error.errors()
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
        path = [str(part) for part in fault["loc"] if str(part).isidentifier()]
        key = ".".join(path)
        if fault["type"] == "extra_forbidden":
            *sections, name = map(str, fault["loc"])
            hint = suggest(name, cls._keys_under(sections))
            raise LexitagError(f"unknown setting {'.'.join([*path[:-1], name])}. {hint}", source)
        if fault["type"] == "missing":
            raise LexitagError(f"the setting {key} is missing.", source)
        reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if isinstance(fault["input"], Mapping):
            raise LexitagError(f"{key}: {reason}." if key else f"{reason}.", source)
        raise LexitagError(f"{key} = {fault['input']!r}: {reason}.", source)

    def only(self, keys: Collection[str]) -> Self:
        """A copy that has only these sections and dotted keys. Reading any other raises AttributeError."""
        copy = self.model_copy()
        for name in [name for name in vars(self) if name not in keys]:
            inner = [key.partition(".")[2] for key in keys if key.startswith(f"{name}.")]
            if inner:
                vars(copy)[name] = getattr(self, name).only(inner)
            else:
                del vars(copy)[name]
        return copy

    @classmethod
    def _keys_under(cls, path: list[str]) -> list[str]:
        section = cls
        for name in path:
            if name in section.model_fields:
                section = _settings_class(section.model_fields[name].annotation) or section
        return list(section.model_fields)


def _settings_class(annotation: Any) -> type[Settings] | None:
    """The settings class inside an annotation such as `list[Part] | None`."""
    if not get_args(annotation):
        return annotation if isinstance(annotation, type) and issubclass(annotation, Settings) else None
    return next(filter(None, map(_settings_class, get_args(annotation))), None)


def overridden(values: Mapping[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """A copy of `values` after each `dotted.key=TOML value`. A bare word is a string: shells eat quotes."""
    result = deepcopy(dict(values))
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise LexitagError(f"--set {assignment}: write key=value, as in search.generations=2.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        *sections, name = key.split(".")
        table = result
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise LexitagError(f"--set {assignment}: {section} is a value, not a section.")
        table[name] = value
    return result


def assignments_of(values: Mapping[str, Any]) -> list[str]:
    """Write settings as the `section.key=TOML value` that `overridden` reads."""
    flat = (
        (f"{section}.{key}", each)
        for section, own in values.items()
        if isinstance(own, Mapping)
        for key, each in own.items()
    )
    plain = ((key, value) for key, value in values.items() if not isinstance(value, Mapping))
    return [f"{key}={toml_value(value)}" for key, value in (*plain, *flat) if value is not None]


def toml_value(value: Any) -> str:
    """A value of JSON's types, as TOML writes it on one line."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{toml_value(key)} = {toml_value(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def merged(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `values` updated with `changes`, section by section. The keys of `changes` may be dotted."""
    if not isinstance(changes, Mapping):
        raise LexitagError('the settings are a dictionary, as in {"crf.epochs": 5}.')
    result = dict(values)
    for key, value in changes.items():
        for name in reversed(str(key).split(".")):
            value = {name: value}
        result = _merge_values(result, value)
    return result


def _merge_values(old: Any, new: Any) -> Any:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{key: _merge_values(old.get(key), value) for key, value in new.items()}}
    return new
