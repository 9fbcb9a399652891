"""Time and the driver's peak memory, on a tenth of the data and on all of it. Run nothing else meanwhile."""

import json
import re
import shutil
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.compute as pc
import pyarrow.parquet as pq

import lexitag
from benchmarks.corpora import WORK, project_file
from benchmarks.speed.ratio import timed
from benchmarks.tables import print_table, run_parts
from lexitag import limits
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.writers import output, write_columns
from lexitag.evaluation.folds import sample_of

MEASURED = """
import atexit, re, sys
from lexitag.cli.main import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main(sys.argv[1:])
"""
SIMILARITY = """
import re, sys, time
from lexitag.lexicon.induction.settings import ThesaurusSettings
from lexitag.lexicon.induction.thesaurus import similar_words
from lexitag.pipeline.workspace import Workspace
contexts, settings, started = Workspace(sys.argv[1]).read_table("contexts"), ThesaurusSettings(), time.process_time()
similar_words(contexts, settings.neighbours, settings.block_pairs).write.format("noop").mode("append").save()
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print([time.process_time() - started, int(peak) // 1000])
"""
STAGES = ("ingest", "vocabulary", "thesaurus", "classes", "clusters")


def measured(*arguments: object) -> tuple[float, int]:
    """A command's seconds, and its Python process's peak memory in MB."""
    command = [sys.executable, "-c", MEASURED, *map(str, arguments)]
    seconds, done = timed(lambda: subprocess.run(command, check=True, capture_output=True, text=True))
    return seconds, int(done.stdout.split()[-1]) // 1000


def shuffled_megabytes(events: Path) -> int:
    logs = "".join(file.read_text() for file in events.rglob("events_*"))
    return sum(map(int, re.findall(r'"Shuffle Bytes Written":(\d+)', logs))) // 10**6


def german(data: Path, share: float) -> tuple[Path, list[object]]:
    """A workspace that is kept, and the arguments that build it."""
    project = project_file(data, "de/germeval", WORK / f"scale/{share}")
    return project.with_suffix(""), [project, f"--set=corpus.sample={share}", "--set=spark.driver.memory=8g"]


def state(workspace: Path, stage: str) -> dict:
    return json.loads((workspace / f"state/{stage}.json").read_text())


def lexicon(data: Path) -> None:
    def row(share: float) -> list:
        workspace, arguments = german(data, share)
        shutil.rmtree(workspace, ignore_errors=True)
        with TemporaryDirectory() as scratch:
            events = ["enabled=true", "compress=false", f"dir={scratch}"]
            _, memory = measured("lexicon", *arguments, *(f"--set=spark.eventLog.{each}" for each in events))
            seconds = (round(state(workspace, stage)["seconds"]) for stage in STAGES)
            tokens = state(workspace, "ingest")["results"]["tokens"]
            return [f"{tokens:,}", *seconds, memory, shuffled_megabytes(Path(scratch))]

    header = ["Tokens", *STAGES, "Driver's Python, MB", "Shuffled, MB"]
    print_table("de/raw in an 8 GB heap: seconds", header, map(row, (0.1, 1.0)))


def similarity(data: Path) -> None:
    def row(share: float) -> list:
        workspace, arguments = german(data, share)
        measured("thesaurus", *arguments)
        done = subprocess.run([sys.executable, "-c", SIMILARITY, workspace], check=True, capture_output=True)
        pairs = len(pc.list_flatten(pq.read_table(workspace / "tables/contexts", columns=["before"])["before"]))
        return [f"{state(workspace, 'ingest')['results']['tokens']:,}", f"{pairs:,}", *json.loads(done.stdout)]

    header = ["Tokens", "Pruned pairs", "Driver's Python, CPU seconds", "Its peak, MB"]
    print_table("The similarity step on de/raw", header, map(row, (0.1, 1.0)))


def training(data: Path) -> None:
    train = read_labelled(data / "bn/karim/train.conll.gz")

    def row(share: float) -> list:
        part = train.subset(sample_of(train, share * train.token_count, 0))
        with TemporaryDirectory() as scratch:
            with output(f"{scratch}/train.conll") as file:
                write_columns(file, part.sentences, part.scheme)
            return [
                f"{part.token_count:,}",
                *measured("train", "--model", f"{scratch}/model", "--train", f"{scratch}/train.conll"),
            ]

    print_table("lexitag train on bn/karim", ["Tokens", "Seconds", "MB"], map(row, (0.1, 1.0)))


def labels(data: Path) -> None:
    """12,000 tokens of German, which take the tags in turn."""
    sentences = read_labelled(data / "de/germeval/train.conll.gz", quiet=True).head(12_000).sentences

    def row(count: int) -> list:
        tags = cycle(range(count))
        with TemporaryDirectory() as scratch:
            lines = ("".join(f"{token}\tT{next(tags)}\n" for token in each.tokens) for each in sentences)
            (file := Path(scratch, "train.conll")).write_text("\n".join(lines), encoding="utf-8")
            return [count, *measured("train", "--model", f"{scratch}/model", "--train", file, "--set=crf.epochs=1")]

    print_table("lexitag train with many tags, one epoch", ["Tags", "Seconds", "MB"], map(row, (limits.LABELS,)))


def streaming(data: Path) -> None:
    """Tagging one long document, and EM over a growing corpus."""
    rows, train = [], data / "en/ner/worldwide-dev.conll.gz"
    text = "".join(" ".join(each.tokens) + "\n" for each in read_labelled(train).sentences)
    with TemporaryDirectory() as scratch:
        file, model = Path(scratch, "text.txt"), f"{scratch}/model"
        measured("train", "--model", model, "--train", train)
        commands = {
            "tag": (100, ["tag", model, file, "--format", "text", "-o", f"{scratch}/out"]),
            "train --kind fields": (
                20,
                [
                    "train",
                    "--model",
                    f"{model}2",
                    "--kind=fields",
                    "--states=13",
                    "--raw",
                    file,
                    "--set=hmm.iterations=1",
                    "--set=hmm.restarts=1",
                ],
            ),
        }
        for name, (most, command) in commands.items():
            for megabytes in (most // 10, most):
                file.write_text(text * (megabytes * 10**6 // len(text.encode()) + 1), encoding="utf-8")
                rows.append([name, megabytes, *measured(*command)])
    print_table("Streaming", ["Command", "Input, MB", "Seconds", "Memory, MB"], rows)


def calls(data: Path) -> None:
    """`Model.tag` on a sentence with two words that it has never met, again and again."""
    model, rows = lexitag.train(data / "bn/news/dev.conll.gz", settings={"network.weight": 1}), []
    for call in range(1, 1_000_001):
        model.tag([f"ঢাকা{call}", "থেকে", f"{call}word"])
        if call in (1000, 100_000, 500_000, 1_000_000):
            rows.append(
                [f"{call:,}", int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1000]
            )
    print_table("A sentence a call", ["Calls", "Memory, MB"], rows)


if __name__ == "__main__":
    run_parts(
        __doc__,
        {
            "lexicon": lexicon,
            "similarity": similarity,
            "training": training,
            "labels": labels,
            "streaming": streaming,
            "calls": calls,
        },
    )
