"""One training on one core: a candidate of the search, and CRF++'s objective to convergence."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pycrfsuite

from benchmarks.speed import crfsuite
from benchmarks.speed.ratio import Ratio, timed
from lexitag.classic.crfpp.macros import read_lines
from lexitag.classic.crfpp.training import Learner, read_training
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import spans_of
from lexitag.search.evaluator import Evaluator, Trial
from lexitag.search.settings import SearchSettings
from lexitag.tagger.crf.likelihood import solutions
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import EncodedDataset
from lexitag.tagger.features.pool import Pool
from lexitag.training.designs import Design


def online(data: Path) -> Iterator[Ratio]:
    for name in ("bn/news", "de/germeval"):
        train, test = (read_labelled(data / name / f"{split}.conll.gz") for split in ("train", "test"))
        encoded = EncodedDataset.of(train, Pool.of(train).only(crfsuite.TEMPLATES))
        held_out, gold = encoded.encode(test), sum(len(spans_of(labels)) for labels in test.labels)
        trial = Trial("crf", Design(tuple(range(len(crfsuite.TEMPLATES)))))
        for epochs, peers in ((SearchSettings().epochs, ("lbfgs", "ap")), (CrfSettings().epochs, ("lbfgs",))):
            bench = Evaluator(
                encoded.examples, held_out, encoded.encoder.layout, encoded.states, CrfSettings(epochs=epochs), 0
            )
            seconds, (correct, predicted) = timed(lambda bench=bench, trial=trial: bench.counts(trial), repeats=3)
            for algorithm in peers:
                peer = crfsuite.trained(data / name, algorithm)
                yield Ratio(
                    f"train and score {name}, {epochs} epochs",
                    {"lbfgs": "CRFsuite, 100 L-BFGS iterations", "ap": "CRFsuite, 5 perceptron epochs"}[algorithm],
                    seconds,
                    peer.training_seconds + peer.scoring_seconds,
                    f"F1 {200 * correct / (predicted + gold):.1f} against {peer.f1:.1f}",
                )


def batch(data: Path) -> Iterator[Ratio]:
    """CRFsuite stops by CRF++'s rule as nearly as it can. We stop on reaching its objective."""
    train = read_training(data / "en/chunk/thesis-train-2.conll")
    problem = Learner(read_lines(data / "en/chunk/thesis-2.template", 2), train).problem
    options = {
        "c2": 0.5,
        "delta": 3e-4,
        "period": 3,
        "feature.possible_states": True,
        "feature.possible_transitions": True,
    }
    trainer = pycrfsuite.Trainer("lbfgs", options, verbose=False)
    for start, end in pairwise(problem.bounds):
        trainer.append(problem.attributes[start:end].astype(str).tolist(), problem.gold[start:end].astype(str).tolist())
    peer_seconds, _ = timed(lambda: trainer.train(""))
    theirs = trainer.logparser.last_iteration["loss"]
    seconds, ours = timed(
        lambda: next(each for each in solutions(problem, 0, 0.5, 1000, 0) if each.objective <= theirs), 2
    )
    beside = f"objective {ours.objective:.1f} against {theirs:.1f}"
    yield Ratio("crf-learn's training on chunking set II", "CRFsuite, dense weights", seconds, peer_seconds, beside)
