"""A teacher that takes next to no time to import or to run: the default Bengali model of the speed benchmarks."""

from functools import cache
from pathlib import Path

import lexitag


def find(texts: list[str]) -> list[list[tuple[int, int, str]]]:
    return [[(each.start, each.end, each.label) for each in own] for own in _model().iter_entities(texts)]


@cache
def _model() -> lexitag.Model:
    return lexitag.load(Path(__file__).parents[1] / "work/bengali-default")
