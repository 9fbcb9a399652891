import json
import re
import shlex
from dataclasses import replace

import pytest

import lexitag
from lexitag.data.splits import Splits
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.forecast import QuickCurve, forecast
from lexitag.evaluation.scores import score
from lexitag.pipeline.project import read_project
from lexitag.review.advice import Advice, Step
from lexitag.review.commands import Commands
from lexitag.review.consistency import conflicts
from lexitag.teacher.settings import RECOMMENDED_ENCODER
from lexitag.training.settings import Training
from tests import samples

COMMANDS = Commands(["run", "my project.toml"], "model", ["train.conll"], "dev.conll", "my project.toml")
TRAIN, DEV = samples.dataset(200, 1, slice(20)), samples.dataset(300, 2, slice(20, 60))


def data(*rows):
    return Dataset([Sentence(tokens.split(), labels.split()) for tokens, labels in rows], Scheme.IOB2)


def steps(train=TRAIN, dev=DEV, test=(), missed=None, settings=None):
    """Those for a model that finds everything but one type."""
    predicted = [["O" if label[2:] == missed else label for label in labels] for labels in dev.labels]
    splits = Splits(train, dev, Dataset(list(test), Scheme.IOB2))
    return {step.name: step for step in Advice(splits, predicted, Training.parse(settings or {}), COMMANDS).steps()}


def test_sound_data_and_a_perfect_model_get_no_more_than_labels():
    assert list(steps()) == ["labels"]


@pytest.mark.parametrize("missed", ["PER", "LOC"])
def test_a_list_is_advised_for_the_type_whose_unseen_names_are_missed(missed):
    found = steps(missed=missed)
    count = sum(labels.count(f"B-{missed}") for labels in DEV.labels)
    assert missed in found["list"].title and f"misses {count} of the {count} " in found["list"].reason
    assert list(found)[:3] == ["list", "raw_text", "pretrained"]
    assert "pretrained" not in steps(missed=missed, settings={"vectors": {"pretrained": "some"}})
    assert "list" not in steps(dev=samples.dataset(300, 2, slice(20)), missed="LOC")


def test_overlap_with_train_comes_first():
    leaky = replace(DEV, sentences=DEV.sentences + TRAIN.sentences[:30])
    assert "30 of the 330 dev" in next(iter(steps(dev=leaky, missed="PER").values())).reason
    assert "9 of the 9 test" in steps(test=TRAIN.sentences[:9])["overlap"].reason


def test_a_small_dev_set_and_a_rare_type_are_named():
    assert "small_dev" in steps(dev=DEV.subset(range(12)), missed="PER")
    rare = replace(TRAIN, sentences=TRAIN.sentences + data(("x", "B-it's;$(odd)")).sentences)
    step = steps(train=rare)["rare_types"]
    assert "it's;$(odd) has 1." in step.reason
    assert shlex.split(step.command)[2:] == ["my project.toml", "--set", "labelled.label_map.it's;$(odd)=O"]


def test_phrases_labelled_in_two_ways():
    york = [("New York", "B-LOC I-LOC")] * 4 + [("New York", "B-ORG I-ORG"), *[("New York", "O O")] * 2]
    others = [("New York Times", "B-ORG I-ORG I-ORG"), ("May", "B-PER"), ("May", "O"), ("May", "O"), ("New", "O")]
    assert conflicts(data(*york, *others)) == [("New York", [("LOC", 4), ("O", 2), ("ORG", 1)])]
    assert "“New York” (LOC 4, O 2, ORG 1)" in steps(train=data(*york, *others))["conflicts"].reason


def test_the_forecast_continues_a_power_law_unless_dev_is_too_small_to_show_one():
    def curve(count):
        def scored(errors):
            predicted = [["B" if number % 100 < errors else "A"] for number in range(count)]
            return score([["A"]] * count, predicted, Scheme.PLAIN)

        return QuickCurve([scored(36), scored(44)], scored(10), [])

    large, small = forecast(curve(100_000), 0.92), forecast(curve(100), 0.92)
    assert large.gain == pytest.approx(0.04)  # each doubling halves the error
    assert small.high == pytest.approx(0.3 * 0.08)  # too few to say more than other corpora do
    assert 0 <= small.low < large.low < 0.04 < large.high <= 0.08


def test_every_advised_command_runs_as_printed_and_a_project_gets_the_same_advice(cli, spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.write(tmp_path / "my train.conll", samples.doubtful(60))
    (tmp_path / "rounds").mkdir()
    samples.write(tmp_path / "rounds/1.conll", samples.dataset(10, 4))
    samples.write(tmp_path / "larger-dev.conll", samples.dataset(300, 3))
    samples.write_raw(tmp_path / "unlabelled.txt", samples.dataset(90, 5))
    samples.write_raw(tmp_path / "raw.txt", samples.dataset(200, 6))
    (tmp_path / "names.txt").write_text("perj\n")
    monkeypatch.setattr("lexitag.cli.advice._MOST_STEPS", 10)
    given = ["--train", "my train.conll", "--rounds", "rounds", "--set=network.enabled=false"]
    _, out, err = cli("train", "--model", "m", *given, "--map", "LOC=PLACE")
    steps = re.findall(
        r"(?m)^[0-9]\. (.*)\n +(lexitag .*)", err.replace(RECOMMENDED_ENCODER, "tests.teacher.tiny:by_rule")
    )
    assert out == "" and "cross-validated F1" in err and len(steps) >= 4
    for title, line in steps:
        for command in [] if "pretrained" in line else line.split(" && "):  # those would be downloaded
            quick = ["--set=search.generations=0", "--set=clusters.sizes=[]"] * command.startswith("lexitag run")
            outcome = cli(*shlex.split(command)[1:], *quick)
            assert outcome.code == 0, outcome.err
        if title.startswith("Label a larger dev"):
            assert "Label a larger dev" not in outcome.err
        elif title.startswith("Label "):
            assert len(json.loads((tmp_path / "tasks.json").read_text())) == int(title.split()[1]) and "(-" not in title
    project = read_project("project.toml")
    assert (project.labelled.rounds.name, project.labelled.label_map, project.network.enabled) == (
        "rounds",
        {"LOC": "PLACE"},
        False,
    )
    alike = lexitag.run("project.toml", settings={"corpus.paths": [], "search.generations": 0, "workspace": "other"})
    assert [Step(**step).heading for step in alike.advice] == [
        re.split(r"\. (?=[A-Z0-9])", title)[0] for title, _ in steps
    ]
    assert "What to do next" not in cli("train", "--model", "m", *given, "--no-advice").err


def test_run_and_status_tell_a_scheduler_and_the_report_opens_with_the_steps(cli, tmp_path):
    command = [samples.project(tmp_path, raw=False), "--set=model.kind=identifinder"]
    before = json.loads(cli("status", *command, "--json").out)
    assert (before["up_to_date"], before["published"], before["model_version"]) == (False, False, None)
    assert "What to do next" in cli("run", *command).err
    run, after = (json.loads(cli(name, *command, "--json").out) for name in ("run", "status"))
    assert (after["up_to_date"], after["published"]) == (True, True)
    assert (after["model_version"], after["scores"]) == (run["model_version"], run["scores"])
    page = (tmp_path / "work/report.html").read_text()
    assert re.search("<h2>(.*)</h2>", page)[1] == "What to do next" and run["advice"][0]["title"] in page
    changed = json.loads(cli("status", *command, "--json", "--set=output.min_confidence=0.5").out)
    assert [name for name, stage in changed["stages"].items() if stage["up_to_date"]] == ["estimate"]
