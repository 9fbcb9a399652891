"""Column files whose last two columns are gold and predicted labels."""

from itertools import groupby

from lexitag.errors import LexitagError
from lexitag.formats.columns import read_blocks
from lexitag.formats.files import Source, text_lines
from lexitag.formats.label_repair import settle_labels
from lexitag.formats.reading import Reading, ReadOptions
from lexitag.text.labels import Scheme, convert
from lexitag.text.sentence import Sentence

_BOUNDARY = "-X-"


def read_predictions(path: Source, encoding: str) -> tuple[list[list[str]], list[list[str]], Scheme]:
    """Labels are mended as any labelled file's are. As in conlleval, a row that starts with -X- ends a sentence."""
    reading = Reading(str(path), ReadOptions(encoding=encoding))
    layout, blocks = read_blocks(text_lines(path, encoding), reading.path, reading.options)
    groups = [
        list(rows)
        for block in blocks
        for is_boundary, rows in groupby(zip(block.rows, block.lines, strict=True), lambda row: row[0][0] == _BOUNDARY)
        if not is_boundary
    ]
    if not groups or layout.width < 2:
        raise LexitagError("each row needs a gold and a predicted label as its last two columns.", path)
    gold, found = (
        [Sentence((), [row[place] for row, _ in rows], (), [line for _, line in rows]) for rows in groups]
        for place in (-2, -1)
    )
    written = [[list(sentence.labels) for sentence in side] for side in (gold, found)]
    scheme = settle_labels(gold, reading, None)
    if scheme is Scheme.PLAIN and any(label[:2] in ("B-", "I-") for labels in written[1] for label in labels):
        raise LexitagError("the last column holds span labels, and the one before it does not. Is gold missing?", path)
    settle_labels(gold + found, reading, scheme)
    if not reading.warnings:
        return written[0], written[1], scheme
    reading.warn()
    return [convert(each.labels, scheme) for each in gold], [convert(each.labels, scheme) for each in found], scheme
