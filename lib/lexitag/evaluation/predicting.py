"""A model's scores on a labelled file: from its tokens, or from its text as printed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lexitag.data.splits import check_columns
from lexitag.data.text.labels import Scheme, Span, convert, runs_of, units_of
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
    """Each sentence with its gold entities, and with the model's after corrections."""
    if getattr(model.tagger, "unnamed", False):
        raise LexitagError("this model's states have no names yet, so its entities cannot be set against gold ones.")
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    return list(map(Compared, data.sentences, map(model.entities_of, data.labels), model.spans(data.sentences)))


def predictions(model: Model, data: Dataset) -> list[list[str]]:
    """States that were learned without labels, and have no names yet, stand for their commonest gold label."""
    if model.column_count:
        check_columns(data, model.column_count, "the model's training file")
    if model.corrections:
        scheme = Scheme.PLAIN if model.scheme is Scheme.PLAIN else Scheme.IOB2
        predicted = [convert(labels, scheme) for labels in model.written_labels(data.sentences)]
    else:
        predicted = model.predict(data.sentences)
    return many_to_one(data.labels, predicted) if getattr(model.tagger, "unnamed", False) else predicted


def judged(sentences: Sequence[Sentence], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    """The predictions, with the sentence's own label wherever partial labels cannot say that they are wrong.

    So an entity on unlabelled tokens, or of a type that its file does not label, counts as neither right nor wrong.
    """
    return [
        [
            own if each.allows(n, label) else label
            for n, (own, label) in enumerate(zip(each.labels, labels, strict=True))
        ]
        if each.is_partial
        else list(labels)
        for each, labels in zip(sentences, predicted, strict=True)
    ]


def evaluate(model: Model, data: Dataset) -> Scores:
    return score(data.labels, predictions(model, data), data.scheme)


def many_to_one(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    pairs = Counter(pair for both in zip(predicted, gold, strict=True) for pair in zip(*both, strict=True))
    names = {state: label for (state, label), _ in reversed(pairs.most_common())}
    return [[names[state] for state in states] for states in predicted]


def evaluate_from_text(model: Model, data: Dataset) -> Scores:
    """Tokens and sentence ends are the model's own, and an entity is right only if its offsets are."""
    separator = "\n" if model.tokeniser.conventions.sentence_per_line else " "
    paragraphs = list(_paragraphs(data, model.runs, separator))
    found = model.iter_entities(text for text, _ in paragraphs)
    return score_spans(
        (gold, [Span(entity.start, entity.end, entity.label) for entity in entities])
        for (_, gold), entities in zip(paragraphs, found, strict=True)
    )


def _paragraphs(data: Dataset, runs: bool, separator: str) -> Iterator[tuple[str, list[Span]]]:
    for first in range(0, len(data.sentences), PARAGRAPH_SENTENCES):
        paragraph, gold = "", []
        for sentence in data.sentences[first : first + PARAGRAPH_SENTENCES]:
            text, places = printed(sentence)
            for start, end, label in runs_of(sentence.labels) if runs else units_of(sentence.labels, data.scheme):
                gold.append(Span(len(paragraph) + places[start][0], len(paragraph) + places[end - 1][1], label))
            paragraph += text + separator
        yield paragraph, gold
