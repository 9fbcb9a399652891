from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.errors import LexitagError


def command(
    model: options.ModelFolder,
    gold: Annotated[Path, Argument(metavar="GOLD", help="A labelled file.")],
    as_json: options.AsJson = False,
    from_text: Annotated[bool, Option("--from-text", help="Tag the text as printed, and score by offsets.")] = False,
    muc: Annotated[
        bool, Option("--muc", help="Also score as MUC did: half for the type, half for the extent.")
    ] = False,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
) -> None:
    """Score a model on a labelled file."""
    from lexitag.cli.scores import print_scores
    from lexitag.evaluation.judging import judge_from_text, predictions
    from lexitag.evaluation.muc import muc_counts
    from lexitag.evaluation.scores import score
    from lexitag.formats.labelled import read_labelled
    from lexitag.models.annotator import Annotator
    from lexitag.models.bundle import Bundle
    from lexitag.text.labels import Scheme

    bundle = Bundle.load(model)
    if muc and (from_text or bundle.scheme is Scheme.PLAIN):
        raise LexitagError("--muc scores spans over the file's own tokens: not plain tags, and not --from-text.")
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    data = read_labelled(gold, how, like=bundle.scheme)
    if from_text:
        print_scores(judge_from_text(Annotator(bundle), data), as_json)
        return
    predicted = predictions(bundle, data)
    print_scores(
        score(data.labels, predicted, data.scheme), as_json, muc_counts(data.labels, predicted) if muc else None
    )
