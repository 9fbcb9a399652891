"""CoNLL-U and Shakti Standard Format."""

import re
from itertools import groupby

from lexitag import limits
from lexitag.formats.columns import column_number
from lexitag.formats.reading import Reading
from lexitag.text.labels import Span, labels_of
from lexitag.text.sentence import Sentence

_CONLLU_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_NAMED_ENTITY = re.compile(r"""\b(?:ne|enamex_type)\s*=\s*['"]?([\w-]+)""", re.IGNORECASE)


def read_conllu(reading: Reading) -> list[Sentence]:
    """Syntactic words, without multiword and empty rows. The label is the universal part of speech unless named."""
    import conllu
    from conllu.exceptions import ParseException

    token_place, label_place = (
        column_number(choice, _CONLLU_FIELDS, len(_CONLLU_FIELDS), reading.path)
        for choice in (reading.options.token_column or "form", reading.options.label_column or "upos")
    )
    as_written = dict.fromkeys(_CONLLU_FIELDS[1:], lambda row, place: row[place])
    sentences: list[Sentence] = []
    document = 0
    for filled, group in groupby(enumerate(reading.lines(), 1), lambda entry: bool(entry[1].strip())):
        if not filled:
            continue
        block = [(number, line.strip()) for number, line in group]
        numbers = [number for number, line in block if line[0] != "#"]
        try:
            rows = conllu.parse_token_and_metadata("\n".join(line for _, line in block), field_parsers=as_written)
        except (ParseException, ValueError) as error:
            raise reading.error(f"this sentence is not CoNLL-U: {error}", block[0][0]) from error
        document += any(key.startswith("newdoc") for key in rows.metadata)
        words = []
        for number, row in zip(numbers, rows, strict=False):
            if len(row) != len(_CONLLU_FIELDS):
                raise reading.error(f"this row has {len(row)} columns, and CoNLL-U has 10, between tabs.", number)
            if isinstance(row["id"], int):
                words.append((number, str(row[_CONLLU_FIELDS[token_place]]), str(row[_CONLLU_FIELDS[label_place]])))
        if words:
            lines, tokens, labels = zip(*words, strict=True)
            sentences.append(Sentence(tokens, labels, (), lines, rows.metadata.get("text"), document))
    return sentences


def read_ssf(reading: Reading) -> list[Sentence]:
    """Names are the groups `((` ... `))` that carry `ne=`. Of nested ones, the outer is kept."""
    sentences = []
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
                sentences.append(Sentence(tokens, labels_of(spans, len(tokens)), (), lines))
            tokens, lines, spans, groups = [], [], [], []
        elif not fields or fields[0].startswith("<"):
            continue
        elif fields[0] == "))":
            if not groups:
                raise reading.error("this )) closes no group.", number)
            start, name, opened = groups.pop()
            if name and any(outer for _, outer, _ in groups):
                reading.count("spans inside another, left out", opened)
            elif name and start < len(tokens):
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
