"""The [labelled] section of a project file, and the train, dev and test sets that it names."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from lexitag.errors import LexitagError
from lexitag.formats.labelled import read_labelled
from lexitag.formats.reading import ReadOptions
from lexitag.settings import Settings
from lexitag.text.labels import Scheme
from lexitag.text.normalise import normalise
from lexitag.text.sentence import Dataset, Sentence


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


def read_splits(settings: LabelledSettings, hold_out_dev: bool = True) -> Splits:
    """A set that is neither named nor held out is empty."""
    train = _joined(settings.train, settings, None)
    like = train if train.sentences else None
    dev, test = _joined(settings.dev, settings, like), _joined(settings.test, settings, like)
    if hold_out_dev and settings.train and not settings.dev:
        train, dev = hold_out(train, settings.dev_share)
    return Splits(train, dev, test)


def sentence_lot(sentence: Sentence) -> float:
    """A number from 0 to 1 that depends on the words alone, so that new or mended labels move no sentence."""
    words = "\t".join(map(normalise, sentence.tokens)).encode()
    return int.from_bytes(hashlib.blake2b(words, digest_size=6).digest()) / 2**48


def hold_out(data: Dataset, share: float) -> tuple[Dataset, Dataset]:
    lots = list(map(sentence_lot, data.sentences))
    if len(set(lots)) < 2:
        raise LexitagError("one sentence is too few to hold any out. Label more, or name a dev file.", data.source)
    ordered = sorted(set(lots))
    bound = min(max(share, ordered[1]), ordered[-1])  # only a tiny file needs this to leave neither side empty
    return (
        data.subset(index for index, lot in enumerate(lots) if lot >= bound),
        data.subset(index for index, lot in enumerate(lots) if lot < bound),
    )


def check_columns(data: Dataset, column_count: int, owner: str) -> None:
    if data.column_count != column_count:
        raise LexitagError(
            f"this file has {data.column_count} columns besides token and label, and {owner} has {column_count}.",
            data.source,
        )


def read_together(files: Sequence[tuple[Path, ReadOptions]], like: Dataset | None = None) -> Dataset:
    """Several files as one data set, in the first one's scheme."""
    parts: list[Dataset] = []
    for path, options in files:
        data = read_labelled(path, options, like.scheme if like and like.scheme is Scheme.PLAIN else None)
        like = like or data
        check_columns(data, like.column_count, like.source)
        if (data.scheme is Scheme.PLAIN) != (like.scheme is Scheme.PLAIN):
            raise LexitagError(f"this file has a plain tag for each token, but {like.source} has spans.", path)
        parts.append(data)
    return replace(parts[0], sentences=[sentence for part in parts for sentence in part.sentences])


def _joined(files: list[LabelledFile], shared: ReadSettings, like: Dataset | None) -> Dataset:
    def options(file: LabelledFile) -> ReadOptions:
        values: dict[str, Any] = {
            name: getattr(file if name in file.model_fields_set else shared, name) for name in ReadSettings.model_fields
        }
        numbered: dict[str, Any] = {name: str(value) for name, value in values.items() if type(value) is int}
        return ReadOptions(**(values | numbered))

    return read_together([(file.path, options(file)) for file in files], like) if files else Dataset([], Scheme.PLAIN)
