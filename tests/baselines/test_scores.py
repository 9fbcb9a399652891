"""The README's scores without a teacher, against real corpora. Workspaces are kept in work/, so a rerun is quicker."""

import json
from pathlib import Path
from statistics import mean

import pytest

import lexitag
from benchmarks.corpora import lexicon_folder, split_files
from lexitag.data.formats.labelled import read_labelled
from lexitag.evaluation.folds import sample_of

BASELINES = json.loads(Path(__file__).with_name("scores.json").read_text())
TOLERANCE = 0.3


@pytest.mark.parametrize("baseline", BASELINES, ids=lambda each: f"{each['data']} {each['share']}")
def test_the_default_model_scores_as_the_readme_says(corpora, baseline, record_property):
    files = split_files(corpora, baseline["data"])
    train = read_labelled(files["train"], quiet=True)
    part = train.subset(sample_of(train, baseline["share"] * train.token_count, 0))
    lexicon = lexicon_folder(corpora, baseline["data"]) if baseline["lexicon"] else None
    scores = []
    for seed in range(baseline["seeds"]):
        model = lexitag.train(part.sentences, dev=files.get("dev"), lexicon=lexicon, settings={"seed": seed})
        scores.append(100 * lexitag.evaluate(model, files["test"]).f1)
    record_property("test F1", scores)
    assert mean(scores) > baseline["f1"] - TOLERANCE, scores
