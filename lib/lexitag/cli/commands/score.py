from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.errors import LexitagError


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="Gold and predicted labels are its last two columns.")],
    as_json: options.AsJson = False,
    conlleval: Annotated[bool, Option("--conlleval", help="Print conlleval's layout.")] = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score predictions: spans by conlleval's rules, and plain tags as tokens."""
    from lexitag.cli.scores import print_conlleval, print_scores
    from lexitag.data.formats.predictions import read_predictions
    from lexitag.evaluation.scores import score

    if as_json and conlleval:
        raise LexitagError("give --json or --conlleval, not both.")
    scores = score(*read_predictions(file, encoding))
    if conlleval:
        print_conlleval(scores)
    else:
        print_scores(scores, as_json)
