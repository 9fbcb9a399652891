"""Labels that were paid for are neither lost nor stale."""

import random
import signal
import subprocess
import sys
import zlib
from functools import partial
from pathlib import Path

import pytest

import lexitag
from lexitag import LexitagError
from lexitag.building.planning import make_plan
from lexitag.data.raw_sample import RawDocument
from lexitag.data.splits import Splits, no_labels
from lexitag.teacher.in_process import teach_locally
from lexitag.teacher.settings import TrainingWithTeacher
from tests import samples
from tests.teacher import tiny

DOCUMENTS = [RawDocument("", " ".join(each.tokens)) for each in samples.sentences(1500, 30)]


def teach(function, documents=DOCUMENTS, **teacher):
    tiny.CALLS.clear()
    settings = TrainingWithTeacher.parse({"teacher": {"function": function, "tokens": 8000} | teacher})
    plan = make_plan(settings, Splits(no_labels(), no_labels(), no_labels()))
    return teach_locally(plan, settings.teacher, documents)


def types_of(taught):
    return {label[2:] for each in [*taught.sentences, *taught.opinions.values()] for label in each.labels} - {""}


def only(texts, kind):
    return [[each for each in found if each[1] == kind] for found in tiny.by_rule(texts)]


def test_failures_are_remembered(monkeypatch):
    monkeypatch.setattr("lexitag.teacher.function._PAUSES", (0, 0))

    def failing(texts):
        answers = zip(texts, tiny.by_rule(texts), strict=True)
        return [found if zlib.crc32(text.encode()) % 5 else None for text, found in answers]

    first = teach(failing)
    second = teach(failing)
    assert len(tiny.CALLS) == 40 and second.facts.failed == first.facts.failed > 100
    assert [each.text for each in second.sentences] == [each.text for each in first.sentences]


def test_each_partial_keeps_its_own_labels():
    assert [types_of(teach(partial(only, kind=kind))) for kind in ("PER", "LOC", "PER")] == [{"PER"}, {"LOC"}, {"PER"}]
    assert len(tiny.CALLS) == 40


@pytest.mark.parametrize("noise", [0.1, 0.4])
def test_a_change_outside_the_function_is_told_from_its_noise(noise):
    lot = random.Random(0)
    prompt = {"PER": "PER", "LOC": "LOC"}

    def noisy(texts):
        return [[(words, prompt[kind]) for words, kind in own if lot.random() >= noise] for own in tiny.by_rule(texts)]

    first = [each.labels for each in teach(noisy).sentences]
    for _ in range(2):
        assert [each.labels for each in teach(noisy).sentences] == first
    prompt["LOC"] = "PLACE"
    assert types_of(teach(noisy)) == {"PER", "PLACE"}
    assert types_of(teach(noisy)) == {"PER", "PLACE"} and len(tiny.CALLS) < len(first) / 2


def test_a_change_to_few_answers_is_found_by_asking_more():
    dropped = set()

    def find(texts):
        return [[each for each in found if each[0] not in dropped] for found in tiny.by_rule(texts)]

    teach(find)
    dropped.update(samples.vocabulary()["PER"][:3])
    pairs = (pair for each in teach(find).sentences for pair in zip(each.tokens, each.labels, strict=True))
    assert {label for word, label in pairs if word in dropped} == {"O"}


def test_a_change_to_a_rare_type_is_found():
    label = ["OLD"]

    def rare(texts):
        return [[] if zlib.crc32(text.encode()) % 60 else [(text.split()[0], label[0])] for text in texts]

    assert types_of(teach(rare, tokens=12_000)) == {"OLD"}
    label[0] = "NEW"
    assert types_of(teach(rare, tokens=12_000)) == {"NEW"}


def test_the_text_of_an_earlier_run_is_not_sent_again():
    teach(tiny.by_rule)
    others = [RawDocument("", f"and {each.text}") for each in DOCUMENTS]
    teach(tiny.by_rule, others)
    assert all(text.startswith("and ") for text in tiny.CALLS)


@pytest.mark.parametrize("cache", [None, False])
def test_a_killed_train_leaves_sentences_only_in_its_cache(raw, tmp_path, teacher_cache, monkeypatch, cache):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = (
        "import os, lexitag; from tests.teacher.tiny import CALLS, by_rule;"
        "find = lambda texts: by_rule(texts) if len(CALLS) < 600 else os.kill(os.getpid(), 9);"
        f"lexitag.train(teacher=find, raw={str(raw)!r}, settings={{'teacher.cache': {cache}}})"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
    kept = sum(len(file.read_text().splitlines()) for file in teacher_cache.rglob("*.jsonl"))
    assert kept == 0 if cache is False else kept > 450


def test_the_cache_is_never_in_the_models_folder(cli, raw, tmp_path):
    arguments = ["--teacher=tests.teacher.tiny:by_rule", f"--raw={raw}", f"--set=teacher.cache={tmp_path}/model/labels"]
    tiny.CALLS.clear()
    assert "outside the model's folder" in cli("train", "--model", tmp_path / "model", *arguments).err
    assert not tiny.CALLS


def test_a_damaged_cache_is_named(raw, teacher_cache):
    teach(tiny.by_rule)
    (file,) = teacher_cache.glob("*/taught.jsonl")
    file.write_text("[]\n")
    with pytest.raises(LexitagError, match=r"taught\.jsonl: this file of taught sentences is damaged"):
        lexitag.train(teacher=tiny.by_rule, raw=raw)
