"""Labels written into the text itself: in tags, in square brackets, or after each token."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from lexitag import limits
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import ANY_TYPE, Record, sentences_of
from lexitag.data.text.labels import OUTSIDE, Span
from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import locate

TAG = re.compile(r"<(/?)([^\W\d][\w.:-]{0,99})(\s[^<>]{0,2000})?>")
_TYPE_ATTRIBUTE = re.compile(r"""\btype\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s"']+))""", re.IGNORECASE)
_MUC_TAGS = ("enamex", "timex", "numex", "phi")  # the last is from i2b2's files of 2006
_STORY_TAGS = ("text", "txt", "headline", "hl")
_HTML_TAG = re.compile(r"[abipu]|body|div|em|font|h[1-6]|head|html|li|script|span|strong|table|t[dhr]|[ou]l")
_DECLARATION = re.compile(r"<\?xml[^<>]*>|<!DOCTYPE[^<>]*>", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"\t[0-9]+[ \t]*$", re.MULTILINE)
_CHARACTER_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)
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


def read_inline(reading: Reading) -> list[Sentence]:
    """Read a record from each line or, in SGML stories, from each paragraph of a `<TEXT>` or `<HEADLINE>`.

    `<DOC>` starts a document.
    """
    source = _DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(reading.lines()))
    if 2 * len(_LINE_NUMBER.findall(source)) > len(re.findall(r"(?m)^.*\S", source)):
        source = _LINE_NUMBER.sub("", source)
        reading.notes.append("the number that ends each line was left out")
    names = {tag[2].lower() for tag in TAG.finditer(source)}
    is_muc = not names.isdisjoint(_MUC_TAGS)
    has_stories = is_muc and not names.isdisjoint(_STORY_TAGS)
    record_end = re.compile(r"(\n(?=\s))" if has_stories else r"(\n)")
    records = [Record("", 1, counts_lines=True)]
    opened: list[tuple[str, str, int, int, int]] = []
    line, position, in_story = 1, 0, not has_stories
    document = 0
    for tag in [*TAG.finditer(source), None]:
        between = source[position : tag.start() if tag else None]
        for piece in [between] if opened else record_end.split(between):
            line += piece.count("\n")
            if not opened and piece == "\n" and (not has_stories or piece != between):
                records.append(Record("", line, counts_lines=True, document=document))
            elif in_story:
                records[-1].text += _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0].lower()), piece)
                if len(records[-1].text) > limits.LINE_CHARACTERS:
                    raise reading.error(
                        f"this record is over the limit of {limits.LINE_CHARACTERS:,} characters.", line
                    )
        if tag is None:
            break
        position, name, record = tag.end(), tag[2].lower(), records[-1]
        if name == "doc" or (is_muc and name not in _MUC_TAGS):
            in_story = not tag[1] if name in _STORY_TAGS else in_story
            document += name in ("doc", "record") and not tag[1]
            records += [Record("", line, counts_lines=True, document=document)] * (not opened)
        elif tag[1]:
            if not opened or opened[-1][0] != name:
                expected = f"<{opened[-1][0]}> of line {opened[-1][3]} is still open" if opened else "nothing is open"
                raise reading.error(f"here is {tag[0]}, but {expected}.", line)
            _, label, start, _, place = opened.pop()
            record.spans[place:place] = [Span(start, len(record.text), label)] * in_story  # before those inside it
        elif not tag[0].endswith("/>"):
            if len(opened) == limits.NESTING:
                raise reading.error(f"tags are nested deeper than the limit of {limits.NESTING}.", line)
            typed = _TYPE_ATTRIBUTE.search(tag[3] or "")
            label = html.unescape(next(filter(None, typed.groups()))) if typed else tag[2]
            opened.append((name, label, len(record.text), line, len(record.spans)))
        line += tag[0].count("\n")
    if opened:
        raise reading.error(f"<{opened[-1][0]}> is never closed. Write a literal < as &lt;.", opened[-1][3])
    for record in records:
        record.spans = [span for span in record.spans if reading.options.label_map.get(span.label) != OUTSIDE]
    if not is_muc:
        _check_types(records, reading)
    return sentences_of(records, reading)


def _check_types(records: Sequence[Record], reading: Reading) -> None:
    """Refuse tags that lay a document out, or wrap all its other tags, unless the label map names them."""
    marked = [record for record in records if record.spans]
    for record in marked:
        for _, _, name in record.spans:
            if _HTML_TAG.fullmatch(name) and name not in reading.options.label_map:
                raise _not_a_type(name, "is a tag of HTML", record.line, reading)
    wrappers = [
        record.spans[0].label
        for record in marked
        if record.text[record.spans[0].start : record.spans[0].end].strip() == record.text.strip()
    ]
    is_wrapper = (
        len(wrappers) == len(marked) and len(set(wrappers)) == 1 and wrappers[0] not in reading.options.label_map
    )
    if is_wrapper and any(len(record.spans) > 1 or "\n" in record.text for record in marked):
        raise _not_a_type(wrappers[0], "wraps whole texts", marked[0].line, reading)


def _not_a_type(name: str, reason: str, line: int, reading: Reading) -> Exception:
    return reading.error(
        f"<{name}> {reason}, so it seems to mark no entity. To ignore it, give --map {name}=O; "
        f"if it is a type, --map {name}={name}.",
        line,
    )


def bracket_form(text: str) -> re.Pattern[str]:
    """Return the pattern of the bracket notation, such as `[Ada](PER)`, that this text uses most."""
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
