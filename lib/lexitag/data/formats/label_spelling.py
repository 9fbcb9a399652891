"""The ways in which corpora spell span labels: prefixes, suffixes, and other words for outside."""

import re
from collections import Counter

from lexitag import limits
from lexitag.data.text.labels import OUTSIDE

UNLABELLED = "\0"
"""A reader's label for a token that nobody labelled. `settle_labels` leaves such tokens open."""
MISSING = "-"
"""spaCy's label for a token that nobody labelled."""
LIKE_O = ("O", "o", "0", "О", "Ο")
"""Labels that look like O: the letter in either case, zero, and the Cyrillic and Greek capitals."""
_WORDS_FOR_OUTSIDE = frozenset(["_", "*", "other", "others", "out", "outside", "none", "null", "nan", "na", "n/a"])
_PREFIXED = re.compile(r"([BIMESLUW])[-_–](.*)", re.IGNORECASE | re.ASCII)
_SUFFIXED = re.compile(r"(.+)[-_–]([BIMESLUW])", re.IGNORECASE | re.ASCII)


def is_span_label(label: str) -> bool:
    """Whether a label is `O`, or a prefix and a type such as `B-PER`."""
    return label == OUTSIDE or bool(_PREFIXED.fullmatch(label))


def stack_of(label: str) -> list[str]:
    """The parts of stacked labels, such as `B-ORG|B-LOC`. Any other label is its only part."""
    stacked = label.split("|")
    return stacked if all(map(is_span_label, stacked)) else [label]


def label_parts(counts: Counter[str]) -> dict[str, tuple[str, str]]:
    """Map each label of a column to its prefix and type. Any spelling of outside maps to `("", "O")`."""
    parts = _affixes(counts)
    types = {name.casefold() for prefix, name in parts.values() if prefix}
    # In PICO corpora every type is a letter, and the O of `B-O` is Outcome.
    is_o_a_type = len(types) > 2 and all(len(name) == 1 for name in types)
    outside = [label for label, (prefix, name) in parts.items() if name in LIKE_O and not (prefix and is_o_a_type)]
    outside += _other_outside(counts, parts, types)
    return parts | dict.fromkeys(outside, ("", OUTSIDE))


def holds_spans(counts: Counter[str]) -> bool:
    """Whether a column with these counts of its values marks at least one span."""
    if len(counts) > limits.LABELS:
        return False
    parts = label_parts(counts)
    marked = sum(counts[label] for label, (prefix, name) in parts.items() if prefix and name)
    marked += (counts["B"] + counts["I"] + counts["E"] + counts["S"]) * ("B" in counts and "I" in counts)
    outside = sum(counts[label] for label, part in parts.items() if part == ("", OUTSIDE) or label == MISSING)
    total = counts.total()
    return (marked > 0 and marked + outside >= 0.9 * total) or total / 2 <= counts[OUTSIDE] <= outside < total


def _affixes(counts: Counter[str]) -> dict[str, tuple[str, str]]:
    """Split each label into its letter and its type, whether the column writes the letter first or last."""
    prefixed = {label: (found[1].upper(), found[2]) for label in counts if (found := _PREFIXED.fullmatch(label))}
    rest = Counter({label: count for label, count in counts.items() if label not in prefixed and label not in LIKE_O})
    suffixed = {label: (found[2].upper(), found[1]) for label in rest if (found := _SUFFIXED.fullmatch(label))}
    bare = sorted(count for label, count in rest.items() if label not in suffixed)[:-1]  # the commonest may be outside
    if any(prefix in "BI" for prefix, _ in suffixed.values()) and sum(map(rest.__getitem__, suffixed)) > 4 * sum(bare):
        prefixed |= suffixed
    if {"B", "E"} <= rest.keys() <= {*"BMES"}:  # word segmentation
        return {label: ("" if label in LIKE_O else label, label * (label in LIKE_O)) for label in counts}
    if not any(prefix == "E" for prefix, _ in prefixed.values()):
        prefixed = {label: part for label, part in prefixed.items() if part[0] not in "MW"}
    whole = {label: ("S", name) for label, (prefix, name) in prefixed.items() if prefix == "W"}
    return {label: ("", label) for label in counts} | prefixed | whole


def _other_outside(counts: Counter[str], parts: dict[str, tuple[str, str]], types: set[str]) -> list[str]:
    """The labels that stand for outside without looking like an O."""
    bare = Counter({label: counts[label] for label, (prefix, _) in parts.items() if not prefix and label not in LIKE_O})
    marked = sum(counts[label] for label, (prefix, _) in parts.items() if prefix)
    if not counts.keys().isdisjoint(LIKE_O):
        words = [label for label in bare if label.casefold() in _WORDS_FOR_OUTSIDE - types]
        return words if marked > bare.total() - sum(map(bare.__getitem__, words)) else []
    words = [label for label, (_, name) in parts.items() if name.casefold() in _WORDS_FOR_OUTSIDE | {MISSING, ""}]
    words = [label for label in words if parts[label][1] or not label]
    if 2 * sum(map(counts.__getitem__, words)) > counts.total():
        return words
    words = [label for label in words if label in bare] or [
        label for label, _ in bare.most_common(1) if label.casefold() not in types and len(types) and label not in "BI"
    ]
    return words if marked > 4 * (bare.total() - sum(map(bare.__getitem__, words))) else []
