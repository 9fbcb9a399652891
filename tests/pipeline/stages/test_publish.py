"""Nights of a project without raw text or a search, which need no Spark."""

import json
import random
from dataclasses import replace
from itertools import pairwise

import pytest

import lexitag
from lexitag.building.building import Built
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.pipeline.project import read_project
from lexitag.pipeline.publishing import releases
from lexitag.pipeline.stages import output, publish
from lexitag.pipeline.stages.job import Job
from lexitag.pipeline.stages.train import stage_model
from tests import samples

DEV = samples.dataset(600, 2)
OLD_FIELDS = ("number", "version", "published", "dev_f1")


@pytest.fixture
def night(tmp_path):
    """Offer a model to the gate, as the stages before it would, and say whether it was published."""
    samples.write(tmp_path / "train.conll", samples.dataset(20))
    samples.write(tmp_path / "dev.conll", DEV)
    (tmp_path / "p.toml").write_text('workspace = "work"\nlabelled = { train = "train.conll", dev = "dev.conll" }\n')

    def run(model, labels="the same", **settings):
        job = Job(read_project(tmp_path / "p.toml", settings=settings))
        job.workspace.create()
        stage_model(job, Built(model), job.plan)
        if job.project.output.is_set:
            output.run(job)
        job.workspace.write_json("state/train.json", {"grounds": {"the train set": labels}})
        job.workspace.write_json("state/report.json", {"results": {}})
        run.workspace = job.workspace
        return bool(publish.run(job)["model"])

    return run


def trained(data):
    return lexitag.train(data.sentences, kind="identifinder")


def with_lost_names(share):
    """The same sentences each night, in more and more of which nobody labelled anything."""
    lot, data = random.Random(0), samples.dataset(600, 1)
    return Dataset(
        [replace(s, labels=["O"] * len(s)) if lot.random() < share else s for s in data.sentences], Scheme.IOB2
    )


def test_thirty_nights_of_slowly_worse_labels_do_not_wear_the_model_down(night):
    scores, current = [], []
    for number in range(30):
        model = trained(with_lost_names(0.2 + number / 100))
        scores.append(100 * lexitag.evaluate(model, DEV.sentences).f1)
        try:
            current.append(scores[-1] if night(model, labels=number, **{"publish.margin": 4}) else current[-1])
        except lexitag.errors.NotPublished as refusal:
            current.append(current[-1])
            last = str(refusal)
    assert max(before - now for before, now in pairwise(scores)) < 4  # each night alone would pass
    assert scores[-1] < max(scores) - 12 and min(current) >= max(scores) - 4
    assert "the current one stays" in last
    assert night(model, labels=30, **{"publish.force": True})
    assert releases.best(night.workspace) == releases.current(night.workspace)


def test_with_the_same_labels_and_settings_only_a_better_model_is_published(night):
    poor, good, as_good = (
        trained(with_lost_names(0.4)),
        trained(samples.dataset(600, 1)),
        trained(samples.dataset(600, 3)),
    )
    assert [night(poor), night(good), night(as_good)] == [True, True, False]
    assert night(as_good, seed=1) and night(good, labels="others", seed=1)


def test_a_model_that_has_lost_a_type_is_refused_unless_the_project_drops_it(night, tmp_path):
    data = samples.dataset(200, 1)
    data.sentences[0].labels = ["B-RARE", *["O"] * (len(data.sentences[0]) - 1)]
    quick = {"network.enabled": False}
    assert night(lexitag.train(data.sentences, settings=quick))
    without = lexitag.train(data.sentences[1:], settings=quick)
    with pytest.raises(lexitag.errors.NotPublished, match="has lost the type RARE"):
        night(without, labels="fewer")
    assert night(without, labels="fewer", **{"labelled.label_map": {"RARE": "O"}})


def test_old_models_go_but_not_the_best_or_those_of_earlier_releases(night):
    night(trained(samples.dataset(600, 1)))
    record = json.loads(night.workspace.read_bytes("models/0001.json"))
    night.workspace.write_json(
        "models/0001.json", {name: value for name, value in record.items() if name in OLD_FIELDS}
    )
    night(trained(samples.dataset(600, 3)), **{"publish.force": True})
    for share in (0.3, 0.35, 0.4):
        night(trained(with_lost_names(share)), labels=share, **{"publish.margin": 100})
    releases.remove_old(night.workspace, 1, only_expiring=True)
    assert [each.number for each in releases.history(night.workspace)] == [1, 2, 5]


def test_a_threshold_that_finds_nothing_is_refused(night):
    model = lexitag.train(samples.doubtful(100).sentences + samples.sentences(30), settings={"network.enabled": False})
    assert night(model)
    with pytest.raises(lexitag.errors.NotPublished, match=r"scores 0\.00 in F1"):
        night(model, **{"output.min_confidence": 1})


def test_a_change_of_output_reaches_the_current_model_while_a_worse_one_is_kept_back(night, tmp_path):
    good, poor = trained(samples.dataset(600, 1)), trained(with_lost_names(0.6))
    (tmp_path / "always.txt").write_text("zorp\tPER\n")
    assert night(good)
    for _ in range(2):
        with pytest.raises(lexitag.errors.NotPublished):
            night(poor, labels="worse")
    assert night(poor, labels="worse", **{"output.always": "always.txt"})
    served = lexitag.load(tmp_path / "work/model")
    assert served.tag(["zorp"]) == ["B-PER"] and served.uncorrected().version == good.version
