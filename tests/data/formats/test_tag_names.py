import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lexitag.errors import LexitagError
from tests.data.formats.reading import LABELS, TOKENS, rows
from tests.data.formats.test_records import table

TAGS = ["B-LOC", "O", "B-PER", "I-PER"]
NUMBERS = [TAGS.index(label) for label in LABELS]
FEATURES = {"pos": {"feature": {"names": list("abcd")}}, "ner_tags": {"feature": {"names": TAGS}}}
BESIDE = {
    "label.json": json.dumps({name: TAGS.index(name) for name in sorted(TAGS)}),
    "id2label.json": json.dumps(dict(enumerate(TAGS)), indent=1),
    "label2id.json": json.dumps({name: str(float(number)) for number, name in enumerate(TAGS)}),
    "Tags.JSON": json.dumps(TAGS),
    "labels.txt": "\r\n".join(TAGS) + "\r\n\r\n",
    "config.json": json.dumps({"layers": 2, "id2label": dict(enumerate(TAGS))}),
    "dataset_info.json": json.dumps({"features": FEATURES}),
}
FILES = {
    "a.jsonl": {"tokens": TOKENS, "ner_tags": NUMBERS},
    "floats.json": {"tokens": TOKENS, "ner_tags": list(map(float, NUMBERS))},
    "a.csv": table(["tokens", "ner_tags"], [TOKENS, NUMBERS]),
    "a.conll": "word\tner_tags\n" + rows(TOKENS, NUMBERS),
}


@pytest.mark.parametrize("beside", BESIDE)
@pytest.mark.parametrize("name", FILES)
def test_numbers_are_named_by_a_file_beside_them(load, tmp_path, name, beside):
    (tmp_path / beside).write_text(BESIDE[beside])
    assert load(name, FILES[name]).labels == [LABELS]


def test_numbers_are_named_by_parquets_metadata_or_by_another_field(load):
    data = pa.Table.from_pylist([FILES["a.jsonl"]])
    metadata = {"huggingface": json.dumps({"info": {"features": FEATURES}})}
    pq.write_table(data.replace_schema_metadata(metadata), file := io.BytesIO())
    assert load("a.parquet", file.getvalue()).labels == [LABELS]
    assert load("a.json", {"labels": TAGS, "data": [FILES["a.jsonl"]]}).labels == [LABELS]
    assert load("a.json", [FILES["a.jsonl"] | {"label_names": TAGS}]).labels == [LABELS]
    assert load("a.json", [FILES["a.jsonl"] | {"spelt": LABELS}]).labels == [LABELS]


def test_the_users_map_wins_and_renames_types_afterwards(load, tmp_path):
    (tmp_path / "labels.txt").write_text(BESIDE["labels.txt"])
    assert load("a.jsonl", FILES["a.jsonl"], label_map={"LOC": "O"}).labels == [[*LABELS[:5], "O"]]
    own = {"0": "B-X", "1": "O", "2": "O", "3": "O"}
    assert load("a.jsonl", FILES["a.jsonl"], label_map=own).labels == [[*"OOOOO", "B-X"]]


@pytest.mark.parametrize(
    ("beside", "cause"),
    [
        ({"config.json": {"seed": 0, "a": 1, "b": 2, "c": 3}}, "Put their names beside"),
        ({"label.json": TAGS[:3]}, "no name for 3"),
        ({"label.json": TAGS, "tags.json": TAGS[::-1]}, "name them differently"),
        ({"label.json": ["O", "B-LOC", "B-PER", "I-PER"]}, "would be B-LOC and not O"),
    ],
)
def test_names_that_the_numbers_do_not_confirm_are_refused(load, tmp_path, beside, cause):
    for name, content in beside.items():
        (tmp_path / name).write_text(json.dumps(content))
    with pytest.raises(LexitagError, match=cause):
        load("a.json", [FILES["a.jsonl"], {"tokens": ["and"] * 50, "ner_tags": [1] * 50}])
