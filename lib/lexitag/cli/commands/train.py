import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from lexitag.cli import options
from lexitag.errors import LexitagError
from lexitag.models.kinds import CHAIN_KINDS, HMM_KINDS, check_inputs

log = logging.getLogger(__name__)


def command(
    model: Annotated[Path, Option(help="The folder to write.")],
    kind: Annotated[str | None, Option(help=f"One of {', '.join(CHAIN_KINDS + HMM_KINDS)}; crf by default.")] = None,
    train: Annotated[list[Path] | None, Option(help="A labelled file. Repeatable.")] = None,
    dev: Annotated[Path | None, Option(help="A labelled file that calibrates the confidences, and no more.")] = None,
    template: Annotated[Path | None, Option(help="Templates to use instead of the default ones.")] = None,
    lexicon: options.LexiconFolder = None,
    raw: Annotated[list[Path] | None, Option(help="Unlabelled text, a sentence or record a line. Repeatable.")] = None,
    tokenise: Annotated[bool, Option("--tokenise", help="Split --raw into tokens, not just at spaces.")] = False,
    dictionary: Annotated[Path | None, Option(help="A word and its possible tags on each line.")] = None,
    states: Annotated[int | None, Option(help="The number of fields to find.")] = None,
    assignments: options.Assignments = None,
    format: options.Format = None,
    encoding: options.Encoding = "utf-8",
    token_column: options.TokenColumn = None,
    label_column: options.LabelColumn = None,
    label_map: options.LabelMap = None,
    whole_records: options.WholeRecords = False,
) -> None:
    """Train one model from local files, without Spark."""
    from lexitag.config import Training
    from lexitag.formats.splits import read_together
    from lexitag.models.folder import check_replaceable

    flags = {"model.kind": kind, "features.template": template, "hmm.dictionary": dictionary, "hmm.states": states}
    settings = Training.given(assignments or (), flags)
    named = {"train": train, "dev": dev, "template": settings.features.template, "lexicon": lexicon, "raw": raw}
    check_inputs(settings.model.kind, named | {"dictionary": settings.hmm.dictionary, "states": settings.hmm.states})
    if tokenise and not raw:
        raise LexitagError("--tokenise applies to --raw, which is not given.")
    check_replaceable(model)
    how = options.reading(format, encoding, token_column, label_column, label_map, whole_records)
    data = read_together([(path, how) for path in train]) if train else None
    if data and settings.has_templates:
        from lexitag.local import chain_bundle

        bundle = chain_bundle(data, read_together([(dev, how)], data) if dev else None, lexicon, settings)
    else:
        from lexitag.local import hmm_bundle

        bundle = hmm_bundle(data, raw or [], tokenise, encoding, settings)
    bundle.save(model)
    log.info("wrote %s", model)
