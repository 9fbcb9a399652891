import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options


def command(
    model: options.ModelFolder,
    text: Annotated[str, Argument(metavar="TEXT", help="Some text, or the name of a text or column file.")],
    count: Annotated[int, Option("-n", min=1, help="How many features to show for each entity.")] = 8,
    as_json: options.AsJson = False,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Show the features that weighed most for each entity."""
    from lexitag.formats.files import STANDARD_STREAM, text_lines
    from lexitag.formats.untagged import input_format, read_untagged, text_sentences
    from lexitag.formats.writers import json_line
    from lexitag.models.annotator import Annotator
    from lexitag.models.bundle import Bundle
    from lexitag.review.explaining import explain

    bundle = Bundle.load(model)
    is_file = text == STANDARD_STREAM or os.path.isfile(text)  # noqa: PTH113 (Path raises at a long text)
    if is_file and input_format(text, None, encoding) == "columns":
        batches = read_untagged(Path(text), options.reading(None, encoding, None, None), bundle.column_count)
        sentences = (sentence for _, batch in batches for sentence in batch)
    else:
        Annotator(bundle).check_takes_text()
        sentences = (
            each for each in text_sentences(text_lines(text, encoding) if is_file else [text], bundle.tokeniser)
        )
    for sentence in sentences:
        for found in explain(bundle, sentence):
            if as_json:
                print(json_line(found._replace(features=found.features[:count])._asdict()))
                continue
            print(f"{found.text}: {found.label}, confidence {found.confidence:.2f}")
            for name, weight in found.features[:count]:
                print(f"  {weight:+6.2f}  {name}")
