from dataclasses import replace
from typing import Annotated

from typer import Option

from lexitag.cli.options import ModelFolder
from lexitag.errors import LexitagError


def command(
    model: ModelFolder,
    names: Annotated[
        list[str] | None, Option("--name", metavar="STATE=NAME", help="Rename a state in the model. Repeatable.")
    ] = None,
    count: Annotated[int, Option("-n", min=1, help="How many words to show for each.")] = 10,
) -> None:
    """Show the typical words of each state of a fields model, and name the states."""
    from lexitag.classic.hmm.fields import FieldTagger
    from lexitag.tagger.model import Model

    loaded = Model.load(model)
    tagger = loaded.tagger
    if not isinstance(tagger, FieldTagger):
        raise LexitagError(f"only a fields model has states to name, and this one is {tagger.kind}.", model)
    if names:
        if (model.resolve().parents[1] / "workspace.json").exists():
            raise LexitagError(
                "a workspace's models never change. Copy this one with cp -rL, and name the copy's states.", model
            )
        tagger = tagger.named({old.strip(): new.strip() for old, _, new in (name.partition("=") for name in names)})
        replace(loaded, tagger=tagger).save(model)
    for tag, words in zip(tagger.tags, tagger.typical_words(count), strict=True):
        print(f"{tag}: {' '.join(words)}")
