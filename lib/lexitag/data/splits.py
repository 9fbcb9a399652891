"""The [labelled] section of a project file, and the train, dev and test sets that it names."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from lexitag.data.formats.label_checks import check_has_entities
from lexitag.data.formats.labelled import read_dataset, read_labelled
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.rounds import corrected, extended, latest, round_files
from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers, sentence_hash
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.settings import Settings

log = logging.getLogger(__name__)

_RUN_SENTENCES = (32, 8, 2)
"""Mean lengths of a run. The longest that gives enough runs is taken."""
_FEWEST_RUNS = 30


class ReadSettings(Settings):
    format: str | None = Field(None, description="The format, if extension and first rows do not show it.")
    encoding: str = Field("utf-8", description="The encoding of files that have no byte-order mark.")
    token_column: int | str | None = Field(None, description="The tokens' column, by name or by number from 0.")
    label_column: int | str | None = Field(None, description="The labels' column, by name or by number from 0.")
    label_map: dict[str, str] = Field({}, description='Types or labels to rename or drop: { NEP = "PER", NEN = "O" }.')
    whole_records: bool = Field(False, description="For spans over text: do not split a record into sentences.")


class LabelledFile(ReadSettings):
    path: Path = Field(description="The file.")


class LabelledSettings(ReadSettings):
    train: list[LabelledFile] = Field(
        [], description="The training file, or a list. An entry may be a table of `path` and its own reading settings."
    )
    dev: list[LabelledFile] = Field(
        [], description="What the search selects on. Without it, part of train is held out."
    )
    test: list[LabelledFile] = Field([], description="What the report's headline score comes from, and nothing else.")
    dev_share: float = Field(0.15, gt=0, lt=1, description="The share of train to hold out when there is no dev file.")
    rounds: Path | None = Field(
        None,
        description="A folder of exports from the annotation tool, read in the order of their names. A sentence that "
        "is in train or dev replaces its older self, one that is in test is left out, and any other joins train.",
    )

    @field_validator("train", "dev", "test", mode="before")
    @classmethod
    def _files(cls, given: Any) -> Any:
        entries = given if isinstance(given, list) else [given]
        return [{"path": entry} if isinstance(entry, str | Path) else entry for entry in entries]


@dataclass(frozen=True)
class Splits:
    train: Dataset
    dev: Dataset
    test: Dataset

    def with_rounds(self, newer: dict[str, Sentence]) -> "Splits":
        """Corrections reach train and dev, and new sentences train alone. The test set never changes."""
        return Splits(extended(self.train, newer, [self.dev, self.test]), corrected(self.dev, newer), self.test)


def read_splits(settings: LabelledSettings, hold_out_dev: bool = True) -> Splits:
    """The files' own sentences, without rounds. A set that is neither named nor held out is empty."""
    train = _read(settings, "train", None)
    check_has_entities(train)
    like = train if train.sentences else None
    dev, test = _read(settings, "dev", like), _read(settings, "test", like)
    if hold_out_dev and settings.train and not settings.dev:
        train, dev = hold_out(train, settings.dev_share)
    return Splits(train, dev, test)


def read_rounds(
    folder: Path | None, train: Dataset, label_map: Mapping[str, str], splitting: TokeniserSettings
) -> dict[str, Sentence]:
    """The last labelling of each sentence in a folder of exports, for `Splits.with_rounds`.

    A task is one sentence, and is split into tokens as the training file is.
    """
    if folder is None:
        return {}
    if not train.sentences:
        raise LexitagError("rounds add to a training file. Name the first round as that file.", folder)
    options, tokeniser = (
        ReadOptions(label_map=label_map, whole_records=True),
        Tokeniser.learn(train.sentences, splitting),
    )
    rounds = []
    for file in round_files(folder):
        reading = Reading(str(file), options, tokeniser)
        rounds.append(read_dataset(reading, Scheme.PLAIN if train.scheme is Scheme.PLAIN else Scheme.IOB2))
        reading.warn()
        check_alike(rounds[-1], train)
    newer = latest(rounds)
    log.info("%s: %d round(s) hold %s different sentences", folder, len(rounds), f"{len(newer):,}")
    return newer


def hold_out(data: Dataset, share: float) -> tuple[Dataset, Dataset]:
    """The rest, and about `share` of the sentences: whole documents or, without those, runs of consecutive sentences.

    The choice goes by hashes of the words, so corrected labels move no sentence and added ones seldom move many.
    """
    if len(data.sentences) < 2:
        raise LexitagError("one sentence is too few to hold any out. Label more, or name a dev file.", data.source)
    hashes, groups = np.array(list(map(sentence_hash, data.sentences))), document_numbers(data.sentences)
    if groups[-1] + 1 < FEWEST_DOCUMENTS:
        cuts = (hashes * length < 1 for length in _RUN_SENTENCES)
        starts = next((each for each in cuts if each.sum() >= _FEWEST_RUNS), hashes >= 0)
        groups = np.cumsum(starts) - starts[0]
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    chosen, wanted = [], share * len(groups)
    for group in np.argsort(hashes[firsts] * 2**24 % 1, kind="stable")[:-1]:
        if sizes[group] < 2 * wanted:
            chosen.append(group)
            wanted -= sizes[group]
    held = np.isin(groups, chosen or [sizes.argmin()])
    return data.subset(np.flatnonzero(~held)), data.subset(np.flatnonzero(held))


def check_columns(data: Dataset, column_count: int, owner: str) -> None:
    if data.column_count != column_count:
        raise LexitagError(
            f"this file has {data.column_count} columns besides token and label, and {owner} has {column_count}.",
            data.source,
        )


def check_alike(data: Dataset, like: Dataset) -> None:
    check_columns(data, like.column_count, like.source)
    if (data.scheme is Scheme.PLAIN) != (like.scheme is Scheme.PLAIN):
        raise LexitagError(f"this file has a plain tag for each token, but {like.source} has spans.", data.source)


def read_together(files: Sequence[tuple[Path, ReadOptions]], like: Scheme | None = None) -> Dataset:
    """Several files as one data set, in the first one's scheme. No document runs from one file into the next."""
    whole = read_labelled(*files[0], like)
    for path, options in files[1:]:
        data = read_labelled(path, options, like or (whole.scheme if whole.scheme is Scheme.PLAIN else None))
        check_alike(data, whole)
        whole = joined(whole, data)
    return whole


def joined(first: Dataset, second: Dataset) -> Dataset:
    """One data set after the other, with their documents kept apart."""
    shift = first.sentences[-1].document + 1 - second.sentences[0].document
    later = [replace(sentence, document=sentence.document + shift) for sentence in second.sentences]
    return replace(first, sentences=first.sentences + later)


def _read(shared: LabelledSettings, split: str, like: Dataset | None) -> Dataset:
    files: list[LabelledFile] = getattr(shared, split)

    def options(file: LabelledFile) -> ReadOptions:
        values: dict[str, Any] = {
            name: getattr(file if name in file.model_fields_set else shared, name) for name in ReadSettings.model_fields
        }
        numbered: dict[str, Any] = {name: str(value) for name, value in values.items() if type(value) is int}
        return ReadOptions(**(values | numbered), split=split)

    if not files:
        return Dataset([], Scheme.PLAIN)
    plain = Scheme.PLAIN if like and like.scheme is Scheme.PLAIN else None
    data = read_together([(file.path, options(file)) for file in files], plain)
    check_alike(data, like or data)
    return data
