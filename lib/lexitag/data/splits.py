"""The [labelled] section of a project file, and the train, dev and test sets that it names."""

import logging
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator

from lexitag.data.formats.label_checks import check_has_entities
from lexitag.data.formats.labelled import read_dataset, read_labelled
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.rounds import corrected, extended, latest, round_files
from lexitag.data.label_sources import types_in, with_inferred_types, with_source, with_sources, with_types
from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers, sentence_hash, text_key
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.data.text.unspaced import Segmenter
from lexitag.errors import LexitagError
from lexitag.settings import Settings

log = logging.getLogger(__name__)

DEV_SHARE = 0.15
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
    types: list[str] | None = Field(None, min_length=1, description="The entity types that the file labels.")
    weight: float = Field(1.0, gt=0, le=10, description="How much each of its sentences counts in training.")


class LabelledSettings(ReadSettings):
    train: list[LabelledFile] = Field(
        [],
        description="The training file, or a list. An entry may be a table of `path`, its own reading settings, a "
        "`weight`, and the `types` that it labels, so that its O does not deny the others: "
        '{ path = "a.conll", types = ["PER"] }.',
    )
    model_labelled: list[LabelledFile] = Field(
        [], description="Files that a model labelled. They teach, and are never used to score or to choose."
    )
    dev: list[LabelledFile] = Field(
        [], description="What the search selects on. Without it, part of train is held out."
    )
    test: list[LabelledFile] = Field([], description="What the report's headline score comes from, and nothing else.")
    dev_share: float = Field(
        DEV_SHARE, gt=0, lt=1, description="The share of train to hold out when there is no dev file."
    )
    rounds: Path | None = Field(
        None,
        description="A folder of exports from the annotation tool, read in the order of their names. A sentence that "
        "is in train or dev replaces its older self, one that is in test is left out, and any other joins train.",
    )

    @field_validator("train", "model_labelled", "dev", "test", mode="before")
    @classmethod
    def _files(cls, given: Any) -> Any:
        entries = given if isinstance(given, list) else [given]
        return [{"path": entry} if isinstance(entry, str | Path) else entry for entry in entries]


def no_labels() -> Dataset:
    return Dataset([], Scheme.PLAIN)


@dataclass(frozen=True)
class Splits:
    """The labelled sentences of one training. A set that is neither named nor held out is empty."""

    train: Dataset
    dev: Dataset = field(default_factory=no_labels)
    test: Dataset = field(default_factory=no_labels)
    model_labelled: Dataset = field(default_factory=no_labels)
    whole: Dataset | None = None
    """If dev was held out of the training set: the two together, which the final model learns from."""
    segmenter: Segmenter | None = None
    """What finds the training file's words in a script without spaces, once `with_units` has learned that."""

    @property
    def undivided(self) -> "Splits":
        """What the final model learns from: train with any sentences that were held out of it, and no dev set."""
        return Splits(self.whole or self.train, model_labelled=self.model_labelled, segmenter=self.segmenter)

    @property
    def named(self) -> dict[str, Dataset]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    @property
    def measure(self) -> str:
        """What a score on dev is called. Against labels that nobody checked, it is only agreement."""
        return "F1" if all(each.source.checked for each in self.dev.sentences) else "agreement"

    def holding_out(self, share: float) -> Self:
        """With that share of train as dev."""
        train, dev = hold_out(self.train, share)
        return replace(self, train=train, dev=dev, whole=self.train)

    def with_rounds(self, newer: dict[str, Sentence]) -> Self:
        """Corrections reach train and dev, and new sentences train alone. The test set never changes.

        Rounds are never held out: suggested sentences are harder than most, and dev stays as it was.
        """
        train, whole = extended(self.train, newer, [self.dev, self.test]), self.whole
        whole = whole and extended(whole, newer, [self.test])
        unchecked = [each for each in self.model_labelled.sentences if not newer or text_key(each.tokens) not in newer]
        model_labelled = replace(self.model_labelled, sentences=unchecked)
        return replace(self, train=train, dev=corrected(self.dev, newer), model_labelled=model_labelled, whole=whole)

    def with_model_labelled(self, data: Dataset, infer_types: bool = True) -> Self:
        """With further sentences that teach, but for those that a checked set holds.

        If there is no other training data, these sentences become the training set. With `infer_types`, a file that
        lacks a type too often for chance is taken not to label it.
        """
        known = {text_key(each.tokens) for own in self.named.values() for each in own.sentences if data.sentences}
        data = replace(data, sentences=[each for each in data.sentences if text_key(each.tokens) not in known])
        for other in (self.train, self.dev):
            if data.sentences and other.sentences:
                check_alike(data, other)
        data = joined(self.model_labelled, with_source(data, checked=False))
        whole = self.whole or self.train
        if infer_types:
            whole, data = with_inferred_types(whole, data)
        types = {each.source.name: each.source.types for each in whole.sentences if each.source.types}
        train, dev = with_types(self.train, types), with_types(self.dev, types)
        # A type that only models labelled cannot be judged by a dev or test file that has none of it.
        test, added, checked = self.test, types_in(data.sentences).keys(), types_in(whole.sentences).keys()
        if data.scheme is not Scheme.PLAIN:
            dev, test = _judging_only(dev, checked, added), _judging_only(test, checked, added)
        if not train.sentences:
            return replace(self, train=data, dev=dev, test=test, model_labelled=no_labels())
        return replace(self, train=train, dev=dev, test=test, model_labelled=data, whole=self.whole and whole)


def _judging_only(data: Dataset, checked_types: Set[str], added_types: Set[str]) -> Dataset:
    """The same data, marked as not labelling the added types that neither it nor the checked labels have."""
    types = frozenset({*checked_types, *types_in(data.sentences)})
    is_stated = any(each.source.types is not None for each in data.sentences)
    return data if is_stated or not types or added_types <= types else with_source(data, types=types)


def read_splits(settings: LabelledSettings, splitting: TokeniserSettings | None = None) -> Splits:
    """The sentences of the files that the settings name, without rounds and with nothing held out."""
    train = _read(settings, "train", None, splitting)
    model_labelled = _read(settings, "model_labelled", train if train.sentences else None, splitting)
    check_has_entities(like := train if train.sentences else model_labelled)
    dev, test = (_read(settings, name, like if like.sentences else None, splitting) for name in ("dev", "test"))
    return Splits(train, dev, test).with_model_labelled(model_labelled)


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
    whole = no_labels()
    for path, options in files:
        is_plain = whole.sentences and whole.scheme is Scheme.PLAIN
        data = with_source(read_labelled(path, options, like or (Scheme.PLAIN if is_plain else None)), name=str(path))
        check_alike(data, whole if whole.sentences else data)
        whole = joined(whole, data)
    return whole


def joined(first: Dataset, second: Dataset) -> Dataset:
    """One data set after the other, with their documents kept apart."""
    if not first.sentences or not second.sentences:
        return second if second.sentences else first
    shift = first.sentences[-1].document + 1 - second.sentences[0].document
    later = [replace(sentence, document=sentence.document + shift) for sentence in second.sentences]
    return replace(first, sentences=first.sentences + later)


def options_of(file: LabelledFile, shared: LabelledSettings) -> ReadOptions:
    """How to read a file: by its own settings, and otherwise by those of the whole section."""
    values: dict[str, Any] = {
        name: getattr(file if name in file.model_fields_set else shared, name) for name in ReadSettings.model_fields
    }
    numbered: dict[str, Any] = {name: str(value) for name, value in values.items() if type(value) is int}
    return ReadOptions(**(values | numbered))


def _read(shared: LabelledSettings, split: str, like: Dataset | None, splitting: TokeniserSettings | None) -> Dataset:
    tokeniser = splitting.model_dump(exclude_none=True) if splitting else {}
    files: list[LabelledFile] = getattr(shared, split)

    def options(file: LabelledFile) -> ReadOptions:
        return replace(options_of(file, shared), split=split.replace("model_labelled", "train"), tokeniser=tokeniser)

    if not files:
        return no_labels()
    plain = Scheme.PLAIN if like and like.scheme is Scheme.PLAIN else None
    data = read_together([(file.path, options(file)) for file in files], plain)
    check_alike(data, like or data)
    weights = {str(file.path): file.weight for file in files}
    data = with_sources(data, lambda source: source._replace(weight=weights[source.name]))
    return with_types(data, {str(file.path): file.types for file in files if file.types})
