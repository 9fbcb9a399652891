"""The few lines that end `run` and `train`."""

import sys
from collections.abc import Sequence

from lexitag.cli.safeguards import escaped
from lexitag.review.advice import Step
from lexitag.teacher.student import Comparison

_MOST_STEPS = 4


def print_advice(steps: Sequence[Step]) -> None:
    """Print the steps to standard error, so that standard output holds only results."""
    lines = ["", "What to do next:"] if steps else []
    for number, step in enumerate(steps[:_MOST_STEPS], 1):
        lines += [f"{number}. {step.heading}. {step.reason}", f"     {step.command}"]
    if rest := steps[_MOST_STEPS:]:
        lines.append(f"Also: {'; '.join(step.title[0].lower() + step.title[1:] for step in rest)}.")
    sys.stdout.flush()
    sys.stderr.writelines(escaped(line) + "\n" for line in lines)


def print_comparison(comparison: Comparison, measure: str) -> None:
    """The teacher, the student and the model without a teacher side by side, to standard error."""

    def shown(value: float | None, places: int) -> str:
        return "" if value is None else f"{value:,.{places}f}"

    rows = [("", f"dev {measure}", "tokens a second", "MB", "hours a billion")]
    rows += [
        (
            each.name,
            shown(each.f1 and 100 * each.f1, 2),
            shown(each.speed, 0),
            shown(each.megabytes, 0),
            shown(each.hours, 1),
        )
        for each in comparison.rows
    ]
    lines = ["", *(f"{name:18}" + "".join(f"{cell:>17}" for cell in cells) for name, *cells in rows)]
    lines += ["The student is no better than the model without a teacher, so it is not used."] * (
        not comparison.student_is_used
    )
    sys.stdout.flush()
    sys.stderr.writelines(line + "\n" for line in lines)
