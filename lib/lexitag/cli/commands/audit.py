from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options

_CONTEXT = 4


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A labelled file.")],
    *,
    count: Annotated[int, Option("-n", min=1, help="How many to list.")] = 100,
    lexicon: options.LexiconFolder = None,
    as_json: options.AsJson = False,
    assignments: options.Assignments = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
) -> None:
    """List probable label mistakes by file and line, the surest first."""
    from lexitag.data.formats.labelled import read_labelled
    from lexitag.data.formats.writers import json_line
    from lexitag.review.auditing import doubts
    from lexitag.review.suitability import checked_lexicon
    from lexitag.settings import overridden
    from lexitag.training.plan import Plan
    from lexitag.training.settings import Training

    settings = Training.parse(overridden({}, assignments or ()))
    data = read_labelled(file, options.reading(format, encoding, token_column, label_column, label_map, whole_records))
    found = doubts(Plan.of(settings, data), checked_lexicon(lexicon, data))
    for number, start, end, proposed, log_odds in found[:count]:
        tokens, labels, lines = (getattr(data.sentences[number], name) for name in ("tokens", "labels", "lines"))
        text, written = " ".join(tokens[start:end]), list(labels[start:end])
        if as_json:
            values = {"file": str(file), "line": lines[start], "text": text, "labels": written, "proposed": proposed}
            print(json_line(values | {"log_odds": round(log_odds, 2)}))
        else:
            context = " ".join([*tokens[max(0, start - _CONTEXT) : start], f"[{text}]", *tokens[end : end + _CONTEXT]])
            print(f"{file}:{lines[start]}: {' '.join(written)} may be {' '.join(proposed)}: {context}")
