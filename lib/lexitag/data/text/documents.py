"""Finds the documents in a list of sentences, and cuts the list into batches without changing any prediction."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import chain, groupby, islice, takewhile
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.labels import Scheme
from lexitag.data.text.normalise import dehyphenated, normalise
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.workers import mapped

MENTION_SENTENCES = 40
"""A name's other mentions count within this many sentences."""
CASE_SENTENCES = 8
"""Whether a sentence has lost its capitals is judged from this many sentences on either side."""
CONTEXT_SENTENCES = MENTION_SENTENCES + CASE_SENTENCES
"""A sentence's labels depend on at most this many sentences of its document on either side."""
FEWEST_DOCUMENTS = 5
"""Data with fewer documents is split as if it had no document marks."""

Item = TypeVar("Item", bound=Sized)
Key = TypeVar("Key")
Result = TypeVar("Result")


class Document(list[Sentence]):
    """A list of sentences, each with `tokens` and `labels`. It remembers its file and that file's label scheme."""

    def __init__(self, sentences: Iterable[Sentence], scheme: Scheme, source: str) -> None:
        super().__init__(sentences)
        self.scheme, self.source = scheme, source


def documents_of(data: Dataset) -> list[Document]:
    groups = groupby(data.sentences, lambda sentence: sentence.document)
    return [Document(sentences, data.scheme, data.source) for _, sentences in groups]


def document_numbers(sentences: Sequence[Sentence]) -> NDArray[np.int64]:
    """Each sentence's document, counted from 0."""
    marks = np.array([sentence.document for sentence in sentences], np.int64)
    return np.cumsum(np.diff(marks, prepend=marks[:1]) != 0)


def sentence_hash(sentence: Sentence) -> float:
    """A number from 0 to 1 that depends on the words alone, and not on the labels."""
    words = "\t".join(map(normalise, sentence.tokens)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(words, digest_size=6).digest()) / 2**48


def text_key(tokens: Iterable[str]) -> str:
    """The text without white space, which is the same however it was split into tokens."""
    return "".join(normalise(word) for token in tokens for word in dehyphenated(token).split()).replace("|", "।")


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Consecutive items, in lists whose lengths add up to just over `size`."""
    held: list[Item] = []
    total = 0
    for item in items:
        held.append(item)
        total += len(item)
        if total >= size:
            yield held
            held, total = [], 0
    if held:
        yield held


def in_context(
    stream: Iterable[tuple[Key, Sequence[Sentence]]],
    predict: Callable[[Sequence[Sentence]], list[Result]],
    processes: int = 1,
) -> Iterator[tuple[Key, list[Result]]]:
    """Yield each batch's key and its sentences' results, as if `predict` had been given all the batches at once.

    A document that runs over a batch's end is seen with `CONTEXT_SENTENCES` more, so memory stays bounded. With several
    `processes`, that many batches are predicted at a time, and the results are the same.
    """
    work = ((key, (sentences, own)) for key, sentences, own in _with_context(stream))
    if processes > 1:
        work = ((key, (_Travelling(sentences), own)) for key, (sentences, own) in work)
    return mapped(partial(_own_results, predict), work, processes)


def _own_results(
    predict: Callable[[Sequence[Sentence]], list[Result]], batch: tuple[list[Sentence], slice]
) -> list[Result]:
    sentences, own = batch
    return predict(sentences)[own] if sentences else []


class _Travelling(list[Sentence]):
    """Sentences on their way to another process. Only what tagging reads is pickled, which is far quicker."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrived, ([(each.tokens, each.columns, each.document) for each in self],)


def _arrived(rows: list[tuple[Sequence[str], Sequence[Sequence[str]], int]]) -> list[Sentence]:
    return [Sentence(tokens, columns=columns, document=document) for tokens, columns, document in rows]


def _with_context(stream: Iterable[tuple[Key, Sequence[Sentence]]]) -> Iterator[tuple[Key, list[Sentence], slice]]:
    """Yield each batch's key, its sentences amid their context, and where its own are among those."""
    waiting: deque[tuple[Key, Sequence[Sentence]]] = deque()
    past: list[Sentence] = []
    for batch in chain(stream, [None]):
        waiting.extend([batch] if batch else [])
        while waiting:
            key, own = waiting[0]
            ahead = list(islice((each for _, later in islice(waiting, 1, None) for each in later), CONTEXT_SENTENCES))
            after = _same_document(ahead, own[-1]) if own else []
            if batch and own and len(after) == len(ahead) < CONTEXT_SENTENCES:
                break
            waiting.popleft()
            before = _same_document(reversed(past), own[0])[::-1] if own else []
            yield key, [*before, *own, *after], slice(len(before), len(before) + len(own))
            past = [*past, *own[-CONTEXT_SENTENCES:]][-CONTEXT_SENTENCES:]


def _same_document(sentences: Iterable[Sentence], like: Sentence) -> list[Sentence]:
    return list(takewhile(lambda sentence: sentence.document == like.document, sentences))
