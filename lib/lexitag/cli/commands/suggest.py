from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lexitag.cli import options
from lexitag.data.formats.reading import ReadOptions
from lexitag.errors import LexitagError

if TYPE_CHECKING:
    from lexitag.data.text.sentence import Sentence
    from lexitag.tagger.model import Model


def command(
    model: options.ModelFolder,
    text: Annotated[
        str, Argument(metavar="TEXT", help="Text, a column file, a project, or anything that corpus.paths may name.")
    ],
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
    picked = list(suggestions(loaded, _sentences(loaded, text, format, encoding), count, known))
    with output(out) as file:
        write(file, prelabelled(loaded, picked), loaded.scheme)
    if labelling_config:
        with output(labelling_config) as file:
            file.write(label_studio_config(loaded.labels))


def _sentences(model: "Model", text: str, format: str | None, encoding: str) -> Iterable["Sentence"]:
    """The sentences of a text or column file or, for a corpus, those of a sample of it that are not reserved."""
    from lexitag.data.formats.raw import CorpusSettings
    from lexitag.review.unlabelled import corpus_sentences, unlabelled_sentences

    is_project = text.endswith(".toml")
    is_file = text == "-" or Path(text).is_file()
    if format or (is_file and not is_project and CorpusSettings().format_of(text) == "text"):
        return unlabelled_sentences(model, Path(text), format, encoding)
    from lexitag.data.raw_sample import SAMPLE_TOKENS, local_documents, sampled_documents
    from lexitag.pipeline.project import Project, read_project
    from lexitag.pipeline.stages.job import Job
    from lexitag.storage.files import FileStatus, is_uri

    if is_project:
        project = read_project(text)
    else:
        values = {"workspace": "unused", "corpus": {"paths": [text], "encoding": encoding}}
        project = Project.parse(values).relative_to(str(Path.cwd()))
    job, corpus = Job(project), project.corpus
    if not project.has_corpus:
        raise LexitagError("this project names no corpus.paths to pick sentences from.", text)
    local = [each.location for each in job.raw_files if isinstance(each, FileStatus) and not is_uri(each.location)]
    if len(local) < len(job.raw_files) or "parquet" in map(corpus.format_of, local):
        return corpus_sentences(model, job.raw_sample(SAMPLE_TOKENS))
    return corpus_sentences(model, sampled_documents(local_documents(map(Path, local), corpus), SAMPLE_TOKENS))


def _sentence_keys(path: Path, how: ReadOptions) -> Iterable[str]:
    from lexitag.data.formats.rounds import known_keys

    if path.suffix != ".toml":
        return known_keys(path, how)
    from lexitag.data.splits import read_splits
    from lexitag.data.tasks import ANSWERS, read_tasks
    from lexitag.data.text.documents import text_key
    from lexitag.pipeline.project import read_project

    labelled = (project := read_project(path)).labelled
    splits = read_splits(labelled.model_copy(update={"rounds": None}), project.tokeniser)
    sets = splits.train, splits.dev, splits.test
    keys = [text_key(sentence.tokens) for data in sets for sentence in data.sentences if sentence.source.checked]
    keys += [text_key([task.text]) for task in read_tasks(labelled.checked / ANSWERS)] if labelled.checked else []
    return [*keys, *(known_keys(labelled.rounds, ReadOptions()) if labelled.rounds else ())]
