import json

import numpy as np
import pytest

import lexitag
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.evaluation.leaks import _share, leaks
from tests import samples


def test_leaks_are_counted_by_what_is_left_to_read(model):
    rows = [
        (["ann", "-", "lee", "left"], ["B-X", "I-X", "I-X", "O"]),  # only its hyphen is left
        (["ann", "roe", "left"], ["B-X", "I-X", "O"]),
        (["bob", "and", "roe", "left"], ["B-X", "O", "B-X", "O"]),
        (["lee", "side", "of", "oslo"], ["O", "O", "O", "B-LOC"]),
        (["nobody"], ["O"]),
    ]
    data = Dataset([Sentence(*row, document=number) for number, row in enumerate(rows)], Scheme.IOB2)
    found = leaks(lexitag.load(model, always={"ann": "X", "lee": "X"}), data, ["X"])
    assert [(each.part, each.whole) for each in found] == [(3, 4), (2, 4), (2, 5), (1, 9)]


def test_the_interval_holds_though_leaks_come_in_clusters():
    lot, wholes = np.random.default_rng(0), np.full(150, 10)
    shares = [_share(lot.binomial(10, lot.beta(0.2, 3.8, 150)), wholes) for _ in range(400)]
    assert 0.92 < np.mean([each.low <= 0.05 <= each.high for each in shares]) < 0.99
    assert _share(np.zeros(150, int), wholes).high == pytest.approx(1.96**2 / (1500 + 1.96**2))


def test_each_row_of_the_curve_is_what_its_flag_gives(cli, model, tmp_path):
    command = "evaluate", model, samples.write(tmp_path / "a.conll", samples.dataset(60, 4, novel=0.5)), "--redact"
    rows = json.loads(cli(*command, "--json", "--thresholds").out)["thresholds"]
    lost = [row["other_text"]["part"] for row in rows]
    assert lost == sorted(lost) and lost[0] < lost[-1]
    assert json.loads(cli(*command, "--json", f"--hide-above={rows[-2].pop('hide_above')}").out) == rows[-2]
    assert "documents with a leak" in cli(*command, "--thresholds").out
    assert "Add --redact" in cli(*command[:-1], "--types=PER").err
