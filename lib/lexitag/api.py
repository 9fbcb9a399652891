"""Reading, training, scoring and running a project from Python. The commands call these functions.

Each imports what it needs when it is called, so that a program which only tags starts quickly.
"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexitag.data.text.documents import Document, documents_of
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset
from lexitag.errors import LexitagError
from lexitag.extras import naming_extras
from lexitag.loading import load
from lexitag.tagger.corrections import Corrections
from lexitag.tagger.kinds import check_inputs
from lexitag.tagger.model import Model

if TYPE_CHECKING:
    from lexitag.evaluation.scores import Scores
    from lexitag.pipeline.running import Run
    from lexitag.training.inputs import Inputs

log = logging.getLogger(__name__)

Location = str | PathLike[str]
Labelled = Location | Iterable[Any]
"""A path, or a list of paths, of documents or of (tokens, labels) pairs."""


@naming_extras()
def read(path: Location, **options: Any) -> list[Document]:
    """The documents of a labelled file. A file without document marks is one document.

    The options are those of a project's [labelled] section, such as `encoding` and `label_column`.
    """
    from lexitag.data.formats.labelled import read_labelled
    from lexitag.data.in_memory import read_options

    if not isinstance(path, str | PathLike):
        raise LexitagError(f"read takes a file's path, not {type(path).__name__}.")
    return documents_of(read_labelled(Path(path), read_options(options)))


@naming_extras()
def train(
    data: Labelled | None = None,
    *,
    dev: Labelled | None = None,
    kind: str | None = None,
    settings: Mapping[str, Any] | None = None,
    lexicon: Location | None = None,
    pretrained: Location | None = None,
    raw: Location | Iterable[Location] = (),
    tokenise: bool = False,
    rounds: Location | None = None,
    names: Location | None = None,
    **options: Any,
) -> Model:
    """Train a model in this process, as `lexitag train` does.

    `settings` has a project file's keys, as in {"crf.epochs": 5}. `lexicon` is a workspace or a model, and
    `pretrained` a Hugging Face name, a folder or a file of vectors. `raw` is unlabelled text for the HMM kinds.
    `rounds` is a folder of exports that correct and add to the data. With no data, a file of `names` labels the `raw`
    text. The other options are those of `read`.
    """
    flags = {"model.kind": kind, "vectors.pretrained": pretrained and str(pretrained)}
    return trained(
        training_inputs(data, dev, flags, settings or {}, lexicon, raw, tokenise, rounds, names, options), names
    )


def training_inputs(
    data: Labelled | None,
    dev: Labelled | None,
    flags: Mapping[str, Any],
    settings: Mapping[str, Any],
    lexicon: Location | None,
    raw: Location | Iterable[Location],
    tokenise: bool,
    rounds: Location | None,
    names: Location | None,
    options: dict[str, Any],
) -> "Inputs":
    """The arguments of `train`, read and checked. `flags` holds settings that count unless they are None."""
    from lexitag.classic.hmm.corpus import LocalCorpus, lines_as_sentences
    from lexitag.data.formats.label_checks import check_has_entities
    from lexitag.data.in_memory import dataset_of, read_options
    from lexitag.data.splits import Splits, check_alike, read_rounds
    from lexitag.data.text.tokeniser import Tokeniser
    from lexitag.review.distant import labelled_by_list
    from lexitag.review.suitability import checked_lexicon
    from lexitag.settings import merged
    from lexitag.training.hmm import raw_tokeniser
    from lexitag.training.inputs import Inputs
    from lexitag.training.output import check_output
    from lexitag.training.settings import Training

    chosen = Training.parse(merged(merged({}, {key: value for key, value in flags.items() if value}), settings))
    files = list(map(Path, [raw] if isinstance(raw, str | PathLike) else raw))
    if names and (data is not None or not files):
        raise LexitagError("--names labels the text of --raw, in place of --train. With labels, use features.lists.")
    given = {"train": data is not None or names, "dev": dev is not None, "lexicon": lexicon, "raw": files and not names}
    named = {"template": chosen.features.template, "dictionary": chosen.hmm.dictionary, "states": chosen.hmm.states}
    check_inputs(chosen.model.kind, given | named | {"pretrained": chosen.vectors.pretrained})
    if tokenise and not files:
        raise LexitagError("--tokenise applies to --raw, which is not given.")
    reading, held_out, corpus = read_options(options), None, None
    labelled = Dataset([], Scheme.PLAIN) if data is None else dataset_of(data, "data", reading)
    if names:
        splitter = Tokeniser.learn([], chosen.tokeniser)
        labelled, files = labelled_by_list(Path(names), files, splitter, reading.encoding), []
    check_has_entities(labelled)
    if dev is not None:
        held_out = dataset_of(dev, "dev", reading, labelled.scheme if labelled.scheme is Scheme.PLAIN else None)
        check_alike(held_out, labelled)
    if rounds:
        none, newer = labelled.subset([]), read_rounds(Path(rounds), labelled, reading.label_map, chosen.tokeniser)
        both = Splits(labelled, held_out or none, none).with_rounds(newer)
        labelled, held_out = both.train, held_out and both.dev
    check_output(chosen.output, labelled)
    if files:
        splitter = raw_tokeniser(Tokeniser.learn(labelled.sentences, chosen.tokeniser), chosen.tokeniser, tokenise)
        corpus = LocalCorpus(lambda: lines_as_sentences(files, splitter, reading.encoding))
    return Inputs(chosen, labelled, held_out, checked_lexicon(lexicon, labelled), corpus)


def trained(inputs: "Inputs", names: Location | None = None) -> Model:
    """A model with its [output] settings, which always finds the `names` that labelled its data, if any did.

    To fit a threshold without a dev set, some sentences are first held out.
    """
    from lexitag.data.splits import LabelledSettings, hold_out
    from lexitag.evaluation.drift import profiled
    from lexitag.review.distant import Names
    from lexitag.training.inputs import train_model
    from lexitag.training.output import with_output

    output, dev, before_refit = inputs.settings.output, inputs.dev, None
    if output.targets and not dev and inputs.train.sentences:
        rest, dev = hold_out(inputs.train, LabelledSettings().dev_share)
        before_refit = train_model(replace(inputs, train=rest, dev=dev))
    model = profiled(train_model(replace(inputs, fitted=before_refit)), inputs.train, dev, before_refit)
    if names:
        model = model.corrected(Corrections(always=Names(Path(names)).unambiguous(inputs.train)))
    return with_output(model, output, dev, before_refit)


@naming_extras()
def evaluate(model: Model | Location, gold: Labelled, *, from_text: bool = False, **options: Any) -> "Scores":
    """A model's `precision`, `recall` and `f1` on labelled data, from 0 to 1, and the same for each of its `types`.

    With `from_text` the model tags the text as printed, and an entity is right only if its offsets are. The other
    options are those of `read`.
    """
    from lexitag.data.in_memory import dataset_of, read_options
    from lexitag.evaluation import predicting

    if not isinstance(model, Model | str | PathLike):
        raise LexitagError(f"evaluate takes a model or its folder first, not {type(model).__name__}.")
    model = model if isinstance(model, Model) else load(model)
    data = dataset_of(gold, "gold", read_options(options), model.scheme)
    return predicting.evaluate_from_text(model, data) if from_text else predicting.evaluate(model, data)


@naming_extras()
def run(project: Location, *, settings: Mapping[str, Any] | None = None) -> "Run":
    """Run every stage of a project file that is out of date, as `lexitag run` does. This needs Java.

    A new model that is worse than the current one raises nothing: the result's `refusal` says why it was kept back.
    """
    from lexitag.pipeline.project import read_project
    from lexitag.pipeline.running import run_project
    from lexitag.pipeline.stages.stage import Job

    return run_project(Job(read_project(project, settings=settings), project))
