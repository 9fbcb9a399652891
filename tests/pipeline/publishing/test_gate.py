from dataclasses import replace

import pytest

import lexitag
from lexitag.data.tasks import Task
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.judging import Jury
from lexitag.pipeline.publishing.gate import Comparison, Contestant, departure, write_gate_folder
from lexitag.pipeline.workspace import Workspace
from tests import samples


def names(*words):
    return Dataset([Sentence(["See", word, "."], ["O", "B-PER", "O"]) for word in words], Scheme.IOB2)


@pytest.fixture
def finding(model, tmp_path):
    """A contestant that finds just these words, and has learned from those sentences."""

    def contestant(found, trained=()):
        own = lexitag.load(model, min_confidence=1, always=dict.fromkeys(found, "PER"))
        own.save(tmp_path / own.version)
        (gate := tmp_path / f"{own.version}.gate").mkdir(exist_ok=True)
        write_gate_folder(gate, own, None, names(*trained).sentences, ())
        return Contestant.read(Workspace(tmp_path), own.version, gate.name)

    return contestant


def compared(new, old, data, targets=()):
    return Comparison.of(Jury("F1", "", data), new, old, False, targets, targets)


def test_models_are_compared_only_on_sentences_that_neither_trained_on(finding):
    new, old = finding(["aa", "cc"], ["aa"]), finding(["bb", "cc", "dd"], ["bb"])
    comparison = compared(new, old, names("aa", "bb", "cc", "dd"))
    assert [round(comparison.jury.score(each).f1, 2) for each in (comparison.new, comparison.old)] == [0.67, 1]
    assert compared(new, old, names("aa", "bb")) is None
    first, second = names("cc", "aa").sentences
    both = replace(first, tokens=first.tokens + second.tokens, labels=first.labels + second.labels)
    assert compared(new, old, Dataset([both], Scheme.IOB2)) is None


def test_with_a_target_for_precision_models_are_compared_by_recall(finding):
    words = [first + second for first in "abcdefgh" for second in "abcde"]
    data = names(*words)
    data.sentences += [Sentence([word, "!"], ["O", "O"]) for word in ["xx", "yy"] * 10]
    careful, bold = finding(words[:30]), finding([*words[:35], "xx", "yy"])
    assert compared(careful, bold, data).objection(1, False) is None
    assert (
        compared(careful, bold, data, [("precision", None, 0.6)])
        .objection(1, False)
        .startswith("scores 75.00 in recall")
    )


def test_without_labels_a_model_that_finds_other_things_is_named_with_examples(model):
    tasks = [Task(" ".join(each.tokens)) for each in samples.sentences(100, 5)]
    current = lexitag.load(model)
    assert departure(lexitag.load(model, min_confidence=0.5), current, tasks) is None
    assert "new one finds the (PER)" in departure(
        lexitag.load(model, min_confidence=1, always={"the": "PER"}), current, tasks
    )


def test_without_a_dev_file_the_published_model_is_refitted_and_the_gate_scores_the_one_before(spark, tmp_path):
    project = samples.project(tmp_path, raw=False)
    project.write_text(project.read_text().replace('dev = "dev.conll"\n', ""))
    rare = [Sentence([f"only{n}"], [f"B-T{n % 20}"]) for n in range(20)]
    samples.write(tmp_path / "train.conll", Dataset(samples.sentences(100) + rare, Scheme.IOB2))
    quick = {"search.generations": 0, "report.curves": False, "labelled.dev_share": 0.5}
    result = lexitag.run(project, settings=quick)
    before = lexitag.load(tmp_path / "work/models/0001.gate/before-refit")
    assert result.published
    assert len(before.labels) < len(lexitag.load(result.model).labels) == 22
    (tmp_path / "poor").write_text("U:%x[0,last]\n")
    worse = quick | {"features.template": "poor", "network.enabled": False, "labelled.dev_share": 0.7}
    refused = lexitag.run(project, settings=worse)
    assert (refused.published, refused.model_version) == (False, result.model_version)
    assert "the current one stays" in refused.refusal
