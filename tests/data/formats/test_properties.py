import csv
import io
import json
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.formats.labelled import READERS, read_labelled
from lexitag.data.formats.raw import CorpusSettings, file_records, texts_of
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.formats.spreadsheets import write_csv
from lexitag.data.formats.writers import WRITERS, output, writer_for
from lexitag.data.text.labels import Scheme, convert, spans_of
from lexitag.data.text.sentence import Sentence
from lexitag.errors import LexitagError
from lexitag.tagger.features.templates import Cell, Template, read_templates

TOKENS = st.sampled_from(["a", "Zoë", "हिन्दी", "#", '"', ",", "=1+1", "'=x", "<b>", "&amp;", "NA", "😀", "-5"])
ROWS = st.lists(st.tuples(TOKENS, st.sampled_from(["O", "B-X", "I-X", "B-Y"])), max_size=5)
SENTENCES = st.lists(ROWS.map(lambda rows: [("start", "B-X"), ("then", "O"), *rows]), min_size=1, max_size=4)
SCHEMES = [Scheme.IOB1, Scheme.IOB2, Scheme.BIOES, Scheme.BMES, Scheme.BILOU]
PIECES = [
    *"\t\n \r,;\"'#{}[]:<>/1O",
    "B-X",
    "word",
    "tag",
    "((",
    "))",
    "<a>",
    "</a>",
    "<Sentence>",
    "T1",
    '"text"',
    '"label"',
    '"tokens"',
    "%x[",
    "U",
    "é",
    "\0",
]
NOISE = st.one_of(
    st.binary(max_size=60), st.lists(st.sampled_from(PIECES), max_size=30).map(lambda parts: "".join(parts).encode())
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("properties")
    (folder / "noise.txt").write_text("some text")
    return folder


def names(sentences):
    return [
        ("".join(each.tokens[start:end]), label) for each in sentences for start, end, label in spans_of(each.labels)
    ]


@pytest.mark.parametrize("writer", WRITERS)
@given(documents=st.lists(SENTENCES, min_size=1, max_size=3), scheme=st.sampled_from(SCHEMES))
def test_what_is_written_reads_back_as_the_same_documents(folder, writer, documents, scheme):
    sentences = [
        Sentence([token for token, _ in each], convert([label for _, label in each], Scheme.IOB2), document=number)
        for number, rows in enumerate(documents)
        for each in rows
    ]
    with output(folder / "written") as file:
        writer_for(writer, None, annotated=True)(file, sentences, scheme)
    back = read_labelled(folder / "written", ReadOptions(whole_records=True)).sentences
    assert names(back) == names(sentences)
    assert [(s.document, "".join(s.tokens)) for s in back] == [(s.document, "".join(s.tokens)) for s in sentences]
    if writer in ("columns", "csv"):  # the others hold text, which is tokenised anew
        assert [(s.tokens, s.labels) for s in back] == [(s.tokens, s.labels) for s in sentences]


FIELDS = "text tokens label labels data annotations result value start end points answer id paragraphs sentences span"
JSON = st.recursive(
    st.sampled_from([None, 0, 2, -1, 1.5, True, "", "O", "B-X", "ab cd", "accept"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4),
    max_leaves=12,
)


@given(st.lists(JSON | JSON.map(lambda value: {"text": "ab cd", "label": [value]}), max_size=3))
def test_any_json_gives_a_result_or_our_error(folder, records):
    (folder / "noise.json").write_text(json.dumps(records))
    with suppress(LexitagError):
        assert all(0 < len(each.tokens) == len(each.labels) for each in read_labelled(folder / "noise.json").sentences)


@pytest.mark.parametrize("reader", [None, *READERS])
@given(content=NOISE)
def test_any_bytes_give_a_result_or_our_error(folder, reader, content):
    file = folder / ("noise.ann" if reader == "brat" else "noise")
    file.write_bytes(content)
    with suppress(LexitagError):
        assert all(
            0 < len(each.tokens) == len(each.labels) for each in read_labelled(file, ReadOptions(reader)).sentences
        )


@given(NOISE)
def test_any_bytes_give_templates_or_our_error(folder, content):
    (folder / "template").write_bytes(content)
    with suppress(LexitagError):
        assert all(template.cells for template in read_templates(folder / "template"))


@given(
    st.lists(
        st.lists(
            st.builds(Cell, st.integers(-8, 8), st.sampled_from(["0", "12", "suffix3"])), min_size=1, max_size=3
        ).map(tuple),
        min_size=1,
        unique=True,
    )
)
def test_templates_read_back(folder, cells):
    templates = list(map(Template, cells))
    (folder / "template").write_text("".join(f"U:{each}\n" for each in templates))
    assert read_templates(folder / "template") == templates


def test_formulas_stay_text_in_csv():
    write_csv(out := io.StringIO(), [["=1+1", "+x", "-x", "@x", "a"]])
    assert next(csv.reader(io.StringIO(out.getvalue()))) == ["'=1+1", "'+x", "'-x", "'@x", "a"]


@pytest.mark.parametrize(
    ("name", "content", "dropped"),
    [
        ("a.txt", b"1\tone two\r\n\n\xff\n2\tthree\n", {"empty": 1, "undecodable": 1}),
        ("a.txt", "one two\nthree".encode("utf-16"), {}),
        ("a.jsonl", b'{"body": "one two"}\n{"x": 1}\n{"body": "three"}', {"not a JSON object with text": 1}),
        ("a.csv", b'Export\nid;Body\n1;"one two"\n2;three\n', {}),
    ],
)
def test_raw_records(name, content, dropped):
    settings, counts = CorpusSettings(text_column="body"), Counter()
    records = file_records(io.BytesIO(content), name, settings)
    assert list(texts_of(records, settings.format_of(name), settings, counts)) == ["one two", "three"]
    assert counts == dropped
