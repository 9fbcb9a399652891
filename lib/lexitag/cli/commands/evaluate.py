from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import lexitag
from lexitag.cli import corrections, options
from lexitag.data.text.documents import documents_of
from lexitag.errors import LexitagError


def command(
    model: options.ModelFolder,
    gold: Annotated[Path, Argument(metavar="GOLD", help="A labelled file.")],
    *,
    as_json: options.AsJson = False,
    from_text: Annotated[
        bool, Option("--from-text", help="Tag a file of tokens as text, as spans over text always are.")
    ] = False,
    muc: Annotated[
        bool, Option("--muc", help="Also score as MUC did: half for the type, half for the extent.")
    ] = False,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
    errors: Annotated[
        Path | None, Option(help="Write each mistake to this .jsonl, .csv or .html file, the commonest first.")
    ] = None,
    thresholds: Annotated[bool, Option("--thresholds", help="Also show the scores at each threshold.")] = False,
    min_confidence: corrections.MinConfidence = None,
    always: corrections.Always = None,
    never: corrections.Never = None,
    alternatives: corrections.Alternatives = False,
    redact: Annotated[bool, Option("--redact", help="Measure what redaction leaks, and what else it hides.")] = False,
    types: corrections.HiddenTypes = None,
    hide_above: corrections.HideAbove = None,
) -> None:
    """Score a model on a labelled file."""
    from lexitag.cli.scores import print_leaks, print_scores
    from lexitag.data.formats.labelled import read_labelled
    from lexitag.data.text.labels import Scheme
    from lexitag.evaluation.leaks import leak_curve, leaks
    from lexitag.evaluation.mistakes import mistakes
    from lexitag.evaluation.muc import muc_counts
    from lexitag.evaluation.predicting import compared, predictions
    from lexitag.evaluation.thresholds import threshold_table
    from lexitag.report.mistakes import check_extension, write_mistakes

    corrections.refuse_without_redact(redact, types=types, hide_above=hide_above)
    if redact and (muc or errors or alternatives or min_confidence is not None):
        raise LexitagError("--redact does not go with --muc, --errors, --alternatives or --min-confidence.")
    if from_text and (errors or thresholds):
        raise LexitagError("--errors and --thresholds work on the file's own tokens, so not with --from-text.")
    if errors:
        check_extension(errors)
    loaded = corrections.Flags(min_confidence, always, never, alternatives, hide_above=hide_above).load(model)
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    if muc and (from_text or loaded.scheme is Scheme.PLAIN):
        raise LexitagError("--muc scores spans over the file's own tokens: not plain tags, and not --from-text.")
    data = read_labelled(gold, how, like=loaded.scheme)
    if redact:
        hidden = corrections.types_of(types)
        print_leaks(leaks(loaded, data, hidden), list(leak_curve(loaded, data, hidden)) if thresholds else [], as_json)
        return
    counts = muc_counts(data.labels, predictions(loaded, data)) if muc else None
    if errors:
        write_mistakes(errors, mistakes(compared(loaded, data)), str(gold))
    table = threshold_table(loaded, data) if thresholds else []
    print_scores(lexitag.evaluate(loaded, documents_of(data), from_text=from_text), as_json, counts, table)
