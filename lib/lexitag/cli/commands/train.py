import logging
from os import PathLike
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from lexitag.cli import options
from lexitag.errors import LexitagError
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.tagger.kinds import trainable_kinds

log = logging.getLogger(__name__)

_PRETRAINED = f"Pretrained vectors: a Hugging Face name such as {RECOMMENDED}, a folder, or a .vec file."
_TEACHER = "A slow model that labels --raw for ours to learn from: a Hugging Face name, a folder, or module:function."


def command(
    context: Context,
    *,
    model: Annotated[Path, Option(help="The folder to write.")],
    kind: Annotated[str | None, Option(help=f"One of {', '.join(trainable_kinds())}; crf by default.")] = None,
    train: Annotated[list[Path] | None, Option(help="A labelled file. Repeatable.")] = None,
    dev: Annotated[
        Path | None, Option(help="A labelled file to fit the weights of the sum and the confidences on.")
    ] = None,
    model_labelled: Annotated[
        list[Path] | None, Option(help="A file that a model labelled. It teaches, and never scores. Repeatable.")
    ] = None,
    types: Annotated[
        list[str] | None, Option(metavar="FILE=TYPES", help="The only types that a file labels: a.conll=PER,LOC.")
    ] = None,
    teacher: Annotated[str | None, Option(metavar="NAME", help=_TEACHER)] = None,
    template: Annotated[Path | None, Option(help="Templates to use instead of the default ones.")] = None,
    lexicon: options.LexiconFolder = None,
    raw: Annotated[
        list[Path] | None, Option(help="Unlabelled text, a sentence or document a line. Repeatable.")
    ] = None,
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
        Path | None, Option(help="A list of names, each with a tab and its type, as the teacher that labels --raw.")
    ] = None,
    no_advice: Annotated[bool, Option("--no-advice", help="Do not work out what to do next.")] = False,
) -> None:
    """Train one model from local files, without Spark, and say what to do next."""
    from lexitag.cli.advice import print_advice, print_comparison
    from lexitag.folder import check_replaceable
    from lexitag.local_training import Request, train_locally
    from lexitag.review.commands import Commands
    from lexitag.review.next_steps import advice_for
    from lexitag.settings import merged, overridden
    from lexitag.teacher.advice import with_teacher_steps

    named = {"features.template": template, "hmm.dictionary": dictionary, "hmm.states": states}
    settings = merged({}, {key: value for key, value in named.items() if value is not None})
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    check_replaceable(model, [lexicon] if lexicon else [])
    labels = train or None, dev, model_labelled or None, dict(map(_file_and_types, types or ())), rounds
    flags = {"kind": kind, "teacher": teacher, "names": names, "pretrained": pretrained}
    request = Request(*labels, raw or (), tokenise, lexicon, vars(how))
    trained, inputs, comparison = train_locally(request, flags, overridden(settings, assignments or ()))
    trained.model.save(model)
    log.info("wrote %s", model)
    if comparison:
        print_comparison(comparison, trained.splits.measure)
    if no_advice:
        return
    labelled = [str(path) for path in [*(train or []), rounds] if path]
    commands = Commands(context.obj, str(model), labelled, str(dev) if dev else None)
    if advice := advice_for(trained, inputs, commands):
        if trained.splits.dev.sentences and advice.scores.gold:
            log.info(
                "%s %s: %.2f",
                "held-out" if trained.splits.whole else "dev",
                advice.splits.measure,
                100 * advice.scores.f1,
            )
        print_advice(with_teacher_steps(advice, comparison))


def _file_and_types(entry: str) -> tuple[str | PathLike[str], list[str]]:
    file, _, types = entry.rpartition("=")
    if not file or not types.strip():
        raise LexitagError(f"--types {entry}: write FILE=TYPES, as in people.conll=PER.")
    return file, [name.strip() for name in types.split(",")]
