import json
import pickle
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.leaks import leaks
from lexitag.training.output import with_output
from lexitag.training.output_settings import OutputSettings
from tests import samples

LINEAR = {"network.enabled": False, "context.weight": 0, "crf.recall_margin": 0}
TRAIN, DEV = (samples.doubtful(900, seed).sentences for seed in range(2))


def trained(dev=DEV, **output):
    return lexitag.train(TRAIN, dev=dev, settings=LINEAR | {"output": output})


def test_each_row_of_thresholds_is_what_its_flags_score(cli, tmp_path):
    trained().save(tmp_path / "model")
    command = [
        "evaluate",
        tmp_path / "model",
        samples.write(tmp_path / "dev.conll", samples.doubtful(200, 1)),
        "--json",
    ]
    rows = json.loads(cli(*command, "--thresholds").out)["thresholds"]
    assert len({row["predicted"] for row in rows if row["type"] == "PER"}) > 4
    for row in rows[::3]:
        flags = ["--min-confidence", row["min_confidence"], *["--alternatives"] * row["alternatives"]]
        scores = json.loads(cli(*command, *flags).out)
        scores = scores["types"][row["type"]] if row["type"] else scores
        assert [scores[name] for name in ("correct", "predicted", "gold")] == [
            row["correct"],
            row["predicted"],
            row["gold"],
        ]
    assert "--min-confidence 0.1 --alternatives" in cli(*command[:-1], "--thresholds").out


@pytest.mark.parametrize("has_dev", [True, False], ids=["dev", "held out"])
@pytest.mark.parametrize(("measure", "wanted"), [("precision", 0.82), ("recall", 0.93)])
def test_a_wanted_measure_holds_on_new_sentences(has_dev, measure, wanted, caplog):
    train, dev, new = (samples.doubtful(count, seed).sentences for seed, count in enumerate([20_000, 3000, 3000]))
    assert getattr(lexitag.evaluate(trained(), new), measure) < wanted - 0.05
    model = lexitag.train(train, dev=dev if has_dev else None, settings=LINEAR | {"output": {measure: wanted}})
    assert wanted <= getattr(lexitag.evaluate(model, new), measure) < wanted + 0.09
    assert "too few" not in caplog.text


def test_each_type_has_its_own_target():
    types = lexitag.evaluate(trained(precision={"PER": 0.85}, recall={"LOC": 0.95}), DEV).types
    assert types["PER"].precision >= 0.85 > types["LOC"].precision
    assert types["LOC"].recall >= 0.95 > types["PER"].recall


def test_a_dev_set_that_is_too_small_to_promise_a_target_is_warned_of(caplog):
    trained(recall=0.9)
    assert "too few" not in caplog.text
    trained(DEV[:20], recall=0.9)
    assert "too few to promise 0.9" in caplog.text


@pytest.mark.parametrize("command", ["train", "run"])
@pytest.mark.parametrize("target", ["recall=1", "hidden=0.999"])
def test_a_target_out_of_reach_keeps_the_model_back(cli, tmp_path, command, target):
    project = samples.project(tmp_path, raw=False)
    model = tmp_path / "work/model"
    files = ["--model", model, "--train", tmp_path / "train.conll", "--dev", tmp_path / "dev.conll"]
    arguments = (
        [*files, "--set=network.enabled=false"] if command == "train" else [project, "--set=model.kind=identifinder"]
    )
    code, _, err = cli(command, *arguments, f"--set=output.{target}")
    assert (code, "kept back" in err, model.exists()) == (5, True, False), err


def test_a_share_to_be_hidden_holds_on_new_sentences():
    def documents(count, seed):
        """Each sentence is one, so that no name is hidden for being found elsewhere."""
        return [[replace(each, document=n)] for n, each in enumerate(samples.doubtful(count, seed).sentences)]

    new = Dataset([sentence for (sentence,) in documents(1500, 7)], Scheme.IOB2)
    strict, lax = (trained(documents(600, 1), hidden={"PER": wanted}) for wanted in (0.95, 0.5))
    assert strict.corrections.hide_above["PER"] < lax.corrections.hide_above["PER"]
    assert leaks(strict, new, ["PER"]).identifiers.share <= 0.05 < leaks(lax, new, ["PER"]).identifiers.share <= 0.5


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"precision": 90}, "from 0 to 1"),
        ({"precision": 0.9, "recall": 0.9}, "only one of"),
        ({"min_confidence": {"PER": 0.5}, "recall": {"PER": 0.9}}, "only one of"),
        ({"recall": {"PERS": 0.9}}, "Did you mean PER?"),
        ({"hidden": {"PERS": 0.9}}, "Did you mean PER?"),
        ({"patterns": {"MAIL": "emial"}}, "Did you mean email?"),
        ({"patterns": {"RECORD": "RX-[0-9]+"}}, "For your own, write RECORD = { regex"),
        ({"patterns": {"RECORD": {"regex": "RX-("}}}, "not a regular expression"),
        ({"patterns": {"RECORD": {"regexp": "RX"}}}, "name a ready pattern"),
    ],
)
def test_a_bad_section_is_refused(output, message):
    with pytest.raises(lexitag.LexitagError, match=message):
        trained(**output)


def test_lists_and_ids_are_stored_and_later_corrections_win(tmp_path):
    lists = {"always": "New York\tLOC\tQ60\nzed\tPER\n", "never": "locj\n", "ids": "PERJ\tPER\tP9\n"}
    for name, text in lists.items():
        (tmp_path / name).write_text(text)
    trained(**{name: tmp_path / name for name in lists}).save(tmp_path / "model")

    def found(model):
        texts = ["at new york ba", "at zed ba", "at locj ba", "at perj ba"]
        return [(each.text, each.id) for entities in model.iter_entities(texts) for each in entities]

    expected = [("new york", "Q60"), ("zed", None), ("perj", "P9")]
    assert found(pickle.loads(pickle.dumps(lexitag.load(tmp_path / "model")))) == expected
    changed = lexitag.load(tmp_path / "model", never=["zed"], always={"locj": ("LOC", "L9")})
    assert found(changed) == [("new york", "Q60"), ("locj", "L9"), ("perj", "P9")]
    assert found(trained())[-2:] == [("locj", None), ("perj", None)]
    (tmp_path / "always").write_text("a\tLOC\n\nb\n")
    with pytest.raises(lexitag.LexitagError, match="always:3: the phrase b"):
        trained(always=tmp_path / "always")


def test_changing_a_projects_output_trains_nothing_and_is_published(cli, tmp_path):
    project, model = samples.project(tmp_path, raw=False), tmp_path / "work/model"
    (tmp_path / "never.txt").write_text("anna\n")

    def run(*settings):
        result = json.loads(cli("run", project, "--json", "--set=model.kind=identifinder", *settings).out)
        assert result["published"]
        return [name for name, stage in result["stages"].items() if stage["ran"]], result["scores"]["dev"]["f1"]

    (_, f1), first = run(), lexitag.load(model).version
    assert run("--set=output.never=never.txt")[0] == ["output", "report", "publish"]
    (tmp_path / "never.txt").write_text("\n".join(word for words in samples.vocabulary().values() for word in words))
    assert cli("run", project, "--set=model.kind=identifinder", "--set=output.never=never.txt").code == 5
    stages, worse = run("--set=output.never=never.txt", "--set=publish.force=true")
    assert (stages, worse < f1 - 0.1) == (["publish"], True)
    assert round(lexitag.evaluate(model, tmp_path / "dev.conll").f1, 4) == worse
    assert (run(), lexitag.load(model).version) == ((["report", "publish"], f1), first)


@pytest.mark.parametrize("dev", [None, samples.dataset(0)], ids=["none", "empty"])
def test_a_target_without_held_out_sentences_is_refused(dev):
    with pytest.raises(lexitag.LexitagError, match="fitted on held-out sentences"):
        with_output(trained(), OutputSettings(precision=0.9), dev)
