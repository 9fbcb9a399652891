import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.pipeline.publishing.gate import Contestant, unseen_scores, write_contestant
from tests import samples


def names(*words):
    return Dataset([Sentence(["see", word], ["O", "B-PER"]) for word in words], Scheme.IOB2)


def test_models_are_compared_only_on_sentences_that_neither_trained_on(model, tmp_path):
    contestants = []
    for number, (trained, found) in enumerate([("a", "ac"), ("b", "bcd")]):
        (folder := tmp_path / str(number)).mkdir()
        write_contestant(folder, names(trained), None)
        own = lexitag.load(model, min_confidence=1, always=dict.fromkeys(found, "PER"))
        contestants.append(Contestant.read(folder, lambda own=own: own))
    assert [round(each.f1, 2) for each in unseen_scores(contestants, names(*"abcd"))] == [0.67, 1]
    assert unseen_scores(contestants, names(*"ab")) is None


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
