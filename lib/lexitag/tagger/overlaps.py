"""Settles overlaps between a model's entities and those that a rule finds."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from lexitag.tagger.running_text import Entity


def laid_over(entities: list[Entity], others: Sequence[Entity], spares_longer: bool = False) -> list[Entity]:
    """Return both in order, without the entities that `others` overlap. Those are in order, and do not overlap.

    With `spares_longer`, it is the one of `others` that is left out where it overlaps a longer entity.
    """
    if not others:
        return entities
    starts = [each.start for each in others]
    ends = [each.end for each in others]
    overlapped = [range(bisect_right(ends, each.start), bisect_left(starts, each.end)) for each in entities]
    kept = set(range(len(others)))
    if spares_longer:
        for entity, places in zip(entities, overlapped, strict=True):
            kept -= {place for place in places if len(entity.text) > len(others[place].text)}
    own = [entity for entity, places in zip(entities, overlapped, strict=True) if kept.isdisjoint(places)]
    return sorted(own + [others[place] for place in kept], key=lambda each: (each.start, -each.end))
