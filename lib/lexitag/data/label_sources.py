"""Marks each sentence with where its labels came from: which types its file labels, and whether a model made them."""

import json
import logging
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from lexitag.data.formats.rounds import ROUND
from lexitag.data.text.labels import Scheme, spans_of
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.errors import LexitagError, suggest

log = logging.getLogger(__name__)

_LEAST_SURPRISE = 20
"""A file is taken not to label a type if chance would leave it without any with a probability under e to minus this.
That is once in 500 million files if sentences are independent; the margin is for names that come in bursts."""


def with_source(data: Dataset, **changes: Any) -> Dataset:
    """The same data, with these fields of each sentence's `LabelSource` changed."""
    return with_sources(data, lambda old: old._replace(**changes))


def with_types(data: Dataset, types: Mapping[str, Collection[str]]) -> Dataset:
    """The same data, in which each file that `types` names labels only the types beside it."""
    return with_sources(data, lambda old: old._replace(types=frozenset(types[old.name])) if old.name in types else old)


def with_sources(data: Dataset, changed: Callable[[LabelSource], LabelSource]) -> Dataset:
    """The same data, with each sentence's `LabelSource` put through that function."""
    new = {old: changed(old) for old in {each.source for each in data.sentences}}
    sentences = [
        each if new[each.source] == each.source else replace(each, source=new[each.source]) for each in data.sentences
    ]
    return replace(data, sentences=sentences)


def types_in(sentences: Iterable[Sentence]) -> Counter[str]:
    """For each entity type, the number of sentences that hold it."""
    return Counter(name for each in sentences for name in {span.label for span in spans_of(each.labels)})


def with_inferred_types(*sets: Dataset) -> list[Dataset]:
    """The same sets, in which a file that lacks a type too often for chance no longer denies that type.

    A file that states its types keeps them. A file that has no entity at all and states no types is refused, since it
    may as well be unlabelled text as a set of negative examples.
    """
    files: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in (each for data in sets for each in data.sentences):
        files[sentence.source.name].append(sentence)
    stated = {name: types for name, own in files.items() if (types := own[0].source.types) is not None}
    if any(data.scheme is Scheme.PLAIN and data.sentences for data in sets):
        if stated:
            raise LexitagError("types is for files of entities, and this has a plain tag for each token.", min(stated))
        return list(sets)
    found = {name: types_in(own) for name, own in files.items()}
    tokens = {name: sum(map(len, own)) for name, own in files.items()}
    totals = sum(found.values(), Counter())
    # Rounds, and the unnamed sentences that correct a file's, were all looked at by an annotator.
    if totals and (empty := [name for name in files if not found[name] and name not in (*stated, ROUND, "")]):
        raise _no_entities_error(empty[0], sorted(totals))
    for name, types in stated.items():
        if unknown := sorted(types - totals.keys()):
            raise LexitagError(f"its types name {unknown[0]}, which no file has. {suggest(unknown[0], totals)}", name)
    among = {each: sum(tokens[name] for name in files if each in found[name]) for each in totals}
    inferred = {}
    for name in (name for name in files if found[name] and name not in stated):
        absent = sorted(totals.keys() - found[name].keys())
        # Each sentence with the type would fall outside this file with probability among / (among + its tokens).
        surprises = {each: totals[each] * math.log1p(tokens[name] / among[each]) for each in absent}
        if lacking := [each for each in absent if surprises[each] >= _LEAST_SURPRISE]:
            inferred[name] = totals.keys() - lacking
            message = "%s has no %s, unlike the other labels, so its O is not taken to deny that. If it should be, %s"
            log.warning(message, name, " or ".join(lacking), "state the file's types")
    return [with_types(data, inferred) for data in sets]


def _no_entities_error(file: str, types: list[str]) -> LexitagError:
    flag = shlex.quote(f"{file}={','.join(types)}")
    types_by_file = {file: types}
    entry = f"{{ path = {json.dumps(file, ensure_ascii=False)}, types = {json.dumps(types, ensure_ascii=False)} }}"
    return LexitagError(
        "this file has no entity at all, unlike the other labelled files. Has nobody labelled it, or was it checked "
        "and found to have none? If nobody has, take it out of the labelled files; its text may serve as raw text, in "
        "corpus.paths. If it was checked, put its sentences into one of the other files, or state the types that it "
        f"lacks: --types {flag}, or in a project file {entry}, or in Python types={types_by_file!r}.",
        file,
    )
