"""How fast the teacher and the student tag, and what a million taught tokens cost. Run it on an idle machine."""

import multiprocessing
import resource
import time
from dataclasses import replace
from pathlib import Path

import lexitag
from benchmarks.corpora import lexicon_of
from benchmarks.tables import print_table
from benchmarks.teachers.students import CASES, SETTINGS, documents_of, folder_of, plan_of, teacher_scores
from lexitag.building.building import build
from lexitag.building.student import with_taught
from lexitag.data.raw_sample import sampled_documents
from lexitag.data.text.documents import batches
from lexitag.teacher.picking import Teachable, within_budget
from lexitag.teacher.preparing import TeacherFacts
from lexitag.teacher.teaching import Taught

TEACHER_TOKENS = 8000


def speed(data: Path) -> None:
    """On the German test set. The student starts with an empty word cache, and the teacher sorts its batches."""
    import torch

    from lexitag.teacher.transformer import TransformerTeacher

    torch.set_num_threads(1)
    plan = plan_of(data, *CASES["de-tenth"])
    test, folder = plan.test, folder_of(plan)
    lexitag.load(folder / "student").predict(test.sentences[:50])
    model, started = lexitag.load(folder / "student"), time.process_time()
    model.predict(test.sentences)
    ours = test.token_count / (time.process_time() - started)
    sample, rows = replace(test, sentences=next(batches(test.sentences, TEACHER_TOKENS))), []
    for precision in ("bfloat16", "int8", "float32"):
        teacher = TransformerTeacher(folder / "model", {}, precision)
        teacher.label(sample.sentences[:20])
        f1, theirs = teacher_scores(teacher, sample)
        rows.append([precision, f1, round(theirs), round(ours), ours / theirs])
    print_table("Tokens a second, on one core", ["Teacher", "F1 on the sample", "Teacher", "Student", "Ratio"], rows)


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


PARTS = {"speed": speed, "million": million}
