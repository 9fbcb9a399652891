"""From raw text and a teacher with a fault, through two rounds of checking, to a true score and a better model."""

import json
import random

import pytest

import lexitag
from lexitag.data.text.labels import spans_of
from lexitag.pipeline.workspace import Workspace
from tests import samples
from tests.teacher.tiny import KINDS

TEACHER = """
def find(texts):
    return [[(word, KINDS[word]) for word in text.split() if word in KINDS and word not in MISSED] for text in texts]

def stop_words(texts):
    return [[(w, "PER" if w == "the" else "LOC") for w in ("the", "we", "to") if w in each.split()] for each in texts]
"""
MISSED = set(samples.vocabulary()["LOC"][:8])


def gold(text):
    places = [(text.index(f" {word} ") + 1, word) for word in set(text.split()) & KINDS.keys() if f" {word} " in text]
    return [[start, start + len(word), KINDS[word]] for start, word in sorted(places)]


def corpus(count, seed):
    """Each text ends in a number of its own, has no name twice, and has names of one word only."""
    sentences = (each for each in samples.sentences(3 * count, seed, slice(20)) if "I-PER" not in each.labels)
    plain = [
        each
        for each in sentences
        if len({each.tokens[s.start] for s in spans_of(each.labels)}) == len(spans_of(each.labels))
    ]
    return [f"Note {number} : {' '.join(each.tokens)} " + "x" for number, each in enumerate(plain[:count])]


def answer(cli, project, count):
    tasks = project.with_name("tasks.jsonl")
    assert cli("check", project, "-n", count, "-o", tasks).code == 0
    rows = [json.loads(line) for line in tasks.read_text().splitlines()]
    random.Random(0).shuffle(rows)
    tasks.write_text("".join(json.dumps({"text": row["text"], "label": gold(row["text"])}) + "\n" for row in rows))
    assert cli("check", project, "--answers", tasks).code == 0
    return rows


@pytest.fixture
def front_door(cli, spark, no_lexicon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "faulty.py").write_text(f"KINDS = {KINDS}\nMISSED = {sorted(MISSED)}\n{TEACHER}")
    rows = (json.dumps({"id": f"note-{number}", "text": text}) for number, text in enumerate(corpus(2500, 1)))
    (tmp_path / "notes.jsonl").write_text("\n".join(rows))
    arguments = ["run", "--raw=notes.jsonl", "--teacher=faulty:find", "--workspace=w", "--set=network.enabled=false"]
    code, out, err = cli(*arguments)
    assert (code, "dev agreement" in out, "F1" in out, "interval" in out) == (0, True, False, False), err
    assert "w/project.toml" in err and f"lexitag check {tmp_path}/w/project.toml" in err
    return tmp_path / "w/project.toml", arguments


def true_f1(model):
    texts = corpus(600, 2)
    found = [{(each.start, each.end, each.label) for each in own} for own in lexitag.load(model).iter_entities(texts)]
    wanted = [set(map(tuple, gold(text))) for text in texts]
    return 2 * sum(len(a & b) for a, b in zip(found, wanted, strict=True)) / sum(map(len, found + wanted))


def test_two_rounds_give_a_true_score_and_then_a_better_model(cli, front_door):
    project, arguments = front_door
    written, model = project.read_text(), project.with_name("model")
    first, before = lexitag.load(model).version, true_f1(model)
    assert "agreement" in cli("history", project).out

    kept_back = cli("run", project, "--set=teacher.function=faulty:stop_words")
    assert (kept_back.code, "Only the new one finds the (PER)" in kept_back.err, "lexitag check" in kept_back.err) == (
        5,
        True,
        True,
    )

    judging = answer(cli, project, 100)
    assert {row["role"] for row in judging} == {"judge"} and all(row["document"].startswith("note-") for row in judging)
    result = lexitag.run(project)
    dev = result.scores["dev"]
    assert result.model_version == first and dev["interval"][0] < before < dev["interval"][1] < before + 0.08 < 0.99
    assert dev["teacher_f1"] == pytest.approx(before, abs=0.06)

    teaching = answer(cli, project, 100)
    assert {row["role"] for row in teaching} == {"teach"}
    result = lexitag.run(project)
    assert result.published and true_f1(model) > before + 0.05
    assert (
        result.scores["dev"]["change"]["interval"][0] > 0
        and "so it is better" in project.with_name("report.html").read_text()
    )
    taught = {row.text for row in Workspace(project.parent).read_table("taught").collect()}
    assert taught.isdisjoint(row["text"] for row in judging) and project.read_text() == written

    suggested = [
        json.loads(line)
        for line in cli("suggest", model, project, "-n", 5, "--to=doccano", "--skip", project).out.splitlines()
    ]
    assert [row["document_id"][:5] for row in suggested] == ["note-"] * 5

    project.write_text(written + "# mine\n")
    assert "has settings of yours" in cli(*arguments).err


def test_a_purge_takes_the_text_out_of_stages_that_no_longer_apply(cli, front_door, tmp_path):
    project, _ = front_door
    labels = samples.write(tmp_path / "train.conll", samples.dataset(200))
    (project.parent / "mine.txt").write_text("kept")
    project.write_text(
        f'workspace = "."\nlabelled.train = "{labels}"\nsearch.generations = 0\nnetwork.enabled = false\n'
    )
    assert any(b"note-" in content for content in samples.decoded_files(project.parent))
    assert cli("run", project, "--purge", "--set=publish.force=true", "--set=report.curves=false").code == 0
    assert not any(b"Note" in content or b"note-" in content for content in samples.decoded_files(project.parent))
    assert (project.parent / "mine.txt").exists() and "will run" not in cli(
        "status", project, "--set=report.curves=false"
    ).out
