import logging
import random
from dataclasses import replace

import pytest

import lexitag
from demo.prepare import prepare
from lexitag import LexitagError
from lexitag.building.building import build
from lexitag.building.planning import make_plan
from lexitag.data.label_sources import types_in, with_inferred_types, with_source
from lexitag.data.splits import Splits, joined
from lexitag.data.text.sentence import Dataset
from lexitag.teacher.settings import TrainingWithTeacher
from tests import samples

LINEAR = {"network.enabled": False}
TEST = [samples.sentences(200, 9, novel=0.3)]


def planned(train, model_labelled=None):
    splits = Splits(train, model_labelled=model_labelled) if model_labelled else Splits(train)
    return make_plan(TrainingWithTeacher.parse({"network": {"enabled": False}}), splits)


def only(kind, data):
    kept = [replace(each, labels=[x if x.endswith(kind) else "O" for x in each.labels]) for each in data.sentences]
    return replace(data, sentences=kept)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    prepare(folder := tmp_path_factory.mktemp("demo"))
    return folder


def test_the_demos_real_text_gives_a_good_tagger(demo):
    model = lexitag.train(demo / "train.conll", dev=demo / "dev.conll")
    assert lexitag.evaluate(model, demo / "test.conll").f1 > 0.834  # two points under what it scores


def test_train_meets_a_budget_without_spark(cli, demo, tmp_path):
    arguments = ["train", "--train", demo / "dev.conll", "--set", "network.epochs=1", "--no-advice", "--model"]
    sizes = []
    for name, budget in {"whole": "search.prune=false", "small": "search.max_size_mb=0.08"}.items():
        assert cli(*arguments, tmp_path / name, "--set", budget).code == 0
        sizes.append(sum(file.stat().st_size for file in (tmp_path / name).iterdir()))
    assert sizes[1] <= 80_000 < sizes[0]
    assert lexitag.evaluate(tmp_path / "small", demo / "test.conll").f1 > 0.5
    assert "The nearest has" in cli(*arguments, tmp_path / "none", "--set", "search.max_size_mb=0.0001").err


@pytest.mark.parametrize("stated", [True, False])
def test_a_file_does_not_deny_the_types_that_it_does_not_label(tmp_path, caplog, stated):
    files = [
        samples.write(tmp_path / kind, only(kind, samples.dataset(300, n, novel=0.3)))
        for n, kind in enumerate(("PER", "LOC"))
    ]
    with caplog.at_level(logging.WARNING, "lexitag"):
        model = lexitag.train(files, types={file: [file.name] for file in files} if stated else None, settings=LINEAR)
    assert ("has no LOC" in caplog.text) != stated
    denying = lexitag.train(files, types=dict.fromkeys(files, ("PER", "LOC")), settings=LINEAR)
    assert lexitag.evaluate(model, TEST).f1 > 0.95 > 0.85 > lexitag.evaluate(denying, TEST).f1


def test_a_few_sentences_without_a_type_are_chance(tmp_path, caplog):
    few = samples.write(tmp_path / "few", only("PER", samples.dataset(10)))
    lexitag.train([samples.write(tmp_path / "many", samples.dataset(300)), few], settings=LINEAR)
    assert "has no LOC" not in caplog.text


def test_a_type_that_is_rare_in_a_small_file_may_be_absent_from_a_large_one_by_chance(caplog):
    small = with_source(joined(samples.dataset(3), only("PER", samples.dataset(60, 1))), name="small")
    large = with_source(only("PER", samples.dataset(2000, 2)), name="large")
    assert 0 < types_in(small.sentences)["LOC"] < 5
    assert not any(each.source.types for data in with_inferred_types(small, large) for each in data.sentences)


def test_probabilities_for_some_types_do_not_teach_the_others_at_random():
    taught = only("PER", samples.dataset(1500, 1))
    for each in taught.sentences:
        each.possible = {0: {each.labels[0]: 0.9, "O" if each.labels[0] != "O" else "B-PER": 0.1}}
    plan = planned(samples.dataset(150), with_source(taught, name="teacher"))
    assert {each.source.types for each in plan.model_labelled.sentences} == {frozenset({"PER"})}
    model = build(plan).model
    assert lexitag.evaluate(model, [samples.sentences(200, 9)]).types["LOC"].precision > 0.95


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--types", "a=PERS"], "Did you mean PER?"),
        (["--types", "b=PER"], "none of the labelled files"),
        (["--types", "PER"], "write FILE=TYPES"),
        (["--types", "a=PER", "--kind", "svm"], "Only the kind crf"),
        (["--model-labelled", "m", "--kind", "identifinder"], "is model-labelled"),
    ],
)
def test_partial_labels_that_cannot_be_used_are_refused(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    samples.write(tmp_path / "a", samples.dataset(30)), samples.write(tmp_path / "m", samples.dataset(30, 1))
    code, _, err = cli("train", "--model", "model", "--train", "a", *flags)
    assert (code, message in err) == (2, True)


@pytest.mark.parametrize(
    "settings", [{}, {"crf.engine": "lbfgs"}, {"model.kind": "svm"}, {"model.kind": "identifinder"}]
)
def test_an_open_token_is_not_taught_as_outside(tmp_path, settings):
    lot, rows = random.Random(0), []
    for each in samples.sentences(400, words=slice(10)):
        hidden = lot.random() < 0.7
        rows += [
            f"{token}\t{'-' if hidden and label == 'B-LOC' else label}\n"
            for token, label in zip(each.tokens, each.labels, strict=True)
        ]
        rows.append("\n")
    (tmp_path / "a.conll").write_text("".join(rows))
    model = lexitag.train(tmp_path / "a.conll", settings=LINEAR | settings)
    assert lexitag.evaluate(model, [samples.sentences(100, 1, slice(10))]).types["LOC"].recall > 0.95


def test_model_labelled_sentences_teach_and_never_judge():
    checked, taught = samples.dataset(100, words=slice(5)), samples.dataset(600, 1, novel=0.3)
    copies = Dataset([replace(each, labels=["O"] * len(each)) for each in checked.sentences], checked.scheme)
    alone, both = planned(checked), planned(checked, joined(taught, copies))
    assert [each.tokens for each in both.tuning.sentences] == [each.tokens for each in alone.tuning.sentences]
    assert both.jury().measure == "F1" and both.tokeniser.to_values() == alone.tokeniser.to_values()
    assert not {tuple(s.tokens) for s in both.model_labelled.sentences} & {tuple(s.tokens) for s in checked.sentences}
    assert lexitag.evaluate(build(both).model, TEST).f1 > max(0.95, lexitag.evaluate(build(alone).model, TEST).f1)


def test_with_only_model_labelled_data_the_score_is_agreement(cli, tmp_path):
    file = samples.write(tmp_path / "answers.conll", samples.dataset(300, novel=0.3))
    code, _, err = cli(
        "train", "--model", tmp_path / "model", "--model-labelled", file, "--set", "network.enabled=false"
    )
    assert (code, "held-out agreement" in err, "F1" in err, "interval" in err) == (0, True, False, False)
    assert lexitag.evaluate(tmp_path / "model", TEST).f1 > 0.95
    with pytest.raises(LexitagError, match="Name a dev file"):
        lexitag.train(model_labelled=file, settings=LINEAR | {"output.precision": 0.9})
