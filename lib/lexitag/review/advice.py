"""What to do next: at most three steps, each with a command that runs as it is printed. None forecasts a gain."""

import shlex
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import chain, islice
from typing import NamedTuple

from lexitag.data.formats.reading import ReadOptions
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import Scheme
from lexitag.evaluation.judging import Score
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.review.consistency import conflicts
from lexitag.review.verdict import Verdict
from lexitag.training.plan import Plan, entity_count

_MOST_STEPS = 3
_MOST_OVERLAP = 0.02
_SHORTEST_REPEAT = 5
"""Shorter sentences recur in any text."""
_MOST_EXCEPTIONS = 0.01
_LEAST_GAP = 0.01


class Step(NamedTuple):
    name: str
    """For programs: overlap, check, project, teach_more, conflicts, mistakes, teacher or pretrained."""
    title: str
    reason: str
    command: str


class Commands(NamedTuple):
    """What the advised commands are made of."""

    again: Sequence[str]
    """The arguments that made this model."""
    model: str
    train: Sequence[str] = ()
    dev: Sequence[str] = ()
    test: Sequence[str] = ()
    project: str | None = None
    """The project file, if it has a corpus whose sentences can be checked."""
    reading: ReadOptions = ReadOptions()
    """How the first training file is read."""
    as_project: Sequence[str] = ()
    """For a model that `lexitag train` made from raw text: the arguments of `lexitag run` that build it on Spark."""

    def with_setting(self, key: str, value: object) -> str:
        return _line(*self.again, "--set", f"{key}={value}")

    def reading_flags(self) -> list[str]:
        """The flags of `reading` that differ from the defaults."""
        own = self.reading
        names = "format", "encoding", "token_column", "label_column"
        given = (name for name in names if getattr(own, name) != getattr(ReadOptions(), name))
        flags = [word for name in given for word in (f"--{name.replace('_', '-')}", getattr(own, name))]
        flags += [word for old, new in own.label_map.items() for word in ("--map", f"{old}={new}")]
        return [*flags, "--whole-records"] if own.whole_records else flags


def next_steps(plan: Plan, verdict: Verdict | None, can_teach_more: bool, commands: Commands) -> list[Step]:
    """First what makes the score true, and then what makes the model better."""
    score = verdict.score if verdict else None
    teacher_gap = verdict.teacher_gap if verdict and can_teach_more else None
    steps = chain(
        _overlap(plan, commands),
        _check(plan, score, commands),
        _teach_more(plan, score, teacher_gap, commands),
        _conflicts(plan, commands),
        _mistakes(score, commands),
        _borrow(plan, commands),
    )
    return list(islice(steps, _MOST_STEPS))


def _overlap(plan: Plan, commands: Commands) -> Iterator[Step]:
    """Of the test set, only the words are read."""
    if not commands.train:
        return
    trained = {text_key(each.tokens) for each in plan.train.sentences if len(each) >= _SHORTEST_REPEAT}
    for name, data, files in (("dev", plan.dev, commands.dev), ("test", plan.test, commands.test)):
        count = sum(text_key(each.tokens) in trained for each in data.sentences)
        if files and count > _MOST_OVERLAP * len(data.sentences):
            reason = f"Train holds {count:,} of the {len(data.sentences):,} {name} sentences, which flatters scores."
            apart = "--skip", files[0], "-o", "train-apart.conll"
            command = _line("convert", commands.train[0], *commands.reading_flags(), *apart)
            yield Step("overlap", f"Keep {name} and train apart", reason, command)


def _check(plan: Plan, score: Score | None, commands: Commands) -> Iterator[Step]:
    is_known = score and score.measure == "F1"
    if commands.as_project:
        reason = "Spark then learns a lexicon from the raw text, and `lexitag check` can tell how good the model is."
        yield Step("project", "Build it as a project", reason, _line("run", *commands.as_project))
    if not commands.project or (plan.data.sentences and plan.data.scheme is Scheme.PLAIN) or plan.data.column_count:
        return
    command = _line("check", commands.project)
    if not is_known:
        reason = "Nobody has checked any label, so it is not known how often the model is right. Then run again."
        yield Step("check", "Check 100 sentences", reason, command)
    else:
        reason = "It offers the sentences that the model has most to learn from. Then run again."
        yield Step("check", "Correct some sentences", reason, command)


def _teach_more(plan: Plan, score: Score | None, gap: float | None, commands: Commands) -> Iterator[Step]:
    if score and gap and gap >= _LEAST_GAP and (teacher := getattr(plan.settings, "teacher", None)):
        reason = (
            f"The model is {100 * gap:.1f} points of {score.measure} behind its teacher, which has more text to label."
        )
        yield Step(
            "teach_more", "Teach twice as much", reason, commands.with_setting("teacher.tokens", 2 * teacher.tokens)
        )


def _conflicts(plan: Plan, commands: Commands) -> Iterator[Step]:
    if not commands.train or plan.train.scheme is Scheme.PLAIN:
        return
    found = conflicts(plan.train)
    if sum(each.exceptions for each in found) > max(_MOST_EXCEPTIONS * entity_count(plan.train), 2):
        reason = f"Train labels {len(found):,} phrases in two ways. Some may be right."
        yield Step(
            "conflicts",
            "Look for slips in the labels",
            reason,
            _line("audit", commands.train[0], *commands.reading_flags()),
        )


def _mistakes(score: Score | None, commands: Commands) -> Iterator[Step]:
    if commands.dev and score and score.f1 < 1:
        reason = "The page lists what is missed or wrong on the dev file, the commonest first."
        command = _line(
            "evaluate", commands.model, commands.dev[0], *commands.reading_flags(), "--errors", "mistakes.html"
        )
        yield Step("mistakes", "Look at the mistakes", reason, command)


def _borrow(plan: Plan, commands: Commands) -> Iterator[Step]:
    """Ways to bring in what a pretrained model knows."""
    settings = plan.settings
    teacher = getattr(settings, "teacher", None)
    can_be_taught = commands.project and plan.has_training_file and not plan.train.column_count and find_spec("torch")
    is_plain_crf = settings.model.kind == "crf" and settings.crf.engine == "compiled"
    has_ensemble = getattr(getattr(settings, "ensemble", None), "crfs", 0)
    if can_be_taught and is_plain_crf and teacher and not teacher.is_set and not has_ensemble:
        reason = "A transformer is fine-tuned on your labels, and labels raw text. It takes up to an hour."
        yield Step("teacher", "Learn from a teacher", reason, commands.with_setting("teacher.model", RECOMMENDED))
    inherits = getattr(settings, "inherits_vectors", False)
    if settings.kind.takes("pretrained") and not settings.vectors.pretrained and not inherits:
        reason = "They describe words that training never saw. This downloads 1 GB."
        yield Step(
            "pretrained", "Try pretrained vectors", reason, commands.with_setting("vectors.pretrained", RECOMMENDED)
        )


def _line(*arguments: str) -> str:
    return shlex.join(["lexitag", *arguments])
