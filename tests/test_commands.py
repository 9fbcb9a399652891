import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.text.labels import Scheme, convert
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.pipeline.project import read_project
from tests import samples


@pytest.mark.parametrize("scheme", [Scheme.IOB1, Scheme.BIOES, Scheme.BILOU])
def test_predictions_come_in_the_training_files_scheme(cli, tmp_path, scheme):
    data = samples.dataset(100)
    cli("train", "--model", tmp_path / "model", "--train", samples.write(tmp_path / "train.conll", data, scheme))
    model = lexitag.load(tmp_path / "model")
    assert [model.tag(each.tokens) for each in data.sentences] == [convert(labels, scheme) for labels in data.labels]


def test_tag_then_score_equals_evaluate(cli, model, tmp_path):
    data = samples.dataset(60, 5)
    data.sentences[0].labels[0] = "B-ODD"
    gold = samples.write(tmp_path / "gold.conll", data)
    cli("tag", model, gold, "-o", tmp_path / "out")
    scores = json.loads(cli("evaluate", model, gold, "--json").out)
    assert json.loads(cli("score", tmp_path / "out", "--json").out) == scores
    assert 0.9 < scores["f1"] < 1
    assert json.loads(cli("evaluate", model, gold, "--json", "--muc").out)["muc"]["f1"] >= scores["f1"]


def test_running_text_scores_as_its_tokens_do(cli, model, tmp_path):
    gold = samples.write(tmp_path / "gold.conll", samples.dataset(60, 5))
    assert json.loads(cli("evaluate", model, gold, "--json", "--from-text").out)["f1"] > 0.97


def test_further_columns_lists_and_patterns_are_features(cli, tmp_path):
    words = samples.vocabulary()
    (tmp_path / "places.txt").write_text("\n".join(words["LOC"]).upper())

    def data(part):
        rows = [(word, "n", "B-LOC") for word in words["LOC"][part]] + [
            (word, "p", "B-PER") for word in words["PER"][part]
        ]
        rows += [(word, "n", "O") for word in words["THING"][part]] + [
            (word[:2] + "q" + word[2:], "n", "B-Q") for word in words["THING"][part]
        ]
        return Dataset([Sentence([word], [label], [[column]]) for word, column, label in rows], Scheme.IOB2)

    (tmp_path / "template").write_text("U0:%x[0,1]/%x[0,places]\nU1:%x[0,q]\n")
    settings = [
        "--set",
        f"features.lists.places={tmp_path}/places.txt",
        "--set",
        "features.patterns.q='..q.*'",
        "--set",
        "crf.dropout=0",
    ]
    train = samples.write(tmp_path / "train.conll", data(slice(40)))
    cli("train", "--model", tmp_path / "model", "--train", train, "--template", tmp_path / "template", *settings)
    (tmp_path / "places.txt").unlink()
    test = samples.write(tmp_path / "test.conll", data(slice(40, None)))
    assert json.loads(cli("evaluate", tmp_path / "model", test, "--json").out)["f1"] == 1
    assert "further column" in cli("explain", tmp_path / "model", "plain text").err


@pytest.mark.parametrize(
    ("file", "content", "arguments", "message"),
    [
        ("train.conll", None, [], "train.conll: there is no such file"),
        ("train.conll", "", [], "holds no labelled sentences"),
        ("train.conll", "a\tO\nb\tO\nc\td\tO\n", [], "train.conll:3: this row has 3 columns"),
        ("t", "U:%x[0,0]\nU:%x[0,1]\n", ["--set", "features.template=t"], "t:2: there is no column 1"),
        ("t", "B:%x[0,0]\n", ["--set", "features.template=t"], "t:1: B lines"),
        ("t", "", ["--set", "search.generation=2"], "Did you mean generations?"),
        ("t", "", ["--set", "corpus.paths=nowhere"], "nowhere: corpus.paths"),
        ("t", "", ["--set", "model.kind=kupiec"], "cannot use labelled.train"),
        ("project.toml", "[", [], "not valid TOML"),
    ],
)
def test_mistakes_exit_2_before_spark_starts(cli, tmp_path, monkeypatch, file, content, arguments, message):
    monkeypatch.setattr("lexitag.spark_runtime.session.spark_session", lambda *_: pytest.fail("Spark was started"))
    project = samples.project(tmp_path)
    (tmp_path / file).unlink() if content is None else (tmp_path / file).write_text(content)
    code, out, err = cli("run", project, *arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not (tmp_path / "work").exists()


def test_without_java_the_message_says_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    code, _, err = cli("run", samples.project(tmp_path))
    assert (code, "Install Java 17" in err) == (2, True)


def test_init_writes_a_project_that_points_at_the_files(cli, tmp_path):
    samples.project(tmp_path)
    (tmp_path / "other").mkdir()
    arguments = ["init", tmp_path / "other/p.toml", "--train", tmp_path / "train.conll", "--raw", tmp_path / "raw"]
    assert cli(*arguments).code == 0
    project = read_project(tmp_path / "other/p.toml")
    assert (project.labelled.train[0].path, project.corpus.paths) == (tmp_path / "train.conll", [str(tmp_path / "raw")])
    assert cli(*arguments).code == 2


@pytest.mark.parametrize("output", ["out.conll", "out.jsonl"])
def test_suggest_prefers_what_the_model_has_not_seen_and_repeats_nothing(cli, model, tmp_path, output):
    odd = ["anna bo carl dora emil fritz", "gus hans ida jo karl lena"]
    usual = [" ".join(each.tokens) for each in samples.sentences(100)]
    (tmp_path / "pool.txt").write_text("\n".join([*usual, odd[0], odd[0], odd[0] + " x", odd[1]]))
    cli("suggest", model, tmp_path / "pool.txt", "-n", 2, "--format", "lines", "-o", tmp_path / output)
    assert sorted(" ".join(each.tokens[:6]) for each in read_labelled(tmp_path / output).sentences) == odd


def test_audit_points_at_planted_mistakes(cli, tmp_path):
    data = samples.dataset(300)
    planted = [number for number, labels in enumerate(data.labels) if "B-LOC" in labels][::60]
    places = {number: data.labels[number].index("B-LOC") for number in planted}
    for number, place in places.items():
        data.labels[number][place] = "B-PER"
    file = samples.write(tmp_path / "train.conll", data)
    hits = [json.loads(line) for line in cli("audit", file, "--json", "-n", len(planted)).out.splitlines()]
    lines = [read_labelled(file).sentences[number].lines[place] for number, place in places.items()]
    assert sorted((hit["line"], hit["proposed"]) for hit in hits) == [(line, ["B-LOC"]) for line in lines]


def test_explain_names_the_context_that_decided(cli, model):
    explained = json.loads(
        cli("explain", model, "they flew over paris and saw the cat .", "--json").out.splitlines()[0]
    )
    assert (explained["text"], explained["label"]) == ("paris", "LOC")
    assert any(
        name.endswith(("= over", "= ove", "= ver", "= and")) and weight > 0 for name, weight in explained["features"]
    )


def test_compare_lists_what_changed(cli, model, tmp_path):
    data = samples.dataset(100)
    no_places = [
        replace(each, labels=[label.replace("B-LOC", "O") for label in each.labels]) for each in data.sentences
    ]
    cli(
        "train",
        "--model",
        tmp_path / "a",
        "--train",
        samples.write(tmp_path / "a.conll", replace(data, sentences=no_places)),
    )
    result = json.loads(
        cli("compare", tmp_path / "a", model, samples.write(tmp_path / "gold.conll", data), "--json").out
    )
    assert 0 < result["low"] < result["difference"] < result["high"]
    assert [(each["only"], each["label"], each["right"]) for each in result["changes"]] == [("B", "LOC", True)] * sum(
        labels.count("B-LOC") for labels in data.labels
    )


def test_states_show_their_words_and_take_names(cli, tmp_path):
    data, model = samples.records(80), tmp_path / "model"
    cli(
        "train",
        "--model",
        model,
        "--kind",
        "fields",
        "--states",
        3,
        "--raw",
        samples.write_raw(tmp_path / "raw.txt", data),
    )
    first = data.sentences[0].tokens
    state = next(line.split(":")[0] for line in cli("states", model, "-n", 8).out.splitlines() if first[0] in line)
    assert cli("states", model, "--name", f"{state}=author").code == 0
    entities = lexitag.load(model).entities(" ".join(first))
    assert (len(entities), entities[0].label) == (3, "author")


def test_results_are_utf8_in_any_locale(tmp_path):
    (tmp_path / "a.conll").write_text("दिल्ली\tB-LOC\n\n", encoding="utf-8")
    command = [sys.executable, "-m", "lexitag", "convert", tmp_path / "a.conll", "--to=columns"]
    assert (
        subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}).decode() == "दिल्ली\tB-LOC\n\n"
    )
