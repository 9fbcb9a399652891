"""What a night costs, and what counts as drift."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa

import lexitag
from benchmarks import quick_teacher
from benchmarks.corpora import WORK, raw_texts, split_files
from benchmarks.speed.ratio import seconds_of
from benchmarks.speed.tagging import default_model
from benchmarks.tables import print_table, run_parts
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.writers import write_columns
from lexitag.data.tasks import ANSWERS, Task, append_tasks
from lexitag.data.text.labels import Span
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.drift import drift
from lexitag.pipeline.project import read_project
from lexitag.pipeline.stages.job import Job
from lexitag.spark_runtime.session import spark_session
from lexitag.spark_runtime.versions import from_arrow

KINDS = ("1% more raw text", "only OPTIMIZE", "50 more labelled sentences")


class Project:
    """A corpus as a Delta table, and a training file, with some of each held back for the nights to come."""

    def __init__(self, data: Path, name: str, nights: int) -> None:
        self.folder, self.files = WORK / "nights" / name.replace("/", "-"), split_files(data, name)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self.spark = spark_session({"spark.driver.memory": "2g"}, brief=True)
        self.texts = pa.table({"text": list(raw_texts(data, name))})
        self.step, self.train = len(self.texts) // (100 + nights), read_labelled(self.files["train"], quiet=True)
        self.rows, self.sentences = 0, len(self.train.sentences) - 50 * nights
        self.add(len(self.texts) - nights * self.step, 0)
        labelled = {split: str(path) for split, path in self.files.items()} | {"train": "train.conll"}
        lines = [f"labelled.{split} = {json.dumps(path)}" for split, path in labelled.items()]
        (self.folder / "p.toml").write_text("\n".join(['workspace = "work"', 'corpus.paths = "table"', *lines]))

    def add(self, rows: int, sentences: int) -> None:
        if rows:
            frame = from_arrow(self.spark, self.texts.slice(self.rows, rows))
            frame.coalesce(4).write.format("delta").mode("append").save(str(self.folder / "table"))
        self.rows, self.sentences = self.rows + rows, self.sentences + sentences
        with (self.folder / "train.conll").open("w", encoding="utf-8") as file:
            write_columns(file, self.train.sentences[: self.sentences], self.train.scheme)

    def night(self, kind: str) -> tuple[float, dict]:
        if kind == KINDS[1]:
            self.spark.sql(f"OPTIMIZE delta.`{self.folder / 'table'}`")
        self.add(self.step * (kind == KINDS[0]), 50 * (kind == KINDS[2]))
        return self.run()

    def run(self, *options: str) -> tuple[float, dict]:
        """The seconds that a whole `lexitag run` takes as a process of its own, and what it says."""
        started, command = time.monotonic(), [sys.executable, "-m", "lexitag", "run", self.folder / "p.toml", "--json"]
        with (self.folder / "log").open("a") as log:
            done = subprocess.run([*command, *options], stdout=subprocess.PIPE, stderr=log, check=False)
        return time.monotonic() - started, json.loads(done.stdout)

    def megabytes(self) -> float:
        return sum(file.lstat().st_size for file in (self.folder / "work").rglob("*")) / 1e6

    def test_f1(self, result: dict) -> float:
        return 100 * lexitag.evaluate(result["model"], self.files["test"]).f1


def _ran(result: dict) -> str:
    return " ".join(name for name, stage in result["stages"].items() if stage["ran"])


def costs(data: Path) -> None:
    project = Project(data, "de/germeval", 1)
    first, _ = project.run()
    nights = ((kind, *project.night(kind)) for kind in KINDS)
    rows = (
        [kind, round(seconds), 100 * seconds / first, _ran(result), result["published"]]
        for kind, seconds, result in nights
    )
    print_table(
        f"de/germeval, whose first build took {first:.0f} s", ["Night", "Seconds", "%", "Ran", "New model"], rows
    )


def month(data: Path) -> None:
    """Thirty nights, which take the three kinds in turn, and then a build from nothing."""
    project = Project(data, "bn/news", 10)

    def rows() -> Iterator[list[object]]:
        for number in range(31):
            seconds, result = project.night(KINDS[(number - 1) % 3]) if number else project.run()
            f1 = project.test_f1(result) if number in (0, 30) else ""
            yield [number, round(seconds), _ran(result), result["published"], round(project.megabytes()), f1]
        seconds, result = project.run("--set=workspace=fresh")
        yield ["afresh", round(seconds), _ran(result), result["published"], "", project.test_f1(result)]

    print_table("bn/news", ["Night", "Seconds", "Ran", "New model", "Workspace, MB", "Test F1"], rows())


def rounds(data: Path) -> None:
    """Whole runs with 100,000 taught tokens. It is a simulation: the teacher's own labels stand in for checked ones."""
    default_model(data)
    shutil.rmtree(folder := WORK / "nights/rounds", ignore_errors=True)
    folder.mkdir(parents=True)
    teacher = f'function = "benchmarks.quick_teacher:find"\nmodules = "{Path(__file__).parents[1]}"\ntokens = 100_000'
    (file := folder / "p.toml").write_text(
        f'workspace = "work"\ncorpus.paths = "{data / "bn/raw"}"\n[teacher]\n{teacher}'
    )
    (java := folder / "no-java/bin/java").parent.mkdir(parents=True)
    java.symlink_to(shutil.which("false"))

    def row(name: str, *options: str, **environment: str) -> list[object]:
        return [
            name,
            round(seconds_of("-m", "lexitag", "run", file, "--set=publish.margin=100", *options, **environment)),
        ]

    def rows() -> Iterator[list[object]]:
        yield row("the first build")
        sample = Job(read_project(file), file).sample
        without_java = {"JAVA_HOME": str(folder / "no-java")}
        for name, tasks in {"judge": sample.reserved[:100], "teach": sample.candidates[:100]}.items():
            answers = ([Span(*each) for each in own] for own in quick_teacher.find([task.text for task in tasks]))
            append_tasks(folder / "p.checked" / ANSWERS, list(map(Task.labelled, tasks, answers)))
            yield row(f"100 checked sentences that {name}, with no JVM", **without_java)
        yield row("a change of [output], with no JVM", "--set=output.min_confidence=0.1", **without_java)

    print_table("bn/raw", ["Run", "Seconds"], rows())


def news_drift(data: Path) -> None:
    """A model of English news, whose corpus is the text of its training file, on more news and on abstracts."""
    folder = WORK / "nights/news"
    train, test = (read_labelled(data / f"en/ner/worldwide-{name}.conll.gz", quiet=True) for name in ("train", "test"))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "raw.txt").write_text("".join(printed(each)[0] + "\n" for each in train.sentences), encoding="utf-8")
    with (folder / "train.conll").open("w", encoding="utf-8") as file:
        write_columns(file, train.sentences[:2000], train.scheme)
    (folder / "p.toml").write_text('workspace = "work"\ncorpus.paths = "raw.txt"\nlabelled.train = "train.conll"\n')
    model = lexitag.load(lexitag.run(folder / "p.toml", settings={"search.generations": 0}).model)
    sources = {"more news": _texts(test), "bio/raw": list(islice(raw_texts(data, "bio"), 6000))}

    def row(name: str, texts: list[str]) -> list[object]:
        documents = [" ".join(texts[first : first + 20]) for first in range(0, len(texts), 20)]
        nights = [drift(model, documents[first : first + 20]) for first in range(0, len(documents) - 19, 20)]
        whole = drift(model, documents)
        return [
            name,
            f"{sum(bool(each.drifted) for each in nights)} of {len(nights)}",
            whole.drifted,
            whole.found,
            whole.expected,
        ]

    header = ["Text", "Nights of 20 documents that warn", "All at once", "Found", "Expected"]
    print_table("Drift", header, (row(*each) for each in sources.items()))


def _texts(data: Dataset) -> list[str]:
    return [printed(each)[0] for each in data.sentences]


if __name__ == "__main__":
    run_parts(__doc__, {"costs": costs, "month": month, "rounds": rounds, "drift": news_drift})
