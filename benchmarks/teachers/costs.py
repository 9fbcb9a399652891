"""How fast the teacher and the student tag, and what a million taught tokens cost. Run it on an idle machine."""

import multiprocessing
import resource
import time
from dataclasses import replace
from pathlib import Path

import lexitag
from benchmarks.corpora import lexicon_of
from benchmarks.speed.tagging import on_new_text
from benchmarks.tables import print_table
from benchmarks.teachers.no_labels import ENGLISH, english_test
from benchmarks.teachers.students import CASES, SETTINGS, documents_of, folder_of, plan_of, teacher_scores
from lexitag.building.building import build
from lexitag.building.student import with_taught
from lexitag.data.raw_sample import sampled_documents
from lexitag.data.text.documents import batches
from lexitag.data.text.sentence import Dataset
from lexitag.teacher.picking import Teachable, within_budget
from lexitag.teacher.preparing import TeacherFacts
from lexitag.teacher.teaching import Taught

TEACHER_TOKENS = 8000


def speed(data: Path) -> None:
    """The student of the part `de-tenth`, on the German test set."""
    plan = plan_of(data, *CASES["de-tenth"])
    _compare_speeds(folder_of(plan) / "student", folder_of(plan) / "model", {}, plan.test)


def ready_made_speed(data: Path) -> None:
    """The student of the part `ready-made`, on the English test set."""
    _compare_speeds(ENGLISH / "model", ENGLISH / "teacher", {"MISC": "O"}, english_test(data))


def _compare_speeds(student: Path, folder: Path, label_map: dict[str, str], test: Dataset) -> None:
    """The student starts with an empty word cache, and the teacher sorts its batches. They take turns."""
    import torch

    from lexitag.teacher.transformer import TransformerTeacher, float_type

    torch.set_num_threads(1)
    model = lexitag.load(student)
    sample = replace(test, sentences=next(batches(test.sentences, TEACHER_TOKENS)))

    def row(precision: str) -> list:
        teacher = TransformerTeacher(folder, label_map, precision)
        teacher.label(sample.sentences[:20])
        f1, theirs = teacher_scores(teacher, sample)
        ours = test.token_count / on_new_text(model, lambda fresh: fresh.predict(test.sentences), 4)
        return [precision, f1, round(theirs), round(ours), ours / theirs]

    quick = "bfloat16" if float_type("auto") == torch.bfloat16 else "int8"
    header = ["Teacher", "F1 on the sample", "Teacher", "Student", "Ratio"]
    print_table("Tokens a second, on one core", header, map(row, (quick, "float32")))


def _train_on(data: Path, tokens: int) -> list:
    """The student's own labels stand in for the teacher's, which would take half an hour."""
    plan = plan_of(data, *CASES["de-tenth"])
    documents = sampled_documents(documents_of(data, "de"), 2 * tokens)
    text = within_budget(Teachable(plan, []).among(documents, SETTINGS), tokens)
    for each, (labels, confidences) in zip(
        text, lexitag.load(folder_of(plan) / "student").predict_scored(text), strict=True
    ):
        each.labels = labels
        doubtful = (n for n, value in enumerate(confidences) if value < 0.98 and labels[n] != "O")
        each.possible = {
            n: {labels[n]: round(confidences[n], 3) + 0.001, "O": round(1 - confidences[n], 3)} for n in doubtful
        }
    del documents
    started = time.monotonic()
    taught = Taught(text, TeacherFacts({"source": "a stand-in"}), {})
    build(with_taught(plan, SETTINGS, taught), lexicon_of(data, "de/germeval"))
    return [sum(map(len, text)), time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000]


def million(data: Path) -> None:
    """Each size in a process of its own, whose peak memory includes reading and labelling the text."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = (pool.apply(_train_on, (data, tokens)) for tokens in (250_000, 1_000_000))
        print_table("Training the student on all cores", ["Taught tokens", "Seconds", "Peak MB"], rows)


PARTS = {"speed": speed, "ready-made-speed": ready_made_speed, "million": million}
