"""Each kind of teacher, from `lexitag.train` and the command to a model."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

import lexitag
from lexitag import LexitagError
from lexitag.data.text.labels import Scheme
from lexitag.evaluation.scores import score
from lexitag.teacher.transformer import TransformerTeacher, labelling_precision
from tests import samples
from tests.teacher import tiny

QUICK = {"network.enabled": False, "teacher.tokens": 6000}
TEST = [[each for each in samples.sentences(300, 40) if "I-PER" not in each.labels]]


def test_a_ready_made_tagger_needs_no_labels(cli, ready_made, raw, tmp_path):
    settings = ["--set=teacher.tokens=6000", "--set=network.epochs=2", "--set=teacher.label_map.LOC=PLACE"]
    code, _, err = cli("train", "--model", tmp_path / "model", "--teacher", ready_made, "--raw", raw, *settings)
    assert (code, "agreement" in err, "lexitag run --raw" in err) == (0, True, True)
    assert "F1" not in err
    assert lexitag.evaluate(tmp_path / "model", TEST, label_map={"LOC": "PLACE"}).f1 > 0.95
    weights = lexitag.load(tmp_path / "model").tagger.weights
    assert weights.context == 4 + 2 * weights.network
    origin = json.loads((tmp_path / "model/manifest.json").read_text())["teacher"]
    assert (origin["source"], len(origin["revision"])) == (ready_made.name, 64)


def test_an_encoder_is_fine_tuned_until_dev_stops_rising(encoder, raw, tmp_path, caplog):
    caplog.set_level("INFO", "lexitag")
    train, dev = [samples.sentences(400, 1)], [samples.sentences(60, 2)]
    lexitag.train(
        train,
        dev=dev,
        teacher=encoder,
        raw=raw,
        settings=QUICK | {"teacher.cache": str(tmp_path), "teacher.precision": "float32"},
    )
    rounds = [float(each.split()[-1]) for each in caplog.messages if each.startswith("after")]
    assert 3 <= len(rounds) < 20 and max(rounds) > 95 and rounds[-1] < max(rounds[:-1]) + 0.75
    (facts,) = (json.loads(file.read_text()) for file in tmp_path.glob("*/facts*"))
    (folder,) = tmp_path.glob("*/model")
    kept = [each.labels for each in TransformerTeacher(folder, {}, "float32").label(dev[0])]
    f1 = score([each.labels for each in dev[0]], kept, Scheme.IOB2).f1
    assert (facts["origin"]["licence"], round(100 * f1, 2)) == ("mit", max(rounds))


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_a_sentence_past_the_encoders_length_is_labelled_to_its_end(ready_made, precision):
    long = tiny.run_on(samples.sentences(40, 5))
    (found,) = TransformerTeacher(ready_made, {}, precision).label([long])
    wanted = [label[2:] for label in long.labels]
    assert len(found.labels) == len(long) > 250
    assert sum(label[2:] == kind for label, kind in zip(found.labels[-100:], wanted[-100:], strict=True)) > 90


@pytest.mark.parametrize(("least", "chosen"), [(0.98, "int8"), (1.01, "float32")])
def test_a_cpu_without_bfloat16_labels_in_int8_only_if_that_agrees(ready_made, monkeypatch, least, chosen):
    for name in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        monkeypatch.setattr(f"torch.cpu.{name}", lambda: False)
    monkeypatch.setattr("lexitag.teacher.transformer._LEAST_INT8_AGREEMENT", least)
    assert labelling_precision(ready_made, "auto", samples.sentences(100)) == chosen


def test_a_function_teaches_what_few_labels_cannot_and_is_never_shown_them(raw, tmp_path):
    few, dev = (
        samples.sentences(8, 30, slice(3)),
        [each for each in samples.sentences(150, 30) if "I-PER" not in each.labels],
    )
    tiny.CALLS.clear()
    model = lexitag.train(
        [few], dev=[dev], teacher=tiny.by_rule, raw=raw, settings=QUICK | {"teacher.cache": str(tmp_path)}
    )
    assert lexitag.evaluate(model, TEST).f1 > 0.95 and model.teacher["source"] == "tests.teacher.tiny:by_rule"
    taught = {tuple(json.loads(line)["tokens"]) for file in tmp_path.glob("*/taught.jsonl") for line in file.open()}
    assert len(taught) > 500 and taught.isdisjoint(tuple(each.tokens) for each in dev)


def test_a_handful_of_labels_that_can_judge_nothing_do_not_cost_the_teacher(raw):
    model = lexitag.train([samples.sentences(3, 30)], teacher=tiny.by_rule, raw=raw, settings=QUICK)
    assert model.teacher and lexitag.evaluate(model, TEST).f1 > 0.9


def test_a_second_run_labels_only_what_is_new_even_after_a_kill(raw, tmp_path):
    def taught(tokens):
        tiny.CALLS.clear()
        settings = QUICK | {"teacher.cache": str(tmp_path), "teacher.tokens": tokens}
        return lexitag.train(teacher=tiny.by_rule, raw=raw, settings=settings).version, list(tiny.CALLS)

    version, first = taught(2000)
    more = taught(4000)[1][40:]  # the first 40 show whether the teacher has changed
    assert 0.8 < len(more) / len(first) < 1.2 and set(more).isdisjoint(first)
    same, asked = taught(2000)
    assert (same, len(asked)) == (version, 40)
    (file,) = tmp_path.glob("*/taught.jsonl")
    file.write_bytes(file.read_bytes()[:-9000])
    assert 10 < len(again := taught(4000)[1][40:]) < 100 and again == more[-len(again) :]


def test_a_student_that_is_no_better_is_not_used(cli, raw, tmp_path, monkeypatch):
    (tmp_path / "poor.py").write_text("def find(texts):\n    return [[(text.split()[0], 'PER')] for text in texts]\n")
    monkeypatch.chdir(tmp_path)
    files = [
        f"--{name}={samples.write(tmp_path / name, samples.dataset(150, n, novel=0.3))}"
        for n, name in enumerate(("train", "dev"))
    ]
    arguments = ["train", *files, "--set=network.enabled=false", "--model"]
    assert "so it is not used" in cli(*arguments, "taught", "--teacher=poor:find", "--raw", raw).err
    cli(*arguments, "alone")
    assert replace(lexitag.load("taught"), calling=None, loaded_version="").version == lexitag.load("alone").version


@pytest.mark.parametrize("dev", [None, [samples.sentences(150, 2)]], ids=["held out", "dev file"])
def test_a_teacher_that_finds_nothing_costs_neither_the_model_nor_its_answers(raw, dev, caplog):
    def find_nothing(texts):
        return [[]] * len(texts)

    train = [samples.sentences(600, 1)]
    model = lexitag.train(train, dev=dev, teacher=find_nothing, raw=raw, settings=QUICK)
    alone = lexitag.train(train, dev=dev, settings={"network.enabled": False})
    assert "found no entity in the raw text, so the model is built without it" in caplog.text
    assert replace(model, calling=None, loaded_version="").version == alone.version
    assert model.calling.weight == 0


def test_a_student_that_adds_a_described_type_is_used_though_dev_cannot_show_its_worth(raw, tmp_path):
    things = samples.vocabulary()["THING"]

    def find(texts):
        return [[(word, "THING") for word in text.split() if word in things] for text in texts]

    settings = QUICK | {"teacher.types": {"THING": "a thing"}}
    train, dev = (samples.write(tmp_path / f"{seed}.conll", samples.dataset(400, seed)) for seed in (1, 2))
    types = dict.fromkeys((train, dev), ("PER", "LOC"))
    model = lexitag.train(train, dev=dev, types=types, teacher=find, raw=raw, settings=settings)
    assert sorted(model.labels) == ["LOC", "PER", "THING"]


def test_mistakes_are_named_before_any_long_work(encoder, ready_made, raw, tmp_path):
    pickled = shutil.copytree(ready_made, tmp_path / "pickled")
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    cases = [
        ({"teacher": ready_made, "raw": ()}, "Give that with --raw"),
        ({"teacher": encoder}, "must be fine-tuned"),
        ({"teacher": pickled}, "Pickled ones can run code"),
        ({"teacher": tmp_path}, "config.json is missing"),
        ({"teacher": tmp_path / "lost"}, "a model's folder, or a Hub name"),
        ({"teacher": ready_made, "kind": "svm"}, "only the kind crf"),
        ({"teacher": ready_made, "settings": {"teacher.label_map": {"PERS": "O"}}}, "Did you mean PER"),
        (
            {
                "teacher": ready_made,
                "data": [(["ada", "left"], ["B-WHO", "O"])] * 9,
                "dev": [(list(tiny.KINDS)[:2], ["B-WHO", "O"])],
            },
            "Rename them",
        ),
        ({"teacher": lambda texts: [[]] * len(texts)}, "found no entity"),
    ]
    for arguments, message in cases:
        with pytest.raises(LexitagError, match=message):
            lexitag.train(**{"raw": raw} | arguments)


def test_without_pytorch_one_message_says_what_to_install(encoder, raw, monkeypatch):
    monkeypatch.setattr("lexitag.teacher.preparing.find_spec", lambda name: None)
    with pytest.raises(LexitagError, match=r"lexitag\[teacher\].*CPU"):
        lexitag.train(teacher=encoder, raw=raw)


def test_training_and_tagging_without_a_transformer_never_import_pytorch(raw):
    code = (
        "import sys, lexitag, lexitag.pipeline.stages.report; from tests.teacher.tiny import by_rule;"
        f"lexitag.train(teacher=by_rule, raw={str(raw)!r}, settings={QUICK}).entities('a b');"
        "sys.exit('torch' in sys.modules or 'transformers' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tiny.__file__.partition("tests/teacher")[0]).returncode == 0
