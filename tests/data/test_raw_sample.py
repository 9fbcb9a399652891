import json

import pytest

from lexitag.data.formats.raw import CorpusSettings
from lexitag.data.raw_sample import RawDocument, Sample, local_documents, sampled_documents, text_hash
from lexitag.data.text.tokeniser import Tokeniser

DOCUMENTS = [RawDocument(str(number), f"line {number} " + "word " * (number % 7)) for number in range(2000)]


def test_the_sample_is_the_lowest_hashes_in_whatever_order_the_text_comes():
    ranked = sorted(DOCUMENTS, key=lambda each: text_hash(each.text))
    found = list(sampled_documents(DOCUMENTS * 2, 300).values())
    assert found == ranked[: len(found)] == list(sampled_documents(DOCUMENTS[::-1], 300).values())
    sizes = [len(each.text.split()) for each in found]
    assert sum(sizes[:-1]) < 300 <= sum(sizes)
    assert ranked[-1] in sampled_documents(DOCUMENTS, 300, {text_hash(ranked[-1].text)}).values()


def test_a_tenth_is_reserved_and_more_text_moves_no_sentence():
    before, after = (Sample.of(sampled_documents(each, 10**6), Tokeniser()) for each in (DOCUMENTS[:1000], DOCUMENTS))
    assert 160 < len(after.reserved) < 240
    assert set(before.reserved) < set(after.reserved) and set(before.candidates) < set(after.candidates)


def test_one_long_line_has_reserved_passages_and_each_task_its_context():
    text = " ".join(f"This is “sentence” {number}." for number in range(3000))
    reserved = Sample.of({1: RawDocument("only", text)}, Tokeniser()).reserved
    assert 100 <= len(reserved) <= 600
    assert all(each.before + each.text + each.after in text and each.text.startswith("This") for each in reserved)


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.txt", "one\n\ntwo\n", ["a.txt:1", "a.txt:3"]),
        ("a.csv", "Notes\nNote_ID;text\nn1;one\nn2;two\n", ["n1", "n2"]),
        ("a.jsonl", json.dumps({"id": 0, "text": "one"}) + '\n{"text": "two"}\n', ["0", "a.jsonl:2"]),
    ],
)
def test_a_document_has_its_own_id_or_else_its_place(tmp_path, name, content, ids):
    (tmp_path / name).write_text(content)
    assert list(local_documents([tmp_path], CorpusSettings())) == list(zip(ids, ["one", "two"], strict=True))
