import json
import re
import shlex
from dataclasses import replace

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.pipeline.project import read_project
from lexitag.review.advice import Commands, next_steps
from lexitag.review.consistency import conflicts
from lexitag.training.plan import Plan
from lexitag.training.settings import Training
from tests import samples

COMMANDS = Commands(["run", "my project.toml"], "model", ["train.conll"], ["dev.conll"], ["test.conll"])
TRAIN = samples.dataset(200, 1, slice(20))


def data(*rows):
    return Dataset([Sentence(tokens.split(), labels.split()) for tokens, labels in rows], Scheme.IOB2)


def steps(train=TRAIN, test=(), commands=COMMANDS):
    plan = Plan(Training(), train, test=Dataset(list(test), Scheme.IOB2))
    return {step.name: step for step in next_steps(plan, None, False, commands)}


def test_overlap_with_train_comes_first_and_there_are_at_most_three_steps():
    found = steps(
        replace(TRAIN, sentences=TRAIN.sentences + samples.doubtful(200).sentences),
        TRAIN.sentences[:9],
        COMMANDS._replace(project="p"),
    )
    assert list(found) == ["overlap", "check", "conflicts"]
    assert "9 of the 9 test" in found["overlap"].reason
    assert list(steps()) == ["pretrained"]


def test_phrases_labelled_in_two_ways_are_counted_and_not_quoted():
    york = [("New York", "B-LOC I-LOC")] * 4 + [("New York", "B-ORG I-ORG"), *[("New York", "O O")] * 2]
    others = [("New York Times", "B-ORG I-ORG I-ORG"), ("May", "B-PER"), ("May", "O"), ("May", "O"), ("New", "O")]
    assert conflicts(data(*york, *others)) == [("New York", [("LOC", 4), ("O", 2), ("ORG", 1)])]
    assert "York" not in steps(train=data(*york, *others))["conflicts"].reason


def test_every_advised_command_runs_as_printed(cli, spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.write(tmp_path / "my train.conll", samples.doubtful(200))
    samples.write(tmp_path / "dev.conll", samples.doubtful(60, 1))
    samples.write_raw(tmp_path / "raw.txt", samples.dataset(200, 6))
    given = ["--train", "my train.conll", "--dev", "dev.conll", "--set=network.enabled=false", "--map", "LOC=PLACE"]
    teacher = ["--raw", "raw.txt", "--teacher", "tests.teacher.tiny:by_rule"]
    _, out, err = cli("train", "--model", "m", *given, *teacher)
    lines = re.findall(r"(?m)^[0-9]\. .*\n +lexitag (.*)", err)
    assert (out, [line.split()[0] for line in lines]) == ("", ["run", "audit", "evaluate"])
    for line in lines:
        outcome = cli(*shlex.split(line), *["--set=clusters.sizes=[]"] * line.startswith("run"))
        assert outcome.code == 0, outcome.err
    project = read_project("m-project/project.toml")
    assert (project.labelled.label_map, project.network.enabled) == ({"LOC": "PLACE"}, False)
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
