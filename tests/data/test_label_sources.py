import ast
import re
import shlex
import tomllib
from dataclasses import replace

import pytest

import lexitag
from lexitag.building.planning import make_plan
from lexitag.data.formats.rounds import latest
from lexitag.data.splits import LabelledSettings, read_splits
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.teacher.settings import TrainingWithTeacher

NAMES = "Zoë\tB-PER\nleft\tO\nKöln\tB-LOC\n\nRavi\tB-PER\nran\tO\n"
BLANK = {
    "not yet.conll": "Li\tO\nsaw\tO\nPune\tO\n",
    "b.jsonl": '{"text": "Li saw Pune", "label": []}',
}
LINEAR = {"network.enabled": False}


@pytest.fixture(params=BLANK)
def files(request, tmp_path):
    (tmp_path / "a.conll").write_text(NAMES)
    (tmp_path / request.param).write_text(BLANK[request.param])
    return tmp_path / "a.conll", tmp_path / request.param


def planned(labelled, rounds=None):
    return make_plan(TrainingWithTeacher(), replace(read_splits(labelled), rounds=rounds or {}))


def refusal(read, *arguments, **keywords):
    with pytest.raises(lexitag.LexitagError, match="no entity at all") as raised:
        read(*arguments, **keywords)
    return str(raised.value)


def test_a_project_takes_a_file_without_entities_only_as_the_message_says(files):
    named, blank = files
    refusal(planned, LabelledSettings(train=named, model_labelled=blank))
    message = refusal(planned, LabelledSettings(train=[blank, named]))
    entry = tomllib.loads("entry = " + re.search(r"\{ path.*? \}", message)[0])["entry"]
    last = planned(LabelledSettings(train=[named, entry])).train.sentences[-1]
    assert message.startswith(f"{blank}: ")
    assert [last.allows(0, label) for label in ("O", "B-PER", "B-LOC")] == [True, False, False]


def test_python_and_the_command_take_it_only_as_the_message_says(cli, files, tmp_path):
    refusal(lexitag.train, [document for file in files for document in lexitag.read(file)])
    message = refusal(lexitag.train, files)
    types = ast.literal_eval(re.search(r"types=(\{.*\})", message)[1])
    assert lexitag.train(files, types=types, settings=LINEAR).tag(["Zoë", "left", "Köln"]) == ["B-PER", "O", "B-LOC"]
    arguments = ["train", "--train", files[0], "--train", files[1], "--model", tmp_path / "model"]
    assert cli(*arguments).code == 2
    flag = shlex.split(re.search(r"--types .*?(?=, or in)", message)[0])
    assert cli(*arguments, *flag, "--set", "network.enabled=false", "--no-advice").code == 0


def test_rounds_may_have_no_entities(files):
    checked = Dataset([Sentence(["Ravi", "ran"], ["O", "O"]), Sentence(["It", "rained"], ["O", "O"])], Scheme.IOB2)
    assert planned(LabelledSettings(train=files[0]), latest([checked])).train.labels[1:] == [["O", "O"]] * 2
