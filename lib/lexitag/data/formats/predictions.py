"""Column files whose last two columns are gold and predicted labels."""

from collections import Counter
from itertools import groupby

from lexitag.data.formats.columns import read_blocks
from lexitag.data.formats.files import Source, text_lines
from lexitag.data.formats.label_repair import labelled_parts, settle_labels
from lexitag.data.formats.label_spelling import holds_spans
from lexitag.data.formats.layers import holds_chunks, is_further_layer
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.text.labels import OUTSIDE, Scheme, convert
from lexitag.data.text.sentence import Sentence, judged_labels
from lexitag.errors import LexitagError

_BOUNDARY = "-X-"


def read_predictions(path: Source, encoding: str) -> tuple[list[list[str]], list[list[str]], Scheme]:
    """Read gold labels, predictions and scheme, with the usual repairs. As in conlleval, a -X- row ends a sentence."""
    reading = Reading(str(path), ReadOptions(encoding=encoding))
    layout, blocks = read_blocks(text_lines(path, encoding), reading.path, reading.options)
    groups = []
    for block in blocks:
        if longer := [
            line for line in block.lines if len(layout.split(block.raw[line - block.first_line])) > layout.width
        ]:
            raise LexitagError("this row has more columns than the others.", path, longer[0])
        runs = groupby(zip(block.rows, block.lines, strict=True), lambda row: row[0][0] == _BOUNDARY)
        groups += [list(rows) for is_boundary, rows in runs if not is_boundary]
    if not groups or layout.width < 2:
        raise LexitagError("each row needs a gold and a predicted label as its last two columns.", path)
    if layout.width > 3 and _ends_in_inner_layer([row for rows in groups for row, _ in rows]):
        advice = "Score nested entities with `lexitag evaluate`"
        raise LexitagError(
            f"the last column is a layer inside the one before it, and not a prediction of it. {advice}.", path
        )

    def column(place: int) -> list[Sentence]:
        return [
            Sentence([row[0] for row, _ in rows], [row[place] for row, _ in rows], (), [line for _, line in rows])
            for rows in groups
        ]

    gold, found = column(-2), column(-1)
    written = [list(sentence.labels) for sentence in gold + found]
    scheme = settle_labels(column(-2), Reading(reading.path, reading.options), None)
    if scheme is Scheme.PLAIN and any(label[:2] in ("B-", "I-") for each in found for label in each.labels):
        raise LexitagError("the last column holds span labels, and the one before it does not. Is gold missing?", path)
    settle_labels(gold + found, reading, scheme)
    settled = Scheme.PLAIN if scheme is Scheme.PLAIN else Scheme.IOB2
    if not reading.warnings and [convert(each, settled) for each in written] == [each.labels for each in gold + found]:
        return written[: len(gold)], written[len(gold) :], scheme
    reading.warn()
    for sentence, predicted in zip(gold, found, strict=True):
        labels = judged_labels(sentence, predicted.labels)
        sentence.columns = [labels]
        # An open token is scored only as part of an entity that is wrong on its other tokens.
        sentence.possible = {place: {} for place in sentence.open_tokens if labels[place] == OUTSIDE}
    parts = [part for sentence in gold for part in labelled_parts(sentence)]
    return (
        [convert(each.labels, scheme) for each in parts],
        [convert(each.columns[0], scheme) for each in parts],
        scheme,
    )


def _ends_in_inner_layer(rows: list[list[str]]) -> bool:
    """Whether gold entities are followed by several predicted layers, as `tag` writes them for a nested model."""
    *before, outer, last = zip(*rows, strict=True)
    has_gold = any(holds_spans(counts) and not holds_chunks(counts) for counts in map(Counter, before[1:]))
    return has_gold and is_further_layer(last, outer)
