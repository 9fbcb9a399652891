"""The stored form of a model or a lexicon, and the checks that guard reading it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


@dataclass
class StateDict:
    """JSON values, and arrays by name.

    Its readers raise KeyError, TypeError or ValueError at an entry that is missing or does not fit;
    `lexitag.load` reports those as a damaged model.
    """

    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)

    def array(
        self, name: str, dtype: DTypeLike, shape: tuple[int | None, ...], within: tuple[int, int] | None = None
    ) -> NDArray[Any]:
        """Return an array after checking its type, its shape (None is any length) and the half-open range `within`."""
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, array.shape, strict=True)
        )
        if array.dtype != dtype or not fits:
            raise ValueError(f"{name} has the wrong type or shape")
        if within is not None and array.size and not within[0] <= array.min() <= array.max() < within[1]:
            raise ValueError(f"{name} holds values out of range")
        return array

    def names(self, name: str) -> list[str]:
        """Return a value after checking that it is a non-empty list of non-empty strings."""
        names = self.values[name]
        if not isinstance(names, list) or not names or not all(isinstance(each, str) and each for each in names):
            raise ValueError(f"{name} is not a list of names")
        return names

    def put_strings(self, name: str, strings: Iterable[str]) -> None:
        """Store many strings that hold no line feed."""
        self.arrays[name] = np.frombuffer("".join(f"{string}\n" for string in strings).encode(), np.uint8)

    def strings(self, name: str) -> list[str]:
        return self.array(name, np.uint8, (None,)).tobytes().decode().split("\n")[:-1]

    def put_nested(self, name: str, stored: "StateDict") -> None:
        self.values[name] = stored.values
        self.arrays.update({f"{name}.{key}": array for key, array in stored.arrays.items()})

    def nested(self, name: str) -> "StateDict":
        prefix = f"{name}."
        arrays = {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}
        return StateDict(self.values[name], arrays)
