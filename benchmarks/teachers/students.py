"""Students of a fine-tuned XLM-R base. Each teacher and its labels are kept in work/teachers, and reused."""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.corpora import WORK, lexicon_of, megabytes, split_files
from benchmarks.tables import print_table
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.splits import Splits
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.evaluation.scores import score
from lexitag.local_training import raw_texts
from lexitag.tagger.model import Model
from lexitag.teacher.picking import candidate_sentences, labelled_keys, sampled_documents, within_budget
from lexitag.teacher.preparing import Teacher, load_teacher, prepare_teacher, teacher_identity
from lexitag.teacher.records import TaughtFile
from lexitag.teacher.settings import RECOMMENDED_ENCODER, TeacherSettings, TrainingWithTeacher
from lexitag.teacher.student import with_taught
from lexitag.teacher.teaching import Taught, teach_locally
from lexitag.training.inputs import Inputs, fit_model
from lexitag.training.train import train_model

CACHE = WORK / "teachers"
SETTINGS = TeacherSettings(model=RECOMMENDED_ENCODER, cache=str(CACHE))
CASES = {
    "de-tenth": ("de/germeval", 0.1),
    "bn-tenth": ("bn/news", 0.1),
    "bn": ("bn/news", 1.0),
    "de": ("de/germeval", 1.0),
    "hi": ("hi/ijcnlp08", 1.0),
}


def splits_of(data: Path, name: str, share: float = 1.0) -> Splits:
    train, dev, test = (read_labelled(path, quiet=True) for path in split_files(data, name).values())
    return Splits(train.subset(sample_of(train, share * train.token_count, 0)), dev, test)


def inputs_of(data: Path, case: str) -> Inputs:
    name, share = CASES[case]
    return Inputs(TrainingWithTeacher(teacher=SETTINGS), splits_of(data, name, share), lexicon_of(data, name))


def texts_of(data: Path, case: str):
    return raw_texts([data / CASES[case][0].split("/")[0] / "raw"], "utf-8")


def folder_of(inputs: Inputs) -> Path:
    return CACHE / teacher_identity(SETTINGS, inputs.splits, 0, ".")


def student(inputs: Inputs, taught: Taught) -> Model:
    """As `lexitag train --teacher` trains it, but without its rival, the model that has no teacher."""
    return train_model(replace(inputs, splits=with_taught(inputs.splits, taught))).model


def teacher_scores(teacher: Teacher, test: Dataset) -> tuple[float, float]:
    """F1 in points, and tokens in a second of one core."""
    started = time.process_time()
    found = teacher.label([Sentence(each.tokens) for each in test.sentences])
    speed = test.token_count / (time.process_time() - started)
    return 100 * score(test.labels, [each.labels for each in found], test.scheme).f1, speed


def teacher_f1(inputs: Inputs) -> float:
    if not (file := folder_of(inputs) / "test-f1.json").exists():
        teacher = load_teacher(SETTINGS, folder_of(inputs) / "model", ".")
        file.write_text(json.dumps(teacher_scores(teacher, inputs.splits.test)[0]))
    return json.loads(file.read_text())


def compare(case: str, data: Path) -> None:
    inputs = inputs_of(data, case)
    model = student(inputs, teach_locally(inputs, SETTINGS, texts_of(data, case)))
    model.save(folder_of(inputs) / "student")
    scores = (100 * evaluate(model, each).f1 for each in (inputs.splits.dev, inputs.splits.test))
    header = ["Data", "Teacher, test F1", "Student, dev", "Student, test", "MB"]
    print_table("With a teacher", header, [[case, teacher_f1(inputs), *scores, megabytes(model)]])


def budgets(data: Path) -> None:
    """A smaller budget takes the first of the sentences that the default one picked."""
    inputs = inputs_of(data, "de-tenth")
    texts = list(texts_of(data, "de-tenth"))
    teach_locally(inputs, SETTINGS, texts)

    def row(tokens: int) -> list:
        model = student(inputs, teach_locally(inputs, SETTINGS.model_copy(update={"tokens": tokens}), texts))
        return [tokens, *(100 * evaluate(model, each).f1 for each in (inputs.splits.dev, inputs.splits.test))]

    print_table("A tenth of de/germeval", ["teacher.tokens", "Dev F1", "Test F1"], map(row, (50_000, 100_000)))


def choices(data: Path) -> None:
    """Ways of picking and of learning, at 100,000 taught tokens, for the CRF alone."""
    settings, inputs = SETTINGS.model_copy(update={"tokens": 100_000}), inputs_of(data, "de-tenth")
    texts = list(texts_of(data, "de-tenth"))
    teach_locally(inputs, SETTINGS, texts)
    unsure, file = teach_locally(inputs, settings, texts), TaughtFile(folder_of(inputs) / "random.jsonl")
    if not file.read():
        sample = candidate_sentences(
            sampled_documents(texts, settings.tokens), inputs.tokeniser, labelled_keys(inputs.splits)
        )
        file.add(load_teacher(settings, folder_of(inputs) / "model", ".").label(within_budget(sample, settings.tokens)))
    ways = {
        "unsure sentences, with probabilities": unsure.sentences,
        "random sentences": file.read(),
        "hard labels": [replace(each, possible=None) for each in unsure.sentences],
    }
    linear = replace(
        inputs, settings=TrainingWithTeacher.parse({"network": {"enabled": False}, "context": {"weight": 0}})
    )
    splits = {name: with_taught(inputs.splits, Taught(each, unsure.facts)) for name, each in ways.items()}
    rows = (
        [name, 100 * evaluate(fit_model(replace(linear, splits=each)), each.dev).f1]
        for name, each in ({"no teacher": inputs.splits} | splits).items()
    )
    print_table("A tenth of de/germeval", ["Taught", "Dev F1"], rows)


def twi(data: Path) -> None:
    """The teacher alone, in a language that it was not pretrained on. There is no raw text to teach with."""
    inputs = Inputs(TrainingWithTeacher(teacher=SETTINGS), splits_of(data, "african/twi"))
    if not (model := folder_of(inputs) / "model").exists():
        prepare_teacher(inputs, SETTINGS, model, ".")
    print_table("The teacher", ["Data", "Test F1"], [["african/twi", teacher_f1(inputs)]])


PARTS = {**{case: partial(compare, case) for case in CASES}, "budgets": budgets, "choices": choices, "twi": twi}
