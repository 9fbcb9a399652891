"""Labelled data as a Python caller gives it: paths, documents, or pairs of tokens and labels."""

from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lexitag.data.formats.label_repair import settle_labels
from lexitag.data.formats.labelled import check_sentence
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.splits import read_together
from lexitag.data.text.checking import checked_list, checked_strings, is_list
from lexitag.data.text.documents import Document
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.errors import LexitagError, suggest


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    """Check the keyword arguments by which a caller says how to read labelled files."""
    known = [each.name for each in fields(ReadOptions)]
    if unknown := sorted(keywords.keys() - known):
        raise LexitagError(f"unknown option {unknown[0]}. {suggest(unknown[0], known)}")
    numbered: dict[str, Any] = {name: str(value) for name, value in keywords.items() if type(value) is int}
    tokeniser = TokeniserSettings.parse(keywords.get("tokeniser", {}), "tokeniser").model_dump(exclude_none=True)
    return replace(ReadOptions(**(keywords | numbered)), tokeniser=tokeniser)


def dataset_of(data: Any, name: str, options: ReadOptions, like: Scheme | None = None) -> Dataset:
    """Check a caller's labelled data, or read its files. Messages call it `name`.

    With `like`, the labels are read as spans or as plain tags, whichever that scheme has.
    """
    items: list[Any] = [data] if isinstance(data, str | PathLike | Document) else checked_list(data, name)
    if items and all(isinstance(item, str | PathLike) for item in items):
        options = replace(options, split=options.split or {"data": "train", "dev": "dev"}.get(name))
        return read_together([(Path(item), options) for item in items], like)
    sentences: list[Sentence] = []
    for place, item in enumerate(items):
        if _is_document(item):
            own = (_sentence(each, f"{name}[{place}][{number}]", sentences) for number, each in enumerate(item))
            sentences.extend(replace(sentence, document=-1 - place) for sentence in own if sentence)
        elif sentence := _sentence(item, f"{name}[{place}]", sentences):
            sentences.append(sentence)
    if not sentences:
        raise LexitagError(f"{name} holds no labelled sentences.")
    for sentence in sentences:
        check_sentence(sentence, name)
    if all(isinstance(item, Document) and item.scheme is items[0].scheme for item in items):
        return Dataset(sentences, items[0].scheme, items[0].source)
    reading = Reading(name, options)
    scheme = settle_labels(sentences, reading, like)
    reading.warn()
    if not sentences:
        raise LexitagError(f"{name} holds no labelled sentences.")
    return Dataset(sentences, scheme, name)


def _is_document(item: Any) -> bool:
    """Whether an item of a caller's data is a list of sentences or of pairs, and not itself a pair."""
    if isinstance(item, Document):
        return True
    first = item[0] if isinstance(item, list | tuple) and item else None
    return isinstance(first, Sentence) or (isinstance(first, list | tuple) and len(first) == 2 and is_list(first[0]))


def _sentence(item: Any, where: str, earlier: list[Sentence]) -> Sentence:
    """Return a checked copy of a sentence or pair. Without line numbers, its position from 1 stands in for them."""
    if not isinstance(item, Sentence):
        pair = list(item) if is_list(item) else []
        if len(pair) != 2:
            raise LexitagError(f"{where} is not a pair of tokens and labels.")
        item = Sentence(*pair)
    tokens, labels = checked_strings(item.tokens, f"{where}: tokens"), checked_strings(item.labels, f"{where}: labels")
    if len(tokens) != len(labels):
        raise LexitagError(f"{where} has {len(tokens)} tokens but {len(labels)} labels.")
    if earlier and len(item.columns) != len(earlier[0].columns):
        raise LexitagError(f"{where} has {len(item.columns)} further columns, and the first {len(earlier[0].columns)}.")
    return replace(item, tokens=tokens, labels=labels, lines=item.lines or [len(earlier) + 1] * len(tokens))
