import random
import re
import shlex
import tomllib
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.training.settings import Training
from tests import samples

PAGE = (Path(__file__).parents[1] / "docs/redaction.md").read_text(encoding="utf-8")
SPELLINGS = {"tumour": "D1", "tumors": "D1", "anaemia": "D2", "anemia": "D2"}


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def notes(count, seed):
    lot = random.Random(seed)
    names = ("".join(lot.choices(samples.SYLLABLES, k=3)).capitalize() for _ in range(count))
    labels = ["O", "O", "B-PER", "O", "B-DISEASE", "O"]
    return [Sentence(["We", "saw", name, "for", lot.choice(list(SPELLINGS)), "."], labels) for name in names]


def test_the_page_leads_to_a_redacted_copy_its_leak_and_counts_by_concept(cli, spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("train", "dev", "test")):
        samples.write(tmp_path / f"{name}.conll", Dataset(notes(100, seed), Scheme.IOB2))
    Path("concepts.tsv").write_text("tumour\tD1\nanaemia\tD2\n")
    Path("notes").mkdir()
    rows = [each.tokens for each in notes(12, 3)]
    texts = [f"{' '.join(row)} ({row[2].lower()}@example.org)" for row in rows]
    pq.write_table(pa.table({"id": range(12), "text": texts}), "notes/0.parquet")
    commands = [shlex.split(line)[1:] for line in block("sh").replace("\\\n", "").splitlines()]
    outcomes = [cli(*command) for command in commands]
    assert [each.code for each in outcomes] == [0, 0, 0], outcomes
    assert re.search(r"partly readable +0.00% +0.00% to +3.\d\d% +0 of 100", outcomes[1].out)
    copy = spark.read.format("delta").load(str(tmp_path / "clean")).orderBy("id").collect()
    assert [row.redacted for row in copy] == [f"We saw [PER] for {row[4]} . ([EMAIL])" for row in rows]
    counts = spark.sql(block("sql").replace("/data", str(tmp_path))).collect()
    assert dict(counts) == Counter(SPELLINGS[row[4]] for row in rows)
    stored = str([pq.read_table(file).to_pylist() for file in tmp_path.glob("clean*/*.parquet")]).lower()
    assert not any(row[2].lower() in stored or row[4] in stored.replace(f"for {row[4]}", "") for row in rows)
    assert cli(*commands[2]).out.startswith("Tagged 0 ")
    assert Training.parse(tomllib.loads(block("toml"))).output.patterns.keys() == {"EMAIL", "RECORD"}
