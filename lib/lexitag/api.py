"""Reading, training, scoring and running a project from Python. The commands call these functions.

Each imports what it needs when it is called, so that a program which only tags starts quickly.
"""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lexitag.data.text.documents import Document, documents_of
from lexitag.errors import LexitagError
from lexitag.extras import naming_extras
from lexitag.loading import load
from lexitag.tagger.model import Model

if TYPE_CHECKING:
    from lexitag.evaluation.scores import Scores
    from lexitag.pipeline.running import Run

Location = str | PathLike[str]
Labelled = Location | Iterable[Any]
"""A path, or a list of paths, of documents or of (tokens, labels) pairs."""


@naming_extras()
def read(path: Location, **options: Any) -> list[Document]:
    """Read a labelled file of any format, as a list of documents. A file without document marks is one document.

    >>> sentence = lexitag.read("train.conll", encoding="latin-1")[0][0]
    >>> sentence.tokens, sentence.labels
    (['Ada', 'left'], ['B-PER', 'O'])

    Args:
        path: The file.
        **options: The reading settings of a project's [labelled] section, such as `encoding` and `label_column`.
    """
    from lexitag.data.in_memory import read_options
    from lexitag.data.splits import read_together

    if not isinstance(path, str | PathLike):
        raise LexitagError(f"read takes a file's path, not {type(path).__name__}.")
    return documents_of(read_together([(Path(path), read_options(options))]))


@naming_extras()
def train(
    data: Labelled | None = None,
    *,
    dev: Labelled | None = None,
    model_labelled: Labelled | None = None,
    types: Mapping[Location, Iterable[str]] | None = None,
    teacher: Location | Callable[[list[str]], Any] | None = None,
    raw: Location | Iterable[Location] = (),
    names: Location | None = None,
    lexicon: Location | None = None,
    pretrained: Location | None = None,
    kind: str | None = None,
    settings: Mapping[str, Any] | None = None,
    tokenise: bool = False,
    rounds: Location | None = None,
    **options: Any,
) -> Model:
    """Train a model in this process, without Spark, as `lexitag train` does.

    >>> model = lexitag.train("train.conll", dev="dev.conll", settings={"crf.epochs": 5})
    >>> model = lexitag.train(teacher="dslim/bert-base-NER", raw="news.txt")

    Args:
        data: The checked labels: a path, or a list of paths, of documents or of (tokens, labels) pairs.
        dev: Labels to fit weights and confidences on. Without them, a part of `data` is held out for that.
        model_labelled: Labels that a model made. They teach, and are never used to score or to choose.
        types: For a file that labels only some entity types, those types: {"people.conll": ["PER"]}.
        teacher: A Hugging Face name or folder, or a function from a list of texts to each one's entities. It labels
            a part of `raw`, and the model learns from that.
        raw: Files of unlabelled text, for the teacher or for the HMM kinds.
        names: A file of names, as the teacher.
        lexicon: A workspace or a model, whose lexicon is used.
        pretrained: Pretrained vectors: a Hugging Face name, a folder or a file.
        kind: The kind of model; crf by default.
        settings: Any other setting, by its key in a project file.
        tokenise: For the HMM kinds: split `raw` into tokens, not just at spaces.
        rounds: A folder of exports from an annotation tool, which correct and add to `data`.
        **options: How to read the labelled files, as for `read`.
    """
    from lexitag.building.local import Request, train_locally

    sets = Request(data, dev, model_labelled, types or {}, rounds, raw, tokenise, lexicon, options)
    flags = {"kind": kind, "teacher": teacher, "names": names, "pretrained": pretrained}
    return train_locally(sets, flags, settings or {}).model


@naming_extras()
def evaluate(model: Model | Location, gold: Labelled, *, from_text: bool = False, **options: Any) -> "Scores":
    """Score a model: its `precision`, `recall` and `f1`, from 0 to 1, and the same for each of its `types`.

    >>> lexitag.evaluate("names", "test.conll").types["PER"].f1

    Args:
        model: A model, or its folder.
        gold: The right labels, in any form that `train` takes.
        from_text: Let the model tag the text as printed, so that an entity is right only if its offsets are.
        **options: How to read the labelled files, as for `read`.
    """
    from lexitag.data.in_memory import dataset_of, read_options
    from lexitag.evaluation import predicting

    if not isinstance(model, Model | str | PathLike):
        raise LexitagError(f"evaluate takes a model or its folder first, not {type(model).__name__}.")
    model = model if isinstance(model, Model) else load(model)
    data = dataset_of(gold, "gold", read_options(options), model.scheme)
    return predicting.evaluate_from_text(model, data) if from_text else predicting.evaluate(model, data)


@naming_extras(needs_spark=True)
def run(project: Location, *, settings: Mapping[str, Any] | None = None) -> "Run":
    """Run every stage of a project file that is out of date, as `lexitag run` does. This needs Java.

    >>> lexitag.run("project.toml", settings={"search.max_size_mb": 10}).scores["dev"]["f1"]

    A new model that is worse than the current one raises nothing: the result's `refusal` says why it was kept back.

    Args:
        project: The project file's path or URI.
        settings: Settings that overrule the file's, by their dotted keys.
    """
    from lexitag.pipeline.project import read_project
    from lexitag.pipeline.running import run_project
    from lexitag.pipeline.stages.job import Job

    return run_project(Job(read_project(project, settings=settings), project))
