"""The [labelled] section of a project file, and the train, dev and test sets that it names."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, field_validator

from lexitag.data.formats.label_checks import check_has_entities
from lexitag.data.formats.labelled import read_dataset, read_labelled
from lexitag.data.formats.reading import Reading, ReadOptions
from lexitag.data.formats.rounds import latest, round_files
from lexitag.data.label_sources import with_source, with_sources, with_types
from lexitag.data.text.documents import FEWEST_DOCUMENTS, document_numbers
from lexitag.data.text.labels import Scheme
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.settings import TokeniserSettings
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.settings import Settings

log = logging.getLogger(__name__)

DEV_SHARE = 0.15
_SHORTEST_RUN = 2
_LONGEST_RUN = 32
_RUNS = 50
"""A run of sentences is about this many times shorter than all that comes before it."""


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
        [], description="What tunes the model and judges it. Without it, part of train is held out."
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

    checked: Path | None = Field(
        None,
        description="The folder of the answers to `lexitag check`. By default it is beside the project file, with "
        "`.checked` in place of `.toml`.",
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
    """The labelled files as the user named them. A set that is not named is empty."""

    train: Dataset
    dev: Dataset = field(default_factory=no_labels)
    test: Dataset = field(default_factory=no_labels)
    model_labelled: Dataset = field(default_factory=no_labels)
    rounds: Mapping[str, Sentence] = field(default_factory=dict)
    """The last labelling of each sentence in the rounds of annotation, by its `text_key`."""


def read_splits(settings: LabelledSettings, splitting: TokeniserSettings | None = None) -> Splits:
    """Read the files that the settings name."""
    train = _read(settings, "train", None, splitting)
    model_labelled = _read(settings, "model_labelled", train if train.sentences else None, splitting)
    check_has_entities(like := train if train.sentences else model_labelled)
    dev, test = (_read(settings, name, like if like.sentences else None, splitting) for name in ("dev", "test"))
    rounds = read_rounds(settings.rounds, like, settings.label_map, splitting)
    return Splits(train, dev, test, model_labelled, rounds)


def read_rounds(
    folder: Path | None, train: Dataset, label_map: Mapping[str, str], splitting: TokeniserSettings | None
) -> dict[str, Sentence]:
    """Return the last labelling of each sentence in a folder of exports, by its `text_key`.

    A task is one sentence, and is split into tokens as the training file is.
    """
    if folder is None:
        return {}
    options = ReadOptions(label_map=label_map, whole_records=True)
    tokeniser = Tokeniser.learn(train.sentences, splitting)
    is_plain = train.sentences and train.scheme is Scheme.PLAIN
    rounds = []
    for file in round_files(folder):
        reading = Reading(str(file), options, tokeniser)
        rounds.append(read_dataset(reading, Scheme.PLAIN if is_plain else Scheme.IOB2))
        reading.warn()
        check_alike(rounds[-1], train if train.sentences else rounds[0])
    newer = latest(rounds)
    log.info("%s: %d round(s) hold %s different sentences", folder, len(rounds), f"{len(newer):,}")
    return newer


def hold_out(data: Dataset, share: float) -> tuple[Dataset, Dataset]:
    """Return the rest, and about `share` of the sentences: whole documents or, without those, runs of sentences.

    The data is walked in order, and the next document is held out whenever too little has been. So neither corrected
    labels nor sentences that are added at the end move a sentence into the held-out part.
    """
    if len(data.sentences) < 2:
        raise LexitagError("one sentence is too few to hold any out. Label more, or name a dev file.", data.source)
    sizes = np.bincount(document_numbers(data.sentences))
    if len(sizes) < FEWEST_DOCUMENTS:
        sizes = np.array(list(_run_lengths(len(data.sentences))))
    chosen = np.zeros(len(sizes), bool)
    seen = held = last = 0
    for number, size in enumerate(sizes.tolist()):
        is_behind = held + last / 2 < share * (seen + last)
        chosen[number] = is_behind and size < 2 * share * len(data.sentences)
        held += size * chosen[number]
        seen += size
        last = size
    if not held:
        chosen[sizes.argmin()] = True
    is_held = chosen.repeat(sizes)
    return data.subset(np.flatnonzero(~is_held)), data.subset(np.flatnonzero(is_held))


def _run_lengths(count: int) -> Iterator[int]:
    """Cut so many sentences into runs, which grow longer towards the end."""
    start = 0
    while start < count:
        length = int(np.clip(start // _RUNS, _SHORTEST_RUN, _LONGEST_RUN)) if start else 1
        yield min(length, count - start)
        start += length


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
