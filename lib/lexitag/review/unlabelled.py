"""The sentences of an unlabelled file, as a model would see them."""

from collections.abc import Iterator
from pathlib import Path

from lexitag.data.formats.files import text_lines
from lexitag.data.formats.reading import ReadOptions
from lexitag.data.formats.untagged import input_format, read_untagged, text_sentences
from lexitag.data.raw_sample import Documents, is_reserved, placed_sentences
from lexitag.data.tasks import Task
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.model import Model


def unlabelled_sentences(model: Model, path: Path, format: str | None, encoding: str) -> Iterator[Sentence]:
    """Stream the sentences of a column file, or of text split by the model. `format` is columns, text or lines."""
    form = input_format(path, format, encoding)
    if form == "columns":
        batches = read_untagged(path, ReadOptions(encoding=encoding), model.column_count)
        return (sentence for _, batch in batches for sentence in batch)
    model.check_takes_text()
    return text_sentences(text_lines(path, encoding), model.tokeniser, by_line=form == "lines")


def corpus_sentences(model: Model, documents: Documents) -> Iterator[Sentence]:
    """Yield the documents' sentences as they were written, but for those that are reserved for judging."""
    model.check_takes_text()
    for number, document in documents.items():
        for sentence, start, end in placed_sentences(number, document, model.tokeniser):
            if not is_reserved(number, sentence.lines[0]):
                yield Task(document.text[start:end], document.id).sentence(model.tokeniser, number)
