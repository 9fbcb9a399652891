"""What to do next about a teacher: take one, teach more, or check what it taught."""

from lexitag.progress import duration
from lexitag.review.advice import Advice, Step
from lexitag.teacher.settings import RECOMMENDED_ENCODER
from lexitag.teacher.student import Comparison

_DOUBLING_SHARES = (0.08, 0.17)
"""The least and most of the gap to the teacher that twice the taught tokens closed, as docs/teachers.md measures."""
_TEACHER_SHARES = (0.04, 0.22)
"""The least and most of the error, 1 - F1, that a fine-tuned teacher removed there."""
_LEAST_GAP = 0.005


def with_teacher_steps(advice: Advice, comparison: Comparison | None) -> list[Step]:
    """The advice's own steps and those about teaching, which go before the first that promises less."""
    steps = advice.steps()
    if not (new := _more_teaching(advice, comparison) if comparison else _first_teacher(advice)):
        return steps
    lesser = (
        n
        for n, each in enumerate(steps)
        if each.name not in ("check", "overlap") and sum(each.gain or ()) < sum(new.gain or ())
    )
    steps.insert(next(lesser, len(steps)), new)
    return steps


def _first_teacher(advice: Advice) -> Step | None:
    settings, error = advice.settings, 1 - advice.scores.f1
    if settings.model.kind != "crf" or advice.splits.train.column_count or advice.splits.measure != "F1" or not error:
        return None
    reason = (
        "A transformer is fine-tuned on your labels and labels raw text. The small model learns from that, and keeps "
        "its speed. The range is what it gave on other corpora. It needs lexitag[teacher], and up to an hour."
    )
    command = advice.commands.with_teacher(RECOMMENDED_ENCODER, bool(advice.raw_paths))
    return Step(
        "teacher", "Learn from a teacher", reason, command, (_TEACHER_SHARES[0] * error, _TEACHER_SHARES[1] * error)
    )


def _more_teaching(advice: Advice, comparison: Comparison) -> Step | None:
    """Without checked labels the teacher's own score is taken as 100, so the gain is one in agreement."""
    teacher, student = comparison.teacher, comparison.student
    gap = (1.0 if teacher.f1 is None else teacher.f1) - (student.f1 or 0)
    budget = getattr(advice.settings, "teacher", None)
    if gap < _LEAST_GAP or not teacher.speed or not budget or comparison.tokens < 0.9 * budget.tokens:
        return None
    reason = (
        f"After {comparison.tokens:,} taught tokens the student is {100 * gap:.1f} points of {advice.splits.measure} "
        f"behind its teacher. As many again take the teacher {duration(comparison.tokens / teacher.speed)} of one core."
    )
    command = advice.commands.with_setting("teacher.tokens", 2 * budget.tokens)
    gain = _DOUBLING_SHARES[0] * gap, _DOUBLING_SHARES[1] * gap
    return Step("teach_more", "Teach twice as much", reason, command, gain, advice.splits.measure)
