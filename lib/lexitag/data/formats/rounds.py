"""Rounds of annotation: the exports in a folder, and how they join the sentences that were labelled before."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lexitag.data.formats.files import extension
from lexitag.data.formats.json_files import record_texts
from lexitag.data.formats.labelled import read_labelled
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.shards import EVERY_SPLIT
from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers, text_key
from lexitag.data.text.sentence import Dataset, LabelSource, Sentence
from lexitag.errors import LexitagError

ROUND = "a round of annotation"
"""The name of the source of the sentences that rounds add."""


def round_files(folder: Path) -> list[Path]:
    """Return a folder's files sorted by name, with numbers compared as numbers. For a file, return just that file."""
    if not folder.exists():
        raise LexitagError("there is no such folder of rounds. Make it; it may be empty.", folder)
    if not folder.is_dir():
        return [folder]

    def order(file: Path) -> list[str | int]:
        return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", file.stem))]

    return sorted(sorted(file for file in folder.iterdir() if file.is_file() and file.name[0] not in ".~"), key=order)


def latest(rounds: Iterable[Dataset]) -> dict[str, Sentence]:
    """Map the `text_key` of each sentence in these rounds to its last labelling."""
    return {text_key(sentence.tokens): sentence for data in rounds for sentence in data.sentences}


def corrected(data: Dataset, newer: dict[str, Sentence]) -> Dataset:
    """Replace each sentence that `newer` labels again. It keeps its position, its document and its first line."""

    def current(old: Sentence) -> Sentence:
        new = newer.get(text_key(old.tokens))
        return replace(new, document=old.document, lines=[*old.lines[:1]] * len(new)) if new else old

    return replace(data, sentences=list(map(current, data.sentences))) if newer else data


def extended(train: Dataset, newer: dict[str, Sentence], others: Sequence[Dataset]) -> Dataset:
    """Return `train` corrected by `newer`, followed by the new sentences that neither it nor `others` holds."""
    if not newer:
        return train
    known = {text_key(sentence.tokens) for data in (train, *others) for sentence in data.sentences}
    # Data without document marks must not gain any, or all of it would be held out or kept as one document.
    step, last = int(document_numbers(train.sentences)[-1] + 1 >= FEWEST_DOCUMENTS), train.sentences[-1].document
    added = [sentence for key, sentence in newer.items() if key not in known]
    added = [
        replace(sentence, document=last + step * number, source=LabelSource(ROUND))
        for number, sentence in enumerate(added, 1)
    ]
    return replace(train, sentences=corrected(train, newer).sentences + added)


def known_keys(path: Path, options: ReadOptions) -> Iterator[str]:
    """The `text_key` of each sentence in a labelled file or a folder of rounds, and of each task, labelled or not."""
    is_one_data_set = not path.is_dir() or any(path.rglob("*.ann")) or any(path.glob("*.parquet"))
    for file in [path] if is_one_data_set else round_files(path):
        is_json = file.is_file() and extension(file) in (".json", ".jsonl")
        texts = list(record_texts(Reading(str(file), options))) if is_json else []
        yield from (text_key([text]) for text in texts)
        try:
            yield from (
                text_key(sentence.tokens)
                for sentence in read_labelled(file, replace(options, split=EVERY_SPLIT), quiet=True).sentences
            )
        except LexitagError:
            if not texts:  # tasks that nobody has labelled yet are no labelled file
                raise
