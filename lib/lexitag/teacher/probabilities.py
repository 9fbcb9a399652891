"""From a teacher's probability for each word and label to labelled sentences that keep its doubts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lexitag.data.formats.label_spelling import label_parts
from lexitag.data.text.labels import OUTSIDE, join_label, split_label
from lexitag.data.text.sentence import Sentence
from lexitag.tagger.crf.decoding import best_valid_path
from lexitag.tagger.crf.lattice import Floats
from lexitag.tagger.crf.states import States

_CERTAIN = 0.98
"""A label that is at least this likely is taught as the only one."""
_LEAST_KEPT = 0.01


def iob2_labels(states: States) -> list[str]:
    """The distinct IOB2 labels or plain tags of these states, in the states' order."""
    return list(dict.fromkeys(states.written))


def labelled_sentences(sentences: Sequence[Sentence], probabilities: Floats, states: States) -> list[Sentence]:
    """Each sentence with its likeliest valid labels, and with the probabilities of the tokens that are in doubt.

    `probabilities` has a row for each token of all sentences, and a column for each of `iob2_labels(states)`.
    """
    labels, bounds = iob2_labels(states), np.cumsum([0, *map(len, sentences)])
    columns = np.array([labels.index(label) for label in states.written])
    best = columns[best_valid_path(np.log(probabilities[:, columns] + 1e-9), bounds, states)]
    in_doubt = probabilities[np.arange(len(best)), best] < _CERTAIN
    found = []
    for sentence, (start, end) in zip(sentences, pairwise(bounds), strict=True):
        possible = {}
        for position in np.flatnonzero(in_doubt[start:end]).tolist():
            row = probabilities[start + position]
            kept = sorted({best[start + position], *np.flatnonzero(row >= _LEAST_KEPT)})
            possible[position] = {labels[column]: max(round(float(row[column]), 3), 0.001) for column in kept}
        found.append(replace(sentence, labels=[labels[each] for each in best[start:end]], possible=possible or None))
    return found


class ForeignLabels:
    """Translates the labels of a ready-made tagger, in any scheme, into IOB2 or plain tags, through a label map."""

    def __init__(self, labels: Sequence[str], label_map: Mapping[str, str]) -> None:
        mapped = [label_map.get(label, label) for label in labels]
        spelt = label_parts(Counter(mapped))
        has_prefixes = 2 * sum(bool(prefix) for prefix, _ in spelt.values()) >= len(spelt)
        is_spans = has_prefixes or OUTSIDE in (mapped if "LABEL_0" in labels else labels)
        parts = [spelt[label] if has_prefixes else split_label(label) if is_spans else ("", label) for label in mapped]
        self.own_types = {name for _, name in [*parts, *label_parts(Counter(labels)).values()]} - {OUTSIDE}
        names = [
            name if own in label_map else label_map.get(name, name)
            for own, (_, name) in zip(labels, parts, strict=True)
        ]
        self.types = sorted(set(names) - {OUTSIDE})
        self.states = States.of_types(self.types) if is_spans else States(sorted(set(names)), False)
        ours = iob2_labels(self.states)
        self._to_ours = np.zeros((len(labels), len(ours)), np.float32)
        for row, ((prefix, _), name) in enumerate(zip(parts, names, strict=True)):
            marked = join_label("B" if prefix in ("B", "S", "U") else "I", name)
            self._to_ours[row, ours.index(marked if is_spans and name != OUTSIDE else name)] = 1

    def translated(self, probabilities: Floats, bounds: Sequence[int]) -> Floats:
        """An `I-` opens a span as far as the token before it is of another type, as it does in IOB1."""
        found = probabilities @ self._to_ours
        if self.states.spans:
            begins, continues = found[:, :-1:2], found[:, 1:-1:2]
            same_type_before = np.roll(begins + continues, 1, axis=0)
            same_type_before[list(bounds[:-1])] = 0
            opening = continues * (same_type_before < 0.1)
            begins += opening
            continues -= opening
        return found
