import gzip
import json
import re
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.splits import LabelledSettings, hold_out, read_splits
from lexitag.data.text.normalise import normalise
from lexitag.errors import LexitagError
from tests import samples

CLEAN = "Zoë\tB-PER\nLi\tI-PER\nran\tO\n\nin\tO\nKöln\tB-LOC\n"
EXPECTED = [(["Zoë", "Li", "ran"], ["B-PER", "I-PER", "O"]), (["in", "Köln"], ["O", "B-LOC"])]
LISTS = [{"tokens": tokens, "ner_tags": labels} for tokens, labels in EXPECTED]
CSV = "Sentence #,Word,Tag\n1,Zoë,B-PER\n,Li,I-PER\n,ran,O\n2,in,O\n,Köln,B-LOC\n"


def studio(text, start, end, quote, label):
    value = {"start": start, "end": end, "text": quote, "labels": [label]}
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value}]}]}


@pytest.fixture
def read(tmp_path):
    def rows(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        data = read_labelled(tmp_path / name, ReadOptions(**options))
        return [(list(map(normalise, each.tokens)), list(each.labels)) for each in data.sentences]

    return rows


SAME = {
    "bom.conll": "\ufeff" + CLEAN,
    "notepad.conll": CLEAN.encode("utf-16"),
    "crlf.conll": CLEAN.replace("\n", "\r\n"),
    "decomposed.conll": unicodedata.normalize("NFD", CLEAN),
    "trailing.conll": CLEAN.replace("\n", "  \n"),
    "tab-rows.conll": CLEAN.replace("\n\n", "\n\t\n\n"),
    "unended.conll": CLEAN.rstrip(),
    "spaces.txt": CLEAN.replace("\t", "  "),
    "packed.CONLL.gz": gzip.compress(CLEAN.encode()),
    "quoted.tsv": re.sub(r"(\S+)", r'"\1"', CLEAN),
    "header.tsv": "Token\tLabel\n" + CLEAN,
    "iob1.conll": "-DOCSTART- -X- -X- O\n\n" + CLEAN.replace("B-", "I-"),
    "bioes.conll": CLEAN.replace("I-", "E-").replace("B-LOC", "S-LOC"),
    "bilou.conll": CLEAN.replace("I-", "L-").replace("B-LOC", "U-LOC"),
    "typos.conll": CLEAN.replace("ran\tO", "ran\t0").replace("in\tO", "in\to").replace("I-PER", "i-Per"),
    "numbered.tsv": "#\tsource\n1\tZoë\tB-PER\tO\n2\tLi\tI-PER\tO\n3\tran\tO\tO\n\n# "
    "x\n1\tin\tO\tO\n2\tKöln\tB-LOC\tO\n",
    "wikiann.txt": "".join(f"de:{line}" if line.strip() else line for line in CLEAN.splitlines(True)),
    "plain.csv": CSV,
    "excel.csv": "\ufeffMy corpus;;\r\n;;\r\n" + CSV.replace(",", ";").replace("\n", "\r\n") + ";;\r\n",
    "lists.jsonl": "\n".join(map(json.dumps, LISTS)),
    "doccano.jsonl": '{"text": "Zoë Li ran", "label": [[0, 7, "PER"], [4, 6, "X"]]}\n'
    '{"text": "inKöln", "label": [[2, 6, "LOC"]]}',
    "studio.json": json.dumps([studio("Zoë Li ran", 0, 6, "Zoë Li", "PER"), studio("in Köln", 3, 7, "Köln", "LOC")]),
    "muc.txt": '<ENAMEX TYPE="PER">Zoë Li</ENAMEX> ran\nin <enamex type=LOC>Köln</enamex>\n',
    "inline.txt": "<PER>Zoë Li</PER> ran\nin <LOC> Köln </LOC>\n",
    "shakti.ssf": "<Sentence id=1>\n1\t((\tNP\t<ne=PER>\n1.1\tZoë\n1.2\tLi\n\t))\n2\tran\n</Sentence>\n"
    "<Sentence id=2>\n1\tin\n2\t((\tNP\t<ne=LOC>\n2.1\tKöln\n\t))\n</Sentence>\n",
}


@pytest.mark.parametrize("name", SAME)
def test_every_form_of_one_file_reads_the_same(read, name):
    assert read(name, SAME[name]) == EXPECTED


def test_csv_columns_that_are_no_features_are_named(tmp_path):
    (tmp_path / "a.csv").write_text("POS,Word,Tag,Sentence\nNN,dog,O,1\n")
    assert read_labelled(tmp_path / "a.csv").warnings[0].endswith("left out: pos")


def test_parquet_and_brat(read, tmp_path):
    pq.write_table(pa.Table.from_pylist(LISTS), tmp_path / "table")
    assert read("a.parquet", (tmp_path / "table").read_bytes()) == EXPECTED
    (tmp_path / "b.txt").write_text("Zoë Li ran\n\nin Köln\n")
    assert read("b.ann", "T1\tPER 0 6\tZoë Li\nT2\tLOC 15 19\tKöln\n") == EXPECTED


def test_awkward_tokens_are_tokens(read):
    tokens = ["#", "#tag", "NA", '"', "New York", "=1+1"]
    assert read("a.conll", "".join(f"{token}\tB-व्यक्ति\n" for token in tokens)) == [(tokens, ["B-व्यक्ति"] * 6)]


def test_conllu_skips_multiword_and_empty_rows(read):
    rows = [("1-2", "du", "_"), ("1", "de", "ADP"), ("2", "le", "DET"), ("2.1", "x", "X")]
    text = "# text = du\n" + "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, word, tag in rows)
    assert read("a.conllu", text) == [(["de", "le"], ["ADP", "DET"])]


def test_options_name_the_columns_and_the_encoding(read):
    assert read(
        "a.conll", "x B-A Köln\n".encode("cp1252"), token_column="2", label_column="1", encoding="windows-1252"
    ) == [(["Köln"], ["B-A"])]


def test_offsets_in_utf16_units_are_recognised_by_their_quotes(read):
    assert read("a.json", json.dumps([studio("😀 in Köln now", 6, 10, "Köln", "LOC")]))[0][1] == [
        "O",
        "O",
        "B-LOC",
        "O",
    ]


FAULTS = {
    "ragged.conll": ("a O\nb O\nNew York B-LOC\n", r":3: .*separate columns with tabs"),
    "latin.conll": (b"a\tO\nK\xf6ln\tO\n", r":2: .*--encoding"),
    "title.conll": ("My corpus of names\na O\nb O\n", r":1: .*title"),
    "typeless.conll": ("a\tB-X\nb\tO\nc\tB-Y\nd\tB-\n", r":4: .*no type"),
    "cut.conll.gz": (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    "uneven.jsonl": (json.dumps(LISTS[0]) + '\n{"tokens": ["a"], "tags": []}', ":2: .*1 tokens and 0 labels"),
    "drift.json": (json.dumps([studio("in Köln", 2, 5, "Köln", "LOC")]), "record 1 quotes"),
    "past.jsonl": ('{"id": 7, "text": "ab", "label": [[0, 3, "X"]]}', r"record 1 \(id 7\) has a span"),
    "open.txt": ("<A>a</A>\n<B>b\n", ":2: .*never closed"),
    "token.conll": ("x" * 10_001 + "\tO\n", "limit of 10,000 characters"),
    "sentence.conll": ("x\tO\n" * 50_001, "limit of 50,000 tokens"),
    "labels.conll": ("".join(f"x\tT{number}\n" for number in range(2001)), "limit is 2,000"),
    "nested.txt": ("<a>" * 51 + "x" + "</a>" * 51, "limit of 50"),
    "line.conll": ("x" * 10_100_000, "limit of 10,000,000"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_place(read, name):
    content, message = FAULTS[name]
    with pytest.raises(LexitagError, match=f"{name}.*{message}"):
        read(name, content)


def test_inspect_reports_typos_and_shared_sentences(cli, tmp_path):
    (tmp_path / "a.conll").write_text((CLEAN + "\n") * 60 + "x\tB-PRE\ny\to\nि\tO\n")
    (tmp_path / "b.conll").write_text("in\tO\nKöln\tO\n")
    facts = json.loads(cli("inspect", tmp_path / "a.conll", tmp_path / "b.conll", "--json").out)
    assert (facts["sentences"], facts["tokens"], facts["entities"]) == (121, 303, {"PER": 60, "LOC": 60, "PRE": 1})
    assert list(facts["shared_sentences"].values()) == [60]
    assert all(
        any(part in warning for warning in facts["warnings"]) for part in ("typo o", "typo PRE", "combining mark")
    )


def test_files_with_different_labels_combine(tmp_path):
    (tmp_path / "a").write_text(CLEAN)
    (tmp_path / "b").write_text("Om S-NEP\n3 S-NEN\n")
    files = [tmp_path / "a", {"path": tmp_path / "b", "label_map": {"NEP": "PER", "NEN": "O"}}]
    assert read_splits(LabelledSettings(train=files)).train.labels[-1] == ["B-PER", "O"]


def test_more_labels_move_few_sentences_out_of_dev():
    (_, before), (train, after) = (hold_out(samples.dataset(count), 0.15) for count in (500, 550))
    assert 65 < len(before.sentences) < 85
    assert sum(each in after.sentences for each in before.sentences) > 0.7 * len(before.sentences)
    assert set(map(id, train.sentences)).isdisjoint(map(id, after.sentences))


@pytest.mark.parametrize(
    ("name", "sentences", "tokens", "entities"),
    [
        ("germeval2014-de-dev-first200.tsv", 200, 3610, 248 + 22),
        ("iob1-docstart-wikigold-en.txt", 286, 6851, 633),
        ("bioes-ncbi-disease-en.tsv", 200, 4909, 171),
        ("conllu-mwt-empty-nodes-ewt-en.conllu", 82, 1955, 1955),
        ("wikiann-prefixed-de.txt", 200, 1889, 253),
        ("kaggle-gmb-ner-dataset-en.csv", 300, 6579, 692),
        ("leipzig-sentences-deu-newscrawl-2017.txt", 500, 7841, 0),
        ("muc-enamex-id.txt", None, None, 237),
        ("inline-xml-tags-id.txt", None, None, 156),
        ("brat-litbank-persuasion-en.ann", 45, 2088, 178),
        ("doccano-export-bsner-tn.jsonl", None, None, 444),
        ("universal-ner-pud-sv.iob2", 150, 3117, 139),
        ("hi-ijcnlp08-sample1.ssf", 99, None, None),
        ("hi-ijcnlp08-sample2.ssf", 97, None, None),
    ],
)
def test_real_samples_have_their_published_counts(cli, corpora, name, sentences, tokens, entities):
    facts = json.loads(cli("inspect", corpora / "formats" / name, "--json").out)
    counts = facts["sentences"], facts["tokens"], sum(facts["entities"].values())
    assert all(wanted in (None, count) for wanted, count in zip((sentences, tokens, entities), counts, strict=True)), (
        counts
    )
