"""Models and tokenizers that transformers loads without a word, though their labels would be noise."""

import shutil
from types import SimpleNamespace

import pytest
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from lexitag import LexitagError
from lexitag.pipeline import spark_teacher
from lexitag.teacher.pieces import Splitter
from lexitag.teacher.settings import TeacherSettings
from lexitag.teacher.transformer import TransformerTeacher, load_transformer, splitter_for


def renamed(source, folder, old, new):
    file = shutil.copytree(source, folder) / "model.safetensors"
    save_file({name.replace(old, new): weights for name, weights in load_file(file).items()}, file, {"format": "pt"})
    return folder


def test_missing_weights_and_a_missing_tokenizer_are_refused(ready_made, encoder, tmp_path):
    with pytest.raises(LexitagError, match=r"lack the weights classifier\.bias"):
        TransformerTeacher(renamed(ready_made, tmp_path / "head", "classifier", "ner"), {}, "float32")
    with pytest.raises(LexitagError, match=r"lack the weights bert\.encoder"):
        load_transformer(renamed(encoder, tmp_path / "body", "layer.1", "block.1"), "float32", id2label={0: "O"})
    bare = shutil.copytree(ready_made, tmp_path / "bare", ignore=shutil.ignore_patterns("tok*", "vocab*", "special*"))
    with pytest.raises(LexitagError, match="lacks its tokenizer's files"):
        TransformerTeacher(bare, {}, "float32")


def test_a_tokenizer_that_ignores_add_prefix_space_keeps_its_spaces():
    pieces = {"a": 0, "b": 1, "\u0120": 2, "\u0120a": 3, "\u0120b": 4}
    inner = Tokenizer(models.BPE(pieces, [("\u0120", "a"), ("\u0120", "b")]))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner)
    (window,) = Splitter(tokenizer, 64, False).windows([["b", "ab"]])
    assert window.pieces == tokenizer(" b ab")["input_ids"] == [4, 3, 1]


def test_a_tokenizer_in_python_and_a_position_limit_of_minus_one():
    tokenizer = transformers.ByT5Tokenizer()
    (window,) = splitter_for(SimpleNamespace(config=transformers.XLNetConfig()), tokenizer).windows([["to", "go"]])
    assert (window.pieces, window.firsts) == (tokenizer(" to go")["input_ids"], [0, 3])


@pytest.mark.parametrize(("device", "precision", "gpus"), [("cpu", "int8", []), ("cuda", "auto", [1])])
def test_a_worker_with_a_gpu_takes_its_tasks_own_and_not_the_drivers_int8(monkeypatch, device, precision, gpus):
    """No GPU is used: PyTorch's and Spark's answers are made up."""
    chosen = []
    task = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["1"])})
    monkeypatch.setattr("pyspark.TaskContext.get", lambda: task)
    monkeypatch.setattr("lexitag.teacher.transformer.device", lambda: device)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("torch.cuda.set_device", chosen.append)
    monkeypatch.setattr(spark_teacher, "load_teacher", lambda settings, *_: settings.precision)
    recipe = spark_teacher.Recipe(TeacherSettings(model="m"), "int8", "/teacher", ".", device)
    assert (spark_teacher.worker_teacher(recipe), chosen) == (precision, gpus)
