"""Every pair of features gives a model that has both, or is refused before a teacher is asked or anything is fitted."""

import json
from itertools import combinations

import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.pipeline.project import read_project
from lexitag.pipeline.running import plan
from lexitag.pipeline.stages.job import Job
from tests import samples
from tests.teacher import tiny

FEATURES = {
    "teacher": {"teacher.function": "tests.teacher.tiny:by_rule", "teacher.tokens": 3000},
    "model-labelled": {},
    "nesting": {},
    "budget": {"search.max_size_mb": 0.05},
    "ensemble": {"ensemble.crfs": 1, "ensemble.generations": 2, "ensemble.population": 4},
    "threshold": {"output.precision": 0.8},
    "svm": {"model.kind": "svm"},
    "identifinder": {"model.kind": "identifinder"},
}
REFUSED = {
    *(("teacher", other) for other in ("ensemble", "svm", "identifinder")),
    *(("model-labelled", other) for other in ("ensemble", "svm", "identifinder")),
    ("budget", "ensemble"),
    ("budget", "identifinder"),
    ("ensemble", "identifinder"),
}
PAIRS = [pair for pair in combinations(FEATURES, 2) if pair != ("svm", "identifinder")]
QUICK = {"network.enabled": False, "search.generations": 0}


def files_for(pair, folder):
    """There is no dev file, so the plan holds sentences out, and the final model is refitted."""
    samples.write(folder / "train.conll", (samples.nested if "nesting" in pair else samples.dataset)(120, 1, slice(9)))
    extra = [Sentence(["on", day], ["O", "B-DAY"]) for day in ["monday", "friday"] * 10]
    samples.write(folder / "more.conll", Dataset(extra + samples.sentences(30, 2), Scheme.IOB2))
    samples.write_raw(folder / "raw.txt", samples.dataset(300, 3))
    tiny.CALLS.clear()
    return QUICK | FEATURES[pair[0]] | FEATURES[pair[1]]


def check(pair, folder):
    model = lexitag.load(folder)
    test = (samples.nested if "nesting" in pair else samples.dataset)(60, 4, slice(9))
    assert lexitag.evaluate(model, test.sentences).f1 > 0.85
    assert ("DAY" in model.labels) == ("model-labelled" in pair)
    assert (model.depth > 1) == ("nesting" in pair and "identifinder" not in pair)
    assert bool(tiny.CALLS) or "teacher" not in pair
    assert all(model.tagger.kind in (kind, "ensemble") for kind in {"svm", "identifinder"}.intersection(pair))
    assert "budget" not in pair or sum(file.stat().st_size for file in folder.iterdir()) <= 50_000


@pytest.mark.parametrize("pair", PAIRS, ids="+".join)
def test_train(pair, tmp_path, caplog):
    caplog.set_level("INFO", "lexitag")
    settings = files_for(pair, tmp_path)
    given = {"model_labelled": tmp_path / "more.conll"} if "model-labelled" in pair else {}
    given |= {"raw": tmp_path / "raw.txt"} if "teacher" in pair else {}
    if pair in REFUSED or "ensemble" in pair:  # an ensemble's votes are chosen on Spark
        with pytest.raises(lexitag.LexitagError):
            lexitag.train(tmp_path / "train.conll", settings=settings, **given)
        assert not tiny.CALLS and "training on" not in caplog.text
        return
    lexitag.train(tmp_path / "train.conll", settings=settings, **given).save(tmp_path / "model")
    check(pair, tmp_path / "model")
    assert ("output.precision:" in caplog.text) == ("threshold" in pair)


def project_for(pair, folder):
    settings = files_for(pair, folder) | {"report.curves": False}
    lines = ['workspace = "work"', 'labelled.train = "train.conll"']
    lines += ['labelled.model_labelled = "more.conll"'] * ("model-labelled" in pair)
    lines += ['corpus.paths = "raw.txt"'] * ("teacher" in pair)
    (folder / "p.toml").write_text(
        "\n".join([*lines, *(f"{key} = {json.dumps(each)}" for key, each in settings.items())])
    )
    return folder / "p.toml"


@pytest.mark.parametrize("pair", sorted(REFUSED), ids="+".join)
def test_run_refuses_before_spark_starts(pair, tmp_path, monkeypatch):
    monkeypatch.setattr("lexitag.spark_runtime.session.spark_session", lambda *_: pytest.fail("Spark was started"))
    with pytest.raises(lexitag.LexitagError):
        lexitag.run(project_for(pair, tmp_path))
    assert not (tmp_path / "work").exists()


@pytest.mark.parametrize("pair", [pair for pair in PAIRS if pair not in REFUSED], ids="+".join)
def test_run(pair, spark, no_lexicon, tmp_path):
    result = lexitag.run(project_for(pair, tmp_path))
    if "teacher" in pair:  # it was called in Spark's workers
        tiny.CALLS.append(result.stages["teach"]["results"]["sentences"])
    check(pair, tmp_path / "work/model")
    assert ("output" in result.stages) == ("threshold" in pair)
    assert ("ensemble kept" in (result.stages.get("train") or {"results": {}})["results"]) == ("ensemble" in pair)


def test_a_list_that_leaves_the_tagger_no_room_is_refused_by_its_own_name(tmp_path):
    (tmp_path / "names.txt").write_text("".join(f"name{number}\tPER\n" for number in range(11_000)))
    raw = samples.write_raw(tmp_path / "raw.txt", samples.dataset(10))
    with pytest.raises(lexitag.LexitagError, match=r"teacher\.names, which take"):
        lexitag.train(names=tmp_path / "names.txt", raw=raw, settings={"search.max_size_mb": 0.3})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"settings": {"output.precision": 0.9}}, "Name a dev file"),
        ({"label_column": 2}, "--label-column says how to read a labelled file"),
        ({"tokenise": True}, "always tokenised"),
        ({"settings": {"hmm.iterations": 3}}, "no use for hmm.iterations"),
    ],
)
def test_what_cannot_work_is_refused_before_a_teacher_is_asked(tmp_path, arguments, message):
    tiny.CALLS.clear()
    with pytest.raises(lexitag.LexitagError, match=message):
        lexitag.train(teacher=tiny.by_rule, raw=samples.write_raw(tmp_path / "raw", samples.dataset(50)), **arguments)
    assert not tiny.CALLS


def test_without_labelled_files_the_map_is_the_teachers_and_rounds_need_no_training_file(tmp_path):
    raw = samples.write_raw(tmp_path / "raw.txt", samples.dataset(200))
    assert lexitag.train(teacher=tiny.by_rule, raw=raw, label_map={"LOC": "O"}, settings=QUICK).labels == ("PER",)
    (tmp_path / "rounds").mkdir()
    (tmp_path / "rounds/1.jsonl").write_text('{"text": "on monday", "label": [[3, 9, "DAY"]]}\n')
    assert "DAY" in lexitag.train(teacher=tiny.by_rule, raw=raw, rounds=tmp_path / "rounds", settings=QUICK).labels


def test_an_hmm_takes_a_threshold_with_a_dev_file_too(tmp_path):
    settings = {"output.precision": 0.6}
    model = lexitag.train(
        samples.doubtful(600).sentences, dev=samples.doubtful(600, 1).sentences, kind="identifinder", settings=settings
    )
    assert model.corrections.min_confidence > 0


def test_the_refit_keeps_the_calibration_of_nested_entities():
    from lexitag.building.local import Request, train_locally

    request = Request(samples.nested(300).sentences, None, None, {}, None, (), False, None, {})
    built = train_locally(request, {}, QUICK).built
    assert built.model.inner.tagger.calibration == built.before_refit.inner.tagger.calibration != (0.3, -0.35)


def test_an_ensemble_with_alternatives_is_refused_and_a_teacher_can_have_a_search(tmp_path):
    with pytest.raises(lexitag.LexitagError, match=r"with output\.alternatives"):
        lexitag.run(project_for(("nesting", "ensemble"), tmp_path), settings={"output.alternatives": True})
    file = project_for(("teacher", "nesting"), tmp_path)
    stages = (plan(Job(read_project(file, [f"search.generations={count}"]))) for count in (0, 2))
    assert ["select" in {step.name for step in steps} for steps in stages] == [False, True]


def test_a_stage_cannot_read_what_its_fingerprint_lacks(tmp_path):
    view = Job(read_project(project_for(("nesting", "threshold"), tmp_path))).view(["crf.epochs"], ["train"], [])
    assert view.project.crf.epochs and view.plan.train.sentences and view.lexicon is None
    for read in (lambda: view.project.output, lambda: view.project.crf.margin, lambda: view.plan.data):
        with pytest.raises(AttributeError):
            read()
