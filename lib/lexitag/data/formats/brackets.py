"""Spans in square brackets in the text itself, such as Rasa's `[Ada](PER)`."""

import re
from collections.abc import Iterator

from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import Span
from lexitag.data.text.sentence import Sentence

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


def bracket_form(text: str) -> re.Pattern[str]:
    """The way of writing a span that this text uses most."""
    return max(_FORMS, key=lambda form: len(form.findall(text)))


def read_brackets(reading: Reading) -> list[Sentence]:
    """Read a record a line. Of Rasa's training files, only the examples of intents are read."""
    form = bracket_form(reading.text)
    records = []
    for line, row in _rows(reading):
        record, position = Record("", line), 0
        for found in form.finditer(row):
            start = len(record.text) + found.start() - position
            record.text += row[position : found.start()] + found["words"]
            record.spans.append(Span(start, len(record.text), found["type"] or found["other"]))
            position = found.end()
        record.text += row[position:]
        if left := next(filter(None, (each.search(record.text) for each in _FORMS)), None):
            reading.count("brackets that look like a nested span or one of another form, read as text", line)
            if left.re is form:
                raise reading.error(f"{left[0]} holds another span. Keep the outer or the inner one.", line)
        records.append(record)
    return sentences_of(records, reading)


def _rows(reading: Reading) -> Iterator[tuple[int, str]]:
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
