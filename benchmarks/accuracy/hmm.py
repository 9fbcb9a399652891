"""The HMM kinds, beside the figures of their papers."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from lexitag.classic.hmm.corpus import LocalCorpus
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.folds import folds_of
from lexitag.evaluation.muc import muc_counts
from lexitag.evaluation.predicting import evaluate
from lexitag.evaluation.scores import score
from lexitag.tagger.model import Model
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan
from lexitag.training.settings import Training


def trained(kind: str, data: Dataset | None = None, raw: list | None = None, seed: int = 0, **settings) -> Model:
    chosen = Training.parse({"model": {"kind": kind}, "hmm": settings, "seed": seed})
    corpus = LocalCorpus(lambda: raw) if raw else None
    return fit_model(Plan.of(chosen, data or Dataset([], Scheme.PLAIN)), raw=corpus)


def words_of(*sets: Dataset) -> list:
    return [sentence.tokens for data in sets for sentence in data.sentences]


def names(data: Path) -> None:
    train, test, ieer = (
        read_labelled(data / f"en/ner/{name}.conll.gz") for name in ("worldwide-train", "worldwide-test", "ieer")
    )
    folds = folds_of(ieer, 5)
    parts = [(ieer.subset(np.flatnonzero(folds != k)), ieer.subset(np.flatnonzero(folds == k))) for k in range(5)]
    rows = []
    for name, pairs in {"worldwide, test": [(train, test)], "ieer, 5 folds": parts}.items():
        gold = [labels for _, held in pairs for labels in held.labels]
        found = [labels for rest, held in pairs for labels in trained("identifinder", rest).predict(held.sentences)]
        scores = score(gold, found, Scheme.IOB2)
        rows.append(
            [name, 100 * scores.precision, 100 * scores.recall, 100 * scores.f1, 100 * muc_counts(gold, found).f1]
        )
    rows += [
        [f"ieer, {name}", 100 * each.precision, 100 * each.recall, 100 * each.f1, ""]
        for name, each in scores.by_type.items()
    ]
    print_table("identifinder", ["Data", "P", "R", "F1", "MUC F1"], rows)


def parts_of_speech(data: Path) -> None:
    train, dev, test = (read_labelled(data / f"en/pos/{name}.conll.gz") for name in ("train", "dev", "test"))
    arms = [
        ("commonest tag", "hmm", True, 92.19),
        ("hmm", "hmm", False, 95.87),
        ("contextual-hmm", "contextual-hmm", False, 96.59),
    ]
    rows = (
        [name, 100 * evaluate(trained(kind, train, baseline=plain), test).accuracy, paper]
        for name, kind, plain, paper in arms
    )
    print_table("From labels: accuracy on en/pos", ["Model", "Ours", "Paper"], rows)
    for title, parts in {"the whole treebank": (train, dev, test), "the training part": (train,)}.items():
        rows = _from_dictionary(parts, words_of(train), test)
        print_table(f"From a dictionary of {title}: accuracy on en/pos", ["Model", "Unfiltered", "Filtered"], rows)


def _from_dictionary(parts: tuple[Dataset, ...], raw: list, test: Dataset) -> Iterator[list]:
    """The paper's dictionary is of the whole treebank, so that no test word is unknown."""
    arms = {
        "hmm, as Merialdo's": ("hmm", {"staged": False, "unambiguous_start": False}),
        "hmm": ("hmm", {}),
        "contextual-hmm": ("contextual-hmm", {}),
        "contextual-hmm with classes": ("contextual-hmm", {"word_classes": True}),
        "kupiec": ("kupiec", {}),
        "utbl": ("utbl", {}),
    }
    pairs = (pair for part in parts for each in part.sentences for pair in zip(each.tokens, each.labels, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        dictionary = Path(scratch, "dictionary")
        dictionary.write_text("".join(f"{word}\t{tag}\n" for word, tag in pairs), encoding="utf-8")
        for name, (kind, settings) in arms.items():
            models = (
                trained(kind, None, raw, dictionary=dictionary, **settings, **cut)
                for cut in ({"least_tag_share": 0}, {})
            )
            yield [name, *(100 * evaluate(model, test).accuracy for model in models)]
