"""Judges predictions against partial labels, which leave some tokens or entity types unknown."""

from collections.abc import Sequence

from lexitag.data.text.labels import spans_of
from lexitag.data.text.sentence import Sentence


def judged_labels(sentence: Sentence, predicted: Sequence[str]) -> list[str]:
    """Return the predicted labels where they are provably wrong, and the sentence's own labels elsewhere.

    An entity with one wrong token is wrong as a whole. Labels are IOB2 or plain tags.
    """
    if not sentence.is_partial:
        return list(predicted)
    wrong = {place for place, label in enumerate(predicted) if not sentence.allows(place, label)}
    for start, end, name in spans_of(predicted):
        is_entity = predicted[start] != name  # and not a run of one plain tag
        if is_entity and not wrong.isdisjoint(range(start, end)):
            wrong.update(range(start, end))
    return [predicted[place] if place in wrong else own for place, own in enumerate(sentence.labels)]
