"""Data as people have it."""

import gzip
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexitag.pipeline.workspace import Workspace


@pytest.fixture
def ingest(cli, spark, tmp_path):
    """The corpus's sentences after a run on these paths, or else the message."""
    (tmp_path / "project.toml").write_text('workspace = "work[1]"\n')

    def run(*paths, command="ingest"):
        code, _, err = cli(command, tmp_path / "project.toml", f"--set=corpus.paths={list(paths)}")
        if code:
            assert code == 2, err
            return err.splitlines()[-1]
        run.log = err
        return sorted(" ".join(row.tokens) for row in Workspace(tmp_path / "work[1]").read_table("corpus").collect())

    return run


def test_awkward_files_are_all_read(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.pipeline.corpus.records.WHOLE_FILE_BYTES", 30)
    raw, data = tmp_path / "docs[en]", tmp_path / "data"
    for folder in (raw, data):
        folder.mkdir()
    pd.DataFrame({"text": ["from pandas"], "other": [pd.Timestamp(1)]}).to_parquet(raw / "pandas.parquet")
    pq.write_table(pa.table({"other": ["x"], "Text": ["another shard"]}), raw / "12:00.parquet")
    pq.write_table(pa.table({"text": pa.array([None], pa.string())}), raw / "nulls.parquet")
    (raw / "2024-01-01T10:00 {a,b} 100%25.txt").write_text("a colon\n")
    (raw / "edited.txt").write_text("edited since its checksum was taken\n")
    (raw / ".edited.txt.crc").write_bytes(b"crc\0\0\0\2\0abcd")
    (raw / "edited.txt.crc").write_bytes(b"crc\0\0\0\2\0abcd")
    (raw / "wide.txt").write_text("large and in sixteen bits\n", encoding="utf-16")
    (raw / "wide.txt.gz").write_bytes(gzip.compress("large and packed too\n".encode("utf-16")))
    for split in ("train", "validation", "test"):
        pq.write_table(pa.table({"text": [f"the {split} split"]}), data / f"{split}-00000-of-00001.parquet")
    assert ingest("docs[en]", "data") == [
        "a colon",
        "another shard",
        "edited since its checksum was taken",
        "from pandas",
        "large and in sixteen bits",
        "large and packed too",
        "the train split",
    ]
    pq.write_table(pa.table({"body": ["lost"]}), raw / "renamed.parquet")
    assert ingest("docs[en]", "data").startswith(f"{raw}/renamed.parquet: there is no column text among body")


def test_rows_that_a_delta_table_has_deleted_leave_the_corpus(ingest, spark, tmp_path):
    table, rows = tmp_path / "lake/articles.json", [("kept here", 1), ("erase me", 1)]
    spark.createDataFrame(rows, "text string, day int").write.format("delta").partitionBy("day").save(str(table))
    (tmp_path / "lake/loose.txt").write_text("a loose file\n")
    assert ingest("lake") == ["a loose file", "erase me", "kept here"]
    spark.sql(f"DELETE FROM delta.`{table}` WHERE text = 'erase me'")
    assert "erase me" in pq.read_table(table / "day=1")["text"].to_pylist()
    assert ingest("lake") == ["a loose file", "kept here"]
    assert ingest("lake/articles.json", "lake/loose.txt") == ["a loose file", "kept here"]
    assert "ingest: up to date" in ingest.log
    for part in ("day=1", "*/*.parquet"):
        assert f"a part of the Delta table {table}" in ingest(f"lake/articles.json/{part}")


def test_catalog_tables_are_read_again_when_they_change(ingest, spark):
    spark.sql("CREATE TABLE versioned USING delta AS SELECT 'in delta' AS text")
    spark.sql("CREATE TEMPORARY VIEW `un versioned` AS SELECT 'one view' AS text")
    tables = "table:default.versioned", "table:un versioned"
    assert ingest(*tables) == ["in delta", "one view"]
    spark.sql("INSERT OVERWRITE versioned VALUES ('written over')")
    spark.sql("CREATE OR REPLACE TEMPORARY VIEW `un versioned` AS SELECT 'new view' AS text")
    assert ingest(*tables) == ["new view", "written over"]
    ingest(*tables)
    assert "ingest: up to date" in ingest.log
    assert "this table cannot be read" in ingest("table:versioned`; DROP TABLE versioned; --")
    assert spark.catalog.tableExists("versioned")


def test_a_table_that_is_overwritten_or_made_anew_elsewhere_has_its_own_rows_and_counts(ingest, spark, tmp_path):
    def write(folder, texts):
        rows = spark.createDataFrame(zip(texts), "text string").coalesce(1)
        rows.write.format("delta").mode("overwrite").save(str(tmp_path / folder))
        spark.sql(f"CREATE TABLE IF NOT EXISTS moved USING delta LOCATION '{tmp_path / folder}'")

    def dropped():
        return json.loads((tmp_path / "work[1]/state/ingest.json").read_text())["results"]["dropped lines"]

    write("first", ["one", "", " ", " ", None])
    assert (ingest("table:moved"), dropped()) == (["one"], {"empty": 4})
    write("first", ["erase me", " "])
    assert (ingest("table:moved"), dropped(), "no log says" in ingest.log) == (["erase me"], {"empty": 1}, False)
    spark.sql("DROP TABLE moved")
    for _ in range(2):  # up to the first table's version
        write("second", ["made anew"])
    assert (ingest("table:moved"), dropped()) == (["made anew"], {})
