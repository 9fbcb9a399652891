import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from lexitag.cli import options
from lexitag.data.formats.reading import ReadOptions
from lexitag.lexicon.pretrained import RECOMMENDED
from lexitag.tagger.kinds import trainable_kinds

if TYPE_CHECKING:
    from lexitag.training.settings import Training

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
    model_labelled: options.ModelLabelled = None,
    types: options.Types = None,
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
    rounds: options.Rounds = None,
    names: Annotated[
        Path | None, Option(help="A list of names, each with a tab and its type, as the teacher that labels --raw.")
    ] = None,
    no_advice: Annotated[bool, Option("--no-advice", help="Do not work out what to do next.")] = False,
) -> None:
    """Train one model from local files, without Spark, and say what to do next."""
    from lexitag.cli.advice import print_advice, print_comparison
    from lexitag.evaluation.forecast import FEWEST_SENTENCES
    from lexitag.evaluation.thresholds import without_thresholds
    from lexitag.local_training import Request, train_locally
    from lexitag.review.commands import Commands
    from lexitag.review.next_steps import advice_for
    from lexitag.settings import merged, overridden
    from lexitag.storage.model_folder import check_replaceable
    from lexitag.teacher.advice import with_teacher_steps
    from lexitag.training.estimating import estimated

    named = {"features.template": template, "hmm.dictionary": dictionary, "hmm.states": states}
    settings = merged({}, {key: value for key, value in named.items() if value is not None})
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    check_replaceable(model, [lexicon] if lexicon else [])
    labels = train or None, dev, model_labelled or None, options.types_by_file(types), rounds
    flags = {"kind": kind, "teacher": teacher, "names": names, "pretrained": pretrained}
    request = Request(*labels, raw or (), tokenise, lexicon, vars(how))
    trained, inputs, comparison = train_locally(request, flags, overridden(settings, assignments or ()))
    trained.model.save(model)
    log.info("wrote %s", model)
    if comparison:
        print_comparison(comparison, trained.splits.measure)
    if no_advice or not trained.model.crf_tagger or len(trained.splits.train.sentences) < FEWEST_SENTENCES:
        return
    splits = trained.splits
    if splits.whole and not splits.dev.sentences:  # those that were held out were too few to fit on
        splits = replace(splits, dev=inputs.splits.dev)
    estimate = estimated(without_thresholds(trained.judged), splits, inputs.settings)
    if estimate.scores.gold:
        name = "cross-validated" if estimate.is_cross_validated else "held-out" if estimate.splits.whole else "dev"
        points = (100 * each for each in (estimate.scores.f1, *estimate.interval))
        log.info("%s %s: %.2f, and on new text from %.0f to %.0f", name, estimate.splits.measure, *points)
    given = {
        "train": train,
        "model-labelled": model_labelled,
        "types": types,
        "raw": raw,
        "dev": [dev],
        "rounds": [rounds],
    }
    as_project = [
        word for flag, values in given.items() for each in values or () if each for word in (f"--{flag}", str(each))
    ]
    as_project += _assignments(inputs.settings, how)
    labelled = [str(path) for path in [*(train or []), rounds] if path]
    commands = Commands(
        context.obj, str(model), labelled, str(dev) if dev else None, reading=how, as_project=as_project
    )
    print_advice(with_teacher_steps(advice_for(estimate, inputs.settings, commands, inputs.lexicon), comparison))


def _assignments(settings: "Training", how: ReadOptions) -> list[str]:
    """The `--set` options that give a project these settings, and have it read labelled files in this way."""
    from lexitag.settings import assignments_of

    reading = {name: value for name, value in vars(how).items() if value != getattr(ReadOptions(), name)}
    values = settings.model_dump(mode="json", exclude_defaults=True) | {"labelled": reading}
    return [word for assignment in assignments_of(values) for word in ("--set", assignment)]
