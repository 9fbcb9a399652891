"""Pretrained vectors, from tiny tables in which only the vectors tell an unseen name's type."""

import errno
import json
import random
import shutil
from collections import Counter

import numpy as np
import pytest
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError
from safetensors.numpy import save_file
from tokenizers.pre_tokenizers import ByteLevel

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


@pytest.mark.parametrize(
    "name", ["embeddings", "transformer.wte.weight", "gpt_neox.embed_in.weight", "embedding.weight"]
)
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
        ("a.vec", b"3 2\nsee 1 2\nsaw 1 3\n", "a.vec:1: this file is cut short"),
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


def read(source, *words):
    return read_pretrained(str(source), Counter(words or ["see"]), 10).table


def change_tokenizer(folder, **parts):
    file = folder / "tokenizer.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | parts))


def write_tensor(file, kind, array):
    entry = {"dtype": kind, "shape": array.shape, "data_offsets": [0, array.nbytes]}
    header = json.dumps({"model.embed_tokens.weight": entry}).encode()
    file.write_bytes(len(header).to_bytes(8, "little") + header + array.tobytes())


def test_a_script_that_is_spelt_in_lone_bytes_or_unknown_pieces_is_refused(tmp_path):
    folder, hindi = write_folder(tmp_path / "source"), ["भारत", "दिल्ली", "2024", "."]
    with pytest.raises(LexitagError, match="do not cover"):
        read(folder, *hindi)
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    model = {"type": "BPE", "vocab": {byte: n for n, byte in enumerate(sorted(ByteLevel.alphabet()))}, "merges": []}
    change_tokenizer(folder, model=model, pre_tokenizer=level, decoder=level)
    assert len(read(folder, "see").vectors) > 100
    with pytest.raises(LexitagError, match="do not cover"):
        read(folder, *hindi)


@pytest.mark.parametrize(("kind", "dtype"), [("U32", np.uint32), ("F8_E4M3", np.uint8), ("I8", np.int8)])
def test_a_quantised_table_is_refused(tmp_path, kind, dtype):
    write_tensor(write_folder(tmp_path / "source") / "model.safetensors", kind, np.ones((len(PIECES), 4), dtype))
    with pytest.raises(LexitagError, match=rf"quantised \({kind}\)"):
        read(tmp_path / "source")


def test_bfloat16_gives_the_vectors_of_float32(tmp_path):
    whole = read(folder := write_folder(tmp_path / "source")).vectors
    write_tensor(folder / "model.safetensors", "BF16", (table().view(np.uint32) >> 16).astype(np.uint16))
    assert unit_rows(read(folder).vectors) == pytest.approx(unit_rows(whole), abs=0.02)


def test_only_an_added_token_may_lie_past_the_table(tmp_path):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    folder = write_folder(tmp_path / "source")
    change_tokenizer(folder, added_tokens=[{"id": len(PIECES), "content": "<image>", **flags}])
    assert read(folder, "see", "see", "<image>", "<image>").rows[len(PIECES)] == -1
    write_tensor(folder / "model.safetensors", "F32", table()[:-1])
    with pytest.raises(LexitagError, match="but its table only"):
        read(folder)


def test_a_name_in_another_script_that_occurs_once_leaves_no_trace(tmp_path):
    folder = write_folder(tmp_path / "source")
    assert [read(folder, *["see"] * 1000, *["москва"] * count).rows[3] for count in (0, 1, 2)] == [-1, -1, 3]


def test_a_word_that_is_cut_inside_a_character_is_left_out(tmp_path, caplog):
    (tmp_path / "a.vec").write_bytes(b"3 2\nsee 1 2\ncaf\xc3 2 2\nsaw 1 3\n")
    assert read(tmp_path / "a.vec").words == ["see", "saw"]
    assert "1 word(s) are not UTF-8" in caplog.text


def test_a_revision_is_pinned_and_only_the_shard_with_the_table_is_fetched(tmp_path, monkeypatch):
    hub, cache, asked = write_folder(tmp_path / "hub", "wte.weight"), tmp_path / "c0ffee", []
    shards = {"head.weight": "model-1.safetensors", "wte.weight": "model-2.safetensors"}
    (hub / "model.safetensors").rename(hub / "model-2.safetensors")
    (hub / "model-1.safetensors").touch()
    (hub / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    cache.mkdir()

    def download(name, revision, allow_patterns):
        asked.append((name, revision))
        for file in (file for pattern in allow_patterns for file in hub.glob(pattern)):
            shutil.copy(file, cache)
        return str(cache)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    origin = read_pretrained("some/model@v1", Counter(["see"]), 10).origin
    assert asked == [("some/model", "v1"), ("some/model", "c0ffee")]
    assert (origin["source"], origin["revision"]) == ("some/model", "c0ffee")
    assert [file.name for file in cache.glob("*.safetensors")] == ["model-2.safetensors"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (GatedRepoError.__new__(GatedRepoError), "is gated"),  # its constructor differs among the client's versions
        (RevisionNotFoundError.__new__(RevisionNotFoundError), "no revision v1"),
        (OSError(errno.ENOSPC, "No space left on device"), "cache cannot be written"),
    ],
    ids=["gated", "revision", "disk"],
)
def test_a_fault_that_is_not_the_networks_is_named(monkeypatch, fault, message):
    def failing(*arguments, **keywords):
        raise fault

    monkeypatch.setattr("huggingface_hub.snapshot_download", failing)
    with pytest.raises(LexitagError, match=message):
        read("some/model@v1")
