"""The teacher on call, for a student that cannot tell new people from new places, where its teacher can."""

import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import lexitag
from benchmarks.teachers.stand_in import StandIn
from lexitag import LexitagError
from lexitag.integrations.table_tagging import read_documents
from lexitag.lexicon.words import Words
from lexitag.spark import tag_dataframe
from lexitag.teacher.on_call import Call, ModelWithTeacher
from tests import samples
from tests.teacher.tiny import KINDS

ASKED = []
QUICK = {"network.enabled": False, "teacher.tokens": 9000}
NAME = "tests.teacher.test_on_call:oracle"
PLAIN_TAGGING = """
import atexit, sys
from lexitag.cli.main import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def kind(word):
    """No feature of a word tells its type."""
    return ("Who", "Where", "Junk")[sum(map(ord, word)) % 3]


def oracle(texts):
    ASKED.extend(text.replace(".", " .") for text in texts)
    return [[(word, kind(word)) for word in text.split() if word.istitle()] for text in texts]


def broken(texts):
    raise MemoryError("out of memory")


def line(lot, new=0.2):
    name = "".join(lot.choices(samples.SYLLABLES, k=4)) if lot.random() < new else lot.choice(samples.SYLLABLES[:9])
    words = lot.choices(["we", "saw", "it", "then", "by", "the", "old", "road"], k=6)
    return " ".join([*words[:3], name.title(), *words[3:], "."])


def lines(count, seed, new=0.2):
    lot = random.Random(seed)
    return [line(lot, new) for _ in range(count)]


def truth(text):
    return [(word, label) for word, kind in oracle([text])[0] if (label := {"Who": "PER", "Where": "LOC"}.get(kind))]


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    folder = tmp_path_factory.mktemp("on-call")
    (folder / "raw.txt").write_text("\n".join(lines(4000, 0)))
    settings = QUICK | {"teacher.label_map": {"Who": "PER", "Where": "LOC", "Junk": "O"}}
    lexitag.train(teacher=oracle, raw=folder / "raw.txt", settings=settings).save(folder / "model")
    return folder / "model"


def calling(folder, share, teacher=oracle):
    model = lexitag.load(folder)
    call = Call.of(model, teacher, share, {})
    return ModelWithTeacher.of(model, call, call.load())


def right(model, texts):
    found = ([(each.text, each.label) for each in own] for own in model.iter_entities(texts))
    return sum(own == truth(text) for own, text in zip(list(found), texts, strict=True)) / len(texts)


def test_a_fifth_of_the_tokens_mends_most_mistakes_in_the_types_of_training(student):
    texts = lines(1000, 1)
    alone = right(lexitag.load(student), texts)
    model = calling(student, 0.2)
    assert alone < 0.92 and 1 - right(model, texts) < (1 - alone) / 4
    assert 0.15 < model.caller.counts["sent"] / model.caller.counts["tokens"] < 0.25
    assert right(calling(student, 0), texts) == alone


def test_a_documents_answer_does_not_depend_on_its_batch(student, monkeypatch):
    texts = ["\n\n".join(lines(size, size)) for size in (1, 300, 7, 2, 120)]
    together = list(calling(student, 0.2).iter_entities(texts))
    assert {each.found_by for own in together for each in own} == {"student", "teacher"}
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 2000)
    assert [calling(student, 0.2).entities(text) for text in texts] == together


@pytest.mark.parametrize("joiner", ["\n\n", None], ids=["one document", "many"])
def test_the_cost_of_odd_text_is_capped(student, joiner):
    odd = lines(3000, 2, new=1)
    model = calling(student, 0.2)
    ASKED.clear()
    list(model.iter_entities([joiner.join(odd)] if joiner else odd))
    counts = model.caller.counts
    assert counts["sent"] == sum(len(text.split()) for text in ASKED)
    assert counts["capped"] > 5000 and counts["sent"] <= (0.31 if joiner else 0.5) * counts["tokens"]


def test_the_command_says_who_found_what_and_outlives_a_failing_teacher(cli, student, tmp_path):
    (file := tmp_path / "a.txt").write_text("\n".join(lines(600, 3)))
    arguments = "tag", student, file, "--format=lines"
    plain = [json.loads(each)["entities"] for each in cli(*arguments).out.splitlines()]
    ASKED.clear()
    code, out, err = cli(*arguments, "--teacher", NAME)
    rows = [json.loads(each)["entities"] for each in out.splitlines()]
    for text, own in zip(lines(600, 3), rows, strict=True):
        assert all(text in ASKED for each in own if each["found_by"] == "teacher")
        assert all((each["text"], each["label"]) in truth(text) for each in own if each["found_by"] == "teacher")
    assert code == 0 and "of 4,800 tokens" in err and out.count('"teacher"') > 40

    code, out, err = cli(*arguments, "--teacher", NAME.replace("oracle", "broken"))
    rows = [json.loads(each)["entities"] for each in out.splitlines()]
    assert rows == [[each | {"found_by": "student"} for each in own] for own in plain]
    assert code == 0 and "out of memory" in err and "It failed on" in err


def test_a_column_file_gets_the_teachers_labels_too(cli, student, tmp_path):
    texts = lines(200, 4)
    (file := tmp_path / "a.conll").write_text("\n\n".join(text.replace(" ", "\n") for text in texts))
    out = cli("tag", student, file, "--format=columns", "--teacher", NAME, "--teacher-share=1").out
    found = [(word, label[2:]) for word, label in map(str.split, filter(None, out.splitlines())) if label != "O"]
    wanted = [pair for text in texts for pair in truth(text)]
    assert len(set(found) ^ set(wanted)) <= 2 < len(wanted)


def test_a_language_model_needs_only_its_address_and_gets_one_sentence_a_request(cli, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("\n".join(lines(1500, 0)))
    (file := tmp_path / "a.txt").write_text("\n".join(lines(100, 5)))
    settings = {"teacher.language_model.name": "m", "teacher.types": {"PER": "a person", "LOC": "a place"}}
    with StandIn(truth) as server:
        lexitag.train(teacher=server.url, raw=raw, settings=QUICK | settings).save(tmp_path / "model")
        assert server.url.partition("//")[2] not in (tmp_path / "model/manifest.json").read_text()
        server.requests.clear()
        code, out, _ = cli("tag", tmp_path / "model", file, "--format=lines", "--teacher", server.url)
        assert code == 0 and '"teacher"' in out and 10 < len(server.sentences) == len(server.requests) < 35


def test_a_worse_teacher_is_not_heeded(tmp_path):
    def careless(texts):
        return [[(word, "PER") for word in text.split() if word.istitle()] for text in texts]

    def checked(seed):
        rows = ((text.split(), dict(truth(text))) for text in lines(400, seed, new=0.03))
        return [[(words, [f"B-{own[word]}" if word in own else "O" for word in words]) for words, own in rows]]

    (raw := tmp_path / "raw.txt").write_text("\n".join(lines(2000, 0)))
    types = {"teacher.label_map": {"LOC": "LOC"}}
    lexitag.train(checked(1), dev=checked(2), teacher=careless, raw=raw, settings=QUICK | types).save(tmp_path / "m")
    texts = lines(500, 3, new=0.03)
    assert right(calling(tmp_path / "m", 1, careless), texts) >= right(lexitag.load(tmp_path / "m"), texts) > 0.95


def test_a_transformer_is_called_and_its_student_has_its_vectors(cli, ready_made, raw, tmp_path):
    old = shutil.copytree(ready_made, tmp_path / "old")
    pieces = json.loads((old / "tokenizer.json").read_text())["model"]["vocab"]
    (old / "vocab.txt").write_text("\n".join(sorted(pieces, key=pieces.get)))
    (old / "tokenizer.json").unlink()
    settings = {"network.epochs": 1, "network.weight": 1, "teacher.tokens": 3000}
    models = [
        lexitag.train(teacher=ready_made, raw=raw, settings=settings | more)
        for more in ({}, {"teacher.vectors": False}, {"vectors.pretrained": str(old)})
    ]
    inherited, none, named = (each.tagger.columns.pretrained for each in models)
    assert (inherited.origin, none, named.origin["source"]) == (models[0].teacher, None, "old")
    texts = [" ".join(each.tokens) for each in samples.sentences(50, 7, novel=0.5)]
    words = Words.of(" ".join(texts).title().split())
    assert np.array_equal(named.look_up(words)[1], inherited.look_up(words)[1])
    kinds = np.array(list(KINDS.values()))

    def separation(vectors):
        """How much nearer the names of one type are to each other than to the others."""
        rows = vectors.look_up(Words.of(list(KINDS)))[0]
        likeness = rows @ rows.T
        return likeness[kinds[:, None] == kinds].mean() - likeness[kinds[:, None] != kinds].mean()

    assert separation(inherited) > 0.15 > 0.08 > separation(named)  # the teacher's input vectors are random

    models[0].save(tmp_path / "model")
    (file := tmp_path / "a.txt").write_text("\n".join(texts))
    assert '"teacher"' in cli("tag", tmp_path / "model", file, "--format=lines", "--teacher", ready_made).out
    (script := tmp_path / "tag.py").write_text(PLAIN_TAGGING)
    done = subprocess.run([sys.executable, script, "tag", tmp_path / "model", file], capture_output=True, text=True)
    assert "lexitag.tagger" in done.stderr and "torch" not in done.stderr and "lexitag.teacher" not in done.stderr


def test_mistakes_are_named_before_any_tagging(cli, student, model, encoder, tmp_path):
    (file := tmp_path / "a.txt").write_text("we saw it .")
    cases = {
        "only a model that was built with a teacher": [model, "--teacher", NAME],
        "from 0 to 1": [student, "--teacher", NAME, "--teacher-share=20"],
        "Add --teacher": [student, "--teacher-share=0.1"],
        "fine-tuned copy": [student, "--teacher", encoder],
        "cannot be loaded": [student, "--teacher", "lost:function"],
        "takes only the settings": [student, "--teacher", NAME, "--set=crf.epochs=3"],
    }
    for message, (folder, *options) in cases.items():
        code, out, err = cli("tag", folder, file, *options)
        assert (code, out, message in err) == (2, "", True), err


def test_spark_gives_the_same_in_any_partitions_and_a_table_may_gain_and_lose_its_teacher(
    cli, spark, student, tmp_path
):
    texts = ["", *lines(200, 6)]
    frame = spark.createDataFrame(list(enumerate(texts)), "id long, text string")
    rows = tag_dataframe(frame.repartition(3), student, teacher=NAME).orderBy("id").collect()
    wanted = calling(student, 0.2)
    found = [[lexitag.Entity(**each.asDict()) for each in row.entities] for row in rows]
    assert found == list(wanted.iter_entities(texts))
    assert [row.on_call.tokens for row in rows[1:]] == [8] * 200
    assert sum(row.on_call.sent for row in rows[1:]) == wanted.caller.counts["sent"]
    with pytest.raises(LexitagError, match="asks no teacher"):
        tag_dataframe(frame, student, teacher=NAME, redact=True)

    def tagged(count, *options):
        frame.where(f"id < {count}").write.mode("overwrite").parquet(str(tmp_path / "in"))
        code, out, err = cli("tag-table", student, tmp_path / "in", tmp_path / "out", "--json", *options)
        assert code == 0, err
        return json.loads(out)

    tagged(50)
    changes = tagged(150, "--teacher", NAME)
    assert (changes["tagged"], changes["by_other_models"]) == (100, 50)
    assert changes["on_call"]["sent"] == sum(row.on_call.sent for row in rows[50:150])
    assert tagged(201)["tagged"] == 51
    stored = read_documents(spark, str(tmp_path / "out")).orderBy("id").collect()
    assert [[lexitag.Entity(**each.asDict()) for each in row.entities] for row in stored[50:150]] == found[50:150]
    assert [row.on_call is None for row in stored] == [not 50 <= number < 150 for number in range(201)]
