"""Reads a labelled file of any format, chosen by its extension and first rows."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from lexitag import limits
from lexitag.data.formats.biomedical import read_bioc, read_pubtator
from lexitag.data.formats.columns import read_columns
from lexitag.data.formats.docbin import read_docbin
from lexitag.data.formats.excel import read_xlsx
from lexitag.data.formats.files import STANDARD_STREAM, Source
from lexitag.data.formats.json_files import read_json
from lexitag.data.formats.label_checks import check_written_labels, label_warnings
from lexitag.data.formats.label_repair import settle_labels
from lexitag.data.formats.marked_lines import read_brackets, read_opennlp, read_slashes
from lexitag.data.formats.markup import read_inline
from lexitag.data.formats.offsets import COUNTING_NAMES
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.recognising import format_of
from lexitag.data.formats.records import read_parquet
from lexitag.data.formats.spreadsheets import read_csv
from lexitag.data.formats.ssf import read_ssf
from lexitag.data.formats.standoff import read_brat, read_i2b2
from lexitag.data.formats.treebanks import read_conllu
from lexitag.data.formats.webanno import read_webanno
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError, suggest

READERS: dict[str, Callable[[Reading], list[Sentence]]] = {
    "columns": read_columns,
    "conllu": read_conllu,
    "csv": read_csv,
    "json": read_json,
    "parquet": read_parquet,
    "brat": read_brat,
    "i2b2": read_i2b2,
    "inline": read_inline,
    "opennlp": read_opennlp,
    "brackets": read_brackets,
    "slashes": read_slashes,
    "pubtator": read_pubtator,
    "bioc": read_bioc,
    "ssf": read_ssf,
    "webanno": read_webanno,
    "xlsx": read_xlsx,
    "spacy": read_docbin,
}
_WITH_OFFSETS = ("json", "csv", "xlsx", "parquet", "pubtator", "bioc")
_ALIASES = {
    "conll": "columns",
    "muc": "inline",
    "rasa": "brackets",
    **dict.fromkeys(("jsonl", "doccano", "label-studio"), "json"),
}


def read_labelled(
    path: Source, options: ReadOptions | None = None, like: Scheme | None = None, quiet: bool = False
) -> Dataset:
    """Read a labelled file, and log its warnings unless `quiet`.

    With `like`, the labels are read as spans or as plain tags, whichever that scheme has.
    """
    reading = Reading(str(path), options or ReadOptions())
    data = read_dataset(reading, like)
    if not quiet:
        reading.warn()
    return data


def read_dataset(reading: Reading, like: Scheme | None = None) -> Dataset:
    """Read a labelled file as `read_labelled` does, and leave the warnings and the choices made in `reading`."""
    if reading.path != STANDARD_STREAM and not Path(reading.path).exists():
        raise reading.error("there is no such file.")
    name, _, counting = (reading.options.format or format_of(reading)).lower().partition(":")
    name = _ALIASES.get(name, name)
    if name not in READERS:
        raise LexitagError(f"unknown format {name}. {suggest(name, [*READERS, *_ALIASES])}")
    if counting and counting not in COUNTING_NAMES:
        raise LexitagError(f"unknown way of counting offsets {counting}. {suggest(counting, COUNTING_NAMES)}")
    if counting and name not in _WITH_OFFSETS:
        raise LexitagError(f"a way of counting offsets goes with these formats only: {', '.join(_WITH_OFFSETS)}.")
    reading.format = name
    reading.counting = counting or None
    sentences = READERS[name](reading)
    for sentence in sentences:
        check_sentence(sentence, reading.path)
    check_written_labels(sentences, reading, like)
    scheme = settle_labels(sentences, reading, like)
    if not sentences:
        causes = "".join(f" {warning[0].upper()}{warning[1:]}." for warning in reading.warnings)
        raise reading.error(f"this file, read as {name}, holds no labelled sentences.{causes}")
    reading.notes += label_warnings(sentences, scheme)
    _number_documents(sentences)
    return Dataset(sentences, scheme, reading.path, name, reading.warnings)


def _number_documents(sentences: list[Sentence]) -> None:
    """Number the documents from 0, without gaps."""
    for number, document in enumerate([list(run) for _, run in groupby(sentences, lambda each: each.document)]):
        for sentence in document:
            sentence.document = number


def check_sentence(sentence: Sentence, path: str) -> None:
    """Refuse a sentence or token that is over its limit, and an empty token."""
    if len(sentence) > limits.SENTENCE_TOKENS:
        message = f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens."
        raise LexitagError(message, path, sentence.lines[0])
    for token, line in zip(sentence.tokens, sentence.lines, strict=True):
        if len(token) > limits.TOKEN_CHARACTERS:
            raise LexitagError(f"this token is over the limit of {limits.TOKEN_CHARACTERS:,} characters.", path, line)
        if not token:
            raise LexitagError("here is an empty token.", path, line)
