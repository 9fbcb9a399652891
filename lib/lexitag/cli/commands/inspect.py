import json
from pathlib import Path
from typing import Annotated

from typer import Argument

from lexitag.cli import options


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A labelled file.")],
    others: Annotated[list[Path] | None, Argument(help="Other splits, to count the sentences that they share.")] = None,
    as_json: options.AsJson = False,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
) -> None:
    """Show what is read from a file: format, scheme, counts and warnings."""
    from lexitag.data.formats.files import extension
    from lexitag.data.formats.inspection import describe, describe_leipzig, is_leipzig
    from lexitag.data.formats.labelled import read_dataset, read_labelled
    from lexitag.data.formats.reading import Reading

    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    if not format and file.is_file() and extension(file) == ".txt" and is_leipzig(file, encoding):
        facts = describe_leipzig(file, encoding)
    else:
        reading = Reading(str(file), how)
        facts = describe(read_dataset(reading), [read_labelled(path, how) for path in others or []])
        facts["choices"] = reading.choices
    if as_json:
        print(json.dumps(facts, ensure_ascii=False, indent=1))
        return
    for warning in facts.pop("warnings"):
        print(f"warning: {warning}")
    choices = facts.pop("choices", {})
    for name, value in facts.items():
        shown = ", ".join(f"{key} {count:,}" for key, count in value.items()) if isinstance(value, dict) else value
        if shown != "":
            print(f"{name.replace('_', ' ')}: {shown}")
    for name, choice in choices.items():
        print(f"taken for {name}: {choice}")
