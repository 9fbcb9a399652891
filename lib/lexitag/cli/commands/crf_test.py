from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.errors import LexitagError


def command(
    model: Annotated[Path, Option("-m", "--model", help="A model that crf-learn wrote.")],
    files: Annotated[list[Path] | None, Argument(help="Column files; by default standard input.")] = None,
    verbose: Annotated[int, Option("-v", "--verbose", min=0, help="1 adds probabilities, and 2 every label's.")] = 0,
    nbest: Annotated[int, Option("-n", "--nbest", min=0, max=10_000, help="Print this many best paths.")] = 0,
    out: options.Output = None,
    cost_factor: Annotated[float | None, Option("-c", "--cost-factor", hidden=True)] = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Tag as CRF++'s crf_test does, with its arguments and its layout."""
    from lexitag.classic.crfpp.tagger import CrfppTagger, crf_test_lines
    from lexitag.data.formats.untagged import read_untagged
    from lexitag.data.formats.writers import output
    from lexitag.tagger.model import Model

    if cost_factor is not None:
        raise LexitagError("-c (a cost factor) is not supported.")
    tagger = Model.load(model).tagger
    if not isinstance(tagger, CrfppTagger):
        raise LexitagError("crf-learn did not write this model. Use `lexitag tag` with it.", model)
    with output(out) as file:
        for path in files or [Path("-")]:
            for blocks, sentences in read_untagged(path, options.reading(None, encoding, "0", None), tagger.width - 1):
                for rows, sentence in zip((block.rows for block in blocks if block.rows), sentences, strict=True):
                    file.writelines(
                        f"{line}\n"
                        for line in crf_test_lines(rows, tagger.scores(sentence), tagger.labels, verbose, nbest)
                    )
