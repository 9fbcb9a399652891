"""The feature table: every token's values as small integers, from which any set of templates is a mere mask.

Templates that differ only by a shift, such as %x[-1,0] and %x[1,0], form a group and share a column of the table.
Sentences lie in one run with edge rows between them, so a template reads at a fixed distance from the token's row.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import ABSENT, Ids, Keys
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.columns import NAME_PLACE, Columns, Place, token_keys
from lexitag.tagger.features.dictionary import DICTIONARY_COLUMNS
from lexitag.tagger.features.joining import Group, Index, Numbers, cells_of, join, table_rows, values_of
from lexitag.tagger.features.templates import Cell, Template
from lexitag.tagger.features.tokens import Tokens


class Table(NamedTuple):
    values: Ids
    """Each row's value for each template group. Values count from 1 by falling frequency, and 0 is an unknown one."""
    starts: NDArray[np.int64]
    """Each sentence's first row."""
    ends: NDArray[np.int64]

    def token_rows(self) -> NDArray[np.int64]:
        lengths = self.ends - self.starts
        return np.arange(lengths.sum()) + np.repeat(self.ends - np.cumsum(lengths), lengths)

    def bounds(self) -> NDArray[np.int64]:
        """Where each sentence starts among `token_rows`, and where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.ends - self.starts)])

    def by_sentence(self, rows: NDArray[Any]) -> list[list[Any]]:
        """Split an array that has a value for each table row into a list for each sentence."""
        values = rows[self.token_rows()].tolist()
        return [values[start:end] for start, end in pairwise(self.bounds().tolist())]

    def attributes(self, slots: "Slots") -> Ids:
        """Return each token's attribute numbers as [token, slot]. The last slot is the bias."""
        return _attributes(self.values, self.starts, self.ends, slots.steps, slots.bases)


class Slots(NamedTuple):
    """The token in row r has the attribute `bases[s] + values.flat[r * width + steps[s]]` in slot s."""

    steps: NDArray[np.int64]
    bases: NDArray[np.int64]
    attribute_count: int


class Layout(NamedTuple):
    """Where each template of a pool reads, and how many values it has, 0 included."""

    steps: list[list[int]]
    sizes: list[int]

    def slots(self, chosen: Sequence[int] | None = None) -> Slots:
        """Return the chosen templates' slots. Attributes are numbered from 1; 0 is the bias, which all tokens have."""
        chosen = range(len(self.sizes)) if chosen is None else chosen
        bases = np.cumsum([1, *(self.sizes[template] for template in chosen)])
        steps = np.array([step for template in chosen for step in self.steps[template]], np.int64)
        return Slots(steps, np.repeat(bases[:-1], [len(self.steps[template]) for template in chosen]), int(bases[-1]))


def group_of(template: Template) -> Group:
    return tuple(Cell(row - template.cells[0].row, column) for row, column in template.cells)


@dataclass(frozen=True)
class Encoder:
    """Turns sentences into a feature table, using the vocabularies of values seen in training."""

    columns: Columns
    templates: Sequence[Template]
    vocabularies: dict[Group, Keys]

    @classmethod
    def fit(
        cls, columns: Columns, templates: Sequence[Template], sentences: Sequence[Sentence], min_count: int = 1
    ) -> tuple[Self, Table]:
        """Learn which values each template has at least `min_count` times, and return the sentences' table too.

        Copies of sentences are not counted. Every part of a model gets its vocabularies here, so none of them keeps a
        hash of a word that the user's text has only once.
        """
        tokens, margin = Tokens(sentences), _margin(templates)
        by_word, _ = columns.of_words(tokens.words)
        by_token, edge = _token_keys(columns, templates, tokens, by_word), len(tokens.words)
        words, places = table_rows(tokens.types, tokens.starts, edge, margin)
        each_word = np.arange(edge + 1, dtype=np.int32)
        is_counted = _is_original(sentences, margin)
        word_counts = np.bincount(words, is_counted, edge + 1)
        vocabularies = {}
        for group in dict.fromkeys(map(group_of, templates)):
            width, alone = columns.place(group[0].column).width, reads_one_word(group, columns)
            rows = each_word if alone else words
            keys = np.empty((width, len(rows)), np.uint64)
            join(by_word, by_token, cells_of(group, columns.place), rows, places, edge, keys)
            distinct, inverse = np.unique(keys.ravel(), return_inverse=True)
            weights = np.tile(word_counts if alone else is_counted, width)
            if any(name in DICTIONARY_COLUMNS for _, name in group):  # each piece of a word repeats its value
                weights = weights * (np.diff(inverse, prepend=-1) != 0)
            counts = np.bincount(inverse, weights)
            counts[distinct == ABSENT] = 0
            vocabularies[group] = distinct[np.argsort(-counts, kind="stable")[: (counts >= min_count).sum()]]
        encoder = cls(columns, templates, vocabularies)
        return encoder, encoder._table(tokens, by_word, by_token)

    def encode(self, sentences: Sequence[Sentence]) -> Table:
        tokens = Tokens(sentences)
        by_word, _ = self.columns.of_words(tokens.words)
        return self._table(tokens, by_word, _token_keys(self.columns, self.templates, tokens, by_word))

    def _table(self, tokens: Tokens, by_word: Keys, by_token: Keys) -> Table:
        """Build the table. Groups that read one word come first, and are looked up once for each distinct word."""
        edge = len(tokens.words)
        words, places = table_rows(tokens.types, tokens.starts, edge, self.margin)
        each_word = np.arange(edge + 1, dtype=np.int32)
        of_words = values_of(self.word_index, by_word, by_token, each_word, places, edge)
        of_tokens = values_of(self.token_index, by_word.take(self.joined_places, axis=1), by_token, words, places, edge)
        gaps = self.margin * np.arange(1, len(tokens.starts))
        return Table(_side_by_side(of_words, words, of_tokens), tokens.starts[:-1] + gaps, tokens.starts[1:] + gaps)

    @cached_property
    def margin(self) -> int:
        return _margin(self.templates)

    @cached_property
    def layout(self) -> Layout:
        groups = list(map(group_of, self.templates))
        steps = [
            [template.cells[0].row * self.width + place for place in self._places[group]]
            for template, group in zip(self.templates, groups, strict=True)
        ]
        return Layout(steps, [len(self.vocabularies[group]) + 1 for group in groups])

    @cached_property
    def _places(self) -> dict[Group, range]:
        """The table's columns that hold each group: several for a bag."""
        places, start = {}, 0
        for group in [*self._groups(True), *self._groups(False)]:
            width = self.columns.place(group[0].column).width
            places[group] = range(start, start + width)
            start += width
        return places

    @cached_property
    def width(self) -> int:
        """The number of columns in the feature table."""
        return sum(map(len, self._places.values()))

    def _groups(self, one_word: bool) -> dict[Group, Keys]:
        groups = self.vocabularies.items()
        return {group: keys for group, keys in groups if reads_one_word(group, self.columns) == one_word}

    @cached_property
    def word_index(self) -> Index:
        """The index of the template groups whose value depends on one word alone."""
        return Index.of(self._groups(True), self.columns.place)

    @cached_property
    def joined_places(self) -> Numbers:
        """The positions of the word keys needed at each token: those up to `NAME_PLACE`, and `token_index`'s."""
        places = [self.columns.place(name) for group in self._groups(False) for _, name in group]
        return np.unique([*range(NAME_PLACE + 1), *(place.first for place in places if not place.per_token)])

    @cached_property
    def token_index(self) -> Index:
        """The index of the groups that `word_index` leaves out. Of a word's keys, it reads only `joined_places`."""

        def place(name: str) -> Place:
            found = self.columns.place(name)
            return found if found.per_token else Place(False, self.joined_places.tolist().index(found.first))

        return Index.of(self._groups(False), place)

    def to_state_dict(self) -> StateDict:
        stored = self.columns.to_state_dict()
        stored.values["templates"] = list(map(str, self.templates))
        stored.values["value_counts"] = list(map(len, self.vocabularies.values()))
        stored.arrays["values"] = np.concatenate(list(self.vocabularies.values()))
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict, columns: Columns | None = None) -> Self:
        """Load an encoder. If `columns` is given, it is used in place of the stored columns."""
        columns = columns or Columns.from_state_dict(stored)
        templates = list(map(Template.parse, stored.values["templates"]))
        named = {cell.column for template in templates for cell in template.cells}
        if not all(name.isdecimal() for name in named.difference(columns.names)):
            raise ValueError("a template names an unknown column")
        ends = np.cumsum(stored.values["value_counts"])
        vocabularies = np.split(stored.array("values", np.uint64, (int(ends[-1]),)), ends[:-1])
        return cls(columns, templates, dict(zip(dict.fromkeys(map(group_of, templates)), vocabularies, strict=True)))


def reads_one_word(group: Group, columns: Columns) -> bool:
    """Whether a group's value depends on the word alone."""
    return not any(row or columns.place(name).per_token for row, name in group)


def further_columns(templates: Iterable[Template]) -> int:
    """Return the highest number of a column of the user's file that the templates read, or 0."""
    return max(int(name) if name.isdecimal() else 0 for template in templates for _, name in template.cells)


def _token_keys(columns: Columns, templates: Sequence[Template], tokens: Tokens, by_word: Keys) -> Keys:
    given = columns.given_keys(tokens.sentences, further_columns(templates))
    return token_keys(by_word, tokens.types, tokens.starts, given, columns.class_transitions)


def _is_original(sentences: Sequence[Sentence], margin: int) -> NDArray[np.bool_]:
    """For each row of the table, whether it reads no copy. A row of a margin may read the sentence on either side."""
    own = np.array([True, *(not each.source.is_copy for each in sentences), True])
    flags = np.column_stack([own[:-1], own[:-1] & own[1:]])
    return np.repeat(flags.ravel(), np.ravel([(0, margin), *((len(each), margin) for each in sentences)]))


def _margin(templates: Sequence[Template]) -> int:
    """How many edge rows lie between sentences."""
    return max(abs(cell.row) for template in templates for cell in template.cells)


@kernel
def _attributes(values: Ids, starts: Numbers, ends: Numbers, steps: Numbers, bases: Numbers) -> Ids:
    flat, found, token = values.reshape(-1), np.zeros(((ends - starts).sum(), len(steps) + 1), np.int32), 0
    for sentence in range(len(starts)):
        for row in range(starts[sentence], ends[sentence]):
            for slot in range(len(steps)):
                found[token, slot] = flat[row * values.shape[1] + steps[slot]] + bases[slot]
            token += 1
    return found


@kernel
def _side_by_side(of_words: Ids, words: Ids, of_tokens: Ids) -> Ids:
    width = of_words.shape[1]
    values = np.empty((len(words), width + of_tokens.shape[1]), np.int32)
    for row in range(len(words)):
        for place in range(width):
            values[row, place] = of_words[words[row], place]
        for place in range(of_tokens.shape[1]):
            values[row, width + place] = of_tokens[row, place]
    return values
