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
    from lexitag.data.formats.files import STANDARD_STREAM
    from lexitag.data.formats.untagged import text_sentences
    from lexitag.data.formats.writers import json_line
    from lexitag.review.explaining import explain
    from lexitag.review.unlabelled import unlabelled_sentences
    from lexitag.tagger.model import Model

    loaded = Model.load(model)
    if text == STANDARD_STREAM or os.path.isfile(text):  # noqa: PTH113 (Path raises at a long text)
        sentences = unlabelled_sentences(loaded, Path(text), None, encoding)
    else:
        loaded.check_takes_text()
        sentences = text_sentences([text], loaded.tokeniser)
    for found in explain(loaded, sentences):
        if as_json:
            print(json_line(found._replace(features=found.features[:count])._asdict()))
            continue
        print(f"{found.text}: {found.label}, confidence {found.confidence:.2f}")
        for name, weight in found.features[:count]:
            print(f"  {weight:+6.2f}  {name}")
