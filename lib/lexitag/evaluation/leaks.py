"""Measures what redaction leaves readable and what it hides needlessly, and fits its threshold."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.documents import FEWEST_DOCUMENTS
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.predicting import PARAGRAPH_SENTENCES, Placed, join_sentences
from lexitag.tagger.model import Model
from lexitag.tagger.redaction import Redactor

THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.07, 0.05, 0.04, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001)
_Z = 1.96
"""The standard errors of a 95% interval. Its upper end also holds nine times in ten on a new sample as large."""
_READABLE = re.compile(r"[^\W_]")


class Share(NamedTuple):
    """`part` of `whole`, as a `share` with its 95% interval."""

    share: float
    low: float
    high: float
    part: int
    whole: int


class Leaks(NamedTuple):
    identifiers: Share
    """The labelled entities of the chosen types of which any letter or digit is left."""
    wholly_readable: Share
    """Those of which nothing is hidden."""
    documents: Share
    """The documents with such an identifier. In a file without document marks, ten sentences are one."""
    other_text: Share
    """The tokens outside those entities that are hidden."""

    def to_values(self) -> dict[str, Any]:
        return {name: share._asdict() for name, share in self._asdict().items()}


def leaks(model: Model, data: Dataset, types: Collection[str] | None = None) -> Leaks:
    """Redact labelled sentences as running text, and count. Without `types`, every labelled entity is an identifier."""
    documents = [join_sentences(model, sentences, data.scheme) for sentences in _documents(data)]
    results = Redactor(model, types).documents((text for text, _ in documents), None)
    rows = []
    for (text, placed), result in zip(documents, results, strict=True):
        if isinstance(result, LexitagError):
            raise result
        characters = list(text)
        for start, end, _ in result.hidden:
            characters[start:end] = " " * (end - start)
        rows.append(_counts(text, "".join(characters), placed, types))
    identifiers, leaked, untouched, others, lost = np.array(rows, np.int64).reshape(-1, 5).T
    if not identifiers.sum():
        raise LexitagError(
            "no entity of the types to hide is labelled here, so no leak can be measured.", data.source or None
        )
    return Leaks(
        _share(leaked, identifiers),
        _share(untouched, identifiers),
        _share(np.sign(leaked), np.ones_like(leaked)),
        _share(lost, others),
    )


def leak_curve(model: Model, data: Dataset, types: Collection[str] | None = None) -> Iterator[tuple[float, Leaks]]:
    """Yield each of the falling `THRESHOLDS`, with what leaks there."""
    for threshold in THRESHOLDS:
        yield (
            threshold,
            leaks(model.with_corrections(replace(model.corrections, hide_above={"": threshold})), data, types),
        )


def _documents(data: Dataset) -> list[list[Sentence]]:
    documents = [list(own) for _, own in groupby(data.sentences, lambda sentence: sentence.document)]
    if len(documents) >= FEWEST_DOCUMENTS:
        return documents
    size = PARAGRAPH_SENTENCES
    return [own[first : first + size] for own in documents for first in range(0, len(own), size)]


def _counts(text: str, left: str, sentences: list[Placed], types: Collection[str] | None) -> list[int]:
    """Count a document's identifiers, those that leak, those that are untouched, its other tokens, and those lost."""
    identifiers = []
    others = []
    for placed in sentences:
        chosen = [span for span in {*placed.gold, *placed.sentence.inner} if types is None or span.label in types]
        inside = {place for span in chosen for place in range(span.start, span.end)}
        identifiers += [slice(*placed.in_text(span)[:2]) for span in chosen]
        others += [slice(*place) for number, place in enumerate(placed.places) if number not in inside]
    leaked = [place for place in identifiers if _READABLE.search(left[place])]
    untouched = sum(left[place] == text[place] for place in leaked)
    return [len(identifiers), len(leaked), untouched, len(others), sum(left[place] != text[place] for place in others)]


def _share(parts: NDArray[np.int64], wholes: NDArray[np.int64]) -> Share:
    """Return the total share with Wilson's interval, widened as far as the documents differ more than by chance."""
    whole = max(int(wholes.sum()), 1)
    share = int(parts.sum()) / whole
    by_chance = whole * share * (1 - share)
    design_effect = float(np.square(parts - share * wholes).sum()) / by_chance if by_chance else 1
    size = whole / max(design_effect, 1)
    centre = share + _Z**2 / size / 2
    margin = _Z * sqrt(share * (1 - share) / size + (_Z / size / 2) ** 2)
    low, high = (min(max(end / (1 + _Z**2 / size), 0), 1) for end in (centre - margin, centre + margin))
    return Share(share, low, high, int(parts.sum()), int(wholes.sum()))
