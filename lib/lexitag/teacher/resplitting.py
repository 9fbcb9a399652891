"""Varies some taught sentences, for a student that cannot know how its user's text is tokenised and typed."""

import re
from dataclasses import replace
from itertools import cycle

from lexitag.data.text.labels import OUTSIDE, Scheme, join_label, split_label
from lexitag.data.text.sentence import Dataset, Possible, Sentence

_EVERY = 3
_PARTS = re.compile(r"[-.'’/]|[^-.'’/]+")
_STRAIGHTENED = str.maketrans("“”„‘’", '"""\'\'')


def with_other_quotes(data: Dataset) -> Dataset:
    """The same data, with straight quotation marks curled, or curled ones straightened, in every third sentence.

    A corpus mostly has one kind, and a mark that a model has never seen looks to it like a rare name.
    """
    return replace(
        data, sentences=[_requoted(each) if n % _EVERY == 1 else each for n, each in enumerate(data.sentences)]
    )


def _requoted(sentence: Sentence) -> Sentence:
    tokens = [token.translate(_STRAIGHTENED) for token in sentence.tokens]
    if tokens == list(sentence.tokens):
        marks = cycle("“”")
        tokens = [next(marks) if token == '"' else token.replace("'", "’") for token in tokens]
    return replace(sentence, tokens=tokens)


def with_finer_tokens(data: Dataset) -> Dataset:
    """The same data, with every third sentence split at hyphens, dots, apostrophes and slashes, as many corpora are."""
    if data.scheme is Scheme.PLAIN:
        return data
    return replace(
        data, sentences=[each if n % _EVERY or each.inner else _split(each) for n, each in enumerate(data.sentences)]
    )


def _split(sentence: Sentence) -> Sentence:
    """A token's further parts continue its entity. They keep its doubts only if it is open."""
    tokens, labels, possible, doubts = list[str](), list[str](), dict[int, Possible](), sentence.possible or {}
    for position, (token, label) in enumerate(zip(sentence.tokens, sentence.labels, strict=True)):
        parts = _PARTS.findall(token)
        if position in doubts and (len(parts) == 1 or not doubts[position]):
            possible |= dict.fromkeys(range(len(tokens), len(tokens) + len(parts)), doubts[position])
        tokens += parts
        labels += [label] + [label if label == OUTSIDE else join_label("I", split_label(label)[1])] * (len(parts) - 1)
    lines = [*sentence.lines[:1]] * len(tokens)
    return replace(sentence, tokens=tokens, labels=labels, possible=possible or None, lines=lines)
