"""Files that label different types. It uses no raw text."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.tables import print_table
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.label_sources import with_source
from lexitag.data.splits import Splits, joined
from lexitag.data.text.labels import labels_of, spans_of
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate
from lexitag.teacher.settings import TrainingWithTeacher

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
    plan = make_plan(TrainingWithTeacher.parse({"network": {"enabled": network}}), splits)
    return 100 * evaluate(build(plan).model, test).f1


def halves(network: bool, data: Path) -> None:
    def row(name: str) -> list:
        train, dev, test = read(data, name)
        middle = len(train.sentences) // 2
        first, second = train.subset(range(middle)), train.subset(range(middle, len(train.sentences)))
        both = joined(
            relabelled(first, "people", lambda span: span if span.label in PEOPLE else None),
            relabelled(second, "the rest", lambda span: span if span.label not in PEOPLE else None),
        )
        arms = Splits(first, dev), Splits(with_source(both, name="one file"), dev), Splits(both, dev)
        return [name, *(f1_of(each, test, network) for each in arms)]

    header = ["Data", "One half, fully labelled", "Both, each O denying all types", "Both, with their types inferred"]
    print_table("Test F1 from one half labelled for PER and one for all else", header, map(row, SETS))


PARTS = {"halves": partial(halves, True), "halves-linear": partial(halves, False)}
