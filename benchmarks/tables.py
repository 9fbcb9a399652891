"""What the benchmarks share: where the corpora are, and printing a table."""

import argparse
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, a row at a time. Floats get two decimals."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


def run_parts(description: str | None, parts: Mapping[str, Callable[[Path], None]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of corpora")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    if unknown := set(arguments.parts).difference(parts):
        parser.error(f"there is no part {min(unknown)}")
    logging.getLogger("lexitag").setLevel(logging.ERROR)
    for name in arguments.parts or parts:
        parts[name](arguments.data.resolve())
