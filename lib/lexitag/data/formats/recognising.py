"""Which format a labelled file has, by its extension and first rows."""

import re
from collections import Counter
from pathlib import Path

from lexitag.data.formats.biomedical import PUBTATOR_PASSAGE
from lexitag.data.formats.brackets import bracket_form
from lexitag.data.formats.files import LINE_END, extension
from lexitag.data.formats.label_spelling import is_span_label
from lexitag.data.formats.markup import TAG
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.slashes import tag_separator
from lexitag.data.formats.spreadsheets import has_separators, holds_table

_BY_EXTENSION = {".json": "json", ".jsonl": "json", ".ssf": "ssf", ".xlsx": "xlsx", ".xlsm": "xlsx", ".spacy": "spacy"}
_CONLLU_ROW = re.compile(r"^1\t(?:[^\t\n]+\t){5}(?:[0-9]+|_)(?:\t[^\t\n]+){3}$", re.MULTILINE)
_BIOC_START = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<collection\b")


def format_of(reading: Reading) -> str:
    """The name of the reader for a file or folder."""
    path, suffix = Path(reading.path), extension(reading.path)
    if suffix == ".parquet" or (path.is_dir() and any(path.rglob("*.parquet"))):
        return "parquet"
    if suffix == ".ann" or path.is_dir() or (suffix == ".txt" and path.with_suffix(".ann").exists()):
        return "brat"
    if suffix in _BY_EXTENSION:
        return _BY_EXTENSION[suffix]
    if suffix in (".xls", ".ods", ".numbers"):
        raise reading.error("of spreadsheets, .xlsx and CSV are read. Save this as one of those.")
    head = LINE_END.sub("\n", reading.text[:50_000])
    if head.lstrip().startswith("#FORMAT=WebAnno TSV 3"):
        return "webanno"
    if _BIOC_START.match(head):
        return "bioc"
    if (passage := PUBTATOR_PASSAGE.match(head.lstrip())) and passage[2] == "t":
        return "pubtator"
    if suffix == ".csv":
        return "csv" if has_separators(head) or holds_table(reading.text, reading) else "columns"
    first_row = re.search(r"(?m)^[^#\s].*\S", head)
    is_plus = head.startswith("# global.columns") and not re.match(r".*= ID FORM LEMMA UPOS .* MISC *\n", head)
    if suffix == ".conllu" and first_row and (is_plus or first_row[0].count("\t") not in (0, 9)):
        return "columns"
    if suffix == ".conllu" or (_CONLLU_ROW.search(head) and not is_plus):
        return "conllu"
    if suffix == ".conll":
        return "slashes" if tag_separator(head) else "columns"
    if re.match(r'[\s\[]*\{\s*"[^"\n]*"\s*:|[\s\[]*\[\s*"[^\n]*",\s*\{\s*"', head):
        return "json"
    if re.search(r"(?im)^<sentence\b", head) and re.search(r"(?m)^[0-9.]+\s", head):
        return "ssf"
    if holds_table(reading.text, reading):
        return "csv"
    return _marked_text_format(head) or ("slashes" if tag_separator(head) else "columns")


def _marked_text_format(head: str) -> str | None:
    """`inline` or `brackets` for running text with spans marked in it. A few such tokens among columns are neither."""
    rows = [row for row in head.split("\n") if row.strip()]
    form = bracket_form(head)
    tagged = sum(any(tag[1] or tag[2].lower() == "enamex" for tag in TAG.finditer(row)) for row in rows)
    bracketed = sum(bool(form.search(row)) for row in rows)
    marked = max(tagged, bracketed)
    if not marked or _has_columns([row for row in rows if row[0] != "#"], marked):
        return None
    return "inline" if tagged >= bracketed or "<enamex" in head.lower() else "brackets"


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
