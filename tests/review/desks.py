"""Checking without a project. Run as a module, it is `lexitag check` on the sample below: MODEL FOLDER OPTIONS."""

import signal
import sys
from pathlib import Path

import lexitag
from lexitag.cli.commands import check
from lexitag.cli.main import main
from lexitag.data.raw_sample import Sample
from lexitag.data.splits import no_labels
from lexitag.data.tasks import Task
from lexitag.review.checking import Checking
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from tests import samples


def sample(reserved=40, candidates=10):
    texts = list(dict.fromkeys(" ".join(each.tokens) for each in samples.sentences(2 * (reserved + candidates), 5)))
    judging = [Task(text, f"kept-{number}", role="judge") for number, text in enumerate(texts[:reserved])]
    return Sample(judging, [Task(text, "other") for text in texts[reserved : reserved + candidates]])


def checking(model, folder, tasks=None, opinions=None, judging=30, **corrections):
    plan = Plan(Training(), no_labels())
    return Checking(folder, lexitag.load(model, **corrections), plan, tasks or sample(), opinions or {}, judging)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with Ctrl-C ignored
    check._checking = lambda *_: checking(sys.argv[1], Path(sys.argv[2]))
    main(["check", "project.toml", *sys.argv[3:]])
