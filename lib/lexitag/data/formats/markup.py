"""Spans marked in the text itself, as MUC's `<ENAMEX TYPE="PERSON">` or a bare `<author>`."""

import html
import re
from collections.abc import Sequence

from lexitag import limits
from lexitag.data.formats.reading import Reading
from lexitag.data.formats.spans import Record, sentences_of
from lexitag.data.text.labels import OUTSIDE, Span
from lexitag.data.text.sentence import Sentence

TAG = re.compile(r"<(/?)([^\W\d][\w.:-]{0,99})(\s[^<>]{0,2000})?>")
_TYPE = re.compile(r"""\btype\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s"']+))""", re.IGNORECASE)
_MUC_TAGS = ("enamex", "timex", "numex")
_STORY_TAGS = ("text", "txt", "headline", "hl")
_HTML_TAG = re.compile(r"[abipu]|body|div|em|font|h[1-6]|head|html|li|script|span|strong|table|t[dhr]|[ou]l")
_DECLARATION = re.compile(r"<\?xml[^<>]*>|<!DOCTYPE[^<>]*>", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"\t[0-9]+[ \t]*$", re.MULTILINE)
_CHARACTER_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)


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
            document += name == "doc" and not tag[1]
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
            typed = _TYPE.search(tag[3] or "")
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
