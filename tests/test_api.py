import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import lexitag
from lexitag import LexitagError
from tests import samples

PAIR = (["Ada", "left"], ["B-PER", "O"])


def pairs(count, seed=0):
    return [(each.tokens, each.labels) for each in samples.sentences(count, seed)]


def test_the_manuals_examples_run(built, tmp_path, monkeypatch):
    """The project is the built one. The examples' own training file has enough names to learn their contexts from."""
    samples.write(tmp_path / "train.conll", samples.dataset(400, 1, slice(20), novel=0.3))
    for name in ("dev.conll", "test.conll"):
        shutil.copy(built.parent / name, tmp_path)
    (tmp_path / "project.toml").symlink_to(built)
    monkeypatch.setattr("lexitag.run", lambda project, run=lexitag.run: run(Path(project).resolve()))
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
    assert names["scores"].f1 == lexitag.evaluate("names", "test.conll").f1 > 0.5  # its names are all unseen
    assert names["result"].model_version == lexitag.load(built.parent / "work/model").version
    assert names["model"].labels == ("LOC", "PER")


def test_a_run_with_nothing_to_do_publishes_nothing(cli, built):
    result = lexitag.run(built)
    assert (result.published, result.refusal) == (False, None)
    assert not any(stage["ran"] for stage in result.stages.values())
    assert result.scores["test"]["f1"] == round(lexitag.evaluate(result.model, built.parent / "test.conll").f1, 4)
    assert json.loads(cli("run", built, "--json").out) | {"seconds": 0} == vars(result) | {"seconds": 0}


def test_paths_documents_pairs_and_the_command_give_one_model(cli, tmp_path):
    file = samples.write(tmp_path / "train.conll", samples.dataset(40))
    documents = lexitag.read(file)
    given = [file, [str(file)], documents, documents[0][:], [(each.tokens, each.labels) for each in documents[0]]]
    cli("train", "--model", tmp_path / "model", "--train", file, "--set", "crf.epochs=2")
    versions = {lexitag.train(each, settings={"crf.epochs": 2}).version for each in given}
    assert versions == {lexitag.load(tmp_path / "model").version}
    assert lexitag.train(file, settings={"crf": {"epochs": 3}}).version not in versions


def test_documents_keep_their_bounds_and_their_files_scheme(tmp_path):
    (file := tmp_path / "a.conll").write_text("-DOCSTART- O\n\nAda S-PER\n\nleft O\n\n-DOCSTART- O\n\nOslo S-LOC\n")
    documents = lexitag.read(file, label_map={"LOC": "GPE"})
    assert [[list(each.labels) for each in document] for document in documents] == [[["B-PER"], ["O"]], [["B-GPE"]]]
    model = lexitag.train(documents)
    assert model.labels == ("GPE", "PER")
    assert model.tag_document([["Ada"], [], np.array(["Oslo"])]) == [["S-PER"], [], ["S-GPE"]]
    assert model.tag_document(documents[1]) == [["S-GPE"]]


@pytest.mark.parametrize("kind", ["crf", "svm", "identifinder", "hmm"])
def test_a_saved_model_is_the_trained_one(tmp_path, kind):
    model = lexitag.train(pairs(60), kind=kind)
    model.save(tmp_path / "model")
    loaded = lexitag.load(tmp_path / "model")
    assert (loaded.version, loaded.labels, loaded.tagger.kind) == (model.version, ("LOC", "PER"), kind)
    assert lexitag.evaluate(loaded, pairs(20, 1)) == lexitag.evaluate(model, pairs(20, 1))


def test_scores_are_those_of_the_labels_that_the_model_gives(model):
    tokens = ["anna", "met", "bo", "in", "paris", "."]
    gold = [(tokens, ["B-PER", "O", "O", "O", "B-PER", "O"])]
    scores = lexitag.evaluate(model, gold)
    assert (scores.precision, scores.recall, scores.types["PER"].precision) == (1 / 3, 1 / 2, 1 / 2)
    assert lexitag.evaluate(lexitag.load(model, never=["bo"]), gold).precision == 1 / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: lexitag.train([PAIR, (["Ada", None], ["O", "O"])]), "data[1]: tokens[1] is None"),
        (lambda _: lexitag.train([PAIR, (["Ada"], [float("nan")])]), "data[1]: labels[0] is nan"),
        (lambda _: lexitag.train([[PAIR, (["a", "b"], ["O"])]]), "data[0][1] has 2 tokens but 1 labels"),
        (lambda _: lexitag.train([("Ada left", ["B-PER", "O"])]), "data[0]: tokens is 'Ada left', not a list"),
        (lambda _: lexitag.train([PAIR, None]), "data[1] is not a pair"),
        (lambda _: lexitag.train([PAIR], dev=[([b"a"], ["O"])]), "dev[0]: tokens[0] is b'a'"),
        (lambda _: lexitag.train([]), "holds no labelled sentences"),
        (lambda _: lexitag.train(None), "needs --train"),
        (lambda _: lexitag.train([PAIR], settings={"crf.epoch": 1}), "Did you mean epochs?"),
        (lambda _: lexitag.read("a.conll", encodng="utf-8"), "Did you mean encoding?"),
        (lambda _: lexitag.read(None), "takes a file's path"),
        (lambda model: lexitag.evaluate(model, None), "gold is None"),
        (lambda model: model.tag(["a", b"b"]), "tokens[1] is b'b'"),
        (lambda model: model.tag(None), "tokens is None"),
        (lambda model: model.tag(["a"], [["NN"]]), "takes 0 further column(s)"),
        (lambda model: model.tag_document([["a"], ["b", 3.5]]), "sentences[1][1] is 3.5"),
        (lambda model: model.tag_document(["a", "b"]), "sentences[0] is 'a', not a list"),
        (lambda model: model.entities(None), "the text is None"),
        (lambda model: list(model.iter_entities(["a", float("nan")])), "texts[1] is nan"),
        (lambda model: model.lookup("a"), "no lexicon"),
    ],
)
def test_a_bad_value_is_named_with_its_position(model, call, message):
    with pytest.raises(LexitagError, match=re.escape(message)):
        call(lexitag.load(model))
