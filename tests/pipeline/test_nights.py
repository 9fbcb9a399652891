"""What each kind of change costs a project that has been built."""

import json
import shutil

import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.lexicon.storage import load_lexicon
from lexitag.pipeline.corpus.ledger import Ledger
from lexitag.pipeline.workspace import Workspace
from tests import samples


def ran(result):
    return [name for name, stage in result.stages.items() if stage["ran"]]


def test_new_labels_and_a_new_abbreviation_leave_the_corpus_the_lexicon_and_the_search_alone(cli, project):
    more = [Sentence(["see", "Abb.", word, "."], ["O"] * 4) for word in ("one", "two", "three", "four", "five")]
    samples.write(project.parent / "train.conll", Dataset(samples.sentences(150, 1, slice(20)) + more, Scheme.IOB2))
    assert "waits, since 2.4% of the labels changed. It runs again at 25%" in cli("status", project).out
    work = Workspace(project.parent / "work")
    front = work.read_json("staging/options.json")
    result = lexitag.run(project)
    assert ran(result) == ["train", "report", "publish"] and result.published
    assert work.read_json("staging/options.json") == front
    version = lexitag.load(result.model).version
    for name in ("front", "train"):
        work.remove(f"state/{name}.json")
    assert lexitag.load(lexitag.run(project, settings={"publish.force": True}).model).version == version
    assert work.read_json("staging/options.json") != front
    assert "Abb." in lexitag.load(result.model).tokeniser.conventions.abbreviations
    samples.write(project.parent / "train.conll", samples.dataset(150, 7, slice(20)))
    stages = json.loads(cli("status", project, "--json").out)["stages"]
    assert stages["lexicon"]["up_to_date"] and "% of the labels changed" in stages["select"]["reason"]
    assert "ingest     will run" in cli("status", project, "--set", "tokeniser.word_joiners='-'").out


def test_raw_text_waits_until_enough_has_changed_and_a_purge_waits_for_nothing(cli, project):
    work, file = project.parent / "work", project.parent / "raw/0.txt"
    plain = file.read_text()
    file.write_text(plain + "".join(f"secretname met {number} people .\n" for number in range(20)))
    result = lexitag.run(project)
    assert ran(result) == ["ingest"] and not result.published
    assert json.loads(cli("status", project, "--json").out)["stages"]["vocabulary"]["change"] == pytest.approx(
        0.004, abs=0.001
    )
    assert "vocabulary" in ran(lexitag.run(project, settings={"rebuild.corpus": 0.003, "publish.force": True}))
    assert load_lexicon(work).ids(["secretname"])[0] >= 0
    file.write_text(plain)
    assert cli("run", project, "--purge").code == 0
    assert len(list((work / "models").glob("*.html"))) == 1
    assert not [file for file in work.rglob("*") if file.is_file() and b"secretname" in file.read_bytes()]
    for table in (work / "tables").iterdir():
        assert len(list(table.glob("*.parquet"))) == len(Workspace(work).read_table(table.name).inputFiles())


@pytest.fixture
def lake(spark, tmp_path):
    """Run SQL on a Delta table and then `ingest`, and check the corpus against the table."""
    table, project = tmp_path / "my table", tmp_path / "p.toml"
    project.write_text('workspace = "work"\ncorpus.paths = "my table"\n')
    rows = [(1, "one . Two ."), (2, "twice"), (3, "twice"), (4, None), (5, "five")]
    spark.createDataFrame(rows, "id int, text string").coalesce(1).write.format("delta").save(str(table))

    def night(*statements):
        from lexitag.pipeline.project import read_project
        from lexitag.pipeline.running import run
        from lexitag.pipeline.stages.job import Job

        for statement in statements:
            spark.sql(statement.replace("@", f"delta.`{table}`"))
        run(job := Job(read_project(project)), "ingest", outcomes := {})
        texts = [row.text for row in spark.read.format("delta").load(str(table)).collect() if row.text]
        held = [token for row in job.workspace.read_table("corpus").collect() for token in row.tokens]
        assert sorted(held) == sorted(" ".join(texts).split())
        assert Ledger.read(job.workspace).tokens == len(held)
        return outcomes["ingest"].get("results", {}).get("files read")

    night.table, night.work = table, tmp_path / "work"
    night()
    return night


def test_of_a_delta_table_only_what_changed_is_read(lake, caplog, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("lexitag.pipeline.stages.ingest.change_by_hashes", None)
        patch.setattr("lexitag.pipeline.stages.ingest.corpus_records", None)
        assert lake("INSERT INTO @ VALUES (6, 'twice')") == 1
        before = set(lake.work.glob("tables/**/*"))
        assert lake("OPTIMIZE @") == 0 and set(lake.work.glob("tables/**/*")) == before
        churn = Ledger.read(Workspace(lake.work)).churn
        assert lake("DELETE FROM @ WHERE id = 2", "UPDATE @ SET text = 'uno' WHERE id = 1") == 2
        assert Ledger.read(Workspace(lake.work)).churn - churn <= 10


def test_where_files_cannot_tell_the_texts_are_compared(lake, spark):
    spark.sql(f"DELETE FROM delta.`{lake.table}` WHERE id = 2")
    used = {uri.rpartition("/")[2] for uri in spark.read.format("delta").load(str(lake.table)).inputFiles()}
    for file in lake.table.glob("*.parquet"):
        if file.name not in used:
            file.unlink()  # as VACUUM does
    lake()
    lake("ALTER TABLE @ SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    lake("DELETE FROM @ WHERE id = 5")
    shutil.rmtree(lake.table)
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    lake("CREATE TABLE @ USING delta AS SELECT 1 AS id, 'made anew' AS text")


@pytest.mark.parametrize("step", ["delete_rows", "write_table"])
def test_a_run_that_is_killed_after_a_commit_is_finished_by_the_next(lake, monkeypatch, step):
    real = getattr(Workspace, step)

    def then_killed(*arguments, **options):
        real(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Workspace, step, then_killed)
        lake("UPDATE @ SET text = 'changed' WHERE id = 2")
    lake()
