"""Reads a labelled file of any format, chosen by its extension and first rows."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from lexitag import limits
from lexitag.data.formats.columns import read_columns
from lexitag.data.formats.docbin import read_docbin
from lexitag.data.formats.files import LINE_END, STANDARD_STREAM, Source, extension
from lexitag.data.formats.json_files import read_json
from lexitag.data.formats.label_checks import check_written_labels, label_warnings
from lexitag.data.formats.label_repair import settle_labels
from lexitag.data.formats.label_spelling import is_span_label
from lexitag.data.formats.markup import (
    OPENNLP_TAG,
    TAG,
    bracket_form,
    read_brackets,
    read_inline,
    read_opennlp,
    read_slashes,
    tag_separator,
)
from lexitag.data.formats.offsets import COUNTING_NAMES
from lexitag.data.formats.reading import PLAIN_SHAPE, Reading, ReadOptions
from lexitag.data.formats.records import read_parquet
from lexitag.data.formats.spreadsheets import holds_table, read_csv, read_xlsx
from lexitag.data.formats.ssf import read_ssf
from lexitag.data.formats.standoff import PUBTATOR_PASSAGE, files_in, read_bioc, read_brat, read_i2b2, read_pubtator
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
_BY_EXTENSION = {".json": "json", ".jsonl": "json", ".ssf": "ssf", ".xlsx": "xlsx", ".xlsm": "xlsx", ".spacy": "spacy"}
_BY_EXTENSION |= {".parquet": "parquet", ".ann": "brat"}
_CONLLU_ROW = re.compile(r"[0-9][-.0-9]*\t(?:[^\t]+\t){5}(?:[0-9]+|_)(?:\t[^\t]+){3}")
_BIOC_START = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<collection\b")
_XML_OFFSETS = re.compile(
    r"""</TEXT>\s*<TAGS\b|<[^<>]{0,500}\s\w*(?:start|begin|offset|spans)\w*=["'][0-9][^<>]*(?:/>|></)|<(?:start|begin)>[0-9]+</\w+>\s*<end>""",
    re.IGNORECASE,
)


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
    try:
        sentences = READERS[name](reading)
    except RecursionError as error:
        raise reading.error("a record of this file is nested too deeply.") from error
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


def format_of(reading: Reading) -> str:
    """Return the name of the reader for a file or folder."""
    path = Path(reading.path)
    suffix = extension(path)
    if path.is_dir():
        kinds = {".parquet": "parquet", ".ann": "brat", ".xml": "i2b2"}
        return next((name for ending, name in kinds.items() if files_in(path, ending)), "brat")
    if suffix in _BY_EXTENSION:
        return _BY_EXTENSION[suffix]
    if suffix == ".txt" and path.with_suffix(".ann").exists():
        return "brat"
    if suffix in (".xls", ".ods", ".numbers"):
        raise reading.error("of spreadsheets, .xlsx and CSV are read. Save this as one of those.")
    head = LINE_END.sub("\n", reading.text[:50_000]).lstrip()
    rows = [row for row in head.split("\n") if row.strip() and row[0] != "#"]
    if head.startswith("#FORMAT=WebAnno TSV 3"):
        return "webanno"
    if _BIOC_START.match(head):
        return "bioc"
    if head.startswith("<") and _XML_OFFSETS.search(reading.text) and "<enamex" not in head.lower():
        return "i2b2"
    if (passage := PUBTATOR_PASSAGE.match(head)) and passage[2] == "t":
        return "pubtator"
    if suffix == ".csv":
        return "csv" if holds_table(reading) else "columns"
    if _is_conllu(head, rows, suffix):
        return "conllu"
    if suffix not in (".conll", ".conllu"):
        if re.match(r'[\s\[]*\{\s*"[^"\n]*"\s*:|[\s\[]*\[\s*"[^\n]*",\s*\{\s*"', head):
            return "json"
        if re.search(r"(?im)^<sentence\b", head) and re.search(r"(?m)^[0-9.]+\s", head):
            return "ssf"
        if holds_table(reading):
            return "csv"
    marked = _marked_text_format(head, rows)
    if marked and (marked == "opennlp" or suffix not in (".conll", ".conllu")):
        return marked
    if tag_separator(head):
        return "slashes"
    if _is_running_text(rows):
        raise reading.error(
            f"this looks like running text, such as {rows[0][:60]!r}, and has no marks of entities that are known, "
            f"such as [Ada](PER) or <PER>Ada</PER>. If it has a token a row, give --format columns. {PLAIN_SHAPE}"
        )
    return "columns"


def _is_conllu(head: str, rows: list[str], suffix: str) -> bool:
    """Whether a file has CoNLL-U's ten fields. CoNLL-U Plus declares others, and is read as columns."""
    if head.startswith("# global.columns") and not re.match(r".*= ID FORM LEMMA UPOS .* MISC *\n", head):
        return False
    if suffix == ".conllu":
        return not rows or rows[0].strip().count("\t") in (0, 9)
    return 2 * sum(bool(_CONLLU_ROW.fullmatch(row)) for row in rows) > len(rows)


def _marked_text_format(head: str, rows: list[str]) -> str | None:
    """Name the reader of running text with spans marked in it. A few such tokens among columns do not count."""
    form = bracket_form(head)
    marked = {
        "opennlp": sum(bool(OPENNLP_TAG.search(row)) for row in rows),
        "inline": sum(any(tag[1] or tag[2].lower() == "enamex" for tag in TAG.finditer(row)) for row in rows),
        "brackets": sum(bool(form.search(row)) for row in rows),
    }
    name = max(marked, key=marked.__getitem__)
    if not marked[name] or _has_columns(rows, marked[name]):
        return None
    return "inline" if "<enamex" in head.lower() else name


def _has_columns(rows: list[str], marked: int) -> bool:
    """Whether these rows, of which `marked` hold what looks like a marked span, are a token and its values each."""
    tabbed = [row.split("\t") for row in rows if "\t" in row.strip()]
    if 2 * sum(any(is_span_label(value.strip()) for value in row[1:]) for row in tabbed) > len(rows):
        return True
    if 2 * marked > len(rows):
        return False
    if 2 * sum(row[0].count(" ") < 2 for row in tabbed) > len(rows):
        return True
    spaced = [row.split() for row in rows]
    widths = Counter(len(row) for row in spaced if 1 < len(row) < 12)
    has_labels = 2 * sum(len(row) > 1 and is_span_label(row[-1]) for row in spaced) > len(rows)
    return max(widths.values(), default=0) >= (0.6 if has_labels else 0.9) * len(rows)


def _is_running_text(rows: list[str]) -> bool:
    """Whether most rows have several words and neither tabs nor span labels, and are too few or uneven for a table."""
    words = [row.split() for row in rows if "\t" not in row.strip()]
    widths = Counter(
        len(row) for row in words if len(row) > (3 if rows[1:] else 2) and not any(map(is_span_label, row[1:]))
    )
    return 2 * widths.total() > len(rows) and (len(rows) < 5 or max(widths.values()) < 0.8 * len(rows))
