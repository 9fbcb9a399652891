from dataclasses import replace
from typing import Annotated

from typer import Option

from lexitag.cli.options import ModelFolder
from lexitag.errors import LexitagError, suggest


def command(
    model: ModelFolder,
    names: Annotated[
        list[str] | None, Option("--name", metavar="STATE=NAME", help="Rename a state in the model. Repeatable.")
    ] = None,
    count: Annotated[int, Option("-n", min=1, help="How many words to show for each.")] = 10,
) -> None:
    """Show the typical words of each state of a fields model, and name the states."""
    from lexitag.models.bundle import Bundle
    from lexitag.models.hmm.fields import FieldTagger

    bundle = Bundle.load(model)
    tagger = bundle.tagger
    if not isinstance(tagger, FieldTagger):
        raise LexitagError(f"only a fields model has states to name, and this one is {tagger.kind}.", model)
    if names:
        if (model.resolve().parents[1] / "workspace.json").exists():
            raise LexitagError(
                "a workspace's models never change. Copy this one with cp -rL, and name the copy's states.", model
            )
        pairs = {old.strip(): new.strip() for old, _, new in (name.partition("=") for name in names)}
        for old, new in pairs.items():
            if old not in tagger.tags:
                raise LexitagError(f"there is no state {old}. {suggest(old, tagger.tags)}")
            if len(new.split()) != 1:
                raise LexitagError(f"give {old} a name without spaces, as in --name {old}=author.")
        tagger = tagger.named(pairs)
        replace(bundle, tagger=tagger).save(model)
    for tag, words in zip(tagger.tags, tagger.typical_words(count), strict=True):
        print(f"{tag}: {' '.join(words)}")
