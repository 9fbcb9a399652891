"""Shakti Standard Format."""

import re

from lexitag import limits
from lexitag.data.formats.reading import Reading
from lexitag.data.text.labels import Span, labels_of
from lexitag.data.text.nesting import outer_and_inner
from lexitag.data.text.sentence import Sentence

_NAMED_ENTITY = re.compile(r"""\b(?:ne|enamex_type)\s*=\s*['"]?([\w-]+)""", re.IGNORECASE)


def read_ssf(reading: Reading) -> list[Sentence]:
    """Read SSF, in which entities are the groups `((` ... `))` that have `ne=`.

    `<Story>` or `<document>` starts a document.
    """
    sentences = []
    document = 0
    tokens: list[str] = []
    lines: list[int] = []
    spans: list[Span] = []
    groups: list[tuple[int, str | None, int]] = []
    for number, line in enumerate([*reading.lines(), "</Sentence>"], 1):
        fields = line.split()
        if fields and fields[0].lower().startswith(("<sentence", "</sentence")):
            if unclosed := [opened for _, name, opened in groups if name]:
                raise reading.error("this name's group is never closed with )).", unclosed[0])
            if tokens:
                outer, inner = outer_and_inner(reversed(spans))  # an outer group is the last to close
                sentences.append(
                    Sentence(tokens, labels_of(outer, len(tokens)), (), lines, None, document, inner=inner)
                )
            tokens, lines, spans, groups = [], [], [], []
        elif not fields or fields[0].startswith("<"):
            document += line.lstrip().lower().startswith(("<story", "<document"))
        elif fields[0] == "))":
            if not groups:
                raise reading.error("this )) closes no group.", number)
            start, name, _ = groups.pop()
            if name and start < len(tokens):
                spans.append(Span(start, len(tokens), name))
        elif not re.fullmatch(r"[0-9.]+", fields[0]):
            raise reading.error("a row of Shakti Standard Format starts with its number, or is )).", number)
        elif len(fields) == 1:
            reading.count("rows without a token, left out", number)
        elif fields[1] == "((":
            if len(groups) == limits.NESTING:
                raise reading.error(f"groups are nested deeper than the limit of {limits.NESTING}.", number)
            named = _NAMED_ENTITY.search(line)
            groups.append((len(tokens), named[1] if named else None, number))
        else:
            tokens.append(fields[1])
            lines.append(number)
    return sentences
