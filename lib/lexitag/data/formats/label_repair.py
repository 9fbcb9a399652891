"""Converts labels as they were typed to IOB2 or plain tags, with a warning for each guess."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from lexitag import limits
from lexitag.data.formats.label_spelling import LIKE_O, MISSING, UNLABELLED, label_parts, stack_of
from lexitag.data.formats.layers import stacked_spans
from lexitag.data.formats.reading import CROSSING_SPANS, Reading
from lexitag.data.text.labels import (
    OUTSIDE,
    Scheme,
    convert,
    detect_scheme,
    join_label,
    labels_of,
    spans_of,
    split_label,
)
from lexitag.data.text.nesting import outer_and_inner, within
from lexitag.data.text.sentence import Sentence

_SIGNS = {
    Scheme.IOB1: "most spans open with I",
    Scheme.IOB2: "spans open with B",
    Scheme.BIOES: "spans close with E or S",
    Scheme.BMES: "spans have M in the middle, and close with E or S",
    Scheme.BILOU: "spans close with L or U",
    Scheme.IO: "types have no prefix, and many tokens are outside",
    Scheme.PLAIN: "labels have no prefix, and few tokens or none are outside",
}


def settle_labels(sentences: list[Sentence], reading: Reading, like: Scheme | None) -> Scheme:
    """Rewrite the sentences' labels as IOB2 or plain tags, in place, and return the file's scheme.

    A token without a label is left open, and a sentence with no labelled token is taken out of the list.
    With `like`, labels are spans or plain tags as those of that scheme are.
    """
    counts = Counter(label for sentence in sentences for label in sentence.labels)
    del counts[UNLABELLED]
    if len(counts) > limits.LABELS:
        raise reading.error(
            f"this file has {len(counts):,} different labels, and the limit is {limits.LABELS:,}. "
            "If that column holds words, name the right one with --label-column."
        )
    label_map = reading.options.label_map
    written = {label: unicodedata.normalize("NFC", label_map.get(label, label)) for label in counts}
    tidied = _tidy_labels(written, counts)
    telling = {label: text for label, text in tidied.items() if text != MISSING or OUTSIDE not in tidied.values()}
    scheme = detect_scheme([[telling.get(label, OUTSIDE) for label in sentence.labels] for sentence in sentences])
    reading.choices.setdefault("scheme", f"{scheme.value}, since {_SIGNS[scheme]}")
    if like is not None and (like is Scheme.PLAIN) != (scheme is Scheme.PLAIN):
        scheme = Scheme.PLAIN if like is Scheme.PLAIN else Scheme.IO
    final = written if scheme is Scheme.PLAIN else tidied
    for label, text in final.items():
        if not text.strip() or not text.isprintable():
            fault = (
                f"the label {label!r} is empty or holds an invisible character." if label else "this row has no label."
            )
            raise reading.error(fault, _first_line(sentences, label))
    if scheme is not Scheme.PLAIN:
        _report_repairs(sentences, counts, written, tidied, scheme, reading)
        final = {label: UNLABELLED if text == MISSING else text for label, text in tidied.items()}
    stacked = {label: stack for label, text in written.items() if len(stack := stack_of(text)) > 1}
    types = {split_label(text)[1].casefold(): split_label(text)[1] for text in tidied.values()}
    for sentence in sentences:
        labels = [final.get(label, label) for label in sentence.labels]
        if scheme is Scheme.PLAIN:
            sentence.inner = ()
        elif sentence.inner or label_map or (stacked and not stacked.keys().isdisjoint(sentence.labels)):
            labels = _settle_spans(sentence, labels, scheme, stacked, types, reading)
        else:
            labels = _convert_to_iob2(labels, scheme)
        if open_tokens := [place for place, label in enumerate(labels) if label == UNLABELLED]:
            reading.count("tokens that are not labelled, left open", sentence.lines[open_tokens[0]], len(open_tokens))
            sentence.possible = {**(sentence.possible or {}), **{place: {} for place in open_tokens}}
            labels = [OUTSIDE if label == UNLABELLED else label for label in labels]
        sentence.labels = labels
    sentences[:] = [sentence for sentence in sentences if len(sentence.open_tokens) < len(sentence)]
    return scheme


def _settle_spans(
    sentence: Sentence,
    labels: list[str],
    scheme: Scheme,
    stacked: Mapping[str, list[str]],
    types: dict[str, str],
    reading: Reading,
) -> list[str]:
    """Rename the types of a sentence's spans, set its `inner` ones, and return the outermost as IOB2 labels.

    `labels` are the tidied ones, and `types` has the usual spelling of each type by its lower case.
    """
    if stacked.keys().isdisjoint(sentence.labels):
        labels = _convert_to_iob2(labels, scheme)
        spans = spans_of([OUTSIDE if label == UNLABELLED else label for label in labels])
    else:
        stacks = (stacked.get(old, [new]) for old, new in zip(sentence.labels, labels, strict=True))
        spans = stacked_spans(
            [[each[:1].upper() + each[1:] for each in stack if each != UNLABELLED] for stack in stacks]
        )
    named = []
    for span in [*spans, *sentence.inner]:
        name = unicodedata.normalize("NFC", span.label)
        name = types.setdefault(name.casefold(), name)
        if (name := reading.options.label_map.get(name, name)) not in (OUTSIDE, UNLABELLED):
            named.append(span._replace(label=name))
    outer, sentence.inner = outer_and_inner(named)
    if crossing := len(set(named)) - len(outer) - len(sentence.inner):
        reading.count(CROSSING_SPANS, sentence.lines[0], crossing)
    pairs = zip(labels, labels_of(outer, len(labels)), strict=True)
    return [old if old == UNLABELLED and new == OUTSIDE else new for old, new in pairs]


def labelled_parts(sentence: Sentence) -> Iterator[Sentence]:
    """Cut a sentence at its open tokens, and yield each run of labelled tokens as a sentence."""
    open_tokens = set(sentence.open_tokens)
    if not open_tokens:
        yield sentence
        return
    for is_open, run in groupby(range(len(sentence)), open_tokens.__contains__):
        if not is_open:
            places = list(run)
            yield _part(sentence, places[0], places[-1] + 1)


def _part(sentence: Sentence, start: int, end: int) -> Sentence:
    possible = {place - start: labels for place, labels in (sentence.possible or {}).items() if start <= place < end}
    return replace(
        sentence,
        tokens=sentence.tokens[start:end],
        labels=sentence.labels[start:end],
        columns=[column[start:end] for column in sentence.columns],
        lines=sentence.lines[start:end],
        text=None,
        possible=possible or None,
        inner=within(sentence.inner, start, end),
    )


def _first_line(sentences: Sequence[Sentence], label: str) -> int:
    return next(each.lines[list(each.labels).index(label)] for each in sentences if label in each.labels)


def _tidy_labels(written: Mapping[str, str], counts: Counter[str]) -> dict[str, str]:
    """Map each label to a well-formed span label, with its type in the commonest letter case."""
    outer: Counter[str] = Counter()
    for label, text in written.items():
        outer[stack_of(text)[0]] += counts[label]
    parts = label_parts(outer)
    spellings: Counter[str] = Counter()
    for text, (_, name) in parts.items():
        spellings[name] += outer[text]
    commonest = {name.casefold(): name for name, _ in reversed(spellings.most_common())}
    tidied = {
        text: join_label(prefix, commonest[name.casefold()]) if prefix else commonest[name.casefold()]
        for text, (prefix, name) in parts.items()
    }
    return {label: tidied[stack_of(text)[0]] for label, text in written.items()}


def _report_repairs(
    sentences: Sequence[Sentence],
    counts: Counter[str],
    written: Mapping[str, str],
    tidied: Mapping[str, str],
    scheme: Scheme,
    reading: Reading,
) -> None:
    """Warn of each span label that is not read as it was written, unless the whole file is written that way."""
    has_o = any(text in LIKE_O for text in written.values())
    outside = [label or "an empty cell" for label, _ in counts.most_common() if tidied[label] == OUTSIDE]
    reason = "" if has_o or not outside else ", since no label is O and the other labels mark spans"
    reading.choices["outside"] = (", ".join(outside) or "no token") + reason
    for label, text in tidied.items():
        prefix, name = split_label(text)
        if prefix and not name and len(written[label]) > 1:
            raise reading.error(f"the label {label} has no type after its prefix.", _first_line(sentences, label))
        if len(stack_of(written[label])) > 1:
            continue
        if prefix and name and written[label] in (f"{name}-{prefix}", f"{name}_{prefix}"):
            reading.choices["scheme"] = f"{scheme.value} written as suffixes, since {_SIGNS[scheme]}"
            continue
        elif text == OUTSIDE and written[label] not in LIKE_O:
            what = f"label {label or 'left empty'}, read as O"
        elif text != written[label]:
            what = f"likely typo {label}, read as {text}"
        elif scheme is not Scheme.IO and text not in (OUTSIDE, MISSING) and not prefix:
            what = f"label {label} without a prefix, each run read as a span"
        else:
            continue
        reading.count(what, _first_line(sentences, label), counts[label])


def _convert_to_iob2(labels: list[str], scheme: Scheme) -> list[str]:
    """Convert labels to IOB2. A span that runs into an unlabelled token has no known extent, and loses its labels."""
    if UNLABELLED not in labels:
        return convert(labels, Scheme.IOB2)
    prefixes = [split_label(label)[0] for label in labels]
    unknown = [label == UNLABELLED for label in labels]
    if scheme is not Scheme.IOB1:
        for place in range(1, len(labels)):
            unknown[place] |= unknown[place - 1] and prefixes[place] in ("I", "M", "E", "L")
    if scheme in (Scheme.BIOES, Scheme.BMES, Scheme.BILOU) or not set(prefixes).isdisjoint("ESLU"):
        for place in reversed(range(len(labels) - 1)):
            unknown[place] |= unknown[place + 1] and prefixes[place] in ("B", "I", "M")
    known = convert([OUTSIDE if gap else label for label, gap in zip(labels, unknown, strict=True)], Scheme.IOB2)
    return [UNLABELLED if gap else label for label, gap in zip(known, unknown, strict=True)]
