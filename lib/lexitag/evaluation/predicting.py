"""A model's scores on a labelled file: from its tokens, or from its text as printed."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from lexitag.data.splits import check_columns
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, convert, labels_of, runs_of, units_of
from lexitag.data.text.nesting import in_order
from lexitag.data.text.printing import printed
from lexitag.data.text.sentence import Dataset, Sentence, TextSentence, judged_labels
from lexitag.errors import LexitagError
from lexitag.evaluation.scores import Scores, score, score_layers, score_spans
from lexitag.tagger.corrections import ScoredSpan
from lexitag.tagger.model import Model

PARAGRAPH_SENTENCES = 10


class Compared(NamedTuple):
    sentence: Sentence
    gold: list[Span]
    found: list[ScoredSpan]


class Placed(NamedTuple):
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


def compared(model: Model, data: Dataset) -> list[Compared]:
    """Each sentence with its gold entities, and with the model's after corrections.

    An entity that partial labels cannot judge is left out. Spans over text are tagged as text. Inner entities count
    only if `counts_all_layers`.
    """
    if getattr(model.tagger, "unnamed", False):
        raise LexitagError("this model's states have no names yet, so its entities cannot be set against gold ones.")
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    is_nested = counts_all_layers(model, data)
    if _is_text(model, data):
        spans = [_move_to_tokens(placed, found) for placed, found in _tag_as_text(model, data, is_nested)]
    else:
        spans = (model if is_nested else model.outer_layer).spans(data.sentences)
    rows = []
    for sentence, found in zip(data.sentences, spans, strict=True):
        gold = model.entities_of(sentence.labels)
        if sentence.is_partial:
            found = [(each, score) for span, score in found for each in _judge_span(sentence, span, gold, model.scheme)]
        rows.append(Compared(sentence, in_order([*gold, *sentence.inner]) if is_nested else gold, found))
    return rows


def counts_all_layers(model: Model, data: Dataset) -> bool:
    """Whether both the model's entities and the gold ones nest. Otherwise only the outer layer is scored."""
    return bool(model.inner) and any(sentence.inner for sentence in data.sentences)


def _naming_layers(scores: Scores, model: Model, data: Dataset) -> Scores:
    """Scores of the outer layer, marked as such if there are other layers on either side."""
    return replace(scores, layers="outer") if model.inner or any(each.inner for each in data.sentences) else scores


def _is_text(model: Model, data: Dataset) -> bool:
    """Whether the data has spans over text, whose tokens would show the model where the gold entities' edges are."""
    finds_spans = model.scheme is not Scheme.PLAIN and not getattr(model.tagger, "unnamed", False)
    return finds_spans and any(isinstance(sentence, TextSentence) for sentence in data.sentences)


def _judge_span(sentence: Sentence, span: Span, gold: Sequence[Span], scheme: Scheme) -> list[Span]:
    """Return what a prediction counts as under partial labels: itself if wrong, or else the gold entities it covers."""
    if span in sentence.inner:
        return [span]
    labels = labels_of([span], len(sentence), Scheme.PLAIN if scheme is Scheme.PLAIN else Scheme.IOB2)
    if not all(sentence.allows(place, labels[place]) for place in range(span.start, span.end)):
        return [span]
    overlapped = [each for each in gold if each.start < span.end and span.start < each.end]
    is_cut_short = any(each.start < span.start or span.end < each.end for each in overlapped)
    return [span] if is_cut_short else overlapped


def predictions(model: Model, data: Dataset) -> list[list[str]]:
    """The model's outer labels for each sentence, ready to be scored against the data's: see `judged`.

    States that were learned without labels, and have no names yet, stand for their commonest gold label.
    """
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    if _is_text(model, data):
        predicted = [_labels_on_tokens(placed, found) for placed, found in _tag_as_text(model, data, False)]
    elif model.corrections:
        scheme = Scheme.PLAIN if model.scheme is Scheme.PLAIN else Scheme.IOB2
        predicted = [convert(labels, scheme) for labels in model.outer_layer.written_labels(data.sentences)]
    else:
        predicted = model.predict(data.sentences)
    if getattr(model.tagger, "unnamed", False):
        predicted = many_to_one(data.labels, predicted)
    return judged(data.sentences, predicted)


def entity_pairs(model: Model, data: Dataset) -> list[tuple[list[Span], list[Span]]]:
    """Each sentence's gold spans and the model's, in all the layers that count. Plain tags are a span a token."""
    if counts_all_layers(model, data):
        return [(row.gold, [span for span, _ in row.found]) for row in compared(model, data)]
    pairs = zip(data.labels, predictions(model, data), strict=True)
    return [(units_of(gold, data.scheme), units_of(found, data.scheme)) for gold, found in pairs]


def judged(sentences: Sequence[Sentence], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    """The predictions, with the sentence's own label wherever partial labels cannot say that they are wrong.

    So an entity on unlabelled tokens, or of a type that its file does not label, counts as neither right nor wrong.
    """
    return [judged_labels(sentence, labels) for sentence, labels in zip(sentences, predicted, strict=True)]


def evaluate(model: Model, data: Dataset) -> Scores:
    """Score the model on the data's own tokens or, where it has spans over text, as `evaluate_from_text` does.

    Tokens that nobody labelled do not count towards accuracy.
    """
    if _is_text(model, data):
        return evaluate_from_text(model, data)
    predicted = predictions(model, data)
    scores = score(data.labels, predicted, data.scheme)
    pairs = zip(data.sentences, predicted, strict=True)
    unjudged = sum(labels[place] == OUTSIDE for sentence, labels in pairs for place in sentence.open_tokens)
    tokens: dict[str, Any] = {"tokens": scores.tokens - unjudged, "correct_tokens": scores.correct_tokens - unjudged}
    if counts_all_layers(model, data):
        return replace(score_layers(entity_pairs(model, data)), **tokens)
    return _naming_layers(replace(scores, **tokens), model, data)


def many_to_one(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    """Replace each predicted state by the gold label that it most often stands on."""
    pairs = Counter(pair for both in zip(predicted, gold, strict=True) for pair in zip(*both, strict=True))
    names = {state: label for (state, label), _ in reversed(pairs.most_common())}
    return [[names[state] for state in states] for states in predicted]


def evaluate_from_text(model: Model, data: Dataset) -> Scores:
    """Score the model as it tags text: it finds tokens and sentences itself, and an entity's offsets must be right."""
    is_nested = counts_all_layers(model, data)
    pairs = (
        (
            list(map(placed.in_text, placed.gold)),
            [each for span, _ in found for each in _judge_in_text(span, placed, model.scheme)],
        )
        for placed, found in _tag_as_text(model, data, is_nested)
    )
    return score_layers(pairs) if is_nested else _naming_layers(score_spans(pairs), model, data)


def _judge_in_text(span: Span, placed: Placed, scheme: Scheme) -> list[Span]:
    """Apply `_judge_span` to an entity that was found in text."""
    if not placed.sentence.is_partial:
        return [span]
    tokens = placed.in_tokens(span)
    counted = _judge_span(placed.sentence, tokens, placed.gold, scheme)
    return [span] if counted == [tokens] else list(map(placed.in_text, counted))


def _move_to_tokens(placed: Placed, found: Sequence[ScoredSpan]) -> list[ScoredSpan]:
    """Move entities from the text to the tokens that they touch, except any that would thereby become right."""
    moved = ((placed.in_tokens(span), span, confidence) for span, confidence in found)
    return [
        (tokens, confidence)
        for tokens, span, confidence in moved
        if tokens.start < tokens.end and (tokens not in placed.gold or placed.in_text(tokens) == span)
    ]


def _labels_on_tokens(placed: Placed, found: Sequence[ScoredSpan]) -> list[str]:
    """The IOB2 labels of entities that were found in text. Of two that share a token, the first is kept."""
    spans: list[Span] = []
    for span, _ in _move_to_tokens(placed, found):
        if not spans or spans[-1].end <= span.start:
            spans.append(span)
    return labels_of(spans, len(placed.sentence))


def _tag_as_text(model: Model, data: Dataset, is_nested: bool) -> Iterator[tuple[Placed, list[ScoredSpan]]]:
    """Tag the data as running text, and yield each sentence with the entities that start in it."""
    model = model if is_nested else model.outer_layer
    labelled = {span.label for each in data.sentences for span in [*model.entities_of(each.labels), *each.inner]}
    unjudged = model.corrections.patterns.keys() - labelled - set(model.uncorrected().labels)
    texts = [join_sentences(model, sentences, data.scheme) for sentences in _text_groups(data)]
    for (_, placed), entities in zip(texts, model.iter_entities(text for text, _ in texts), strict=True):
        found: list[list[ScoredSpan]] = [[] for _ in placed]
        for entity in (each for each in entities if each.label not in unjudged):
            number = bisect_right(placed, entity.start, 1, key=lambda each: each.places[0][0]) - 1
            found[number].append((Span(entity.start, entity.end, entity.label), entity.confidence))
        yield from zip(placed, found, strict=True)


def _text_groups(data: Dataset) -> Iterator[list[Sentence]]:
    """The sentences that are tagged as one text: a document of spans over text, or else a paragraph's worth."""
    for document, run in groupby(
        data.sentences, lambda each: each.document if isinstance(each, TextSentence) else None
    ):
        sentences = list(run)
        size = PARAGRAPH_SENTENCES if document is None else len(sentences)
        yield from (sentences[first : first + size] for first in range(0, len(sentences), size))


def join_sentences(model: Model, sentences: Sequence[Sentence], scheme: Scheme) -> tuple[str, list[Placed]]:
    """Print the sentences as one text, and say where each stands in it."""
    separator = "\n" if model.tokeniser.conventions.sentence_per_line else " "
    pieces: list[str] = []
    placed, length = [], 0
    for sentence in sentences:
        text, places = printed(sentence, spaced=model.tokeniser.conventions.tokenised)
        gap = "" if not pieces else sentence.gap if isinstance(sentence, TextSentence) else separator
        gold = runs_of(sentence.labels) if model.runs else units_of(sentence.labels, scheme)
        gold = in_order([*gold, *sentence.inner]) if model.inner else gold
        length += len(gap)
        placed.append(Placed(sentence, gold, [(length + start, length + end) for start, end in places]))
        pieces += [gap, text]
        length += len(text)
    return "".join(pieces), placed
