import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

import lexitag
from lexitag.errors import WorkspaceBusy
from lexitag.integrations import table_tagging
from lexitag.integrations.table_tagging import read_documents, update_entities
from lexitag.spark import tag_dataframe
from lexitag.tables.outputs import OutputTable
from lexitag.tagger.corrections import Corrections
from tests import samples

TEXT = "😀 . yesterday anna met bo in paris ."


def test_every_row_is_accounted_for(spark, model, monkeypatch):
    monkeypatch.setattr("lexitag.limits.DOCUMENT_CHARACTERS", 100)
    rows = [(1, TEXT.encode()), (1, TEXT.encode()), (2, None), (3, b" \n"), (4, b"x" * 101), (5, b"\xff")]
    documents = spark.createDataFrame(rows, "key int, raw binary").select(
        "key", F.col("raw").cast("string").alias("the.body")
    )
    tagged = tag_dataframe(documents, model, text_column="the.body", id_column="key").collect()
    reasons = [(1, 3, None), (1, 3, None), (2, 0, "null"), (3, 0, "empty"), (4, 0, "too long"), (5, 0, "not UTF-8")]
    assert (
        sorted((row.key, len([each for each in row.entities if each.start]), row.reason) for row in tagged) == reasons
    )
    assert {row.model_version for row in tagged} == {lexitag.load(model).version}
    entities = tag_dataframe(spark.createDataFrame([(TEXT,)], "text string"), lexitag.load(model)).select(
        "text", F.explode("entities").alias("e")
    )
    assert [row[0] for row in entities.selectExpr("substring(text, e.start + 1, e.end - e.start)").collect()][-3:] == [
        "anna",
        "bo",
        "paris",
    ]
    with pytest.raises(lexitag.LexitagError, match="no column text"):
        tag_dataframe(documents, model)


def test_markup_patterns_and_redaction_hold_in_each_row(spark, model):
    page = "<html><style>p { a: to anna . }</style><p title='bo'>yesterday <b>anna</b> met bo in paris .</p></html>"
    documents = spark.createDataFrame(enumerate([page, "a" * 60 + "!c", "mail x@y.org", None]), "id int, text string")
    rules = Corrections(patterns={"EMAIL": "email", "SLOW": {"regex": "(a|aa)+c"}})
    loaded = lexitag.load(model).corrected(rules)
    tagged = tag_dataframe(documents, loaded).collect()
    assert [row.reason for row in tagged] == [None, "pattern too slow", None, "null"]
    assert [each.text for each in tagged[0].entities] == ["anna", "bo", "paris"]
    assert tagged[2].entities[-1].text == "x@y.org"
    hidden = tag_dataframe(documents, loaded, redact=["PER", "EMAIL"], key="k")
    assert hidden.columns == ["id", "reason", "entities", "redacted", "model_version"]
    rows = hidden.collect()
    first, third = (loaded.redact(text, ["PER", "EMAIL"], key="k") for text in (page, "mail x@y.org"))
    assert [row.redacted for row in rows] == [first, None, third, None]
    assert not re.search(r"anna|\bbo\b|x@y", str(rows))


def test_a_model_with_a_lexicon_tags_as_it_does_in_one_process(spark, built):
    folder, texts = built.parent / "work/model", [" ".join(each.tokens) for each in samples.sentences(20, 5)]
    tagged = tag_dataframe(spark.createDataFrame(zip(texts), "text string"), folder).collect()
    expected = list(lexitag.load(folder).iter_entities(texts))
    assert any(expected)
    assert [[lexitag.Entity(**each.asDict()) for each in row.entities] for row in tagged] == expected


def test_each_row_of_a_long_task_keeps_its_own_entities(spark, model):
    texts = [None if number % 7 == 0 else " " * (number % 13) + TEXT for number in range(2500)]
    documents = spark.createDataFrame(enumerate(texts), "id int, text string").coalesce(1)
    found = [(row.id, [each.end for each in row.entities][-1:]) for row in tag_dataframe(documents, model).collect()]
    assert found == [(number, [text.index("paris") + 5] if text else []) for number, text in enumerate(texts)]


def test_a_stream_is_tagged_as_it_comes(spark, model, tmp_path):
    (tmp_path / "in").mkdir()
    tagged = tag_dataframe(spark.readStream.text(str(tmp_path / "in")), model, text_column="value")
    query = tagged.writeStream.format("memory").queryName("streamed").start()
    texts = [TEXT, "we sold the thing to anna ."]
    try:
        for number, text in enumerate(texts):
            (tmp_path / "draft").write_text(text, encoding="utf-8")
            (tmp_path / "draft").rename(tmp_path / f"in/{number}.txt")
            query.processAllAvailable()
    finally:
        query.stop()
    found = {
        row.value: [lexitag.Entity(**each.asDict()) for each in row.entities]
        for row in spark.table("streamed").collect()
    }
    assert found == {text: lexitag.load(model).entities(text) for text in texts}
    assert all(found.values())


def test_a_worker_that_has_one_model_does_not_take_it_for_the_same_with_corrections(spark, model):
    documents = spark.createDataFrame([(TEXT,)], "text string").coalesce(1)
    for never in ([], ["paris"], []):
        (row,) = tag_dataframe(documents, lexitag.load(model, never=never)).collect()
        assert ("paris" in [each.text for each in row.entities]) == (not never)


def test_a_nightly_run_tags_only_what_is_new_or_changed(cli, spark, model, tmp_path):
    tmp_path /= "docs[en]"
    tmp_path.mkdir()
    target, other = str(tmp_path / "entities"), tmp_path / "other"
    cli("train", "--model", other, "--train", samples.write(tmp_path / "train.conll", samples.dataset(30)))

    def night(rows, folder=model, retag=False):
        documents = spark.createDataFrame(rows, "id int, text string")
        return tuple(update_entities(documents, lexitag.load(folder), OutputTable(spark, target), "id", "text", retag))[
            :3
        ]

    first = [(1, TEXT), (1, TEXT), (2, "old"), (3, "gone"), (None, None)]
    (tmp_path / "in").mkdir()
    columns = dict(zip(("id", "text"), zip(*first, strict=True), strict=True))
    schema = pa.schema({"id": pa.int32(), "text": pa.string(), "seen": pa.timestamp("ns")})
    pq.write_table(pa.table(columns | {"seen": [1] * 5}, schema), tmp_path / "in/12:00.parquet")
    assert cli("tag-table", model, tmp_path / "in", target).out.startswith("Tagged 5 ")
    log = set((tmp_path / "entities/_delta_log").iterdir())
    assert night(first, other) == (0, 0, 5)
    assert set((tmp_path / "entities/_delta_log").iterdir()) == log
    second = [(1, TEXT), (1, TEXT), (2, "new"), (4, TEXT), (None, None)]
    assert night(second, other) == (2, 2, 3)
    assert night(second, other, retag=True) == (3, 3, 0)
    stored = read_documents(spark, target).collect()
    assert sorted(row.id or 0 for row in stored) == [0, 1, 1, 2, 4]
    assert {row.model_version for row in stored} == {lexitag.load(other).version}


def test_stored_corrections_hold_and_an_old_table_gains_ids_without_being_tagged_again(cli, spark, model, tmp_path):
    def documents(*ids):
        spark.createDataFrame([(n, TEXT) for n in ids], "id int, text string").createOrReplaceTempView("documents")
        return spark.table("documents")

    old = tag_dataframe(documents(1).withColumn("text_hash", F.sha2("text", 256)), model)
    assert "id" not in old.select(F.inline("entities")).columns
    target = tmp_path / "entities"
    old.select("id", "text_hash", "reason", "entities", "model_version").write.format("delta").save(str(target))
    files = set(read_documents(spark, str(target)).inputFiles())
    lexitag.load(model, always={"paris": ("CITY", "Q90")}, never=["bo"]).save(tmp_path / "corrected")
    assert json.loads(cli("tag-table", tmp_path / "corrected", "documents", target, "--json").out)["tagged"] == 0
    assert set(read_documents(spark, str(target)).inputFiles()) == files
    documents(1, 2)
    printed = cli("tag-table", tmp_path / "corrected", "documents", target).out
    assert printed.startswith("Tagged 1 ") and "9 tokens are too few to measure drift on." in printed
    drifts = read_documents(spark, f"{target}_drift").orderBy("measured_at").collect()
    assert (drifts[-1].model_version, drifts[-1].tokens, drifts[-1].drifted) == (
        lexitag.load(tmp_path / "corrected").version,
        9,
        None,
    )
    assert "1 row(s) are still another model's. To tag them again, add --retag." in printed
    assert {row.id: bool(row.tagged_at) for row in read_documents(spark, str(target)).collect()} == {1: False, 2: True}
    stored = {
        row.id: [(each.text, each.id) for each in row.entities] for row in read_documents(spark, str(target)).collect()
    }
    assert stored[1][-3:] == [("anna", None), ("bo", None), ("paris", None)]
    assert stored[2][-2:] == [("anna", None), ("paris", "Q90")]
    mentions = read_documents(spark, f"{target}_mentions").collect()
    flat = Counter((number, *entity) for number, entities in stored.items() for entity in entities)
    assert Counter((row.document_id, row.text, row.id) for row in mentions) == flat


def test_a_delta_input_is_read_at_one_version_and_the_id_column_keeps_its_name(cli, spark, model, tmp_path):
    source = str(tmp_path / "in")
    spark.sql(f"CREATE TABLE pinned USING delta LOCATION '{source}' AS SELECT 'a' AS url, 'before' AS text")
    frames = [read_documents(spark, name) for name in (source, "table:pinned")]
    spark.sql("INSERT INTO pinned VALUES ('b', 'after')")
    assert [[row.text for row in frame.collect()] for frame in frames] == [["before"], ["before"]]
    code, _, err = cli("tag-table", model, source, "table:pinned_entities", "--id-column=url")
    assert (code, "2 document(s) to tag" in err, "tagging: 100%" in err) == (0, True, True)
    spark.sql("INSERT INTO pinned VALUES ('c', 'later')")
    assert cli("tag-table", model, source, "table:pinned_entities", "--id-column=url").out.startswith("Tagged 1 ")
    assert sorted(row.url for row in spark.table("pinned_entities").collect() if row.tagged_at) == ["a", "b", "c"]
    assert "Name another" in cli("tag-table", model, source, "table:pinned_entities", "--id-column=text").err


def files_with(word, folder):
    """The files under a folder that hold the word, with Parquet decoded."""
    files = (file for file in folder.rglob("*") if file.is_file())
    return [
        file
        for file in files
        if word in str(pq.read_table(file).to_pylist() if file.suffix == ".parquet" else file.read_bytes()).lower()
    ]


def test_a_purge_leaves_nothing_of_a_deleted_document(cli, spark, model, tmp_path):
    def run(texts, *flags):
        spark.createDataFrame(enumerate(texts), "id int, text string").coalesce(1).createOrReplaceTempView("documents")
        assert cli("tag-table", model, "documents", tmp_path / "entities", *flags).code == 0

    run([TEXT, "we sold the thing to zzyxq ."])
    assert {file.parent.name for file in files_with("zzyxq", tmp_path)} == {"entities", "entities_mentions"}
    spark.sql(f"ALTER TABLE delta.`{tmp_path}/entities` SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    run([TEXT], "--purge")
    assert files_with("zzyxq", tmp_path) == []
    assert {row.name for row in read_documents(spark, f"{tmp_path}/entities_mentions").collect()} >= {"anna", "paris"}
    assert "without --redact" in cli("tag-table", model, "documents", tmp_path / "entities", "--redact").err


def test_a_wrong_column_or_type_is_refused_before_any_row_is_read(cli, spark, model, tmp_path):
    spark.range(1).selectExpr("id", "cast(raise_error('read') AS string) AS text").createOrReplaceTempView("unread")
    for *flags, message in [
        ("--text-column=txt", "Did you mean text?"),
        ("--id-column=url", "no column url"),
        ("--text-column=id", "does not hold strings"),
        ("--redact", "--types=PERS", "Did you mean PER?"),
    ]:
        code, _, err = cli("tag-table", model, "unread", tmp_path / "entities", *flags)
        assert (code, message in err, list(tmp_path.iterdir())) == (2, True, [])


def test_overlapping_runs_make_no_duplicates(spark, model, tmp_path, monkeypatch):
    target, sample_drift, tag = str(tmp_path / "entities"), table_tagging._sample_drift, table_tagging._tag

    def run(*texts):
        documents = spark.createDataFrame(enumerate(texts), "id int, text string").coalesce(1)
        return update_entities(documents, lexitag.load(model), OutputTable(spark, target), "id", "text")

    def ids():
        return sorted(row.id for row in read_documents(spark, target).collect())

    def after_a_rival(*arguments):
        monkeypatch.undo()
        run("a", "an earlier text")
        return sample_drift(*arguments)

    run("a")
    monkeypatch.setattr(table_tagging, "_sample_drift", after_a_rival)  # between the comparison and the MERGE
    assert run("a", "b").tagged == 1
    assert ids() == [0, 1]

    def wait_for_the_rival(_):
        (tmp_path / "merging").touch()
        while not (tmp_path / "committed").exists():
            time.sleep(0.1)

    monkeypatch.setattr(table_tagging, "_tag", lambda *arguments: tag(*arguments[:2], wait_for_the_rival))
    with ThreadPoolExecutor(1) as pool:  # and now during the MERGE
        slow = pool.submit(run, "a", "b", "c")
        try:
            while not (tmp_path / "merging").exists() and not slow.done():
                time.sleep(0.1)
            monkeypatch.undo()
            run("a", "b", "c")
        finally:
            (tmp_path / "committed").touch()
        with pytest.raises(WorkspaceBusy, match="changed no row"):
            slow.result()
    assert ids() == [0, 1, 2]


def test_a_missing_client_of_spark_connect_is_named(tmp_path):
    (tmp_path / "grpc.py").write_text("raise ImportError")
    command, remote = (
        [sys.executable, "-m", "lexitag", "tag-table", "a", "b", "c"],
        {"SPARK_REMOTE": "sc://127.0.0.1:1"},
    )
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | remote, capture_output=True, text=True)
    assert (done.returncode, 'Install "pyspark[connect]"' in done.stderr) == (2, True), done.stderr
