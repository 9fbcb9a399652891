"""A model's scores on a labelled file: from its tokens, or from its text as printed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lexitag.evaluation.scores import Scores, score, score_spans
from lexitag.formats.splits import check_columns
from lexitag.models.annotator import Annotator
from lexitag.models.bundle import Bundle
from lexitag.text.labels import Span, runs_of, units_of
from lexitag.text.printing import printed
from lexitag.text.sentence import Dataset

PARAGRAPH_SENTENCES = 10


def predictions(bundle: Bundle, data: Dataset) -> list[list[str]]:
    """States that were learned without labels, and have no names yet, stand for their commonest gold label."""
    if bundle.column_count:
        check_columns(data, bundle.column_count, "the model's training file")
    predicted = bundle.predict(data.sentences)
    return many_to_one(data.labels, predicted) if getattr(bundle.tagger, "unnamed", False) else predicted


def judge(bundle: Bundle, data: Dataset) -> Scores:
    return score(data.labels, predictions(bundle, data), data.scheme)


def many_to_one(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> list[list[str]]:
    pairs = Counter(pair for both in zip(predicted, gold, strict=True) for pair in zip(*both, strict=True))
    names = {state: label for (state, label), _ in reversed(pairs.most_common())}
    return [[names[state] for state in states] for states in predicted]


def judge_from_text(annotator: Annotator, data: Dataset) -> Scores:
    """Tokens and sentence ends are the model's own, and an entity is right only if its offsets are."""
    bundle = annotator.bundle
    separator = "\n" if bundle.tokeniser.conventions.sentence_per_line else " "
    paragraphs = list(_paragraphs(data, bundle.runs, separator))
    found = annotator.documents(text for text, _ in paragraphs)
    return score_spans(
        (gold, [Span(entity.start, entity.end, entity.label) for entity in entities])
        for (_, gold), (_, entities) in zip(paragraphs, found, strict=True)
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
