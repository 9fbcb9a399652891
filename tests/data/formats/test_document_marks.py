import json

import pytest

from lexitag.data.formats.reading import ReadOptions
from lexitag.data.formats.untagged import read_untagged

A, B, C = "Zoë\tB-PER\nran\tO\n\n", "She\tO\nwon\tO\n\n", "Köln\tB-LOC\nslept\tO\n\n"
WORD = "1\tZoë\t_\tPROPN" + "\t_" * 6 + "\n\n"
SENTENCE = "<Sentence>\n1\t((\tNP\t<ne=PER>\n1.1\tZoë\n\t))\n</Sentence>\n"
NAME = '<ENAMEX TYPE="PER">Zoë</ENAMEX> ran\n'
PHI = NAME.replace("ENAMEX", "PHI")
LISTS = {"tokens": ["Zoë"], "tags": ["B-PER"]}
COLUMNS = {
    "start.conll": f"-DOCSTART- -X- O\n\n{A}{B}-DOCSTART-\tO\n-DOCSTART-\tO\n{C}",
    "newdoc.conll": f"{A}{B}# newdoc id = 2\n{C}",
    "ids.tsv": "doc_id\tsent_id\tword\ttag\na\t1\tZoë\tB-PER\na\t1\tran\tO\na\t2\tShe\tO\nb\t2\tKöln\tB-LOC\n",
}
MARKED = COLUMNS | {
    "a.conllu": f"# newdoc\n{WORD}{WORD}# newdoc id = b\n{WORD}",
    "a.ssf": f"<Story id=1>\n{SENTENCE}{SENTENCE}</Story>\n<Story id=2>\n{SENTENCE}</Story>\n",
    "a.sgml": f"<DOC>\n<TEXT>\n {NAME} {NAME}</TEXT>\n</DOC>\n<DOC>\n<TEXT>\n {NAME}</TEXT>\n</DOC>\n",
    "a.xml": f"<A><RECORD><TEXT>\n {PHI} {PHI}</TEXT></RECORD>\n<RECORD><TEXT>{PHI}</TEXT></RECORD></A>",
    "named.conll": f"# doc_id = 1\n{A}# doc_id = 1\n{B}# doc_id = 2\n{C}",
    "spans.json": [{"text": "Zoë ran. She won.", "label": [[0, 3, "PER"]]}, {"text": "It rained.", "label": []}],
    "lists.json": [LISTS | {"doc_id": 7}, LISTS | {"doc_id": 7}, LISTS],
}


@pytest.mark.parametrize("name", MARKED)
def test_marks_start_documents(load, name):
    assert [each.document for each in load(name, MARKED[name]).sentences] == [0, 0, 1]


@pytest.mark.parametrize(
    ("name", "content"), [("a.conll", A + B + C), ("a.conllu", WORD * 3), ("a.ssf", SENTENCE * 3), ("a.txt", NAME * 3)]
)
def test_a_file_without_marks_is_one_document(load, name, content):
    assert [each.document for each in load(name, content).sentences] == [0, 0, 0]


@pytest.mark.parametrize("name", COLUMNS)
def test_input_to_be_tagged_has_the_same_documents_and_keeps_its_lines(tmp_path, name):
    (tmp_path / name).write_text(COLUMNS[name])
    ((blocks, (one, two, three)),) = read_untagged(tmp_path / name, ReadOptions(), 0)
    assert (one.tokens, one.document == two.document != three.document) == (["Zoë", "ran"], True)
    assert [line for block in blocks for line in block.raw] == COLUMNS[name].splitlines()


@pytest.mark.parametrize("name", ["b.conll", "b.csv", "b.jsonl", "b.json", "b.sgml"])
def test_convert_keeps_documents(cli, tmp_path, name):
    (tmp_path / "a.conll").write_text(COLUMNS["start.conll"])
    assert cli("convert", tmp_path / "a.conll", "-o", tmp_path / name).code == 0
    facts = json.loads(cli("inspect", tmp_path / name, "--json").out)
    assert (facts["documents"], facts["sentences"], facts["entities"]) == (2, 3, {"PER": 1, "LOC": 1})


def test_doccanos_offsets_are_written_back_as_they_came(cli, tmp_path):
    record = {"text": "😀😀 Zoë ran", "label": [[5, 8, "PER"]]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert json.loads(cli("convert", tmp_path / "a.jsonl", "--to", "doccano").out) == record
