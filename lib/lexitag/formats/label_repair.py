"""From labels as they were typed to IOB2 or plain tags, with a warning for each guess."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from lexitag import limits
from lexitag.formats.reading import Reading
from lexitag.text.labels import OUTSIDE, Scheme, convert, detect_scheme, join_label, split_label
from lexitag.text.sentence import Sentence

_LOOSE_PREFIX = re.compile(r"([BIESLUbieslu])[-_–](.*)")


def settle_labels(sentences: list[Sentence], reading: Reading, like: Scheme | None) -> Scheme:
    """Rewrites the sentences' labels. With `like`, they are spans or plain tags as those of that scheme are."""
    counts = Counter(label for sentence in sentences for label in sentence.labels)

    def first_line(label: str) -> int:
        return next(s.lines[list(s.labels).index(label)] for s in sentences if label in s.labels)

    if len(counts) > limits.LABELS:
        raise reading.error(
            f"this file has {len(counts):,} different labels, and the limit is {limits.LABELS:,}. "
            "If that column holds words, name the right one with --label-column."
        )
    label_map = reading.options.label_map
    written = {label: unicodedata.normalize("NFC", label_map.get(label, label)) for label in counts}
    for label, text in written.items():
        if not text.strip() or not text.isprintable():
            raise reading.error(f"the label {label!r} is empty or holds an invisible character.", first_line(label))
    tidied = _tidied(written, counts)
    scheme = detect_scheme([[tidied[label] for label in sentence.labels] for sentence in sentences])
    if like is not None and (like is Scheme.PLAIN) != (scheme is Scheme.PLAIN):
        scheme = Scheme.PLAIN if like is Scheme.PLAIN else Scheme.IO
    if scheme is Scheme.PLAIN:
        for sentence in sentences:
            sentence.labels = [written[label] for label in sentence.labels]
        return scheme
    for label, text in tidied.items():
        if (loose := _LOOSE_PREFIX.fullmatch(text)) and not loose[2]:
            raise reading.error(f"the label {label} has no type after its prefix.", first_line(label))
        if text != written[label]:
            reading.count(f"likely typo {label}, read as {text}", first_line(label), counts[label])
        elif scheme is not Scheme.IO and text != OUTSIDE and not split_label(text)[0]:
            reading.count(f"label {label} without a prefix, each run read as a span", first_line(label), counts[label])
    for sentence in sentences:
        labels = convert([tidied[label] for label in sentence.labels], Scheme.IOB2)
        sentence.labels = [_mapped(label, label_map) for label in labels] if label_map else labels
    return scheme


def _tidied(written: Mapping[str, str], counts: Counter[str]) -> dict[str, str]:
    """Each label as a span label: `o` and `0` are `O`, and a type has its commonest letter case."""
    parts = {}
    spellings: Counter[str] = Counter()
    for label, text in written.items():
        loose = _LOOSE_PREFIX.fullmatch(text)
        if loose and loose[2]:
            parts[label] = loose[1].upper(), loose[2]
        else:
            parts[label] = "", OUTSIDE if text in ("o", "0") else text
        spellings[parts[label][1]] += counts[label]
    commonest = {name.casefold(): name for name, _ in reversed(spellings.most_common())}
    return {
        label: join_label(prefix, commonest[name.casefold()]) if prefix else commonest[name.casefold()]
        for label, (prefix, name) in parts.items()
    }


def _mapped(label: str, label_map: Mapping[str, str]) -> str:
    prefix, name = split_label(label)
    name = label_map.get(name, name)
    return OUTSIDE if name == OUTSIDE or not prefix else join_label(prefix, name)
