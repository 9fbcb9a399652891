from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.data.text.labels import Scheme


def command(
    input: Annotated[Path, Argument(metavar="INPUT", help="A labelled file.")],
    *,
    out: options.Output = None,
    to: Annotated[
        str | None, Option(help="columns, csv, jsonl, label-studio or muc. By default by the output's extension.")
    ] = None,
    scheme: Annotated[Scheme | None, Option(case_sensitive=False, help="The label scheme to write.")] = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
    skip: Annotated[list[Path] | None, Option(help="A labelled file whose sentences are left out. Repeatable.")] = None,
) -> None:
    """Write a labelled file in another format or label scheme."""
    from lexitag.data.formats.labelled import read_labelled
    from lexitag.data.formats.rounds import known_keys
    from lexitag.data.formats.writers import output, writer_for
    from lexitag.data.text.documents import text_key

    write = writer_for(to, out, annotated=True)
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    data = read_labelled(input, how, like=Scheme.IO if scheme not in (None, Scheme.PLAIN) else None)
    if scheme is Scheme.PLAIN and data.scheme is not Scheme.PLAIN:
        scheme = Scheme.IO
    known = {key for path in skip or [] for key in known_keys(path, how)}
    kept = [sentence for sentence in data.sentences if not known or text_key(sentence.tokens) not in known]
    with output(out) as file:
        write(file, kept, scheme or data.scheme)
