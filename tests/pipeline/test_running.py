import errno
import gzip
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import nbformat
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nbclient import NotebookClient

import lexitag
from demo.prepare import prepare
from lexitag.evaluation.predicting import evaluate
from lexitag.lexicon.storage import load_lexicon
from lexitag.pipeline.stages import thesaurus
from lexitag.pipeline.workspace import Workspace
from lexitag.spark import tag_dataframe
from lexitag.tagger.model import Model
from tests import samples

ROOT = Path(__file__).parents[2]


def stale(cli, project, *arguments):
    return [line.split()[0] for line in cli("status", project, *arguments).out.splitlines() if "will run" in line]


def last_record(project):
    return json.loads(max((project.parent / "work/runs").iterdir()).read_text())


def rows(folder, table, *columns):
    return sorted(map(tuple, Workspace(folder).read_table(table).select(*columns).collect()))


def test_raw_text_puts_words_of_a_kind_together(cli, project):
    work = project.parent / "work"
    lexicon, kinds = load_lexicon(work), {word: kind for kind, words in samples.vocabulary().items() for word in words}
    assert sum(kinds.get(lexicon.similar_to(word)[0]) == kind for word, kind in kinds.items()) > 0.9 * len(kinds)
    assert len(set(lexicon.classes.best[lexicon.ids(samples.vocabulary()["LOC"])])) <= 6
    ids = lexicon.ids(list(kinds))
    for partition in (lexicon.classes.best, lexicon.clusters["cluster8"]):
        assert len(set(zip(partition[ids], kinds.values(), strict=True))) == len(set(partition[ids])) >= 3
    assert lexicon.ids(["onlyintest"])[0] == -1
    word = next(iter(kinds))
    assert json.loads(cli("similar", work, word, "--json").out)["similar"] == lexicon.similar_to(word)


def test_both_forms_of_chinese_whispers_give_real_text_the_same_classes(cli, spark, tmp_path):
    prepare(tmp_path)
    (project := tmp_path / "project.toml").write_text(
        'workspace = "work"\ncorpus = { paths = "raw.txt", sample = 0.1 }\n'
        "classes = { target_words = 1000, rare_rank = 500, rounds = 8 }\n"
    )
    found = []
    for edges in (10**7, 0):
        assert cli("classes", project, f"--set=classes.driver_edges={edges}").code == 0
        assert last_record(project)["stages"]["classes"]["ran"]
        found.append(rows(tmp_path / "work", "classes", "word", "classes"))
    assert found[0] == found[1]
    best = {word: classes[0] for word, classes in found[0] if classes}
    assert best["would"] == best["should"] != best["the"]


def test_the_model_and_the_report(cli, project):
    work = project.parent / "work"
    assert json.loads(cli("evaluate", work / "model", project.parent / "test.conll", "--json").out)["f1"] > 0.95
    page = (work / "report.html").read_text()
    leaked = json.loads(cli("evaluate", work / "model", project.parent / "dev.conll", "--redact", "--json").out)
    assert f"to {100 * leaked['identifiers']['high']:.1f}</span>" in page.partition("What redaction leaks")[2]
    assert not re.search('script|onlyintest|src="(?!data:)', page)
    assert not [word for words in samples.vocabulary().values() for word in words if f" {word} " in page]
    assert (
        len(rows(work, "candidates", "number"))
        == Workspace(work).read_json("state/select.json")["results"]["candidates"]
    )
    assert "chosen" in cli("select", project).out
    assert len(json.loads(cli("curve", project, "--json").out)) == 4
    assert cli("run", project, "--set=report.examples=true", "--set=report.curves=false").code == 0
    page = (work / "report.html").read_text()
    assert "&lt;script&gt;" in page and not re.search("<script|onlyintest", page)


def test_with_nothing_changed_no_table_is_written(cli, project):
    before = set((project.parent / "work/tables").rglob("*"))
    assert cli("run", project).code == 0
    assert set((project.parent / "work/tables").rglob("*")) == before
    assert not any(stage["ran"] for stage in last_record(project)["stages"].values())


@pytest.mark.parametrize(
    ("setting", "stages"),
    [
        ("thesaurus.neighbours=4", "thesaurus lexicon select train report publish"),
        ("search.generations=5", "select train report publish"),
        ("search.choose=knee", "train report publish"),
        ("report.curves=false", "report publish"),
    ],
)
def test_a_setting_outdates_just_what_depends_on_it(cli, project, setting, stages):
    assert stale(cli, project, "--set", setting) == stages.split()
    assert setting.split("=")[0] + " changed" in cli("status", project, "--set", setting).out


def test_ingesting_changes_gives_the_table_of_a_fresh_build(cli, project):
    raw = project.parent / "raw"
    (raw / "0.txt").unlink()
    (raw / "new file.txt.gz").write_bytes(gzip.compress(b"A new line.\n\n\xff\n"))
    pq.write_table(pa.table({"text": ["From a table."]}), raw / "more.parquet")
    assert cli("ingest", project).code == 0
    results = last_record(project)["stages"]["ingest"]["results"]
    assert (results["files read"], results["dropped lines"]) == (2, {"empty": 1, "undecodable": 1})
    cli("ingest", project, "--set", "workspace=fresh")
    updated, fresh = (rows(project.parent / name, "corpus", "file", "tokens") for name in ("work", "fresh"))
    assert updated == fresh
    assert len(fresh) == 1500 + 2


@pytest.mark.parametrize("fault", ["cut short", "no file there", "max_bad_share"])
def test_a_bad_corpus_replaces_nothing(cli, project, fault):
    work, raw = project.parent / "work", project.parent / "raw"
    version, log = lexitag.load(work / "model").version, set((work / "tables/corpus/_delta_log").iterdir())
    if fault == "cut short":
        (raw / "2.txt.gz").write_bytes(gzip.compress((raw / "0.txt").read_bytes())[:-500])
    elif fault == "max_bad_share":
        (raw / "2.txt").write_bytes(b"K\xf6ln\n" * 1000)
    else:
        for file in raw.iterdir():
            file.unlink()
    code, _, err = cli("run", project)
    assert (code, fault in err) == (2, True)
    assert (lexitag.load(work / "model").version, set((work / "tables/corpus/_delta_log").iterdir())) == (version, log)


def test_a_full_disk_keeps_the_model_and_the_next_run_goes_on(cli, project, monkeypatch):
    model, change = project.parent / "work/model", ["--set", "search.prune=false", "--set", "publish.margin=100"]
    version = lexitag.load(model).version

    def half_written(_, path, content):
        path.write_bytes(content[: len(content) // 2] if "models" in path.parts else content)
        if "models" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("lexitag.storage.files.LocalFiles._write_through", half_written)
        code, _, err = cli("run", project, *change)
    assert (code, "No space left" in err, lexitag.load(model).version) == (3, True, version)
    assert stale(cli, project, *change) == ["publish"]
    assert cli("run", project, *change).code == 0
    assert lexitag.load(model).version != version


def test_a_worse_model_is_held_back_and_a_published_one_rolls_back(cli, project):
    model = project.parent / "work/model"
    version = lexitag.load(model).version
    (project.parent / "poor").write_text("U:%x[0,length]\n")
    worse = ["--set", "features.template=poor", "--set", "search.generations=0", "--set", "crf.engine=lbfgs"]
    worse += ["--set", "network.enabled=false"]
    assert cli("run", project, *worse).code == 5
    assert lexitag.load(model).version == version
    assert cli("run", project, *worse, "--set", "publish.margin=100").code == 0
    assert cli("history", project).out.splitlines()[2].endswith("current")
    assert cli("rollback", project).code == 0
    assert lexitag.load(model).version == version
    cli("rollback", project, 2)
    for table in (project.parent / "work/tables").iterdir():
        if table.name != "front":  # a vacuum takes seconds for each
            shutil.rmtree(table)
    clean = ["clean", project, "--set", "publish.keep=1"]
    assert cli(*clean).out == "Deleted 0 old model(s), and vacuumed 1 table(s).\n"  # the first is still the best
    (project.parent / "work/models/best.json").write_text("2")
    assert cli(*clean).out.startswith("Deleted 1 old model(s)")
    assert cli("rollback", project).code == 2


@pytest.mark.parametrize("wins", [True, False])
def test_a_rebuild_can_keep_its_templates_and_publishes_an_ensemble_only_if_it_wins(cli, project, monkeypatch, wins):
    """The model that is to lose is scored on labels that are all wrong."""

    def rigged(model, data):
        wrong = replace(data, sentences=[replace(each, labels=["O"] * len(each)) for each in data.sentences])
        return evaluate(model, data if (model.tagger.kind == "ensemble") == wins else wrong)

    monkeypatch.setattr("lexitag.building.building.evaluate", rigged)
    settings = ["--set=search.reuse=true", "--set=crf.epochs=5", "--set=ensemble.crfs=2", "--set=report.curves=false"]
    assert cli("run", project, *settings, "--set=publish.margin=5").code == 0
    stages = last_record(project)["stages"]
    results = stages["train"]["results"]
    assert stages["select"]["results"] == {"reused": True}
    assert results["votes out of fold"]["searched"] >= results["votes out of fold"]["majority"] > 90
    model = lexitag.load(project.parent / "work/model")
    assert (model.tagger.kind, results["ensemble kept"]) == ("ensemble" if wins else "crf", wins)
    assert lexitag.evaluate(model, project.parent / "test.conll").f1 > 0.95


def test_a_budget_repeats_no_search_and_one_that_nothing_fits_names_the_nearest(cli, project):
    work = project.parent / "work"
    code, _, err = cli("run", project, "--set", "search.max_size_mb=0.001")
    nearest = re.search(r"needs search.max_size_mb = (\S+) and", " ".join(err.split()))[1]
    assert code == 2
    assert cli("run", project, "--set", f"search.max_size_mb={nearest}", "--set", "publish.margin=100").code == 0
    assert not last_record(project)["stages"]["select"]["ran"]
    size = sum(file.stat().st_size for file in (work / "model").iterdir()) / 1e6
    shown = re.search("chosen</td><td>[^<]+</td><td>[^<]+</td><td>([^<]+)<", (work / "report.html").read_text())[1]
    assert float(shown) - 0.011 < size <= float(shown) <= float(nearest)


def test_a_lexicon_serves_local_training_and_crfpp(cli, project):
    folder = project.parent
    (folder / "t").write_text("U:%x[0,neighbours]\nU:%x[0,class]\n")
    cli(
        "train",
        "--model",
        folder / "m",
        "--train",
        folder / "train.conll",
        "--template",
        folder / "t",
        "--lexicon",
        folder / "work",
    )
    assert json.loads(cli("evaluate", folder / "m", folder / "test.conll", "--json").out)["f1"] > 0.85
    cli("export", project, folder / "out", "--set", "features.template=t", "--set", "search.generations=0")
    cli("crf-learn", folder / "out/template", folder / "out/train.conll", folder / "crfpp")
    assert json.loads(cli("evaluate", folder / "crfpp", folder / "out/test.conll", "--json").out)["f1"] > 0.85


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("[!t]*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_run(project, notebook, monkeypatch):
    monkeypatch.setenv("LEXITAG_PROJECT", str(project))
    monkeypatch.setenv("LEXITAG_DEV", str(project.parent / "dev.conll"))
    cells = NotebookClient(nbformat.read(notebook, 4), resources={"metadata": {"path": project.parent}}).execute().cells
    assert all(cell.outputs for cell in cells[2:] if cell.cell_type == "code")


@pytest.mark.parametrize("kind", ["fields", "contextual-hmm", "utbl", "adapted-hmm"])
def test_em_in_spark_gives_the_local_model(cli, spark, tmp_path, kind):
    arguments, gold = samples.every_kind(tmp_path)[kind]
    shutil.copy(gold, tmp_path / "test.conll")
    shutil.copy(gold, tmp_path / "train.conll")
    project = shutil.copy(ROOT / f"conf/kinds/{kind}.toml", tmp_path)
    settings = ["--set=hmm.iterations=4", "--set=hmm.word_classes=false", *["--set=hmm.states=3"] * (kind == "fields")]
    assert cli("run", project, *settings).code == 0
    cli("train", "--model", tmp_path / "local", "--kind", kind, *arguments, *settings)
    ours, theirs = (Model.load(tmp_path / name).to_state_dict().arrays for name in (f"work/{kind}/model", "local"))
    assert ours.keys() == theirs.keys()
    for name, array in ours.items():
        assert array == pytest.approx(theirs[name], rel=1e-6, abs=1e-12), name


def test_a_project_its_files_and_its_workspace_can_be_uris(cli, spark, tmp_path):
    samples.project(tmp_path / "docs[en]")
    spark._jsc.hadoopConfiguration().set("fs.viewfs.mounttable.test.link./data", tmp_path.as_uri())
    project, model = "viewfs://test/data/docs[en]/project.toml", "viewfs://test/data/work/model"
    settings = [
        "--set=workspace=../work",
        "--set=corpus.paths=raw/0*",
        "--set=labelled.test=viewfs://test/data/docs[en]/test.conll",
        "--set=model.kind=adapted-hmm",
    ]
    assert cli("run", project, *settings).code == 0
    assert "up to date" in cli("status", project, *settings).out
    assert stale(cli, project, *settings) == []
    version = lexitag.load(tmp_path / "work" / (tmp_path / "work/model").read_text()).version
    assert lexitag.load(model).version == version
    (tmp_path / "work/model").unlink()  # as while it is replaced
    assert tag_dataframe(spark.createDataFrame([("we",)], "text string"), model).first().model_version == version
    code, _, err = cli("run", project, *settings, "--set=labelled.dev=lost.conll")
    assert (code, err) == (2, "viewfs://test/data/docs[en]/lost.conll: there is no such file or folder.\n")


def test_a_newer_stage_or_other_default_templates_are_reasons_to_run(cli, built, monkeypatch):
    assert "will run" not in cli("status", built).out
    monkeypatch.setattr(thesaurus, "STAGE", replace(thesaurus.STAGE, version=thesaurus.STAGE.version + 1))
    monkeypatch.setattr("lexitag.pipeline.stages.select.default_lines", lambda: ["U:%x[0,0]"])
    reasons = dict(line.split(maxsplit=1) for line in cli("status", built).out.splitlines())
    assert reasons["classes"] == "up to date"
    assert reasons["thesaurus"] == "will run, because the version of its code changed"
    assert "the default templates" in reasons["select"]
