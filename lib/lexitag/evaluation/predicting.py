"""A model's scores on a labelled file: from its tokens, or from its text as printed."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lexitag.data.splits import check_columns
from lexitag.data.text.judging import judged_labels
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, convert, labels_of, runs_of, units_of
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.errors import LexitagError
from lexitag.evaluation.scores import Scores, score, score_spans
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.model import Model

PARAGRAPH_SENTENCES = 10


class Compared(NamedTuple):
    sentence: Sentence
    gold: list[Span]
    found: list[ScoredSpan]


def compared(model: Model, data: Dataset) -> list[Compared]:
    """Each sentence with its gold entities, and with the model's after corrections.

    An entity that partial labels cannot judge is left out.
    """
    if getattr(model.tagger, "unnamed", False):
        raise LexitagError("this model's states have no names yet, so its entities cannot be set against gold ones.")
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    rows = []
    for sentence, found in zip(data.sentences, model.spans(data.sentences), strict=True):
        gold = model.entities_of(sentence.labels)
        if sentence.is_partial:
            found = [
                (each, score) for span, score in found for each in _judged_span(sentence, span, gold, model.scheme)
            ]
        rows.append(Compared(sentence, gold, found))
    return rows


def _judged_span(sentence: Sentence, span: Span, gold: Sequence[Span], scheme: Scheme) -> list[Span]:
    """What a predicted entity counts as: itself if it is wrong, and else the gold entity that it covers, if any."""
    labels = labels_of([span], len(sentence), Scheme.PLAIN if scheme is Scheme.PLAIN else Scheme.IOB2)
    if not all(sentence.allows(place, labels[place]) for place in range(span.start, span.end)):
        return [span]
    overlapped = [each for each in gold if each.start < span.end and span.start < each.end]
    is_cut_short = any(each.start < span.start or span.end < each.end for each in overlapped)
    return [span] if is_cut_short else overlapped


def predictions(model: Model, data: Dataset) -> list[list[str]]:
    """The model's labels for each sentence, ready to be scored against the data's: see `judged`.

    States that were learned without labels, and have no names yet, stand for their commonest gold label.
    """
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    if model.corrections:
        scheme = Scheme.PLAIN if model.scheme is Scheme.PLAIN else Scheme.IOB2
        predicted = [convert(labels, scheme) for labels in model.written_labels(data.sentences)]
    else:
        predicted = model.predict(data.sentences)
    if getattr(model.tagger, "unnamed", False):
        predicted = many_to_one(data.labels, predicted)
    return judged(data.sentences, predicted)


def judged(sentences: Sequence[Sentence], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    """The predictions, with the sentence's own label wherever partial labels cannot say that they are wrong.

    So an entity on unlabelled tokens, or of a type that its file does not label, counts as neither right nor wrong.
    """
    return [judged_labels(sentence, labels) for sentence, labels in zip(sentences, predicted, strict=True)]


def evaluate(model: Model, data: Dataset) -> Scores:
    """Score the model on the data's own tokens. Tokens that nobody labelled do not count towards accuracy."""
    predicted = predictions(model, data)
    scores = score(data.labels, predicted, data.scheme)
    pairs = zip(data.sentences, predicted, strict=True)
    unjudged = sum(labels[place] == OUTSIDE for sentence, labels in pairs for place in sentence.open_tokens)
    return replace(scores, tokens=scores.tokens - unjudged, correct_tokens=scores.correct_tokens - unjudged)


def many_to_one(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    pairs = Counter(pair for both in zip(predicted, gold, strict=True) for pair in zip(*both, strict=True))
    names = {state: label for (state, label), _ in reversed(pairs.most_common())}
    return [[names[state] for state in states] for states in predicted]


class _Placed(NamedTuple):
    """A sentence with its gold entities, and the offsets of its tokens in a longer text."""

    sentence: Sentence
    gold: list[Span]
    places: list[tuple[int, int]]

    def in_text(self, span: Span) -> Span:
        """The offsets in the text of a span of tokens."""
        return Span(self.places[span.start][0], self.places[span.end - 1][1], span.label)

    def in_tokens(self, span: Span) -> Span:
        """The tokens that a span of the text touches."""
        first = bisect_right(self.places, span.start, key=lambda place: place[1])
        return Span(first, bisect_left(self.places, span.end, key=lambda place: place[0]), span.label)


def evaluate_from_text(model: Model, data: Dataset) -> Scores:
    """Score the model as it tags text: it finds tokens and sentences itself, and an entity's offsets must be right."""
    paragraphs = list(_paragraphs(model, data))
    pairs = []
    for (_, placed), entities in zip(paragraphs, model.iter_entities(text for text, _ in paragraphs), strict=True):
        found = [Span(entity.start, entity.end, entity.label) for entity in entities]
        gold = [each.in_text(span) for each in placed for span in each.gold]
        pairs.append((gold, [each for span in found for each in _judged_in_text(span, placed, model.scheme)]))
    return score_spans(pairs)


def _judged_in_text(span: Span, placed: Sequence[_Placed], scheme: Scheme) -> list[Span]:
    """Apply `_judged_span` to an entity that was found in text, if it lies in a partly labelled sentence."""
    for each in placed:
        if each.sentence.is_partial and each.places[0][0] <= span.start and span.end <= each.places[-1][1]:
            tokens = each.in_tokens(span)
            counted = _judged_span(each.sentence, tokens, each.gold, scheme)
            return [span] if counted == [tokens] else list(map(each.in_text, counted))
    return [span]


def _paragraphs(model: Model, data: Dataset) -> Iterator[tuple[str, list[_Placed]]]:
    """The data as paragraphs of running text, each with the places of its sentences."""
    separator = "\n" if model.tokeniser.conventions.sentence_per_line else " "
    for first in range(0, len(data.sentences), PARAGRAPH_SENTENCES):
        paragraph, placed = "", []
        for sentence in data.sentences[first : first + PARAGRAPH_SENTENCES]:
            text, places = printed(sentence)
            gold = runs_of(sentence.labels) if model.runs else units_of(sentence.labels, data.scheme)
            shift = len(paragraph)
            placed.append(_Placed(sentence, gold, [(shift + start, shift + end) for start, end in places]))
            paragraph += text + separator
        yield paragraph, placed
