"""Students of a fine-tuned XLM-R base. Each teacher and its labels are kept in work/teachers, and reused."""

import json
import time
from functools import partial
from pathlib import Path

from benchmarks.corpora import WORK, lexicon_of, megabytes, split_files
from benchmarks.tables import print_table
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.building.student import with_taught
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.raw_sample import local_documents
from lexitag.data.splits import Splits
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.evaluation.scores import score
from lexitag.tagger.model import Model
from lexitag.teacher.in_process import teach_locally
from lexitag.teacher.lesson import Teacher
from lexitag.teacher.preparing import load_teacher, prepare_model, teacher_identities
from lexitag.teacher.settings import RECOMMENDED_ENCODER, TeacherSettings, TrainingWithTeacher
from lexitag.teacher.teaching import Taught
from lexitag.training.plan import Plan

CACHE = WORK / "teachers"
SETTINGS = TeacherSettings(model=RECOMMENDED_ENCODER, cache=str(CACHE))
CASES = {
    "de-tenth": ("de/germeval", 0.1),
    "bn-tenth": ("bn/news", 0.1),
    "bn": ("bn/news", 1.0),
    "de": ("de/germeval", 1.0),
    "hi": ("hi/ijcnlp08", 1.0),
}


def plan_of(data: Path, name: str, share: float = 1.0) -> Plan:
    train, dev, test = (read_labelled(path, quiet=True) for path in split_files(data, name).values())
    splits = Splits(train.subset(sample_of(train, share * train.token_count, 0)), dev, test)
    return make_plan(TrainingWithTeacher(teacher=SETTINGS), splits)


def documents_of(data: Path, name: str):
    return local_documents([data / name.split("/")[0] / "raw"], CorpusSettings())


def folder_of(plan: Plan) -> Path:
    return CACHE / teacher_identities(SETTINGS, plan, ".")["model"]


def student(data: Path, case: str, tokens: int = SETTINGS.tokens, taught: Taught | None = None) -> Model:
    """As `lexitag train --teacher` trains it, but without its rival, the model that has no teacher."""
    name, share = CASES[case]
    plan, lexicon = plan_of(data, name, share), lexicon_of(data, name)
    settings = SETTINGS.model_copy(update={"tokens": tokens})
    taught = taught or teach_locally(plan, settings, documents_of(data, name), lexicon)
    return build(with_taught(plan, settings, taught), lexicon).model


def teacher_scores(teacher: Teacher, test: Dataset) -> tuple[float, float]:
    """F1 in points, and tokens in a second of one core."""
    started = time.process_time()
    found = teacher.label([Sentence(each.tokens) for each in test.sentences])
    speed = test.token_count / (time.process_time() - started)
    return 100 * score(test.labels, [each.labels for each in found], test.scheme).f1, speed


def teacher_f1(plan: Plan) -> float:
    if not (file := folder_of(plan) / "test-f1.json").exists():
        teacher = load_teacher(SETTINGS, folder_of(plan) / "model", ".")
        file.write_text(json.dumps(teacher_scores(teacher, plan.test)[0]))
    return json.loads(file.read_text())


def compare(case: str, data: Path) -> None:
    plan, model = plan_of(data, *CASES[case]), student(data, case)
    model.save(folder_of(plan) / "student")
    scores = (100 * evaluate(model, each).f1 for each in (plan.dev, plan.test))
    header = ["Data", "Teacher, test F1", "Student, dev", "Student, test", "MB"]
    print_table("With a teacher", header, [[case, teacher_f1(plan), *scores, megabytes(model)]])


def budgets(data: Path) -> None:
    plan = plan_of(data, *CASES["de-tenth"])

    def row(tokens: int) -> list:
        model = student(data, "de-tenth", tokens)
        return [tokens, *(100 * evaluate(model, each).f1 for each in (plan.dev, plan.test))]

    print_table("A tenth of de/germeval", ["teacher.tokens", "Dev F1", "Test F1"], map(row, (50_000, 100_000)))


def twi(data: Path) -> None:
    """The teacher alone, in a language that it was not pretrained on. There is no raw text to teach with."""
    plan = plan_of(data, "african/twi")
    if not (model := folder_of(plan) / "model").exists():
        prepare_model(plan, SETTINGS, model)
    print_table("The teacher", ["Data", "Test F1"], [["african/twi", teacher_f1(plan)]])


PARTS = {**{case: partial(compare, case) for case in CASES}, "budgets": budgets, "twi": twi}
