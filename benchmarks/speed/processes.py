"""Whole commands: on two cores, on a Delta table, from a cold start, and `audit`."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from benchmarks.corpora import lexicon_folder, raw_texts, split_files
from benchmarks.speed.ratio import Ratio, seconds_of, timed
from benchmarks.speed.tagging import default_model
from lexitag.spark import tag_dataframe
from lexitag.spark_runtime.session import spark_session
from lexitag.spark_runtime.versions import from_arrow
from lexitag.tagger.model import Model

_ROW = "from lexitag.spark_runtime.session import spark_session; spark_session(brief=True).range(1)"


def documents(data: Path, count: int) -> list[str]:
    """Twenty lines of Bengali raw text each. The text is repeated if it is too short."""
    lines = list(islice(raw_texts(data, "bn"), 20 * count))
    found = [" ".join(" ".join(lines[first : first + 20]).split()) for first in range(0, len(lines), 20)]
    return (found * (1 + count // len(found)))[:count]


def two_cores(data: Path) -> Iterator[Ratio]:
    model, texts = default_model(data), documents(data, 25_000)
    with TemporaryDirectory() as scratch:
        files = {"lines": Path(scratch, "a.txt"), "columns": Path(scratch, "a.conll")}
        files["lines"].write_text("\n".join(texts), encoding="utf-8")
        columns = ("\n".join(text.split()).replace("।\n", "\n।\n\n") for text in texts)
        files["columns"].write_text("\n\n".join(columns), encoding="utf-8")
        for form, file in files.items():
            command, outputs = ["-m", "lexitag", "tag", model, file, "--format", form], [Path(scratch, n) for n in "21"]
            two, one = (seconds_of(*command, "--cores", each.name, "-o", each) for each in outputs)
            same = "the same output" if len({each.read_bytes() for each in outputs}) == 1 else "DIFFERENT"
            yield Ratio(f"tag on two cores, {form}", "on one", two, one, f"{file.stat().st_size / 1e6:.0f} MB; {same}")


def table(data: Path) -> Iterator[Ratio]:
    folder, texts = default_model(data), documents(data, 15_000)
    with TemporaryDirectory() as scratch:
        spark, model = spark_session({"spark.master": "local[1]"}), Model.load(folder)
        for name, rows in {"few": texts[:3], "many": texts}.items():
            frame = from_arrow(spark, pa.table({"id": range(len(rows)), "text": rows}))
            frame.coalesce(1).write.format("delta").save(f"{scratch}/{name}")

        def tag(name: str) -> None:
            tagged = tag_dataframe(spark.read.format("delta").load(f"{scratch}/{name}"), folder, id_column="id")
            tagged.write.format("delta").mode("overwrite").save(f"{scratch}/{name}-tagged")

        tag("few")
        model.warm_up()
        works = partial(tag, "many"), lambda: sum(map(len, model.iter_entities(texts)))
        rounds = [[timed(work)[0] for work in works] for _ in range(2)]  # the sides take turns
        ours, theirs = map(min, *rounds)
        yield Ratio("from one Delta table to another, on one core", "the texts in one process", ours, theirs)
        spark.stop()
        ours = seconds_of("-m", "lexitag", "tag-table", folder, f"{scratch}/few", f"{scratch}/entities")
        for peer, call in {"count": "count()", "write": f"write.format('delta').save('{scratch}/row')"}.items():
            theirs = seconds_of("-c", f"{_ROW}.{call}")
            yield Ratio("tag-table on three documents", f"starting Spark to {peer} a row", ours, theirs)


def starting(data: Path) -> Iterator[Ratio]:
    """A first call has only the kernels that `make install` has compiled."""
    folder, files = default_model(data), split_files(data, "bn/news")
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "a.txt")).write_text(text := documents(data, 1)[0][:100], encoding="utf-8")
        training = ["--train", files["train"], "--dev", files["dev"], "--model", f"{scratch}/model"]
        for command, arguments in {"tag": [folder, file], "train": training}.items():
            cache = Path(scratch, command)
            first, second = (seconds_of("-m", "lexitag", command, *arguments, NUMBA_CACHE_DIR=str(cache)) for _ in "12")
            compiled = len(list(cache.rglob("*.kernel")))
            yield Ratio(f"the first {command}", "the second", first, second, f"it compiled {compiled} kernels")
        settings = {"spark.master": "local-cluster[1,1,2048]", "spark.executorEnv.NUMBA_CACHE_DIR": f"{scratch}/new"}
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        frame = spark_session(settings).createDataFrame([(text,)], "text string").coalesce(1)
        frame.mapInArrow(lambda batches: batches, frame.schema).collect()
        tagged = tag_dataframe(frame, folder)
        first, later = (timed(tagged.where(f"length(text) > {number}").collect)[0] for number in range(2))
        compiled = len(list(Path(scratch, "new").rglob("*.kernel")))
        yield Ratio("the first task on a new executor", "its second", first, later, f"it compiled {compiled} kernels")


def audit(data: Path) -> Iterator[Ratio]:
    files, given = split_files(data, "de/germeval"), ["--lexicon", lexicon_folder(data, "de/germeval")]
    with TemporaryDirectory() as scratch:
        train = [
            "train",
            "--train",
            files["train"],
            "--dev",
            files["dev"],
            "--no-advice",
            "--model",
            f"{scratch}/model",
        ]
        theirs = seconds_of("-m", "lexitag", *train, *given)
    yield Ratio("audit on de/germeval", "train", seconds_of("-m", "lexitag", "audit", files["train"], *given), theirs)
