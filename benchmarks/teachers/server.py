"""A simulation of a language model: a local server that takes 200 ms, and gives gold labels with planted mistakes."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.tables import print_table
from benchmarks.teachers.no_labels import TYPES
from benchmarks.teachers.stand_in import Entities, Response, StandIn, completion, failure
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.building.student import with_taught
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.raw_sample import RawDocument
from lexitag.data.splits import Splits, no_labels
from lexitag.data.tasks import text_spans
from lexitag.data.text.documents import text_key
from lexitag.data.text.labels import labels_of, spans_of
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate
from lexitag.teacher.in_process import teach_locally
from lexitag.teacher.settings import TrainingWithTeacher

_FAULTS = (
    failure(500, "internal error"),
    failure(429, "slow down"),
    completion('{"entities": [', "length"),
    completion(None, refusal="I cannot help with that."),
    completion("Here are the entities:"),
    (200, {"choices": []}),
)
_MISTAKES = 0.05
"""The share of the entities that is missed. As many again get a random type."""


def _of_three_types(file: Path) -> Dataset:
    data = read_labelled(file, quiet=True)
    for each in data.sentences:
        spans = (span._replace(label=TYPES[span.label]) for span in spans_of(each.labels) if span.label in TYPES)
        each.labels = labels_of(spans, len(each))
    return replace(data, sentences=[replace(each, inner=()) for each in data.sentences])


def _finder(data: Dataset, split: Callable[[str], list[list[str]]]) -> Callable[[str], Entities]:
    """Answers from the gold labels. A part that the tokeniser splits off a sentence gets the entities that it holds."""
    known: dict[str, Entities] = {}
    lot = random.Random(0)
    for sentence in data.sentences:
        text = printed(sentence)[0]
        gold = [(text[start:end], label) for start, end, label in text_spans(sentence) if lot.random() > _MISTAKES]
        said = [(words, lot.choice([*TYPES.values()]) if lot.random() < _MISTAKES else label) for words, label in gold]
        for part in map(text_key, split(text)):
            known[part] = [(words, label) for words, label in said if text_key([words]) in part]
    return lambda passage: [each for line in passage.split("\n") for each in known.get(text_key([line]), [])]


def simulation(data: Path) -> None:
    """The raw text is that of en/ner's training set. The student is the CRF alone, without a lexicon."""
    train = _of_three_types(data / "en/ner/worldwide-train.conll.gz")
    dev = _of_three_types(data / "en/ner/worldwide-dev.conll.gz")
    documents = [RawDocument("", printed(each)[0]) for each in train.sentences]

    def row(share: float) -> list:
        lot = random.Random(0)

        def fault(request: object) -> Response | None:
            return lot.choice(_FAULTS) if lot.random() < share else None

        with StandIn(lambda passage: [], seconds=0.2) as server:
            types = {label: name for name, label in TYPES.items()}
            teacher = {"language_model": {"url": server.url, "name": "stand-in"}, "types": types, "cache": False}
            settings = TrainingWithTeacher.parse({"teacher": teacher, "network": {"enabled": False}})
            plan = make_plan(settings, Splits(no_labels(), no_labels(), no_labels()))
            server.find = _finder(train, plan.tokeniser.split)
            server.fault = fault
            started = time.monotonic()
            taught = teach_locally(plan, settings.teacher, documents)
            seconds = time.monotonic() - started
        tokens = sum(len(each) for each in taught.sentences) + settings.teacher.tokens - taught.budget
        f1 = 100 * evaluate(build(with_taught(plan, settings.teacher, taught), None).model, dev).f1
        return [f"{share:.0%}", tokens, len(server.requests), taught.facts.failed, seconds, f1]

    header = ["Requests that fail", "Tokens", "Requests", "Sentences lost", "Seconds", "Student, dev F1"]
    print_table("A simulated language model", header, map(row, (0, 0.2)))


PARTS = {"server": simulation}
