"""Whether what a reader took for labels looks like labels."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from lexitag import limits
from lexitag.data.formats.label_spelling import LIKE_O, MISSING, UNLABELLED, holds_spans, label_parts
from lexitag.data.formats.reading import Reading
from lexitag.data.text.labels import OUTSIDE, Scheme, split_label
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError

_STRAY_WORD = re.compile(r"[^\W\d_]{3}[.!?]$|</?\w+>|\][({]|^\W/\w+$")
"""The last word of a sentence, a piece of markup, or a mark with its tag attached."""
_FEWEST_TO_JUDGE = 5
_FEWEST_TO_EXPECT_REPEATS = 60


def other_content(tokens: Sequence[str], values: Sequence[str]) -> str | None:
    """What a column seems to hold if not labels, such as "free text". None if it may hold labels."""
    counts = Counter(values)
    if 2 * sum(count == 1 and bool(_STRAY_WORD.search(value)) for value, count in counts.items()) > len(values):
        return "words of running text, or markup"
    if len(values) < _FEWEST_TO_JUDGE or counts.keys() <= {*LIKE_O} or holds_spans(counts):
        return None
    if len(counts) == 1:
        return f"only the value {values[0]!r}"
    words = [(token, value) for token, value in zip(tokens, values, strict=True) if token.isalpha() and len(token) > 3]
    alike = sum(token[:4].casefold() == value[:4].casefold() for token, value in words)
    if alike >= 3 and alike > 0.6 * len(words):
        return "the words again, or their lemmas"
    if all(value.isdecimal() and len(value) < 10 for value in counts):
        steps = [int(after) - int(before) for before, after in pairwise(values) if after != before]
        if len(steps) > 2 and sum(step > 0 for step in steps) > 0.9 * len(steps):
            return "numbers that count up"
    once = sum(count == 1 for count in counts.values())
    phrases = sum(value.count(" ") > 2 for value in counts)
    is_varied = 2 * once > len(values) >= _FEWEST_TO_EXPECT_REPEATS
    return "free text" if is_varied or (2 * phrases > len(counts) and 2 * once > len(counts)) else None


def check_written_labels(sentences: Sequence[Sentence], reading: Reading, like: Scheme | None) -> None:
    """Raise if the labels, as written, do not look like labels, or if it is unclear which one means outside."""
    label_map = reading.options.label_map
    labels = [label_map.get(label, label) for sentence in sentences for label in sentence.labels]
    counts = Counter(labels)
    del counts[UNLABELLED]
    tokens = [token for sentence in sentences for token in sentence.tokens]
    if reading.options.token_column is None and 2 * sum(token.count(" ") > 2 for token in tokens[:1000]) > len(
        tokens[:1000]
    ):
        raise reading.error(
            f"what was taken for tokens ({reading.choices.get('tokens', 'by default')}) holds whole texts, and each "
            "token needs its own label. Name the tokens' column with --token-column, even if it is this one.",
            sentences[0].lines[0],
        )
    if not 0 < len(counts) <= limits.LABELS or like is Scheme.PLAIN:
        return
    if reading.options.label_column is None:
        content = other_content(tokens, labels)
        if content:
            raise reading.error(
                f"what was taken for labels ({reading.choices.get('labels', 'by default')}) holds {content}. "
                "Name the labels' column with --label-column, even if it is this one.",
                sentences[0].lines[0],
            )
    parts = label_parts(counts)
    (commonest, count), *_ = counts.most_common(1)
    marked = sum(counts[label] for label, (prefix, name) in parts.items() if prefix in ("B", "I") and name)
    others = sum(counts[label] for label, (prefix, name) in parts.items() if not prefix and name != OUTSIDE) - count
    is_bare = not parts[commonest][0] and parts[commonest][1] not in (OUTSIDE, MISSING, "")
    if is_bare and 2 * count > counts.total() and marked > others:
        raise reading.error(
            f"the label {commonest} has no prefix and covers most tokens, beside B- and I- labels. "
            f"If it means outside, give --map {commonest}=O; if it is a type, --map {commonest}=I-{commonest}.",
            next((each.lines[list(each.labels).index(commonest)] for each in sentences if commonest in each.labels), 1),
        )


def check_has_entities(data: Dataset) -> None:
    """Refuse training data from which there is nothing to learn."""
    if data.sentences and all(label == OUTSIDE for labels in data.labels for label in labels):
        raise LexitagError(
            "every token here is outside, so there is nothing to learn. If the labels are in another column or field, "
            "name it with --label-column.",
            data.source,
        )


def label_warnings(sentences: Sequence[Sentence], scheme: Scheme) -> list[str]:
    """Return warnings about repaired labels that look odd, though they may be intended."""
    counts = Counter(label for sentence in sentences for label in sentence.labels)
    names = {label if scheme is Scheme.PLAIN else split_label(label)[1] for label in counts} - {OUTSIDE}
    if counts.keys() == {OUTSIDE}:
        return ["no token is in an entity. If the labels are in another column or field, name it with --label-column"]
    if all(name.isdecimal() for name in names):
        return ["the labels are numbers. If they stand for others, name them: --map 1=B-PER --map 2=I-PER, and so on"]
    (commonest, count), *_ = counts.most_common(1)
    if scheme is Scheme.PLAIN and len(counts) > 1 and count > 0.7 * counts.total():
        return [
            f"the tag {commonest} covers {count / counts.total():.0%} of tokens. If it means outside, --map it to O"
        ]
    return []
