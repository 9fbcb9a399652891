"""Cuts a labelled sentence's text into other tokens, and keeps its labels where they are in the text."""

from bisect import bisect_right
from dataclasses import replace
from itertools import chain, pairwise

from lexitag.data.text.labels import Span, split_label
from lexitag.data.text.sentence import TextSentence
from lexitag.data.text.tokeniser import Tokeniser, locate


def recut(sentence: TextSentence, tokeniser: Tokeniser) -> TextSentence:
    """Return the sentence in the tokeniser's tokens, which are split wherever a label changes inside one."""
    text, labels, possible = sentence.text or "", sentence.labels, sentence.possible or {}
    starts = [start for start, _ in locate([sentence.tokens], text)[0]]
    marks = [(split_label(label)[1], position in possible) for position, label in enumerate(labels)]
    changes = {n for n in range(1, len(labels)) if marks[n] != marks[n - 1] or split_label(labels[n])[0] == "B"}
    changes |= {edge for span in sentence.inner for edge in span[:2] if edge < len(labels)}
    edges = sorted(starts[position] for position in changes)
    places = [
        piece
        for start, end in chain(*tokeniser.offsets(text))
        for piece in pairwise([start, *edges[bisect_right(edges, start) : bisect_right(edges, end - 1)], end])
    ]
    owners = [bisect_right(starts, start) - 1 for start, _ in places]
    continued = [
        f"I{labels[owner][1:]}" if start != starts[owner] and split_label(labels[owner])[0] == "B" else labels[owner]
        for owner, (start, _) in zip(owners, places, strict=True)
    ]
    return replace(
        sentence,
        tokens=[text[start:end] for start, end in places],
        labels=continued,
        lines=[sentence.lines[owner] for owner in owners] if sentence.lines else (),
        possible={position: possible[owner] for position, owner in enumerate(owners) if owner in possible} or None,
        inner=[Span(bisect_right(owners, a - 1), bisect_right(owners, b - 1), name) for a, b, name in sentence.inner],
        units=tokeniser.conventions.units,
    )
