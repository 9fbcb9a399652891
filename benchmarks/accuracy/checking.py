"""Simulations of `lexitag check`, in which gold labels stand in for the person who checks. No test set is read.

On `en/ner` the teacher is dslim/bert-base-NER. Elsewhere a CRF that has learned other gold sentences stands in for one.
"""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np

from benchmarks.corpora import WORK
from benchmarks.tables import print_table
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.building.student import with_taught
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.splits import Splits, no_labels
from lexitag.data.tasks import Task, text_spans
from lexitag.data.text.documents import batches
from lexitag.data.text.labels import Span, labels_of, spans_of
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Sentence
from lexitag.evaluation.judging import Findings, Jury, found_in
from lexitag.evaluation.scores import score_spans
from lexitag.pipeline.publishing.gate import Comparison
from lexitag.review.drawing import draw_sizes, drawn
from lexitag.review.suggesting import suggestions, token_doubts
from lexitag.tagger.model import Model
from lexitag.teacher.preparing import TeacherFacts
from lexitag.teacher.records import row_of, sentence_of
from lexitag.teacher.settings import TeacherSettings, TrainingWithTeacher
from lexitag.teacher.teaching import Taught
from lexitag.training.fitting import fit_model
from lexitag.training.plan import Plan

SETS = ("en/ner", "de/germeval", "hi/ijcnlp08")
TYPES = {"Person": "PER", "Location": "LOC", "Organization": "ORG"}
TAUGHT = 4000
RESERVED_TOKENS = 30_000
DRAWS = 400
LINEAR = TrainingWithTeacher.parse({"network": {"enabled": False}, "features": {"restore_case": False}})


class Corpus(NamedTuple):
    gold: list[Sentence]
    teacher: list[Sentence]
    """The same sentences with the teacher's labels. The first `TAUGHT` of them teach."""


def _sentences(row: Sentence, labels: list[str]) -> Iterator[Sentence]:
    """Cut a row of `en/ner`, which is often a paragraph, into sentences."""
    start, tokens = 0, row.tokens
    for last, token in enumerate(tokens):
        is_stop = token in ".?!" and row.labels[last] == "O" and last - start > 3 and not tokens[last - 1].istitle()
        if last == len(tokens) - 1 or (is_stop and tokens[last + 1][0].isupper()):
            yield Sentence(tokens[start : last + 1], labels[start : last + 1], lines=[0] * (last + 1 - start))
            start = last + 1


def _english(data: Path, split: str) -> Corpus:
    gold = []
    for row in read_labelled(data / f"en/ner/worldwide-{split}.conll.gz", quiet=True).head(260_000).sentences:
        spans = (span._replace(label=TYPES[span.label]) for span in spans_of(row.labels) if span.label in TYPES)
        gold += [replace(each, text=printed(each)[0]) for each in _sentences(row, labels_of(spans, len(row)))]
    (WORK / "checking").mkdir(parents=True, exist_ok=True)
    if not (file := WORK / f"checking/{split}.jsonl").exists():
        from lexitag.teacher.hub import find_checkpoint
        from lexitag.teacher.transformer import TransformerTeacher

        teacher = TransformerTeacher(find_checkpoint("dslim/bert-base-NER").folder, {"MISC": "O"}, "auto")
        labelled = (each for batch in batches(gold, 8000) for each in teacher.label(batch))
        file.write_text("".join(json.dumps(row_of(each)) + "\n" for each in labelled))
    return Corpus(gold, [sentence_of(json.loads(line)) for line in file.read_text().splitlines()])


@cache
def corpus_of(data: Path, name: str) -> Corpus:
    if name == "en/ner":
        train, dev = _english(data, "train"), _english(data, "dev")
        gold, teacher = train.gold + dev.gold, train.teacher + dev.teacher
    else:
        train = read_labelled(data / name / "train.conll.gz", quiet=True)
        third = len(train.sentences) // 3
        gold = [
            Sentence(each.tokens, each.labels, lines=[0], text=printed(each)[0]) for each in train.sentences[third:]
        ]
        stand_in = fit_model(Plan.of(LINEAR, train.subset(range(third))))
        teacher = [replace(each, labels=labels) for each, labels in zip(gold, stand_in.predict(gold), strict=True)]
    places = {each.text: place for place, each in enumerate(gold)}.values()
    return Corpus(*([replace(own[place], document=place) for place in places] for own in (gold, teacher)))


def student(
    taught: list[Sentence], checked: list[Sentence] = (), opinions: list[Sentence] = (), settings=LINEAR
) -> Model:
    answers = [Task(each.text).labelled(text_spans(each)) for each in checked]
    plan = make_plan(settings, Splits(no_labels()), answers)
    lessons = Taught(taught, TeacherFacts({"source": "a teacher"}), {each.text: each for each in opinions})
    return build(with_taught(plan, TeacherSettings(), lessons)).model


def tasks_of(sentences: list[Sentence]) -> list[Task]:
    return [Task(each.text, role="judge").labelled(text_spans(each)) for each in sentences]


def true_f1(tasks: list[Task], found: list) -> float:
    return score_spans((task.label, own) for task, own in zip(tasks, found, strict=True)).f1


class Population:
    """The sentences that were not taught, with what the student finds in each."""

    def __init__(self, corpus: Corpus) -> None:
        self.model = student(corpus.teacher[:TAUGHT])
        gold, teacher = corpus.gold[TAUGHT:], corpus.teacher[TAUGHT:]
        self.tasks = tasks_of(gold)
        self.found = found_in(self.model, self.tasks)
        self.doubts = token_doubts(self.model, gold)
        self.opinions = {each.text: each for each in teacher}
        self.taught = list(map(text_spans, teacher))
        self.size = min(int(RESERVED_TOKENS / mean(map(len, gold))), len(gold))

    def draw(self, count: int, seed: int, has_teacher: bool = True) -> tuple[Jury, list[int], list[int]]:
        """Reserve sentences at random, and check some. It returns the jury, and the positions of both."""
        lot = np.random.default_rng(seed)
        pool = lot.choice(len(self.tasks), self.size, replace=False).tolist()
        taught = [self.taught[n] if has_teacher else None for n in pool]
        order = drawn(draw_sizes([self.found[n] for n in pool], [self.doubts[n] for n in pool], taught), lot)[:count]
        answers = [replace(self.tasks[pool[place]], weight=weight) for place, weight in order]
        jury = Jury.of_sample(answers, [self.tasks[n] for n in pool], self.opinions if has_teacher else {})
        return jury, [pool[place] for place, _ in order], pool

    def findings(self, found: list, checked: list[int], pool: list[int]) -> Findings:
        return Findings([(self.tasks[n].label, found[n]) for n in checked], [found[n] for n in pool])


@cache
def population_of(data: Path, name: str) -> Population:
    return Population(corpus_of(data, name))


def estimates(data: Path) -> None:
    def row(name: str, has_teacher: bool) -> list:
        text = population_of(data, name)
        truth, scores, plain = true_f1(text.tasks, text.found), [], []
        for seed in range(DRAWS):
            jury, checked, pool = text.draw(100, seed, has_teacher)
            scores.append(jury.score(text.findings(text.found, checked, pool)))
            at_random = Jury.of_sample([text.tasks[n] for n in pool[:100]], [], {})
            plain.append(at_random.score(text.findings(text.found, pool[:100], [])))
        held = mean(each.interval.low <= truth <= each.interval.high for each in scores)
        widths = [mean(50 * (each.interval.high - each.interval.low) for each in own) for own in (scores, plain)]
        bias = mean(each.f1 for each in scores) - truth
        return [name, has_teacher, 100 * truth, 100 * bias, 100 * held, *widths, widths[0] / widths[1]]

    header = ["Data", "With a teacher", "True F1", "Bias", "% held", "Half-width", "At random", "Ratio"]
    print_table(f"{DRAWS} draws of 100 sentences", header, (row(name, own) for own in (True, False) for name in SETS))


def _nudged(text: Population, found: list, towards: list, gain: float) -> list:
    """Take `towards` in more and more random sentences, until the F1 is that much above the first student's."""
    wanted, order = true_f1(text.tasks, text.found) + gain, random.Random(0).sample(range(len(found)), len(found))
    mixes = []
    for count in range(0, len(found), len(found) // 100):
        taken = set(order[:count])
        mixes.append([towards[n] if n in taken else own for n, own in enumerate(found)])
    return min(mixes, key=lambda mix: abs(true_f1(text.tasks, mix) - wanted))


def gate(data: Path) -> None:
    """The new model is a student of another seed and other sentences, mixed with the gold labels or a weak model."""

    def row(name: str) -> list:
        text, taught = population_of(data, name), corpus_of(data, name).teacher[:TAUGHT]
        other = found_in(student(taught[400:], settings=LINEAR.model_copy(update={"seed": 1})), text.tasks)
        better = _nudged(text, other, [dict.fromkeys(task.label, 0.8) for task in text.tasks], 0.01)
        worse = _nudged(text, other, found_in(student(taught[:300]), text.tasks), -0.05)
        refusals = [[], []]
        for seed in range(DRAWS):
            jury, checked, pool = text.draw(200, seed)
            old, *new = (text.findings(each, checked, pool) for each in (text.found, better, worse))
            for own, findings in zip(refusals, new, strict=True):
                own.append(bool(Comparison(jury, findings, old, [("f1", None)]).objection(1.0, False)))
        gains = (100 * (true_f1(text.tasks, each) - true_f1(text.tasks, text.found)) for each in (better, worse))
        return [name, next(gains), 100.0 * mean(refusals[0]), next(gains), 100.0 * (1 - mean(refusals[1]))]

    print_table("200 checked sentences", ["Data", "Better by", "% refused", "Worse by", "% passed"], map(row, SETS))


def _biased(change: Callable[[Sentence, Span], Span | None]) -> Callable[[Corpus], list[Sentence]]:
    def relabelled(each: Sentence) -> Sentence:
        return replace(
            each, labels=labels_of(filter(None, (change(each, s) for s in spans_of(each.labels))), len(each))
        )

    return lambda corpus: list(map(relabelled, corpus.gold))


def _with_title(each: Sentence, span: Span) -> Span:
    before = span.start - 1
    has_title = span.label == "PER" and span.start and each.tokens[before].istitle() and each.labels[before] == "O"
    return span._replace(start=before) if has_title else span


TEACHERS = {
    "gold": lambda corpus: corpus.gold,
    "gold, but it misses abbreviations": _biased(
        lambda s, span: None if " ".join(s.tokens[span.start : span.end]).isupper() else span
    ),
    "gold, but it keeps titles in names": _biased(_with_title),
    "gold, but it misses long organisations": _biased(
        lambda _, span: None if span.label == "ORG" and span.end - span.start > 2 else span
    ),
    "dslim/bert-base-NER": lambda corpus: corpus.teacher,
}


def corrections(data: Path) -> None:
    """Students of `en/ner`, scored on its dev file. The row `gold` shows what 200 more sentences add by themselves."""
    ordered = corpus_of(data, "en/ner")
    dev = tasks_of(_english(data, "dev").gold)
    held = {task.text for task in dev}
    places = [place for place, each in enumerate(ordered.gold) if each.text not in held]
    random.Random(0).shuffle(places)
    corpus = Corpus(*([own[place] for place in places] for own in ordered))

    def f1(model: Model) -> float:
        return 100 * true_f1(dev, found_in(model, dev))

    def row(name: str) -> list:
        labelled = TEACHERS[name](corpus)
        taught = labelled[:TAUGHT]
        first = student(taught)
        texts = {each.text for each in suggestions(first, corpus.gold[TAUGHT : 2 * TAUGHT], 200)}
        checked, opinions = ([each for each in own if each.text in texts] for own in (corpus.gold, labelled))
        return [name, f1(first), f1(student(taught, checked)), f1(student(taught, checked, opinions))]

    header = ["Teacher", "Its student", "With 200 corrections beside", "Which overrule it"]
    print_table("Dev F1", header, map(row, TEACHERS))


PARTS = {"estimates": estimates, "gate": gate, "corrections": corrections}
