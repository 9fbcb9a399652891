import json
from xml.etree import ElementTree

import pytest

import lexitag
from lexitag.data.formats.writers import label_studio_config
from lexitag.pipeline.project import read_project
from lexitag.pipeline.stages.job import Job
from tests import samples


def export(path, *records):
    """As doccano writes it. A record is a text, and perhaps the type of its first word."""
    path.parent.mkdir(exist_ok=True)
    rows = ({"text": text, "label": [[0, text.index(" "), kind] for kind in kinds]} for text, *kinds in records)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def job_of(folder, *settings):
    return Job(read_project(folder / "project.toml", ["labelled.rounds=rounds", *settings]))


def test_a_corrected_sentence_replaces_its_older_self_and_none_counts_twice(tmp_path):
    samples.project(tmp_path, raw=False)
    (tmp_path / "rounds").mkdir()
    old = job_of(tmp_path).plan
    train, dev, test = (
        " ".join(data.sentences[3].tokens).replace(" .", ".") for data in (old.train, old.dev, old.test)
    )
    export(tmp_path / "rounds/round-9.jsonl", ("Dr. Who came. He left.", "OLD"), (train, "A"), (dev, "B"), (test, "C"))
    export(tmp_path / "rounds/round-10.jsonl", ("Dr.  Who came.\nHe left.", "NEW"), ("nothing here",))
    new = job_of(tmp_path).plan
    assert [each.labels[0] for each in new.train.sentences[150:]] == ["B-NEW", "O"]
    assert (new.train.sentences[3].labels[0], new.dev.sentences[3].labels[0]) == ("B-A", "B-B")
    assert (new.test, len(new.dev.sentences)) == (old.test, len(old.dev.sentences))
    assert new.train.sentences[4:150] == old.train.sentences[4:]
    model = lexitag.train(tmp_path / "train.conll", rounds=tmp_path / "rounds", kind="identifinder")
    assert "NEW" in model.labels and "OLD" not in model.labels


def test_rounds_leave_the_held_out_sentences_as_they_were(tmp_path):
    samples.project(tmp_path, raw=False)
    (tmp_path / "rounds").mkdir()
    old = job_of(tmp_path, "labelled.dev=[]").plan
    export(tmp_path / "rounds/1.jsonl", *((f"word{number} came", "PER") for number in range(50)))
    job = job_of(tmp_path, "labelled.dev=[]")
    assert (job.plan.held_out, len(job.plan.undivided().train.sentences)) == (old.held_out, 200)


@pytest.mark.parametrize("name", ["tasks.json", "tasks.jsonl", "tasks.conll"])
def test_no_sentence_is_suggested_twice(cli, model, tmp_path, name):
    project = samples.project(tmp_path, raw=False)
    project.write_text(project.read_text().replace("[labelled]", '[labelled]\nrounds = "rounds"'))
    known = [" ".join(lexitag.read(tmp_path / f"{split}.conll")[0][0].tokens) for split in ("train", "dev", "test")]
    fresh = ["Ada met Bo (twice).", "It's 5 p.m. in Oslo.", "we sold it", "they flew"]
    (tmp_path / "text").write_text("\n".join(known + fresh))
    (tmp_path / "rounds").mkdir()
    command = ["suggest", model, tmp_path / "text", "--format=lines", "--sentence-per-line", "--skip", project]
    assert cli(*command, "-n", 3, "-o", tmp_path / "rounds" / name).code == 0
    rest = [json.loads(line)["text"] for line in cli(*command, "--to=doccano").out.splitlines()]
    assert len(rest) == 1 and rest[0] in fresh


def test_the_labelling_config_fits_the_tasks(cli, model, tmp_path):
    (tmp_path / "text.txt").write_text("yesterday anna met bo in paris .\n")
    config = ["--labelling-config", tmp_path / "config.xml"]
    [task] = json.loads(
        cli("suggest", model, tmp_path / "text.txt", "--format=lines", "--to=label-studio", *config).out
    )
    view, results = ElementTree.parse(tmp_path / "config.xml"), task["predictions"][0]["result"]
    assert {(each["from_name"], each["to_name"]) for each in results} == {
        (view.find("Labels").get("name"), view.find("Text").get("name"))
    }
    assert {each["value"]["labels"][0] for each in results} == {each.get("value") for each in view.iter("Label")}
    assert view.find("Text").get("value")[1:] in task["data"]
    assert ElementTree.fromstring(label_studio_config(['<a&"b'])).find("*/Label").get("value") == '<a&"b'


def test_convert_leaves_out_another_files_sentences(cli, tmp_path):
    (tmp_path / "a.conll").write_text("Ada B-PER\n's O\n\nBo B-PER\n")
    export(tmp_path / "b.jsonl", ("Ada's ", "PER"))
    assert cli("convert", tmp_path / "a.conll", "--skip", tmp_path / "b.jsonl").out == "Bo\tB-PER\n\n"


def test_a_round_is_split_into_tokens_as_train_is(tmp_path):
    samples.project(tmp_path, raw=False)
    (tmp_path / "train.conll").write_text("".join(f"{word} B-X\n- O\nlike O\n\n" for word in samples.SYLLABLES))
    export(tmp_path / "rounds/1.jsonl", ("Ada is well-known.", "X"))
    assert job_of(tmp_path).plan.train.sentences[-1].tokens == ["Ada", "is", "well", "-", "known", "."]
