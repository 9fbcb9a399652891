"""CoNLL-U."""

import re
from collections import Counter

from lexitag.data.formats.column_choice import column_number
from lexitag.data.formats.columns import TableLayout, blocks_of, filled_blocks
from lexitag.data.formats.label_spelling import UNLABELLED, holds_spans
from lexitag.data.formats.reading import Reading
from lexitag.data.text.labels import OUTSIDE, join_label, split_label
from lexitag.data.text.sentence import Sentence

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ID = re.compile(r"(?P<first>[0-9]{1,5})(?:-(?P<last>[0-9]{1,5})|(?P<empty>\.[0-9]+))?")


def read_conllu(reading: Reading) -> list[Sentence]:
    """Read the syntactic words of a CoNLL-U file, without the rows of multiword tokens and empty nodes.

    The label is the universal part of speech, unless another field or a key of MISC is named.
    """
    token = column_number(reading.options.token_column or "form", _FIELDS, len(_FIELDS), reading.path)
    layout = TableLayout("\t" in reading.text, len(_FIELDS), header=_FIELDS, token=token)
    rows = ((number, line, layout.split(line)) for number, line in enumerate(reading.lines(), 1))
    blocks = list(filled_blocks(blocks_of(rows, layout, reading.path), reading))
    trees = [[dict(zip(_FIELDS, row, strict=True)) | _misc(row[-1]) for row in block.rows] for block in blocks]
    source = _label_source([row for tree in trees for row in tree], reading) if trees else ""
    reading.choices["tokens"] = f"field {_FIELDS[token]}"
    missing = OUTSIDE if source.startswith("misc:") else "_"
    sentences = []
    for block, tree in zip(blocks, trees, strict=True):
        words = []
        spread: list[str] = []  # a multiword token's label, for those of its words that have none
        for line, row in zip(block.lines, tree, strict=True):
            label = row.get(source, missing)
            if not (number := _ID.fullmatch(row["id"])):
                raise reading.error("a row of CoNLL-U starts with its number, such as 1, 1-2 or 1.1.", line)
            if number["last"]:
                spread = _spread_label(label, int(number["last"]) - int(number["first"]) + 1)
            elif not number["empty"]:
                shared = spread.pop(0) if spread else missing
                label = shared if label == missing else label
                words.append((row[_FIELDS[token]], UNLABELLED if label == "_" and source == "upos" else label, line))
        if words:
            tokens, labels, lines = map(list, zip(*words, strict=True))
            sentences.append(Sentence(tokens, labels, (), lines, block.text, block.document))
    return sentences


def _misc(text: str) -> dict[str, str]:
    """Parse a MISC field into keys of the form `misc:key`, in lower case. A value without a key gets `misc:`."""
    items = (item.rpartition("=") for item in text.split("|") if item != "_")
    return {f"misc:{key.casefold()}": value for key, _, value in items}


def _label_source(rows: list[dict[str, str]], reading: Reading) -> str:
    """Choose the field, or the key of MISC, that holds the labels."""
    keys = sorted({name for row in rows for name in row if name.startswith("misc:")})
    spans = [
        name
        for name in ["xpos", "feats", "deprel", "deps", *keys]
        if holds_spans(Counter(row[name] for row in rows if row.get(name, "_") != "_"))
    ]
    in_misc = [name for name in spans if name in keys]
    if (choice := reading.options.label_column) is not None:
        reading.choices["labels"] = f"{choice}, as given"
        if choice.casefold() not in _FIELDS and f"misc:{choice.casefold()}" in keys:
            return f"misc:{choice.casefold()}"
        name = _FIELDS[column_number(choice, _FIELDS, len(_FIELDS), reading.path)]
        return in_misc[0] if name == "misc" and len(in_misc) == 1 else name
    flags = [name.removeprefix("misc:") or "misc" for name in spans]
    if all(row["upos"] == "_" for row in rows):
        if len(spans) != 1:
            raise reading.error("the field upos is empty. Name the labels' field, or key in MISC, with --label-column.")
        reading.choices["labels"] = f"{flags[0]}, since it holds spans and upos is empty"
        return spans[0]
    reading.choices["labels"] = "field upos, the default"
    for name, flag in zip(spans, flags, strict=True):
        where = "MISC" if name in keys else name.upper()
        reading.notes.append(f"the labels are parts of speech, but {where} has names: --label-column {flag} reads them")
    return "upos"


def _spread_label(label: str, count: int) -> list[str]:
    """Turn a multiword token's label into a label for each of its words."""
    prefix, name = split_label(label)
    if not prefix or count < 2:
        return [label] * count
    first = "B" if prefix in "BSU" else "I"
    last = {"S": "E", "E": "E", "U": "L", "L": "L"}.get(prefix, "I")
    return [join_label(each, name) for each in (first, *"I" * (count - 2), last)]
