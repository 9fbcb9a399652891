"""CoNLL-U."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from lexitag.data.formats.column_choice import column_number
from lexitag.data.formats.label_spelling import UNLABELLED, holds_spans
from lexitag.data.formats.reading import Reading
from lexitag.data.text.labels import OUTSIDE, join_label, split_label
from lexitag.data.text.sentence import Sentence

_FIELDS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


@dataclass
class _Tree:
    """A sentence's rows, each a dict of its fields."""

    text: str | None
    document: int
    words: list[dict[str, Any]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    multiword: list[tuple[int, int, dict[str, Any]]] = field(default_factory=list)
    """The multiword tokens, each as the position of its first word, its number of words and its row."""


def read_conllu(reading: Reading) -> list[Sentence]:
    """Read the syntactic words of a CoNLL-U file, without the rows of multiword tokens and empty nodes.

    The label is the universal part of speech, unless another field or a key of MISC is named.
    """
    trees = list(_trees(reading))
    token = _FIELDS[column_number(reading.options.token_column or "form", _FIELDS, len(_FIELDS), reading.path)]
    label = _label_source(trees, reading) if trees else ""
    reading.choices["tokens"] = f"field {token}"
    return [
        Sentence(
            [str(word[token]) for word in tree.words], _labels(tree, label), (), tree.lines, tree.text, tree.document
        )
        for tree in trees
    ]


def _trees(reading: Reading) -> Iterator[_Tree]:
    import conllu
    from conllu.exceptions import ParseException

    as_written = dict.fromkeys(_FIELDS[1:], lambda row, place: row[place])
    document = 0
    for filled, group in groupby(enumerate(reading.lines(), 1), lambda entry: bool(entry[1].strip())):
        if not filled:
            continue
        block = [(number, line.strip()) for number, line in group]
        numbered = [(number, line) for number, line in block if line[0] != "#"]
        try:
            rows = conllu.parse_token_and_metadata("\n".join(line for _, line in block), field_parsers=as_written)
        except (ParseException, ValueError) as error:
            raise reading.error(f"this sentence is not CoNLL-U: {error}", block[0][0]) from error
        document += any(line[0] == "#" and line[1:].lstrip().startswith("newdoc") for _, line in block)
        tree = _Tree(rows.metadata.get("text"), document)
        for (number, line), row in zip(numbered, rows, strict=False):
            if (width := max(len(row), line.count("\t") + 1)) != len(_FIELDS):
                raise reading.error(f"this row has {width} columns, and CoNLL-U has 10, between tabs.", number)
            row |= _misc(row["misc"])
            if isinstance(row["id"], int):
                tree.words.append(row)
                tree.lines.append(number)
            elif row["id"] and row["id"][1] == "-":
                tree.multiword.append((len(tree.words), row["id"][2] - row["id"][0] + 1, row))
        if tree.words:
            yield tree


def _misc(text: str) -> dict[str, str]:
    """Parse a MISC field into keys of the form `misc:key`, in lower case. A value without a key gets `misc:`."""
    items = (item.rpartition("=") for item in text.split("|") if item != "_")
    return {f"misc:{key.casefold()}": value for key, _, value in items}


def _label_source(trees: list[_Tree], reading: Reading) -> str:
    rows = [row for tree in trees for row in [*tree.words, *(row for _, _, row in tree.multiword)]]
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


def _labels(tree: _Tree, source: str) -> list[str]:
    """Return a sentence's labels. A multiword token's label is spread over its words, if they have none."""
    missing = OUTSIDE if source.startswith("misc:") else "_"
    labels = [str(word.get(source, missing)) for word in tree.words]
    for first, count, row in tree.multiword:
        own, label = labels[first : first + count], row.get(source, missing)
        if label != missing and own and set(own) == {missing}:
            labels[first : first + count] = _spread_label(label, len(own))
    return [UNLABELLED if label == "_" and source == "upos" else label for label in labels]


def _spread_label(label: str, count: int) -> list[str]:
    """One token's label as the labels of its parts."""
    prefix, name = split_label(label)
    if not prefix or count == 1:
        return [label] * count
    first = "B" if prefix in "BSU" else "I"
    last = {"S": "E", "E": "E", "U": "L", "L": "L"}.get(prefix, "I")
    return [join_label(each, name) for each in (first, *"I" * (count - 2), last)]
