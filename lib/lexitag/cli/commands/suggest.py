from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.data.formats.reading import ReadOptions
from lexitag.errors import LexitagError


def command(
    model: options.ModelFolder,
    text: Annotated[Path, Argument(metavar="TEXT", help="Unlabelled text, or a column file.")],
    *,
    count: Annotated[int, Option("-n", min=1, help="How many sentences to pick.")] = 200,
    out: options.Output = None,
    to: Annotated[
        str | None, Option(help="columns, csv, doccano or label-studio. By default by the output's extension.")
    ] = None,
    skip: Annotated[
        list[Path] | None,
        Option(
            help="A labelled file, file of tasks, folder of rounds or project whose sentences are not to be picked."
        ),
    ] = None,
    format: Annotated[str | None, Option(help="columns, text or lines. By default it is recognised.")] = None,
    tokenised: options.Tokenised = False,
    sentence_per_line: options.SentencePerLine = False,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    labelling_config: Annotated[
        Path | None, Option(help="Also write Label Studio's labelling config for the model's types to this file.")
    ] = None,
) -> None:
    """Pick the sentences most worth labelling, with the model's labels to correct."""
    from lexitag.data.formats.writers import label_studio_config, output, writer_for
    from lexitag.review.suggesting import prelabelled, suggestions
    from lexitag.review.unlabelled import unlabelled_sentences
    from lexitag.tagger.model import Model

    if out and labelling_config and out.resolve() == labelling_config.resolve():
        raise LexitagError("the tasks and the labelling config need a file each.", out)
    loaded, write, how = (
        Model.load(model),
        writer_for(to, out),
        options.reading(None, encoding, token_column, label_column),
    )
    loaded = replace(loaded, tokeniser=loaded.tokeniser.declared(tokenised or None, sentence_per_line or None))
    known = (key for path in skip or [] for key in _sentence_keys(path, how))
    picked = list(suggestions(loaded, unlabelled_sentences(loaded, text, format, encoding), count, known))
    with output(out) as file:
        write(file, prelabelled(loaded, picked), loaded.scheme)
    if labelling_config:
        with output(labelling_config) as file:
            file.write(label_studio_config(loaded.labels))


def _sentence_keys(path: Path, how: ReadOptions) -> Iterable[str]:
    from lexitag.data.formats.rounds import known_keys

    if path.suffix != ".toml":
        return known_keys(path, how)
    from lexitag.data.splits import read_splits
    from lexitag.data.text.documents import text_key
    from lexitag.pipeline.project import read_project

    labelled = (project := read_project(path)).labelled
    sets = read_splits(labelled, project.tokeniser).named.values()
    keys = [text_key(sentence.tokens) for data in sets for sentence in data.sentences if sentence.source.checked]
    return [*keys, *(known_keys(labelled.rounds, ReadOptions()) if labelled.rounds else ())]
