"""The stages `teacher` and `teach`, on Spark."""

import json
from pathlib import Path

import nbformat
import pyarrow.parquet as pq
import pytest
from nbclient import NotebookClient

import lexitag
from lexitag.pipeline.project import read_project
from lexitag.pipeline.running import run
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.workspace import Workspace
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
    assert sorted(calls) == sorted({row.text for row in rows} | opinions) and len(rows) > 900
    assert {" ".join(each.tokens) for each in samples.sentences(60, 30)}.isdisjoint(calls)
    assert [row.tokens[1] for row in rows if row.text[0].isupper()] == ["cafe\u0301", "sold", "flew"]
    (tmp_path / "raw/1.txt").unlink()
    assert len(teach(50_000)) == len(rows) - 3 and (tmp_path / "calls").read_text().splitlines() == calls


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
