"""The report's plots, each returned as a data URI. They hold only numbers, never a user's text."""

import base64
import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from lexitag.building.student import Teaching
from lexitag.evaluation.breakdowns import Confidence
from lexitag.report.data import Front
from lexitag.training.budgets import Tradeoff


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(5.2, 3.3), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _image(axes: Axes) -> str:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)
    picture = io.BytesIO()
    axes.figure.canvas.print_figure(picture, format="png", dpi=150)
    return f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"


def learning_curves(curve: Sequence[tuple[int, float, float | None]]) -> str:
    axes = _axes("labelled tokens", "dev F1")
    tokens, plain, rich = zip(*curve, strict=True)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if None not in rich:
        axes.plot(tokens, [100 * f1 for f1 in rich], "o-", label="with raw text")
    axes.plot(tokens, [100 * f1 for f1 in plain], "s--", label="without")
    return _image(axes)


def front(found: Front) -> str:
    axes = _axes("templates", "F1 in the search")
    axes.plot(
        [size for size, _ in found.cloud], [100 * f1 for _, f1 in found.cloud], ".", color="0.8", label="candidates"
    )
    for label, style in (("front", "o"), ("chosen", "r*")):
        members = [each for each in found.members if each["place" if label == "front" else "chosen"]]
        sizes, scores = [len(each["templates"]) for each in members], [100 * each["f1"] for each in members]
        axes.plot(sizes, scores, style, label=label, markersize=4 if label == "front" else 12)
    return _image(axes)


def budgets(options: Sequence[Tradeoff], cost: str, measure: str, teacher: tuple[float, float] | None = None) -> str:
    """Plot F1 against `speed` or `megabytes`. A line joins the models that a budget on that cost could pick."""
    axes = _axes({"speed": "search.min_speed", "megabytes": "search.max_size_mb"}[cost], f"{measure} in tuning")
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if teacher else (1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    picked: list[tuple[float, float]] = []
    for each in sorted(options, key=lambda each: (-each.speed if cost == "speed" else each.megabytes, -each.f1)):
        if not picked or 100 * each.f1 > picked[-1][1]:
            picked.append((getattr(each, cost), 100 * each.f1))
    axes.plot(*zip(*picked, strict=True), "-", color="0.7")
    for place, point in enumerate(picked):
        shift = (0, -11 if place % 2 else 5)
        axes.annotate(f"{point[0]:g}", point, xytext=shift, textcoords="offset points", ha="center", fontsize=7)
    groups = {
        ("linear", "o", 4): [each for each in options if not each.width],
        ("with the network", "s", 4): [each for each in options if each.width],
        ("chosen", "r*", 12): [each for each in options if each.chosen],
    }
    for (label, style, size), own in groups.items():
        if own:
            axes.plot(
                [getattr(each, cost) for each in own], [100 * each.f1 for each in own], style, label=label, ms=size
            )
    if teacher:
        axes.plot(teacher[0], 100 * teacher[1], "kD", label="teacher", ms=6)
    return _image(axes)


def on_call(teaching: Teaching, teacher: float | None) -> str:
    axes = _axes("share of the teacher's cost", f"dev {teaching.measure}")
    shares, scores = zip(*teaching.on_call, strict=True)
    axes.plot(shares, [100 * each for each in scores], "o-", label="student, with the teacher on call")
    if teacher is not None:
        axes.plot(1, 100 * teacher, "kD", label="teacher alone")
    return _image(axes)


def hypervolume(found: Front) -> str:
    axes = _axes("generation", "hypervolume")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.plot([step.generation for step in found.history], [step.hypervolume for step in found.history], ".-")
    return _image(axes)


def trade_off(confidence: Confidence) -> str:
    axes = _axes("--min-confidence", "dev score")
    for measure, style in (("precision", "-"), ("recall", "--"), ("f1", ":")):
        scores = [100 * getattr(counts, measure) for _, counts in confidence.curve]
        axes.plot([least for least, _ in confidence.curve], scores, style, label=measure.capitalize())
    return _image(axes)


def calibration(confidence: Confidence) -> str:
    axes = _axes("confidence", "share that is right")
    axes.plot([0, 1], [0, 1], color="0.8")
    axes.plot([said for said, _, _ in confidence.bins], [right for _, right, _ in confidence.bins], "o-")
    return _image(axes)
