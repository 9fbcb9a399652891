"""Tokens with their tags attached, as in `Ada/PER flew/O` or `Ada_NNP flew_VBD`."""

from itertools import groupby

from lexitag.data.formats.reading import Reading
from lexitag.data.text.sentence import Sentence

_SEPARATORS = "/_|"
_MOST = 0.8


def tag_separator(text: str) -> str | None:
    """The mark that stands between a token and a tag in most of this text's words, if there is one."""
    words = text.split()
    return next((mark for mark in _SEPARATORS if _share_with(words, mark, 1) > _MOST), None)


def read_slashes(reading: Reading) -> list[Sentence]:
    """Read a sentence a line, or a token a line. Values between a token and its last tag are further columns."""
    sample = reading.text[:50_000]
    mark = tag_separator(sample) or _SEPARATORS[0]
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
