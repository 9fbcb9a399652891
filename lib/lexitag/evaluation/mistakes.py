"""Each of a model's mistakes on labelled sentences, with its kind and its context."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from lexitag.data.text.labels import Span
from lexitag.data.text.normalise import normalise
from lexitag.data.text.units import run_together
from lexitag.evaluation.predicting import Compared

Kind = Literal["missed", "spurious", "type", "extent"]
_CONTEXT_TOKENS = 10


class Mistake(NamedTuple):
    kind: Kind
    times: int
    """How often the same mistake is made on the same words, in any letter case."""
    gold: str | None
    gold_label: str | None
    predicted: str | None
    predicted_label: str | None
    confidence: float | None
    before: str
    text: str
    """The words that either span covers."""
    after: str
    line: int | None


def mistakes(rows: Sequence[Compared]) -> list[Mistake]:
    """Return all the mistakes, the commonest first and otherwise in the order of the data."""
    found = [mistake for row in rows for mistake in _find_mistakes(row)]
    counts = Counter(map(_identity, found))
    ranks = {identity: rank for rank, (identity, _) in enumerate(counts.most_common())}
    return [each._replace(times=counts[_identity(each)]) for each in sorted(found, key=lambda m: ranks[_identity(m)])]


def _identity(mistake: Mistake) -> tuple[str | None, ...]:
    words = (text and normalise(text).casefold() for text in (mistake.gold, mistake.predicted))
    return mistake.gold_label, mistake.predicted_label, *words


def _stand_for_each_other(one: Span, other: Span, gold: Collection[Span], found: Collection[Span]) -> bool:
    """Whether two spans overlap. One that has a counterpart of its own extent is paired with no other."""
    has_twin = any(one[:2] == each[:2] for each in found) or any(other[:2] == each[:2] for each in gold)
    return one[:2] == other[:2] or (one.start < other.end and other.start < one.end and not has_twin)


def _find_mistakes(row: Compared) -> Iterator[Mistake]:
    """Yield a mistake for each pair of spans that overlap and differ, and for each span that overlaps none."""
    sentence, confidences = row.sentence, dict(row.found)
    gold, found = [each for each in row.gold if each not in confidences], confidences.keys() - set(row.gold)
    pairs: list[tuple[Span | None, Span | None]] = [
        (one, other) for one in gold for other in sorted(found) if _stand_for_each_other(one, other, gold, found)
    ]
    paired = {span for pair in pairs for span in pair}
    pairs += [(one, None) for one in gold if one not in paired] + [(None, other) for other in found - paired]

    def words(start: int, end: int) -> str:
        return run_together(sentence.tokens[max(start, 0) : end])

    for one, other in sorted(pairs, key=lambda pair: min(filter(None, pair))):
        both = [span for span in (one, other) if span]
        start, end = min(span.start for span in both), max(span.end for span in both)
        yield Mistake(
            "missed" if not other else "spurious" if not one else "type" if one[:2] == other[:2] else "extent",
            1,
            words(one.start, one.end) if one else None,
            one.label if one else None,
            words(other.start, other.end) if other else None,
            other.label if other else None,
            confidences[other] if other else None,
            words(start - _CONTEXT_TOKENS, start),
            words(start, end),
            words(end, end + _CONTEXT_TOKENS),
            sentence.lines[start] if sentence.lines else None,
        )
