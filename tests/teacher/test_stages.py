"""The stages `teacher` and `teach`, on Spark."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pyarrow.parquet as pq
import pytest
import seqeval.metrics
from nbclient import NotebookClient

import lexitag
from lexitag.data.tasks import Task, append_tasks
from lexitag.data.text.labels import Span
from lexitag.pipeline.project import read_project
from lexitag.pipeline.running import run
from lexitag.pipeline.spark_teacher import SparkTeacher
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.workspace import Workspace
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.transformer import TransformerTeacher
from tests import samples
from tests.conftest import CHEAP_SPARK
from tests.teacher.tiny import KINDS

RULE = """
from pathlib import Path

def find(texts):
    with Path(__file__).with_name("calls").open("a") as file:
        file.writelines(text + "\\n" for text in texts)
    return [[(word, KINDS[word]) for word in text.split() if word in KINDS] for text in texts]
"""


def project(folder, teacher):
    """Without the lexicon's stages, which other tests run."""
    samples.write_raw(folder / "raw/0.txt", samples.dataset(1200, 30))
    (folder / "raw/1.txt").write_text("The cafe\u0301 was late. We sold it. They ﬂew.\n")
    samples.write(folder / "test.conll", samples.dataset(60, 30))
    (folder / "project.toml").write_text(
        f'workspace = "work"\ncorpus.paths = ["raw"]\nlabelled.test = "test.conll"\nnetwork.enabled = false\n'
        f"[teacher]\n{teacher}\n"
    )
    return folder / "project.toml"


pytestmark = pytest.mark.usefixtures("no_lexicon")


def test_a_project_without_labels_goes_from_raw_text_to_a_model_and_a_report(cli, spark, ready_made, tmp_path):
    code, out, err = cli("run", project(tmp_path, f'model = "{ready_made}"\ntokens = 5000'))
    assert (code, "dev agreement" in out, "test F1" in out, "1. Check 100 sentences" in err) == (0, True, True, True)
    assert lexitag.evaluate(tmp_path / "work/model", tmp_path / "test.conll").f1 > 0.9
    test = TransformerTeacher(ready_made, {}, "auto").label(samples.sentences(100, 41))
    assert lexitag.evaluate(tmp_path / "work/model", [[(each.tokens, each.labels) for each in test]]).f1 > 0.9
    page = (tmp_path / "work/report.html").read_text()
    assert all(
        each in page for each in ("Teacher and student", "Agreement in tuning", "Hours for a billion", ready_made.name)
    )
    curve = dict(Workspace(tmp_path / "work").read_json("staging/teacher.json")["on_call"])
    agreement = Workspace(tmp_path / "work").read_json("staging/summary.json")["scores"]["dev"]["agreement"]
    assert "The teacher on call" in page and curve[1] >= curve[0] == pytest.approx(agreement, abs=0.01)
    assert "will run" not in cli("status", tmp_path / "project.toml").out


def test_a_killed_run_and_a_larger_budget_label_only_what_is_new_and_deleted_text_goes(spark, tmp_path, monkeypatch):
    (tmp_path / "spark_rule.py").write_text(f"KINDS = {KINDS}\n{RULE}")
    file, workspace, write = (
        project(tmp_path, 'function = "spark_rule:find"'),
        Workspace(tmp_path / "work"),
        Workspace.write_table,
    )

    def teach(tokens):
        run(Job(read_project(file, [f"teacher.tokens={tokens}"]), file), "teach")
        return workspace.read_table("taught").orderBy("document", "position").collect()

    def killed_after_a_batch(self, name, rows, append=False, **others):
        write(self, name, rows, append, **others)
        if append:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, "write_table", killed_after_a_batch)
        teach(5000)
    assert 0 < workspace.read_table("taught").count() < 400
    rows, calls = teach(50_000), (tmp_path / "calls").read_text().splitlines()
    opinions = {row["text"] for row in workspace.read_json("state/opinions.json")["rows"]}
    assert set(calls) == {row.text for row in rows} | opinions and len(rows) > 900
    assert len(calls) == len(set(calls)) + 40  # those show whether the teacher has changed
    assert {" ".join(each.tokens) for each in samples.sentences(60, 30)}.isdisjoint(calls)
    assert [row.tokens[1] for row in rows if row.text[0].isupper()] == ["cafe\u0301", "sold", "flew"]
    (tmp_path / "raw/1.txt").unlink()
    assert len(teach(50_000)) == len(rows) - 3
    assert len((tmp_path / "calls").read_text().splitlines()) == len(calls) + 40


def test_two_described_types_and_a_server_give_a_published_model(cli, spark, server, tmp_path, monkeypatch):
    """The project is the manual's first. It is tried, run, run again, and run once the server has another model."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-a-very-secret-key")
    manual = (Path(__file__).parents[2] / "docs/teachers.md").read_text()
    file = project(tmp_path, "")
    file.write_text(re.findall(r"(?s)```toml\n(.*?)```", manual)[0].replace("http://localhost:8000/v1", server.url))
    work = Path(read_project(file).workspace)
    find = server.find
    names = {"PER": "DISEASE", "LOC": "Drug"}
    server.find = lambda text: [(words, names[kind]) for words, kind in find(text) if kind in names]
    settings = ["--set=network.enabled=false", "--set=teacher.tokens=5000"]

    dev = samples.write(tmp_path / "dev.conll", samples.dataset(30, 8))
    checked = [f"--set=labelled.dev={dev}", '--set=labelled.label_map={PER="DISEASE", LOC="DRUG"}']
    code, out, _ = cli("teach", file, "--try", 5, *settings, *checked)
    assert (code, len(server.sentences), work.exists()) == (0, 35, False)
    gold = samples.dataset(30, 8).labels
    f1 = seqeval.metrics.f1_score(gold, [[label.replace("I-", "B-") for label in labels] for labels in gold])
    assert "](DRUG)" in out and re.search(rf"F1: {100 * f1:.2f} .* on 30 checked", out)
    assert re.search(r"would label 5,\d{3} tokens .* in 2\d requests with about [\d,]+ input tokens and", out)

    code, out, err = cli("run", file, *settings, "--json")
    assert code == 0 and json.loads(out)["published"] and json.loads(out)["scores"]["dev"]["agreement"] > 0.95
    assert sorted(lexitag.load(work / "model").labels) == ["DISEASE", "DRUG"]
    assert not any(b"very-secret" in each.read_bytes() for each in work.rglob("*") if each.is_file())
    assert "very-secret" not in out + err + str(spark.sparkContext.getConf().getAll())

    server.requests.clear()
    assert "teach: up to date" in cli("run", file, *settings).err and len(server.sentences) == 40
    del names["LOC"]
    assert "what the teacher answers changed" in cli("teach", file, *settings).err
    assert "B-Drug" not in {label for row in Workspace(work).read_table("taught").collect() for label in row.labels}
    assert "train      will run" in cli("status", file, *settings).out


def test_a_project_takes_over_the_labels_that_train_has_paid_for(cli, spark, tmp_path, teacher_cache):
    (tmp_path / "cached_rule.py").write_text(f"KINDS = {KINDS}\n{RULE}")
    file = project(tmp_path, f'function = "cached_rule:find"\ntokens = 3000\ncache = "{teacher_cache}"')
    teacher = {"modules": str(tmp_path), "tokens": 3000}
    settings = {"teacher": teacher, "network.enabled": False}
    lexitag.train(teacher="cached_rule:find", raw=tmp_path / "raw", settings=settings)
    paid = (tmp_path / "calls").read_text().splitlines()
    assert cli("teach", file).code == 0
    assert 40 <= len((tmp_path / "calls").read_text().splitlines()) - len(paid) < len(paid) / 4


def test_each_model_of_a_workspace_at_a_uri_reaches_the_executors(spark, ready_made, tmp_path):
    workspace = Workspace((tmp_path / "work").as_uri())
    for key in ("PER", "WHO"):
        with workspace.writing_folder("teacher") as folder:
            shutil.copytree(ready_made, folder, dirs_exist_ok=True)
            (folder / "config.json").write_text((ready_made / "config.json").read_text().replace("PER", key))
        teacher = SparkTeacher(workspace, TeacherSettings(model="m"), "float32", ".", key)
        ((chunk,),) = teacher.label([samples.sentences(10)])
        assert {label[2:] for each in chunk.sentences for label in each.labels} == {"", "LOC", key}


@pytest.mark.spark
def test_the_notebook_goes_from_raw_text_to_a_tagged_table(ready_made, raw, tmp_path, monkeypatch):
    settings = {
        "teacher.tokens": 5000,
        "network.enabled": False,
        "clusters.sizes": [8],
        "clusters.dimensions": 10,
        "spark": CHEAP_SPARK,
    }
    values = {"RAW": raw, "WORK": tmp_path / "work", "TEACHER": ready_made, "SETTINGS": json.dumps(settings)}
    for name, value in values.items():
        monkeypatch.setenv(f"LEXITAG_{name}", str(value))
    NotebookClient(nbformat.read(Path(__file__).parents[2] / "notebooks/teacher.ipynb", 4)).execute()
    found = [entity for row in pq.read_table(tmp_path / "work-entities")["entities"].to_pylist() for entity in row]
    assert sum(KINDS.get(each["text"].split()[0]) == each["label"] for each in found) > 0.95 * len(found) > 1500


def test_a_round_of_checked_sentences_and_a_change_of_output_start_no_jvm(cli, spark, tmp_path, monkeypatch):
    (tmp_path / "round_rule.py").write_text(f"KINDS = {KINDS}\n{RULE}")
    file = project(tmp_path, 'function = "round_rule:find"\ntokens = 3000')
    assert cli("run", file).code == 0
    workspace = Workspace(tmp_path / "work")
    taught = workspace.read_table("taught").orderBy("rank").collect()
    assert workspace.read_arrow("taught", ["rank"]).sort_by("rank").to_pylist() == [row.asDict(True) for row in taught]

    monkeypatch.setattr(Workspace, "spark", property(lambda self: pytest.fail("Spark was needed")))

    def run_without_java(*options):
        code, out, err = cli("run", file, "--json", *options)
        assert code == 0, err
        return [name for name, stage in json.loads(out)["stages"].items() if stage["ran"]]

    def check(tasks):
        spans = ([Span(*m.span(), KINDS[m[0]]) for m in re.finditer(r"\w+", t.text) if m[0] in KINDS] for t in tasks)
        append_tasks(tmp_path / "project.checked/answers.jsonl", list(map(Task.labelled, tasks, spans)))
        assert run_without_java() == ["teach", "train", "report", "publish"]
        return lexitag.load(tmp_path / "work/staging/model")

    first = lexitag.load(tmp_path / "work/model")
    sample = Job(read_project(file), file).sample
    with monkeypatch.context() as patch:
        patch.setattr("lexitag.building.student.build", lambda *_: pytest.fail("what only judges is not learned from"))
        judged = check(sample.reserved[:100])
    assert judged.version == first.version
    corrected = check(sample.candidates[:30])
    assert corrected.calling.weight != first.calling.weight
    shutil.rmtree(tmp_path / "work/staging")
    assert "train" in run_without_java()
    assert first.version != corrected.version == lexitag.load(tmp_path / "work/staging/model").version
    assert run_without_java("--set=output.min_confidence=0.01") == ["output", "report", "publish"]
    assert len(workspace.read_arrow("taught", ["rank"])) == len(taught)
