import io
import json
import unicodedata

import pytest

import lexitag
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.tagger.running_text import tagged_documents
from tests import samples

TEXT = "yesterday anna met bo in paris ."


def found(entities):
    return [(each.text, each.label) for each in entities]


def test_offsets_point_into_the_text_as_it_came(cli, model, tmp_path):
    name = unicodedata.normalize("NFD", "zoë")
    text = f"👩‍👩‍👧 😀 .\r\n\r\nyesterday  {name} met क्‍ष in\u00a0pa\u00adris.\r\n"
    (tmp_path / "in.txt").write_bytes(text.encode())
    entities = json.loads(cli("tag", model, tmp_path / "in.txt", "--format", "text").out)["entities"]
    assert [text[each["start"] : each["end"]] for each in entities][-3:] == [name, "क्‍ष", "pa\u00adris"]
    assert [lexitag.Entity(**each) for each in entities] == lexitag.load(model).entities(text)


def test_every_line_gives_one_line(cli, model, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{TEXT}\n\n \n{TEXT}".encode())))
    documents = [json.loads(line)["entities"] for line in cli("tag", model, "-", "--format", "lines").out.splitlines()]
    assert list(map(len, documents)) == [3, 0, 0, 3]


def test_a_document_in_blocks_gives_the_same_entities(model, monkeypatch):
    text = "\n\n".join(" ".join(each.tokens) for each in samples.sentences(400))
    whole = lexitag.load(model).entities(text)
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 2000)
    assert list(lexitag.load(model).iter_entities(["", text, TEXT]))[:2] == [[], whole]
    assert len(whole) > 400


def test_phrase_lists_and_least_confidence(model):
    assert found(lexitag.load(model).entities(TEXT)) == [("anna", "PER"), ("bo", "PER"), ("paris", "LOC")]
    listed = lexitag.load(model, always={"Met Bo": "ACT"}, never=["anna"])
    assert found(listed.entities(TEXT)) == [("met bo", "ACT"), ("paris", "LOC")]
    assert listed.tag(TEXT.split()) == ["O", "O", "B-ACT", "I-ACT", "O", "B-LOC", "O"]
    best = max(lexitag.load(model).entities(TEXT), key=lambda each: each.confidence)
    assert lexitag.load(model, min_confidence=best.confidence).entities(TEXT) == [best]


def test_highlighted_text_stays_text(cli, model, tmp_path):
    (tmp_path / "in.txt").write_text(f"<script>alert(1)</script> . {TEXT}")
    page = cli("tag", model, tmp_path / "in.txt", "--html").out
    assert "<script" not in page
    assert "paris<small>LOC</small></mark>" in page


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("to\nparis\nwas\n", "to\tO\nparis\tB-LOC\nwas\tO\n"),
        ("-DOCSTART- O\n\nto O\nparis O\nwas O\n\n\n", "-DOCSTART- O\n\nto O O\nparis O B-LOC\nwas O O\n\n\n"),
        ("", ""),
    ],
)
def test_rows_come_back_as_they_came_with_a_label(cli, model, tmp_path, rows, expected):
    (file := tmp_path / "in.conll").write_text(rows)
    assert cli("tag", model, file, "-o", tmp_path / "out").code == 0
    assert (tmp_path / "out").read_text() == expected


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a" * 179 + " Bb! Cc! Dd! Ee! Ff! Gg!", "a" * 179 + " Bb! Cc! Dd! "),
        ("a" * 179 + " Bb bb! Cc cc cc cc cc", "a" * 179 + " Bb bb! "),
        ("a" * 179 + " bb cc dd ee ff gg hhh", "a" * 179 + " bb cc dd ee ff gg "),
        ("a" * 170 + " " * 31, "a" * 170 + " " * 30),
        ("a " * 100, "a " * 100),
    ],
)
def test_a_block_ends_before_a_late_sentence_or_else_before_its_last_token(monkeypatch, text, first):
    monkeypatch.setattr("lexitag.tagger.running_text.BLOCK_CHARACTERS", 200)
    documents = tagged_documents(
        [[text[:150], text[150:]]], Tokeniser(), lambda stream: ((key, [[] for _ in own]) for key, own in stream)
    )
    blocks = [(block.offset, block.text) for block in next(documents)]
    assert blocks == [(0, first), (len(first), text[len(first) :])][: 1 + (text != first)]
