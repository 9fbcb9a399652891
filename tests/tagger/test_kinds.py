import json
import re
import shutil

import numpy as np
import pytest

import lexitag
from lexitag.storage.model_folder import read_folder, write_folder
from lexitag.tagger.kinds import check_inputs, trainable_kinds
from tests import samples


@pytest.mark.parametrize("kind", trainable_kinds())
def test_every_kind_trains_is_stored_and_tags(cli, tmp_path, kind):
    arguments, gold = samples.every_kind(tmp_path)[kind]
    assert cli("train", "--model", tmp_path / "model", "--kind", kind, *arguments).code == 0
    moved = shutil.move(tmp_path / "model", tmp_path / "मॉडल")
    assert json.loads(cli("evaluate", moved, gold, "--json").out)["f1"] > 0.9
    model, text = lexitag.load(moved), "we saw the Zebra , 12 ."
    assert len(model.tag(text.split())) == 7
    assert all(text[each.start : each.end] == each.text and 0 <= each.confidence <= 1 for each in model.entities(text))
    whole = read_folder(moved)
    for name, array in whole.arrays.items():
        parts = read_folder(moved)
        parts.arrays[name] = array.astype(np.complex64)
        write_folder(tmp_path / "misfit", parts)
        with pytest.raises(lexitag.LexitagError, match="damaged"):
            lexitag.load(tmp_path / "misfit")


@pytest.mark.parametrize(
    ("kind", "given", "named"),
    [
        ("crf", [], "needs --train"),
        ("crf", ["--train", "--raw"], "cannot use --raw"),
        ("fields", ["--raw"], "needs --states"),
        ("kupiec", ["--raw"], "needs --dictionary"),
        ("adapted-hmm", ["--train"], "needs --raw"),
        ("hmm", ["--train", "--template"], "cannot use --template"),
    ],
)
def test_an_option_that_a_kind_lacks_or_needs_is_named(cli, tmp_path, kind, given, named):
    code, _, err = cli(
        "train", "--model", tmp_path / "m", "--kind", kind, *(part for flag in given for part in (flag, "file"))
    )
    assert (code, named in err) == (2, True)


@pytest.mark.parametrize(
    ("kind", "given", "message"),
    [
        ("hmm", "raw", "needs --dictionary. It learns from --train; or from --dictionary with --raw."),
        (
            "fields",
            "",
            "needs --train. It learns from --raw with --states; or from --train with --raw; or from --train.",
        ),
        ("crf", "train raw states", "cannot use --raw here. It learns from --train, and from raw text through"),
        ("crf", "train states", "cannot use --states here. It learns from --train."),
        ("identifinder", "train raw", "cannot use --raw here. It learns from --train."),
    ],
)
def test_the_message_lists_what_a_kind_learns_from(kind, given, message):
    with pytest.raises(lexitag.LexitagError, match=re.escape(message)):
        check_inputs(kind, dict.fromkeys(given.split(), "file"))
