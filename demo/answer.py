"""Stands in for a person who checks tasks, with the demo's model-labelled sentences: python -m demo.answer TASKS."""

import json
import sys
from pathlib import Path

from demo.prepare import labelled_records


def answer(file: Path) -> None:
    """Replace each task's `label` in the file. A task is a sentence of one of the labelled records."""
    records, tasks = labelled_records(), [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    for task in tasks:
        record = next(each for each in records if task["text"] in each.text.replace("\n", " "))
        shift = record.text.replace("\n", " ").index(task["text"])
        moved = ([start - shift, end - shift, label] for start, end, label in record.spans)
        task["label"] = [span for span in moved if span[0] >= 0 and span[1] <= len(task["text"])]
    file.write_text("".join(json.dumps(task) + "\n" for task in tasks), encoding="utf-8")


if __name__ == "__main__":
    answer(Path(sys.argv[1]))
