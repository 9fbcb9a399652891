"""Pretrained vectors, from tiny tables in which only the vectors tell an unseen name's type."""

import json
import random
import shutil
from collections import Counter

import numpy as np
import pytest
from safetensors.numpy import save_file

import lexitag
from lexitag import LexitagError
from lexitag.lexicon.pretrained_sources import read_pretrained
from lexitag.lexicon.vectors import unit_rows
from lexitag.lexicon.words import Words
from tests import samples

NAMES = {kind: words for kind, words in samples.vocabulary(400).items() if kind != "THING"}
PIECES = ["[UNK]", "see", "##s", "москва", *NAMES["PER"], *NAMES["LOC"]]


def table():
    rows = np.random.default_rng(0).normal(0, 0.1, (len(PIECES), 12))
    rows[4:404, 0] += 1
    rows[404:, 1] += 1
    return rows.astype(np.float32)


def write_folder(folder, name="encoder.embeddings.word_embeddings.weight"):
    folder.mkdir()
    vocabulary = {piece: number for number, piece in enumerate(PIECES)}
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": vocabulary}
    model["max_input_chars_per_word"] = 100
    parts = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (folder / "tokenizer.json").write_text(json.dumps(parts))
    save_file({name: table(), "position_embeddings.weight": table()[:3]}, folder / "model.safetensors")
    (folder / "README.md").write_text("---\ntags: []\nlicense: apache-2.0\n---\nA tiny table.\n")
    return folder


def write_words(file, header=True, end="\n"):
    lines = [f"{piece} {' '.join(map(str, row))} " for piece, row in zip(PIECES, table(), strict=True)]
    file.write_bytes(end.join([f"{len(PIECES)} 12"] * header + [*lines, ""]).encode())
    return file


def mentions(part):
    pairs = [(["see", word], ["O", f"B-{kind}"]) for kind, words in NAMES.items() for word in words[part]]
    return random.Random(0).sample(pairs, len(pairs))


@pytest.mark.parametrize("write", [write_folder, write_words])
def test_unseen_names_are_typed_by_their_vectors_and_the_model_needs_no_source(cli, tmp_path, write):
    source, sets = write(tmp_path / "source"), {"train": slice(300), "dev": slice(300, 340)}
    for name, part in sets.items():
        (tmp_path / name).write_text("".join(f"see O\n{words[1]} {tags[1]}\n\n" for words, tags in mentions(part)))
    files = ["--train", tmp_path / "train", "--dev", tmp_path / "dev"]
    assert cli("train", "--model", tmp_path / "model", *files, "--pretrained", source).code == 0
    shutil.move(source, tmp_path / "gone")
    assert lexitag.evaluate(tmp_path / "model", mentions(slice(340, 400))).f1 > 0.9
    origin = json.loads((tmp_path / "model/manifest.json").read_text())["tagger"]["pretrained"]["origin"]
    assert (origin["source"], len(origin["revision"])) == ("source", 64)
    assert origin["licence"] == ("apache-2.0" if write is write_folder else None)


@pytest.mark.parametrize("write", [write_folder, write_words])
def test_the_linear_model_keeps_the_clusters_and_not_the_vectors(tmp_path, write):
    source, linear = write(tmp_path / "source"), {"network.enabled": False}
    lexitag.train(mentions(slice(300)), pretrained=source, settings=linear).save(tmp_path / "model")
    model, test = lexitag.load(tmp_path / "model"), mentions(slice(300, 400))
    assert model.tagger.encoder.columns.dense_width == 0
    assert lexitag.evaluate(lexitag.train(mentions(slice(300)), settings=linear), test).f1 < 0.7
    assert lexitag.evaluate(model, test).f1 > 0.85


@pytest.mark.parametrize("name", ["embeddings", "transformer.wte.weight"])
def test_a_word_is_its_first_piece_beside_all_its_pieces_and_other_scripts_are_left_out(tmp_path, name):
    pretrained = read_pretrained(str(write_folder(tmp_path / "source", name)), Counter(["see"]), 10)
    kept = np.delete(table(), 3, axis=0)
    see, plural = unit_rows(kept - kept.mean(axis=0))[1:3]
    vectors, ends = pretrained.look_up(Words.of(["sees", "москва"]))
    assert vectors == pytest.approx(np.array([[*see, *(see + plural) / 2**0.5], [0] * 24]), abs=0.01)
    assert ends.tolist() == [[1, 2], [-1, -1]]


def test_a_file_of_vectors_reads_the_same_without_its_header_and_with_other_line_ends(tmp_path):
    files = write_words(tmp_path / "a.vec"), write_words(tmp_path / "b.txt", False, "\r\n\r\n")
    first, second = (read_pretrained(str(file), Counter(["see"]), 5).table for file in files)
    assert first.words == second.words == ["[UNK]", "see", "##s", *PIECES[4:6]]
    assert np.array_equal(first.vectors, second.vectors)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", b"{", "tokenizer.json is missing or damaged"),
        ("model.safetensors", b"\x10" + bytes(40), "model.safetensors is damaged"),
        ("a.vec", b"see 1 2\nsaw 1\n", r"a.vec:2: this is not a word and 2 numbers"),
        ("a.vec", b"see 1 2\nsaw 1 nan\n", "not rows of finite numbers"),
        ("a.vec", b"", "holds no vectors"),
    ],
)
def test_a_damaged_source_gets_one_message(tmp_path, name, content, message):
    (file := write_folder(tmp_path / "source") / name).write_bytes(content)
    with pytest.raises(LexitagError, match=message):
        read_pretrained(str(file if name == "a.vec" else file.parent), Counter(["see"]), 10)


@pytest.mark.parametrize(("name", "message"), [("no/such", "Check the network"), ("a/b/c", "no such file or folder")])
def test_a_wrong_name_or_no_network_gets_one_message(monkeypatch, name, message):
    def unreachable(*arguments, **keywords):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.snapshot_download", unreachable)
    with pytest.raises(LexitagError, match=message):
        lexitag.train(mentions(slice(5)), pretrained=name)
