import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lexitag
from lexitag.data.splits import LabelledSettings, read_splits


def write(file, word, other=0):
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"tokens": [["see", word]], "ner_tags": [["O", "B-PER"]], "other": [other]}), file)


@pytest.mark.parametrize("layout", ["{}-0000{}-of-00002.parquet", "{}/000{}.parquet"])
def test_each_set_takes_its_own_split_of_a_hugging_face_folder(tmp_path, layout):
    for split in ("train", "validation", "test"):
        for shard, other in enumerate([1, "of another type"]):
            write(tmp_path / layout.format(split, shard), f"{split}{shard}", other)
    splits = read_splits(LabelledSettings.parse(dict.fromkeys(("train", "dev", "test"), tmp_path)))
    words = [[each.tokens[1] for each in data.sentences] for data in (splits.train, splits.dev, splits.test)]
    assert words == [["train0", "train1"], ["validation0", "validation1"], ["test0", "test1"]]
    with pytest.raises(lexitag.LexitagError, match="holds the splits dev and test and train"):
        lexitag.read(tmp_path)


def test_a_missing_split_and_a_delta_table_are_refused(tmp_path):
    for split in ("train", "test"):
        write(tmp_path / f"{split}.parquet", split)
    with pytest.raises(lexitag.LexitagError, match="no dev split"):
        lexitag.train(tmp_path, dev=tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(lexitag.LexitagError, match="deleted rows"):
        lexitag.train(tmp_path)
