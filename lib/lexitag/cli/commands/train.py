import logging
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from lexitag.api import trained, training_inputs
from lexitag.cli import options
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.tagger.kinds import trainable_kinds

log = logging.getLogger(__name__)

_PRETRAINED = f"Pretrained vectors: a Hugging Face name such as {RECOMMENDED}, a folder, or a .vec file."


def command(
    context: Context,
    model: Annotated[Path, Option(help="The folder to write.")],
    kind: Annotated[str | None, Option(help=f"One of {', '.join(trainable_kinds())}; crf by default.")] = None,
    train: Annotated[list[Path] | None, Option(help="A labelled file. Repeatable.")] = None,
    dev: Annotated[
        Path | None, Option(help="A labelled file to fit the weights of the sum and the confidences on.")
    ] = None,
    template: Annotated[Path | None, Option(help="Templates to use instead of the default ones.")] = None,
    lexicon: options.LexiconFolder = None,
    raw: Annotated[list[Path] | None, Option(help="Unlabelled text, a sentence or record a line. Repeatable.")] = None,
    tokenise: Annotated[bool, Option("--tokenise", help="Split --raw into tokens, not just at spaces.")] = False,
    dictionary: Annotated[Path | None, Option(help="A word and its possible tags on each line.")] = None,
    states: Annotated[int | None, Option(help="The number of fields to find.")] = None,
    pretrained: Annotated[str | None, Option(metavar="SOURCE", help=_PRETRAINED)] = None,
    assignments: options.Assignments = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
    rounds: Annotated[
        Path | None, Option(help="A folder of exports from the annotation tool, which correct and add to --train.")
    ] = None,
    names: Annotated[
        Path | None, Option(help="With no labels yet: a list of names, each with a tab and its type, to label --raw.")
    ] = None,
    no_advice: Annotated[bool, Option("--no-advice", help="Do not work out what to do next.")] = False,
) -> None:
    """Train one model from local files, without Spark, and say what to do next."""
    from lexitag.cli.advice import print_advice
    from lexitag.folder import check_replaceable
    from lexitag.review.commands import Commands
    from lexitag.review.next_steps import next_steps
    from lexitag.settings import merged, overridden

    flags = {"features.template": template, "hmm.dictionary": dictionary, "hmm.states": states}
    settings = merged({}, {key: value for key, value in flags.items() if value is not None})
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    check_replaceable(model, [lexicon] if lexicon else [])
    chosen, settings = {"model.kind": kind, "vectors.pretrained": pretrained}, overridden(settings, assignments or ())
    inputs = training_inputs(
        train or None, dev, chosen, settings, lexicon, raw or (), tokenise, rounds, names, vars(how)
    )
    result = trained(inputs, names)
    result.save(model)
    log.info("wrote %s", model)
    if no_advice:
        return
    labelled = [str(path) for path in [*(train or []), rounds] if path]
    commands = Commands(context.obj, str(model), labelled, str(dev) if dev else None)
    if names:
        log.info(
            "This model has seen no labels. Correct its suggestions, and train on those:\n  %s", commands.suggest(200)
        )
        return
    scores, steps = next_steps(result, inputs, commands)
    if scores and scores.gold:
        log.info("dev F1: %.2f", 100 * scores.f1)
    print_advice(steps)
