import os
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.errors import LexitagError

_PENALTIES = {"CRF": 2, "CRF-L2": 2, "CRF-L1": 1}


def command(
    template: Annotated[Path, Argument(metavar="TEMPLATE")],
    train: Annotated[Path, Argument(metavar="TRAIN")],
    model: options.ModelFolder,
    *,
    cost: Annotated[float, Option("-c", "--cost", help="C. Larger fits the training file more closely.")] = 1.0,
    freq: Annotated[int, Option("-f", "--freq", min=0, help="Use attributes that occur at least this often.")] = 1,
    eta: Annotated[float, Option("-e", "--eta", help="Stop at three relative changes below this in a row.")] = 1e-4,
    maxiter: Annotated[int, Option("-m", "--maxiter", min=1, help="The most iterations.")] = 100_000,
    thread: Annotated[int, Option("-p", "--thread", min=0, max=1024, help="Threads; 0 is one a core.")] = 0,
    algorithm: Annotated[str, Option("-a", "--algorithm", help="CRF-L2 or CRF-L1.")] = "CRF-L2",
    textmodel: Annotated[bool, Option("-t", "--textmodel", hidden=True)] = False,
    convert: Annotated[bool, Option("-C", "--convert", hidden=True)] = False,
    shrinking: Annotated[int | None, Option("-H", "--shrinking-size", hidden=True)] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train as CRF++'s crf_learn does, with its arguments."""
    import numpy as np

    from lexitag.classic.crfpp.macros import read_lines
    from lexitag.classic.crfpp.training import Learner, read_training
    from lexitag.data.text.tokeniser import Tokeniser
    from lexitag.storage.model_folder import check_replaceable
    from lexitag.tagger.crf.likelihood import Solution, error_rates
    from lexitag.tagger.model import Model

    for name, given in {
        "-t (a text model)": textmodel,
        "-C (converting one)": convert,
        "-H (for MIRA)": shrinking,
    }.items():
        if given:
            raise LexitagError(f"{name} is not supported.")
    if algorithm.upper() not in _PENALTIES:
        raise LexitagError(f"-a {algorithm} is not supported. Choose CRF-L2 or CRF-L1.")
    if not (0 < cost < np.inf and eta > 0):
        raise LexitagError("-c and -e take numbers above 0.")
    check_replaceable(model)
    started, threads, data = time.monotonic(), thread or os.cpu_count() or 1, read_training(train, encoding)
    learner = Learner(read_lines(template, data.column_count + 1), data, freq)
    counts = {
        "Number of sentences": len(data.sentences),
        "Number of features": learner.weight_count,
        "Number of thread(s)": threads,
    }
    for name, value in (counts | {"Freq": freq, "eta": f"{eta:.5f}", "C": f"{cost:.5f}"}).items():
        print(f"{name + ':':<21}{value}")
    l1, l2 = (1 / cost, 0.0) if _PENALTIES[algorithm.upper()] == 1 else (0.0, 0.5 / cost)
    objectives: list[float] = []

    def watch(iteration: int, solution: Solution) -> None:
        change = abs(objectives[-1] - solution.objective) / objectives[-1] if objectives else 1.0
        objectives.append(solution.objective)
        active = (
            np.count_nonzero(solution.weights) + np.count_nonzero(solution.link_weights) if l1 else learner.weight_count
        )
        tokens, sentences = error_rates(learner.problem, solution)
        print(
            f"iter={iteration} terr={tokens:.5f} serr={sentences:.5f} act={active} obj={solution.objective:.5f} "
            f"diff={change:.5f}"
        )

    tagger = learner.train(l1, l2, maxiter - 1, eta, threads, watch)
    Model.trained(tagger, data, Tokeniser.learn(data.sentences)).save(model)
    print(f"\nDone!{time.monotonic() - started:.2f} s\n")
