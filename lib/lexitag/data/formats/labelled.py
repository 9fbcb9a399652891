"""Reads a labelled file of any format, chosen by its extension and first rows."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from lexitag import limits
from lexitag.data.formats.brat import read_brat
from lexitag.data.formats.columns import read_columns
from lexitag.data.formats.docbin import read_docbin
from lexitag.data.formats.excel import read_xlsx
from lexitag.data.formats.files import STANDARD_STREAM, Source, extension
from lexitag.data.formats.json_files import read_json
from lexitag.data.formats.label_checks import check_written_labels, label_warnings
from lexitag.data.formats.label_repair import settle_labels
from lexitag.data.formats.markup import TAG, read_inline
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.records import read_parquet
from lexitag.data.formats.spreadsheets import has_separators, holds_table, read_csv
from lexitag.data.formats.ssf import read_ssf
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
    "inline": read_inline,
    "ssf": read_ssf,
    "webanno": read_webanno,
    "xlsx": read_xlsx,
    "spacy": read_docbin,
}
_ALIASES = {"conll": "columns", "muc": "inline", **dict.fromkeys(("jsonl", "doccano", "label-studio"), "json")}
_BY_EXTENSION = {".json": "json", ".jsonl": "json", ".ssf": "ssf", ".xlsx": "xlsx", ".xlsm": "xlsx", ".spacy": "spacy"}
_CONLLU_ROW = re.compile(r"^1\t(?:[^\t\n]+\t){5}(?:[0-9]+|_)(?:\t[^\t\n]+){3}$", re.MULTILINE)


def read_labelled(
    path: Source, options: ReadOptions | None = None, like: Scheme | None = None, quiet: bool = False
) -> Dataset:
    """Warnings are logged unless `quiet`. With `like`, labels are spans or plain tags as in that scheme."""
    reading = Reading(str(path), options or ReadOptions())
    data = read_dataset(reading, like)
    if not quiet:
        reading.warn()
    return data


def read_dataset(reading: Reading, like: Scheme | None = None) -> Dataset:
    """As `read_labelled`, leaving in `reading` what was chosen and why."""
    if reading.path != STANDARD_STREAM and not Path(reading.path).exists():
        raise reading.error("there is no such file.")
    name = (reading.options.format or _format_of(reading)).lower()
    name = _ALIASES.get(name, name)
    if name not in READERS:
        raise LexitagError(f"unknown format {name}. {suggest(name, [*READERS, *_ALIASES])}")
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
    """From 0, without gaps."""
    for number, document in enumerate([list(run) for _, run in groupby(sentences, lambda each: each.document)]):
        for sentence in document:
            sentence.document = number


def check_sentence(sentence: Sentence, path: str) -> None:
    if len(sentence) > limits.SENTENCE_TOKENS:
        message = f"this sentence is over the limit of {limits.SENTENCE_TOKENS:,} tokens."
        raise LexitagError(message, path, sentence.lines[0])
    for token, line in zip(sentence.tokens, sentence.lines, strict=True):
        if len(token) > limits.TOKEN_CHARACTERS:
            raise LexitagError(f"this token is over the limit of {limits.TOKEN_CHARACTERS:,} characters.", path, line)
        if not token:
            raise LexitagError("here is an empty token.", path, line)


def _format_of(reading: Reading) -> str:
    path, suffix = Path(reading.path), extension(reading.path)
    if suffix == ".parquet" or (path.is_dir() and any(path.rglob("*.parquet"))):
        return "parquet"
    if suffix == ".ann" or path.is_dir() or (suffix == ".txt" and path.with_suffix(".ann").exists()):
        return "brat"
    if suffix in _BY_EXTENSION:
        return _BY_EXTENSION[suffix]
    if suffix in (".xls", ".ods", ".numbers"):
        raise reading.error("of spreadsheets, .xlsx and CSV are read. Save this as one of those.")
    head = reading.text[:50_000].replace("\r\n", "\n")
    if head.lstrip().startswith("#FORMAT=WebAnno TSV 3"):
        return "webanno"
    if suffix == ".csv":
        return "csv" if has_separators(head) or holds_table(reading.text, reading) else "columns"
    first_row = re.search(r"(?m)^[^#\s].*\S", head)
    is_plus = head.startswith("# global.columns") and not re.match(r".*= ID FORM LEMMA UPOS .* MISC *\n", head)
    if suffix == ".conllu" and first_row and (is_plus or first_row[0].count("\t") not in (0, 9)):
        return "columns"
    if suffix == ".conllu" or (_CONLLU_ROW.search(head) and not is_plus):
        return "conllu"
    if suffix == ".conll":
        return "columns"
    if re.match(r'[\s\[]*\{\s*"[^"\n]*"\s*:|[\s\[]*\[\s*"[^\n]*",\s*\{\s*"', head):
        return "json"
    if re.search(r"(?im)^<sentence\b", head) and re.search(r"(?m)^[0-9.]+\s", head):
        return "ssf"
    if any(tag[1] and not head.startswith("\t", tag.end()) for tag in TAG.finditer(head)) or "<enamex" in head.lower():
        return "inline"
    return "csv" if holds_table(reading.text, reading) else "columns"
