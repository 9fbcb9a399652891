"""Students of a fine-tuned XLM-R base. Each teacher and its labels are kept in work/teachers, and reused."""

import json
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.corpora import WORK, lexicon_of, megabytes, split_files
from benchmarks.tables import print_table
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.building.student import Teaching, build_student, with_calling
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.raw_sample import RawDocument, local_documents
from lexitag.data.splits import Splits
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.folds import sample_of
from lexitag.evaluation.predicting import evaluate
from lexitag.evaluation.scores import score
from lexitag.lexicon.lexicon import Lexicon
from lexitag.tagger.model import Model
from lexitag.teacher.in_process import teach_locally
from lexitag.teacher.lesson import Teacher
from lexitag.teacher.on_call import Call, ModelWithTeacher
from lexitag.teacher.preparing import load_teacher, teacher_identities
from lexitag.teacher.settings import RECOMMENDED_ENCODER, TeacherSettings, TrainingWithTeacher
from lexitag.training.plan import Plan

CACHE = WORK / "teachers"
SETTINGS = TeacherSettings(model=RECOMMENDED_ENCODER, cache=str(CACHE))
HEADER = ["Student, test", "MB", "On call, test", "Tokens sent, %", "Teacher, test"]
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


def student(data: Path, case: str, tokens: int = SETTINGS.tokens) -> Model:
    name, share = CASES[case]
    settings = SETTINGS.model_copy(update={"tokens": tokens})
    return taught_model(plan_of(data, name, share), settings, documents_of(data, name), lexicon_of(data, name))[0]


def taught_model(
    plan: Plan, settings: TeacherSettings, documents: Iterable[RawDocument], lexicon: Lexicon | None = None
) -> tuple[Model, Teaching]:
    """As `lexitag train --teacher` builds it."""
    taught = teach_locally(plan, settings, documents, lexicon)
    built, teaching = with_calling(plan, settings, taught, *build_student(plan, settings, taught, lexicon))
    return built.model, teaching


def on_call(model: Model, folder: Path, test: Dataset) -> list[float]:
    """F1 as `lexitag tag --teacher` gives it by default, and the percentage of the tokens that it sends."""
    call = Call.of(model, folder, None, {})
    calling = ModelWithTeacher.of(model, call, call.load())
    ((_, found),) = calling.streamed([(None, test.sentences)], calling.predict)
    return [100 * score(test.labels, found, test.scheme).f1, 100 * calling.caller.counts["sent"] / test.token_count]


def teacher_scores(teacher: Teacher, test: Dataset) -> tuple[float, float]:
    """F1 in points, and tokens in a second of one core."""
    started = time.process_time()
    found = teacher.label([Sentence(each.tokens) for each in test.sentences])
    speed = test.token_count / (time.process_time() - started)
    return 100 * score(test.labels, [each.labels for each in found], test.scheme).f1, speed


def kept_f1(load: Callable[[], Teacher], test: Dataset, file: Path) -> float:
    """A teacher's test F1, which takes minutes, and so is kept in that file."""
    if not file.exists():
        file.write_text(json.dumps(teacher_scores(load(), test)[0]))
    return json.loads(file.read_text())


def teacher_f1(plan: Plan) -> float:
    folder = folder_of(plan)
    return kept_f1(partial(load_teacher, SETTINGS, folder / "model", "."), plan.test, folder / "test-f1.json")


def compare(case: str, data: Path) -> None:
    plan, model = plan_of(data, *CASES[case]), student(data, case)
    model.save(folder_of(plan) / "student")
    scores = (100 * evaluate(model, each).f1 for each in (plan.dev, plan.test))
    row = [case, *scores, megabytes(model), *on_call(model, folder_of(plan) / "model", plan.test), teacher_f1(plan)]
    print_table("With a teacher", ["Data", "Student, dev", *HEADER], [row])


def budgets(data: Path) -> None:
    """The students of twice the default budget."""
    tokens = 2 * SETTINGS.tokens

    def row(case: str) -> list:
        plan = plan_of(data, *CASES[case])
        model = student(data, case, tokens)
        return [case, *(100 * evaluate(model, each).f1 for each in (plan.dev, plan.test)), megabytes(model)]

    print_table(f"With {tokens:,} taught tokens", ["Data", "Dev F1", "Test F1", "MB"], map(row, ("bn", "de")))


def african(language: str, data: Path) -> None:
    """A quarter of the training file keeps its labels, and the rest is the raw text. There is no lexicon."""
    train, dev, test = (read_labelled(path, quiet=True) for path in split_files(data, f"african/{language}").values())
    chosen = sample_of(train, train.token_count / 4, 0)
    rest = train.subset(sorted(set(range(len(train.sentences))) - set(chosen))).sentences
    documents = [RawDocument(str(number), " ".join(each.tokens)) for number, each in enumerate(rest)]
    plan = make_plan(TrainingWithTeacher(teacher=SETTINGS), Splits(train.subset(chosen), dev, test))
    model, teaching = taught_model(plan, SETTINGS, documents)
    scores = [100 * evaluate(each, test).f1 for each in (build(plan).model, model)]
    row = [language, teaching.weight, teaching.is_used, *scores, megabytes(model)]
    row += [*on_call(model, folder_of(plan) / "model", test), teacher_f1(plan)]
    print_table("With a teacher", ["Data", "Its weight", "Student used", "Without one, test", *HEADER], [row])


PARTS = {case: partial(compare, case) for case in CASES} | {"budgets": budgets}
PARTS |= {language: partial(african, language) for language in ("ewe", "nya", "twi", "xho")}
