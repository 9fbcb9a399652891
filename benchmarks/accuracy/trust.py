"""Labels of differing trust: files that label different types, and noisy model-labelled ones. It uses no raw text."""

import random
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.label_sources import types_in, with_source
from lexitag.data.splits import Splits, joined, no_labels
from lexitag.data.text.labels import Span, labels_of, spans_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate
from lexitag.training.inputs import Inputs
from lexitag.training.settings import Training
from lexitag.training.train import train_model

SETS = {"de/germeval": "de/germeval/{}.conll.gz", "en/ner": "en/ner/worldwide-{}.conll.gz"}
PEOPLE = ("PER", "Person")


def read(data: Path, name: str) -> list[Dataset]:
    return [read_labelled(data / SETS[name].format(split), quiet=True) for split in ("train", "dev", "test")]


def relabelled(data: Dataset, name: str, change) -> Dataset:
    """`change` gives each entity's new span, or None."""
    sentences = [
        replace(s, labels=labels_of(filter(None, map(change, spans_of(s.labels))), len(s))) for s in data.sentences
    ]
    return with_source(replace(data, sentences=sentences), name=name)


def f1_of(splits: Splits, test: Dataset, network: bool) -> float:
    return 100 * evaluate(train_model(Inputs(Training.parse({"network": {"enabled": network}}), splits)).model, test).f1


def halves(network: bool, data: Path) -> None:
    def row(name: str) -> list:
        train, dev, test = read(data, name)
        middle = len(train.sentences) // 2
        first, second = train.subset(range(middle)), train.subset(range(middle, len(train.sentences)))
        both = joined(
            relabelled(first, "people", lambda span: span if span.label in PEOPLE else None),
            relabelled(second, "the rest", lambda span: span if span.label not in PEOPLE else None),
        )
        arms = Splits(first, dev), Splits(both, dev), Splits(both, dev).with_model_labelled(no_labels())
        return [name, *(f1_of(each, test, network) for each in arms)]

    header = ["Data", "One half, fully labelled", "Both, each O denying all types", "Both, with their types inferred"]
    print_table("Test F1 from one half labelled for PER and one for all else", header, map(row, SETS))


def noisy(network: bool, data: Path) -> None:
    """A fifth of the model-labelled entities are dropped, retyped or cut short."""

    def row(name: str) -> list:
        (train, dev, test), lot = read(data, name), random.Random(0)
        chosen, types = lot.sample(range(len(train.sentences)), 5300), sorted(types_in(train.sentences))

        def spoilt(span: Span) -> Span | None:
            retyped = span._replace(label=lot.choice([each for each in types if each != span.label]))
            ways = [None, retyped, span._replace(end=span.end - 1)][: 2 + (span.end - span.start > 1)]
            return lot.choice(ways) if lot.random() < 0.2 else span

        checked, made = (
            train.subset(sorted(chosen[:300])),
            relabelled(train.subset(sorted(chosen[300:])), "made", spoilt),
        )
        arms = (
            Splits(checked, dev),
            Splits(made, dev),
            Splits(joined(checked, made), dev),
            Splits(checked, dev).with_model_labelled(made),
        )
        return [name, *(f1_of(each, test, network) for each in arms)]

    header = ["Data", "300 checked", "5,000 noisy", "Joined as equals", "With model_labelled"]
    print_table("Test F1", header, map(row, SETS))


PARTS = {
    f"{part.__name__}{suffix}": partial(part, network)
    for part in (halves, noisy)
    for suffix, network in (("", True), ("-linear", False))
}
