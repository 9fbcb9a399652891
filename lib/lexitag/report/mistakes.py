"""A model's mistakes as a file: JSON Lines, CSV or a page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lexitag.data.formats.files import extension
from lexitag.data.formats.spreadsheets import write_csv
from lexitag.data.formats.writers import json_line, output
from lexitag.errors import LexitagError
from lexitag.evaluation.mistakes import Mistake


def check_extension(path: Path) -> None:
    if extension(path) not in (".jsonl", ".csv", ".html", ".htm"):
        raise LexitagError("mistakes are written as .jsonl, .csv or .html. Give this name one of those endings.", path)


def write_mistakes(path: Path, mistakes: Sequence[Mistake], source: str) -> None:
    """Write mistakes in the format of the path's extension. `source` is the labelled file of their line numbers."""
    with output(path) as file:
        if extension(path) == ".jsonl":
            file.writelines(json_line(each._asdict() | {"file": source}) + "\n" for each in mistakes)
        elif extension(path) == ".csv":
            write_csv(file, [[*Mistake._fields, "file"], *([*each, source] for each in mistakes)])
        else:
            from lexitag.report.marking import TEMPLATES

            kinds = Counter(each.kind for each in mistakes).most_common()
            file.writelines(
                TEMPLATES.get_template("mistakes.html").generate(mistakes=mistakes, kinds=kinds, file=source)
            )
