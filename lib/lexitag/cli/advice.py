"""The few lines that end `run` and `train`."""

import sys
from collections.abc import Sequence

from lexitag.cli.safeguards import escaped
from lexitag.review.advice import Step


def print_advice(steps: Sequence[Step]) -> None:
    """Print the steps to standard error, so that standard output holds only results."""
    lines = ["", "What to do next:"] if steps else []
    for number, step in enumerate(steps, 1):
        lines += [f"{number}. {step.title}. {step.reason}", f"     {step.command}"]
    sys.stdout.flush()
    sys.stderr.writelines(escaped(line) + "\n" for line in lines)
