"""Spans marked in the text itself, as MUC's `<ENAMEX TYPE="PERSON">` or a bare `<author>`; and brat's stand-off."""

import html
import re
from dataclasses import replace
from pathlib import Path

from lexitag import limits
from lexitag.formats.files import text_lines, whole_text
from lexitag.formats.reading import Reading
from lexitag.formats.spans import Record, sentences_of
from lexitag.text.labels import Span
from lexitag.text.sentence import Sentence

TAG = re.compile(r"<(/?)([^\W\d][\w.:-]{0,99})(\s[^<>]{0,2000})?>")
_TYPE = re.compile(r"""\btype\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s"']+))""", re.IGNORECASE)
_MUC_TAGS = ("enamex", "timex", "numex")
_STORY_TAGS = ("text", "txt", "headline", "hl")
_LINE_NUMBER = re.compile(r"\t[0-9]+[ \t]*$", re.MULTILINE)
_CHARACTER_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)
_BRAT_SPAN = re.compile(r"T\S*\s+(\S+) ((?:[0-9]{1,12} [0-9]{1,12};?)+)(?:\s(.*))?")


def read_inline(reading: Reading) -> list[Sentence]:
    """A record a line; or, in SGML stories, a record a paragraph of each `<TEXT>` and `<HEADLINE>`."""
    source = "\n".join(reading.lines())
    if 2 * len(_LINE_NUMBER.findall(source)) > len(re.findall(r"(?m)^.*\S", source)):
        source = _LINE_NUMBER.sub("", source)
        reading.notes.append("the number that ends each line was left out")
    names = {tag[2].lower() for tag in TAG.finditer(source)}
    is_muc = not names.isdisjoint(_MUC_TAGS)
    has_stories = is_muc and not names.isdisjoint(_STORY_TAGS)
    record_end = re.compile(r"(\n(?=\s))" if has_stories else r"(\n)")
    records = [Record("", 1, counts_lines=True)]
    opened: list[tuple[str, str, int, int]] = []
    line, position, in_story = 1, 0, not has_stories
    for tag in [*TAG.finditer(source), None]:
        between = source[position : tag.start() if tag else None]
        for piece in [between] if opened else record_end.split(between):
            line += piece.count("\n")
            if not opened and piece == "\n" and (not has_stories or piece != between):
                records.append(Record("", line, counts_lines=True))
            elif in_story:
                records[-1].text += _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0].lower()), piece)
                if len(records[-1].text) > limits.LINE_CHARACTERS:
                    raise reading.error(
                        f"this record is over the limit of {limits.LINE_CHARACTERS:,} characters.", line
                    )
        if tag is None:
            break
        position, name, record = tag.end(), tag[2].lower(), records[-1]
        if is_muc and name not in _MUC_TAGS:
            in_story = not tag[1] if name in _STORY_TAGS else in_story
            records += [Record("", line, counts_lines=True)] * (not opened)
        elif tag[1]:
            if not opened or opened[-1][0] != name:
                expected = f"<{opened[-1][0]}> of line {opened[-1][3]} is still open" if opened else "nothing is open"
                raise reading.error(f"here is {tag[0]}, but {expected}.", line)
            _, label, start, _ = opened.pop()
            record.spans += [Span(start, len(record.text), label)] * in_story
        elif not tag[0].endswith("/>"):
            if len(opened) == limits.NESTING:
                raise reading.error(f"tags are nested deeper than the limit of {limits.NESTING}.", line)
            typed = _TYPE.search(tag[3] or "")
            opened.append((name, next(filter(None, typed.groups())) if typed else tag[2], len(record.text), line))
        line += tag[0].count("\n")
    if opened:
        raise reading.error(f"<{opened[-1][0]}> is never closed. Write a literal < as &lt;.", opened[-1][3])
    return sentences_of(records, reading)


def read_brat(reading: Reading) -> list[Sentence]:
    """An `.ann` file with its `.txt`, named by either, or a folder of such pairs."""
    path = Path(reading.path)
    files = sorted(path.rglob("*.ann")) if path.is_dir() else [path.with_suffix(".ann")]
    return sentences_of([_brat_record(file, reading) for file in files], reading)


def _brat_record(file: Path, reading: Reading) -> Record:
    annotations = Reading(str(file), reading.options)
    if not file.with_suffix(".txt").is_file():
        raise annotations.error(f"brat keeps the text in {file.with_suffix('.txt').name}, which is not beside this.")
    text = whole_text(file.with_suffix(".txt"), reading.options.encoding)
    quoted = []
    for number, line in enumerate(text_lines(file, reading.options.encoding), 1):
        if line.startswith("T"):
            found = _BRAT_SPAN.fullmatch(line.rstrip())
            if not found:
                raise annotations.error("a span in brat reads: T1, a tab, type start end, a tab, its text.", number)
            offsets = list(map(int, re.findall("[0-9]+", found[2])))
            if len(offsets) > 2:
                reading.count("spans with gaps, read from their start to their end", number)
            quoted.append((number, Span(min(offsets), max(offsets), found[1]), found[3] if len(offsets) == 2 else None))

    def misfits(candidate: str) -> list[int]:
        return [
            number
            for number, (start, end, _), quote in quoted
            if end > len(candidate) or (quote is not None and candidate[start:end].split() != quote.split())
        ]

    record = Record(text, 1, [span for _, span, _ in quoted], counts_lines=True)
    if not misfits(text):
        return record
    if not misfits(unix := text.replace("\r\n", "\n")):  # the quotes show that line ends changed after labelling
        return replace(record, text=unix)
    raise annotations.error(
        "the text at this span's offsets is not what it quotes. Was the text edited?", misfits(unix)[0]
    )
