"""What is known of how good a model is, in the few lines that end `run` and `train` and open the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from lexitag.evaluation.estimating import Estimate
from lexitag.evaluation.judging import FEWEST_EXAMPLES, Findings, Jury, Score
from lexitag.tagger.model import Model


class Change(NamedTuple):
    """The change in F1 since an earlier model, on checked sentences that taught neither."""

    since: int
    """That model's number."""
    gain: Estimate

    def __str__(self) -> str:
        low, high = (100 * end for end in self.gain.interval)
        verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better or worse"
        figures = f"{100 * self.gain.value:+.1f} points (95% interval {low:+.1f} to {high:+.1f})"
        return f"Since model {self.since}: {figures}, so it is {verdict}."

    def to_values(self) -> dict[str, Any]:
        interval = [round(end, 4) for end in self.gain.interval]
        return {"since": self.since, "f1": round(self.gain.value, 4), "interval": interval}


@dataclass(frozen=True)
class Verdict:
    """One model before one jury."""

    jury: Jury
    model: Model
    change: Change | None = None

    @cached_property
    def findings(self) -> Findings:
        return self.jury.findings(self.model)

    @cached_property
    def score(self) -> Score:
        return self.jury.score(self.findings)

    @cached_property
    def by_type(self) -> dict[str, Score]:
        return self.jury.scores_by_type(self.findings)

    @cached_property
    def teacher(self) -> Score | None:
        """The teacher's F1 on the same sentences."""
        return self.jury.teacher_score() if self.jury.opinions else None

    @property
    def teacher_gap(self) -> float | None:
        """How far the model is behind its teacher, if checked sentences show that."""
        return self.teacher.f1 - self.score.f1 if self.teacher else None

    def lines(self, name: str) -> list[str]:
        """`name` is what the sentences are called, such as dev."""
        lines = [f"{name} {self.score}"]
        if self.change:
            lines.append(str(self.change))
        if self.teacher:
            lines.append(f"The teacher's F1 on those sentences is {100 * self.teacher.f1:.1f}.")
        rare = [label for label, score in self.by_type.items() if score.examples < FEWEST_EXAMPLES]
        if rare and self.jury.reserved:
            lines.append(f"Too few examples have been checked to score {', '.join(rare)}.")
        return lines

    def to_values(self) -> dict[str, Any]:
        """The score as `run --json` gives it."""
        values = self.score.to_values()
        if self.change:
            values["change"] = self.change.to_values()
        if self.teacher:
            values["teacher_f1"] = round(self.teacher.f1, 4)
        return values
