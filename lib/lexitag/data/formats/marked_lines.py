"""A text a line with its labels written into it: in square brackets, in OpenNLP's tags, or after each token."""

import re
from collections.abc import Iterator
from itertools import groupby

from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import ANY_TYPE, Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import locate

OPENNLP_TAG = re.compile(r"<START:[^\s>]+>|<START>(?=.{1,2000}<END>)", re.IGNORECASE)
_OPENNLP_SPAN = re.compile(r"<START(?::(?P<type>[^\s>]+))?>\s*+(?P<words>.{1,2000}?)\s?<END>", re.IGNORECASE)
_WORDS = r"(?P<words>[^\[\]\n]{1,2000}?)"
_TYPE = r"[^\W\d][\w.-]{0,99}"
_FORMS = [
    re.compile(form)
    for form in (
        # Rasa's [Ada](PER), [Ada](PER:value) and [Ada]{"entity": "PER"}
        rf'\[{_WORDS}\](?:\((?P<type>{_TYPE})(?::(?!//)[^()\n]*)?\)|\{{[^{{}}\n]*?"entity"\s*:\s*"(?P<other>[^"\n]+)"[^{{}}\n]*\}})',
        rf"\[ ?{_WORDS} ?\| ?(?P<type>{_TYPE}) ?\]",  # [Ada | PER]
        rf"\[(?P<type>{_TYPE}) ?: {_WORDS}\]",  # [person : Ada]
        rf"\[(?P<type>[A-Z][A-Z_-]{{1,99}}) {_WORDS} ?\]",  # [PER Ada]
        rf"\[{_WORDS}\][_/]?(?P<type>[A-Z][A-Z_-]{{1,99}})\b",  # [Ada]PER
    )
]
_RASA_HEADING = re.compile(r"(?:##|\s*-)\s*(intent|synonym|regex|lookup)\s*:")
_RASA_EXAMPLE = re.compile(r"\s*[-*] (.*)")
_TAG_SEPARATORS = "/_|"
_MOST = 0.8


def bracket_form(text: str) -> re.Pattern[str]:
    """The way of writing a span that this text uses most."""
    return max(_FORMS, key=lambda form: len(form.findall(text)))


def read_brackets(reading: Reading) -> list[Sentence]:
    """Read a record a line. Of Rasa's training files, only the examples of intents are read."""
    form = bracket_form(reading.text)
    records = []
    for line, row in _rows(reading):
        record = _marked_record(row, line, form)
        if left := next(filter(None, (each.search(record.text) for each in _FORMS)), None):
            reading.count("brackets that look like a nested span or one of another form, read as text", line)
            if left.re is form:
                raise reading.error(f"{left[0]} holds another span. Keep the outer or the inner one.", line)
        records.append(record)
    return sentences_of(records, reading)


def read_opennlp(reading: Reading) -> list[Sentence]:
    """Read a sentence a line, with white space between its tokens. An empty line starts a document."""
    records = []
    document = 0
    for line, row in enumerate(reading.lines(), 1):
        record = _marked_record(row, line, _OPENNLP_SPAN)
        if left := re.search(r"<START\b\S{0,99}|<END>", record.text, re.IGNORECASE):
            raise reading.error(f"{left[0]} has no partner. Write each name as <START:person> Ada <END>.", line)
        document += not row.strip()
        record.document = document
        record.tokens = locate([record.text.split()], record.text)
        records.append(record)
    return sentences_of(records, reading)


def _marked_record(row: str, line: int, form: re.Pattern[str]) -> Record:
    """Take the marks of this form out of a line, and return its text with a span for each."""
    record = Record("", line)
    position = 0
    for found in form.finditer(row):
        record.text += row[position : found.start()] + found["words"]
        label = found["type"] or found.groupdict().get("other") or ANY_TYPE
        record.spans.append(Span(len(record.text) - len(found["words"]), len(record.text), label))
        position = found.end()
    record.text += row[position:]
    return record


def _rows(reading: Reading) -> Iterator[tuple[int, str]]:
    """Yield each line with its number or, in a training file of Rasa's, each example of an intent."""
    rows = list(enumerate(reading.lines(), 1))
    if not any(_RASA_HEADING.match(row) for _, row in rows):
        yield from rows
        return
    section = None
    for line, row in rows:
        if heading := _RASA_HEADING.match(row):
            section = heading[1]
        elif row[:1].isalpha():  # another top-level key, such as responses
            section = None
        elif section == "intent" and (example := _RASA_EXAMPLE.fullmatch(row)):
            if example[1].startswith("text: |"):
                raise reading.error("examples with metadata are not read. Write each example after a dash.", line)
            yield line, example[1]


def tag_separator(text: str) -> str | None:
    """The mark that stands between a token and a tag in most of this text's words, if there is one."""
    words = text.split()
    return next((mark for mark in _TAG_SEPARATORS if _share_with(words, mark, 1) > _MOST), None)


def read_slashes(reading: Reading) -> list[Sentence]:
    """Read a sentence a line, or a token a line, as `Ada/PER flew/O`. Values before the last tag are features."""
    sample = reading.text[:50_000]
    mark = tag_separator(sample) or _TAG_SEPARATORS[0]
    tags = next((count for count in (3, 2) if _share_with(sample.split(), mark, count) > _MOST), 1)
    rows = [[(line, word) for word in row.split()] for line, row in enumerate(reading.lines(), 1)]
    if all(len(row) < 2 for row in rows):
        rows = [[row[0] for row in run] for is_filled, run in groupby(rows, bool) if is_filled]
    sentences = []
    for row in filter(None, rows):
        values = [word.rsplit(mark, tags) for _, word in row]
        for (line, word), parts in zip(row, values, strict=True):
            if len(parts) <= tags or not all(parts):
                raise reading.error(f"{word!r} lacks a token or a tag. Write each as token{mark}TAG.", line)
        tokens, *columns, labels = zip(*values, strict=True)
        unescaped = [token.replace("\\/", "/") for token in tokens]
        sentences.append(Sentence(unescaped, labels, columns, [line for line, _ in row]))
    reading.choices["labels"] = f"what follows each token's last {mark}"
    return sentences


def _share_with(words: list[str], mark: str, count: int) -> float:
    return sum(word[1:-1].count(mark) >= count for word in words) / max(len(words), 1)
