import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexitag.data.formats.offsets import counted_offsets, in_code_points
from lexitag.data.text.labels import Span
from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, NAMES, SPANS, TEXT, TOKENS, names, warned

VALUES = [{"start": start, "end": end, "text": TEXT[start:end], "labels": [label]} for start, end, label in SPANS]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in SPANS]
RESULT = [{"result": [{"type": "labels", "value": value} for value in VALUES] + [{"type": "relation"}]}]
OTHER = "Ravi left Pune"


def table(*records, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(records)
    return out.getvalue()


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def points(start, end, label):
    return {"label": [label], "points": [{"start": start, "end": end - 1, "text": TEXT[start:end]}]}


EXPORTS = {
    "studio.json": [{"id": 1, "data": {"story": TEXT}, "annotations": RESULT}],
    "studio-old.json": [{"id": 1, "data": {"text": TEXT}, "completions": RESULT}],
    "studio-min.json": [{"id": 1, "text": TEXT, "ner": VALUES, "annotation_id": 4}],
    "studio.csv": table(["annotation_id", "id", "label", "text"], [4, 1, json.dumps(VALUES), TEXT]),
    "studio.tsv": table(["id", "text", "label"], [1, TEXT, json.dumps(VALUES)], delimiter="\t"),
    "prodigy.jsonl": lines({"text": TEXT, "tokens": [{"start": 0, "end": 3}], "spans": OBJECTS, "answer": "accept"}),
    "dataturks.json": lines({"content": TEXT, "annotation": [points(*span) for span in SPANS], "extras": None}),
    "relations.jsonl": lines(
        {
            "text": TEXT,
            "label": ["travel"],
            "entities": [{"start_offset": start, "end_offset": end, "label": label} for start, end, label in SPANS],
        }
    ),
    "pairs.json": [[TEXT, {"entities": SPANS}]],
    "pairs.txt": lines([TEXT, {"entities": SPANS}]),
    "annotator.json": {"classes": ["PER", "LOC"], "annotations": [None, [TEXT, {"entities": SPANS}]]},
    "wrapped.json": {"nlu": {"examples": [{"text": TEXT, "entities": OBJECTS}]}},
    "span.json": [{"text": TEXT, "entities": [{"span": span[:2], "type": span[2]} for span in SPANS]}],
    "other-key.jsonl": lines({"Text": TEXT, "found": OBJECTS}),
    "inner-key.jsonl": lines({"text": TEXT, "gold": {"entities": SPANS}}),
    "inclusive.jsonl": lines({"text": TEXT, "spans": [[start, end - 1, label] for start, end, label in SPANS]}),
    "other-list.jsonl": lines({"tokens": TOKENS, "pos_tags": list("NNNVPN"), "bio": LABELS}),
    "floats.jsonl": lines({"text": TEXT, "spans": [[float(start), str(end), label] for start, end, label in SPANS]}),
    "token-objects.jsonl": lines({"tokens": [{"text": a, "label": b} for a, b in zip(TOKENS, LABELS, strict=True)]}),
    "text-and-list.jsonl": lines({"text": TEXT, "labels": LABELS}),
    "spacy-2.json": [
        {
            "paragraphs": [
                {"sentences": [{"tokens": [{"orth": a, "ner": b} for a, b in zip(TOKENS, LABELS, strict=True)]}]}
            ]
        }
    ],
    "pandas.csv": table(["", "tokens", "ner_tags"], [0, TOKENS, LABELS]),
    "numpy.csv": table(["tokens", "ner_tags"], [np.array(TOKENS), np.array(LABELS)]),
    "tuples.csv": table(["text", "entities"], [TEXT, list(map(tuple, SPANS))]),
    "joined.csv": table(["text", "labels"], [TEXT, " ".join(LABELS)]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_of_one_sentence_reads_the_same(load, name):
    data = load(name, EXPORTS[name])
    assert ([each.tokens for each in data.sentences], data.labels) == ([TOKENS], [LABELS])


def test_parquet_may_hold_spans(load):
    pq.write_table(pa.Table.from_pylist([{"text": TEXT, "spans": OBJECTS}]), file := io.BytesIO())
    assert names(load("a.parquet", file.getvalue())) == NAMES


UNLABELLED = {
    "studio.json": [*EXPORTS["studio.json"], {"id": 2, "data": {"story": OTHER}, "annotations": []}],
    "imported.json": [*EXPORTS["studio.json"], {"id": 2, "data": {"story": OTHER}}],
    "predicted.json": [*EXPORTS["studio.json"], {"data": {"story": OTHER}, "predictions": [{"result": []}]}],
    "skipped.json": [
        *EXPORTS["studio.json"],
        {"data": {"story": OTHER}, "annotations": [{"result": [], "was_cancelled": True}]},
    ],
    "min.json": [{"id": 2, "text": OTHER}, *EXPORTS["studio-min.json"]],
    "studio.csv": EXPORTS["studio.csv"] + f",2,,{OTHER}\n",
    "reject.jsonl": EXPORTS["prodigy.jsonl"] + lines({"text": OTHER, "spans": [[0, 4, "X"]], "answer": "reject"}),
    "ignore.jsonl": EXPORTS["prodigy.jsonl"] + lines({"text": OTHER, "answer": "ignore"}),
    "binary.jsonl": EXPORTS["prodigy.jsonl"]
    + lines({"text": OTHER, "spans": [[0, 4, "PER"]], "answer": "accept", "_view_id": "ner"}),
    "dataturks.json": EXPORTS["dataturks.json"] + lines({"content": OTHER, "annotation": None}),
    "lists.jsonl": lines({"tokens": OTHER.split(), "tags": None}, {"tokens": TOKENS, "tags": LABELS}),
}


@pytest.mark.parametrize("name", UNLABELLED)
def test_a_task_that_nobody_labelled_is_left_out_and_counted(load, name):
    data = load(name, UNLABELLED[name])
    assert ([each.tokens for each in data.sentences], warned(data, "left out: 1")) == ([TOKENS], True)


@pytest.mark.parametrize("done", [{"annotation_id": 5}, {"answer": "accept"}, {"ner": []}])
def test_a_task_that_was_found_to_have_no_names_is_kept(load, done):
    data = load("a.json", [*EXPORTS["studio-min.json"], {"id": 2, "text": OTHER, **done}])
    assert data.labels == [LABELS, ["O"] * 3]


def test_of_two_annotators_the_last_is_read(load):
    data = load("a.json", [{"id": 1, "text": TEXT, "annotation_id": 3}, *EXPORTS["studio-min.json"]])
    assert (data.labels, warned(data, "several annotations")) == ([LABELS], True)


def test_of_two_labels_on_a_span_the_first_is_the_outer_one(load):
    data = load("a.json", [{"text": TEXT, "label": [VALUES[0], VALUES[1] | {"labels": ["LOC", "ORG"]}]}])
    assert (names(data), data.sentences[0].inner) == (NAMES, [(5, 6, "ORG")])


def test_predictions_are_read_only_when_named(load):
    tasks = [{"data": {"text": TEXT}, "predictions": RESULT}]
    with pytest.raises(LexitagError, match="--label-column predictions"):
        load("a.json", tasks)
    assert names(load("a.json", tasks, label_column="predictions")) == NAMES


@pytest.mark.parametrize(
    ("text", "start", "end", "quote"),
    [
        ("Zoë\nLi ran", 0, 6, "Zoë\\nLi"),
        ("So\r\n\r\nZoë Li ran", 4, 10, "Zoë Li"),
        ("😀😀 Zoë Li ran", 5, 11, "Zoë Li"),
    ],
)
def test_a_quote_shows_how_offsets_count(load, text, start, end, quote):
    span = {"start": start, "end": end, "text": quote, "labels": ["PER"]}
    assert names(load("a.json", [{"text": text, "label": [span]}])) == [("Zoë Li", "PER")]


@pytest.mark.parametrize("field", ["label", "entities"])
@pytest.mark.parametrize("shift", [3, 5])
def test_without_quotes_the_words_edges_show_how_offsets_count(load, field, shift):
    spans = [[start + shift, end + shift, label] for start, end, label in SPANS]
    assert names(load("a.jsonl", {"text": f"😀😀 {TEXT} again", field: spans})) == NAMES


@pytest.mark.parametrize(("field", "name"), [("label", "北 京"), ("entities", "京 大")])
def test_where_edges_show_nothing_doccanos_form_counts_utf16(load, field, name):
    assert names(load("a.jsonl", {"text": "😀我在北京大学", field: [[4, 6, "LOC"]]})) == [(name, "LOC")]


@given(st.text("a é😀𝒳", max_size=12), st.integers(0, 12), st.integers(0, 12))
def test_utf16_offsets_agree_with_the_codec(text, one, other):
    span = Span(*sorted(min(each, len(text)) for each in (one, other)), "X")
    units = Span(*(len(text[:offset].encode("utf-16-le")) // 2 for offset in span[:2]), "X")
    assert [counted_offsets(text, "utf16")[offset] for offset in span[:2]] == list(units[:2])
    assert in_code_points(text, units, "utf16") == span


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"text": TEXT, "first": SPANS, "second": OBJECTS}], "first and second hold spans.*--label-column"),
        ([{"text": TEXT, "names": [{"name": "Bonn", "type": "LOC"}]}], "no field holds spans.*--label-column"),
        ([{"text": TEXT, "entities": [{"start": 21, "type": "LOC"}]}], "needs a start, an end and a label"),
        ([{"text": "Amelia Earhart flew", "spans": [[0, 2, "PER"], [2, 3, "X"]]}] * 2, "--format json:tokens"),
    ],
)
def test_spans_that_cannot_be_placed_are_refused(load, records, message):
    with pytest.raises(LexitagError, match=message):
        load("a.json", records)
