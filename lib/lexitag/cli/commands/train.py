import logging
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
    teacher: options.Teacher = None,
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
    names: options.Names = None,
    no_advice: Annotated[bool, Option("--no-advice", help="Do not score the model, or say what to do next.")] = False,
) -> None:
    """Train one model from local files, without Spark, and say what to do next."""
    from lexitag.building.local import Request, train_locally
    from lexitag.cli.advice import print_advice
    from lexitag.review.advice import Commands, next_steps
    from lexitag.review.verdict import Verdict
    from lexitag.settings import merged, overridden
    from lexitag.storage.model_folder import check_replaceable

    named = {"features.template": template, "hmm.dictionary": dictionary, "hmm.states": states}
    settings = merged({}, {key: value for key, value in named.items() if value is not None})
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    check_replaceable(model, [lexicon] if lexicon else [])
    labels = train or None, dev, model_labelled or None, options.types_by_file(types), rounds
    flags = {"kind": kind, "teacher": teacher, "names": names, "pretrained": pretrained}
    request = Request(*labels, raw or (), tokenise, lexicon, vars(how), model)
    result = train_locally(request, flags, overridden(settings, assignments or ()))
    result.model.save(model)
    log.info("wrote %s", model)
    if no_advice or not result.model.crf_tagger:
        return

    plan, taught = result.plan.judging_a_model_of(result.model.labels), result.taught
    judged = (
        result.built.tuned.with_corrections(result.model.corrections) if plan.is_judged_before_refit else result.model
    )
    jury = plan.jury(taught.sample.reserved, taught.opinions) if taught else plan.jury()
    verdict = Verdict(jury, judged) if jury else None
    for line in verdict.lines("held-out" if plan.is_judged_before_refit else "dev") if verdict else ():
        log.info("%s", line)
    if result.teaching and result.teaching.gain is not None:
        log.info("Beside a model without a teacher, teaching changes dev F1 by %+.1f.", 100 * result.teaching.gain)

    as_project = []
    if raw and not lexicon:
        files = {
            "raw": raw,
            "train": train,
            "model-labelled": model_labelled,
            "types": types,
            "dev": [dev],
            "rounds": [rounds],
        }
        as_project = [
            word for flag, own in files.items() for each in own or () if each for word in (f"--{flag}", str(each))
        ]
        as_project += [*_assignments(plan.settings, how), "--workspace", f"{model}-project"]
    names_of = [[str(path) for path in paths if path] for paths in (train or (), [dev])]
    commands = Commands(context.obj, str(model), names_of[0], names_of[1], reading=how, as_project=as_project)
    print_advice(next_steps(plan, verdict, bool(result.teaching and result.teaching.is_spent), commands))


def _assignments(settings: "Training", how: ReadOptions) -> list[str]:
    """The `--set` options that give a project these settings, and have it read labelled files in this way."""
    from lexitag.settings import assignments_of
    from lexitag.teacher.in_process import cache_folder
    from lexitag.teacher.settings import TeacherSettings

    reading = {name: value for name, value in vars(how).items() if value != getattr(ReadOptions(), name)}
    values = settings.model_dump(mode="json", exclude_defaults=True) | {"labelled": reading}
    if (teacher := values.get("teacher", {})).get("function"):
        teacher.setdefault("modules", str(Path.cwd()))
    if cache := cache_folder(getattr(settings, "teacher", TeacherSettings())):
        teacher["cache"] = str(cache.resolve())  # so the project does not pay for the same labels
    return [word for assignment in assignments_of(values) for word in ("--set", assignment)]
