"""python-crfsuite as a peer, on 42 spelling templates."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pycrfsuite

from benchmarks.speed.ratio import timed
from lexitag.data.formats.labelled import read_labelled
from lexitag.evaluation.scores import score
from lexitag.tagger.features.templates import Template

COLUMNS = [
    "0",
    "long",
    "digits",
    "capital",
    *(f"{side}{length}" for side in ("prefix", "suffix") for length in range(1, 6)),
]
TEMPLATES = [Template.parse(f"%x[{row},{column}]") for row in (-1, 0, 1) for column in COLUMNS]
_NAMES = [[f"{row}{column}=" for column in range(len(COLUMNS))] for row in "lcr"]
_ALGORITHMS = {"lbfgs": {"c2": 0.5, "max_iterations": 100}, "ap": {"max_iterations": 5}}


def attributes(tokens: Sequence[str]) -> list[list[str]]:
    """The values of TEMPLATES. Each word's are worked out once in a sentence."""
    rows = [["_"] * len(COLUMNS)]
    for word in tokens:
        lower, flags = word.lower(), ["01"[flag] for flag in (len(word) > 5, word.isdecimal(), word[0].isupper())]
        prefixes = [lower[:length] if len(lower) >= length else "" for length in range(1, 6)]
        rows.append(
            [word, *flags, *prefixes, *(lower[-length:] if len(lower) >= length else "" for length in range(1, 6))]
        )
    rows.append(rows[0])
    return [
        [
            name + value
            for names, row in zip(_NAMES, rows[place : place + 3], strict=True)
            for name, value in zip(names, row, strict=True)
        ]
        for place in range(len(tokens))
    ]


class Peer(NamedTuple):
    training_seconds: float
    scoring_seconds: float
    f1: float
    model: bytes


@cache
def trained(folder: Path, algorithm: str = "lbfgs") -> Peer:
    """Neither time includes working out or loading the attributes."""
    train, test = (read_labelled(folder / f"{name}.conll.gz") for name in ("train", "test"))
    trainer = pycrfsuite.Trainer(algorithm, _ALGORITHMS[algorithm], verbose=False)
    for sentence in train.sentences:
        trainer.append(attributes(sentence.tokens), sentence.labels)
    items = [pycrfsuite.ItemSequence(attributes(sentence.tokens)) for sentence in test.sentences]
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "model")
        training, _ = timed(lambda: trainer.train(str(file)))
        with pycrfsuite.Tagger().open(str(file)) as tagger:
            scoring, predicted = timed(lambda: list(map(tagger.tag, items)))
        return Peer(training, scoring, 100 * score(test.labels, predicted, test.scheme).f1, file.read_bytes())
