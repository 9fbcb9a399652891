from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.text.sentence import Sentence


def command(
    model: options.ModelFolder,
    text: Annotated[Path, Argument(metavar="TEXT", help="Unlabelled text, or a column file.")],
    count: Annotated[int, Option("-n", min=1, help="How many sentences to pick.")] = 200,
    out: options.Output = None,
    to: Annotated[
        str | None, Option(help="columns, csv, doccano or label-studio. By default by the output's extension.")
    ] = None,
    skip: Annotated[list[Path] | None, Option(help="A labelled file whose sentences are not to be picked.")] = None,
    format: Annotated[str | None, Option(help="columns, text or lines. By default it is recognised.")] = None,
    tokenised: options.Tokenised = False,
    sentence_per_line: options.SentencePerLine = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Pick the sentences most worth labelling, with the model's labels to correct."""
    from lexitag.formats.files import text_lines
    from lexitag.formats.labelled import read_labelled
    from lexitag.formats.splits import sentence_lot
    from lexitag.formats.untagged import input_format, read_untagged, text_sentences
    from lexitag.formats.writers import output, writer_for
    from lexitag.models.annotator import Annotator
    from lexitag.models.bundle import Bundle
    from lexitag.review.suggesting import prelabelled, suggestions

    bundle, write, how = Bundle.load(model), writer_for(to, out), options.reading(None, encoding, None, None)
    form = input_format(text, format, encoding)
    sentences: Iterator[Sentence]
    if form == "columns":
        sentences = (each for _, batch in read_untagged(text, how, bundle.column_count) for each in batch)
    else:
        Annotator(bundle).check_takes_text()
        tokeniser = bundle.tokeniser.declared(tokenised or None, sentence_per_line or None)
        sentences = text_sentences(text_lines(text, encoding), tokeniser, by_line=form == "lines")
    known = {sentence_lot(each) for path in skip or [] for each in read_labelled(path, how).sentences}
    picked = list(
        suggestions(bundle, (each for each in sentences if not known or sentence_lot(each) not in known), count)
    )
    with output(out) as file:
        write(file, prelabelled(bundle, picked), bundle.scheme)
