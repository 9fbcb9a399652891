"""Every column that a template can name, and what a model must keep in order to compute it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.sentence import Sentence
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.classes import CANDIDATE_KEYS, NO_TRANSITIONS, best_classes, write_candidates
from lexitag.lexicon.hashing import ZERO, Ids, Keys, indexed, keys_of, lines_of, slot_of
from lexitag.lexicon.lexicon import Lexicon, look_up_words
from lexitag.lexicon.pretrained import Pretrained, piece_columns
from lexitag.lexicon.vectors import Floats
from lexitag.lexicon.words import Words
from lexitag.storage.state_dict import StateDict
from lexitag.tagger.features.dictionary import DICTIONARY_COLUMNS, dictionary_keys, dictionary_values
from lexitag.tagger.features.lexical import CLASSES, ROUTES, SIMILAR, family_of, lexical_columns, write_lexical
from lexitag.tagger.features.patterns import Pattern
from lexitag.tagger.features.phrases import MATCHING, Entry, ListColumn, Phrases, list_finder
from lexitag.tagger.features.spelling import NGRAMS, SPELLING_COLUMNS, write_spelling
from lexitag.tagger.features.tokens import distinct

BAGS = ("neighbours", *NGRAMS)
LOWER_PLACE = CANDIDATE_KEYS
"""A word's keys start with its possible classes and then its lower-case spelling."""
NAME_PLACE = LOWER_PLACE + list(SPELLING_COLUMNS).index("from_capital")
"""The key by which a word's mentions in a document are found."""
_FIRST_TOKEN_COLUMNS = ("first", "last", "class")
_NO_KEYS, _NO_VECTORS = np.zeros((0, 0), np.uint64), np.zeros((0, 0), np.float32)
_NO_LEXICON = Lexicon((), np.zeros(0))
_NO_CLASSES = tuple(
    np.zeros((0,) * rank, dtype) for rank, dtype in ((2, "i2"), (2, "u1"), (1, "i8"), (2, "i2"), (2, "u1"))
)


class Place(NamedTuple):
    """The position of a column in the row of keys of a word, or of a token."""

    per_token: bool
    first: int
    width: int = 1
    """More than 1 for a bag: a column with several values, such as n-grams, that share one set of weights."""


@dataclass(frozen=True)
class Columns:
    """Computes the columns that templates read. Each value is a 64-bit hash, called a key."""

    lexicon: Lexicon | None = None
    frequent: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    """The words that are not `infrequent` in the training file."""
    lists: Mapping[str, Sequence[Entry]] = field(default_factory=dict)
    patterns: Mapping[str, str] = field(default_factory=dict)
    matching: int = MATCHING
    """The version of the rules by which lists and patterns match."""
    pretrained: Pretrained | None = None
    dictionary: bool = False
    """Whether it has the `DICTIONARY_COLUMNS`."""

    @cached_property
    def lexical(self) -> dict[str, int]:
        if not self.lexicon:
            return {}
        return lexical_columns(
            self.lexicon.clusters, self.lexicon.classes is not None, self.lexicon.similar is not None
        )

    @cached_property
    def pieces(self) -> dict[str, tuple[int, str]]:
        return piece_columns(self.pretrained.clusters if self.pretrained else ())

    @cached_property
    def _frequent_slots(self) -> Ids:
        return indexed(self.frequent)

    @cached_property
    def _finders(self) -> dict[str, ListColumn | Phrases | Pattern]:
        lists = {name: list_finder(entries, self.matching) for name, entries in self.lists.items()}
        return lists | {name: Pattern(name, pattern) for name, pattern in self.patterns.items()}

    @cached_property
    def _word_patterns(self) -> dict[str, Pattern]:
        """The patterns that match one token at a time."""
        patterns = {name: each for name, each in self._finders.items() if isinstance(each, Pattern)}
        return {name: each for name, each in patterns.items() if not each.takes_runs or self.matching == 1}

    @cached_property
    def phrase_columns(self) -> list[str]:
        """The lists, the patterns that match runs of tokens, and the dictionary's columns."""
        own = [name for name in self._finders if name not in self._word_patterns]
        return [*own, *DICTIONARY_COLUMNS * self.dictionary]

    @property
    def names(self) -> list[str]:
        """The names of all columns, except the further columns of the user's file, which go by their numbers."""
        own = *self.lists, *self.patterns, *DICTIONARY_COLUMNS * self.dictionary
        return [*SPELLING_COLUMNS, "first", "last", "infrequent", *self.lexical, *self.pieces, *own]

    @cached_property
    def _word_places(self) -> dict[str, Place]:
        widths = SPELLING_COLUMNS | {"infrequent": 1} | {n: w for n, w in self.lexical.items() if n != "class"}
        widths |= dict.fromkeys([*self.pieces, *self._word_patterns], 1)
        firsts = accumulate(widths.values(), initial=LOWER_PLACE)
        return {name: Place(False, first, width) for (name, width), first in zip(widths.items(), firsts, strict=False)}

    @cached_property
    def _word_width(self) -> int:
        return LOWER_PLACE + sum(place.width for place in self._word_places.values())

    def place(self, name: str) -> Place:
        if name in self.phrase_columns:
            return Place(True, len(_FIRST_TOKEN_COLUMNS) + self.phrase_columns.index(name))
        if name in self._word_places:
            return self._word_places[name]
        if name.isdecimal():
            return Place(True, len(_FIRST_TOKEN_COLUMNS) + len(self.phrase_columns) + int(name) - 1)
        return Place(True, _FIRST_TOKEN_COLUMNS.index(name))

    @cached_property
    def word_tables(self) -> tuple[Any, ...]:
        """The arrays that the kernel `write_word_keys` looks a word up in."""
        lexicon, first = self.lexicon or _NO_LEXICON, self._word_places["infrequent"].first + 1
        classes = lexicon.classes.candidate_tables if lexicon.classes else _NO_CLASSES
        return (
            self._frequent_slots,
            self.frequent,
            first if self.lexicon else 0,
            lexicon.hash_tables,
            lexicon.tables,
            classes,
        )

    def of_words(self, strings: Sequence[str], dense: bool = False) -> tuple[Keys, list[Floats]]:
        """A row of keys for each normalised word and, with `dense`, its vectors: from the raw text, and pretrained."""
        words, (keys, pretrained) = Words.of(strings), self.uncompiled_columns(strings)
        ids = write_word_keys(self.word_tables, words.codes, words.starts, words.shapes, words.initials, keys)
        has_own = dense and self.lexicon and self.lexicon.vectors is not None
        vectors = [self.lexicon.word_vectors(words, ids)] if self.lexicon and has_own else []
        return keys, vectors + [pretrained] * bool(dense and self.pretrained)

    def uncompiled_columns(self, strings: Sequence[str]) -> tuple[Keys, Floats]:
        """Each word's row of keys, with only those that `write_word_keys` leaves out, and its pretrained vector."""
        keys, vectors, places = np.zeros((len(strings), self._word_width), np.uint64), _NO_VECTORS, self._word_places
        if self.pretrained:
            vectors, rows = self.pretrained.look_up(Words.of(strings))
            first, count = places[next(iter(self.pieces))].first, len(self.pieces)
            keys[:, first : first + count] = self.pretrained.cluster_keys[rows].reshape(-1, count)
        for name, pattern in self._word_patterns.items():
            keys[:, places[name].first] = [ZERO + pattern.matches(word) for word in strings]
        return keys, vectors

    def given_keys(self, sentences: Sequence[Sentence], further: int) -> Keys:
        """A row of keys for each token: those of `phrase_columns`, then of `further` columns of the user's file."""
        if not further and not self.phrase_columns:
            return _NO_KEYS
        names = [*(name for name in self.phrase_columns if name in self._finders), *map(str, range(1, further + 1))]
        values = (self.given_values(name, sentences) for name in names)
        columns = [keys_of(lines_of(strings))[places] for strings, places in values]
        if self.dictionary:
            columns.insert(len(names) - further, dictionary_keys(sentences))
        return np.column_stack(columns)

    def given_values(self, name: str, sentences: Sequence[Sentence]) -> tuple[list[str], Ids]:
        """The distinct values of a phrase column or a numbered column, and each token's index among them."""
        if name.isdecimal():
            return distinct(value for sentence in sentences for value in sentence.columns[int(name) - 1])
        if name not in self._finders:
            return distinct(dictionary_values(sentences)[DICTIONARY_COLUMNS.index(name)])
        marks: list[str] = []
        for sentence in sentences:
            own = ["O"] * len(sentence)
            for start, end, label in self._finders[name].find(sentence.tokens):
                own[start:end] = [f"B{label}"] + [f"I{label}"] * (end - start - 1)
            marks += own
        numbers = {mark: number for number, mark in enumerate(dict.fromkeys(marks))}
        return list(numbers), np.array(list(map(numbers.__getitem__, marks)), np.int32)

    @cached_property
    def class_transitions(self) -> tuple[NDArray[Any], ...]:
        return self.lexicon.classes.transitions if self.lexicon and self.lexicon.classes else NO_TRANSITIONS

    def match_counts(self, sentences: Sequence[Sentence]) -> dict[str, int]:
        """How often each list and each pattern matches."""
        finders = self._finders.items()
        return {name: sum(1 for s in sentences for _ in finder.find(s.tokens)) for name, finder in finders}

    @property
    def dense_width(self) -> int:
        own = self.lexicon.vectors if self.lexicon else None
        return (0 if own is None else own.shape[1]) + (self.pretrained.width if self.pretrained else 0)

    def only(self, names: Collection[str], dense: bool = False) -> Self:
        """A copy with only the data that the named columns need. With `dense`, it keeps the word vectors too."""
        families = {family_of(name) for name in self.lexical if name in names}
        lexicon = None
        if self.lexicon and (families or (dense and self.lexicon.vectors is not None)):
            clusters = [name for name in self.lexicon.clusters if any(route + name in names for route in ROUTES)]
            lexicon = self.lexicon.only(SIMILAR in families, CLASSES in families, clusters, dense)
        pretrained = self.pretrained if dense or not self.pieces.keys().isdisjoint(names) else None
        return replace(
            self,
            lexicon=lexicon,
            pretrained=pretrained.without_vectors() if pretrained and not dense else pretrained,
            frequent=self.frequent if "infrequent" in names else self.frequent[:0],
            lists={name: entries for name, entries in self.lists.items() if name in names},
            patterns={name: pattern for name, pattern in self.patterns.items() if name in names},
            dictionary=self.dictionary and any(name in names for name in DICTIONARY_COLUMNS),
        )

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"lists": list(self.lists), "patterns": dict(self.patterns)}, {"frequent": self.frequent})
        if self.matching > 1 and (self.lists or self.patterns):
            stored.values["matching"] = self.matching
        if self.dictionary:
            stored.values["dictionary"] = True
        for number, entries in enumerate(self.lists.values()):
            stored.put_strings(f"list{number}", map("\t".join, entries))
        if self.lexicon:
            stored.put_nested("lexicon", self.lexicon.to_state_dict())
        if self.pretrained:
            stored.put_nested("pretrained", self.pretrained.to_state_dict())
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        return cls(
            Lexicon.from_state_dict(stored.nested("lexicon")) if "lexicon" in stored.values else None,
            stored.array("frequent", np.uint64, (None,)),
            {
                name: [line.partition("\t")[::2] for line in stored.strings(f"list{number}")]
                for number, name in enumerate(stored.values["lists"])
            },
            dict(stored.values["patterns"]),
            int(stored.values.get("matching", 1)),
            Pretrained.from_state_dict(stored.nested("pretrained")) if "pretrained" in stored.values else None,
            bool(stored.values.get("dictionary")),
        )


_INFREQUENT_PLACE = LOWER_PLACE + sum(SPELLING_COLUMNS.values())


@kernel
def write_word_keys(
    tables: Any,
    codes: NDArray[np.uint32],
    starts: NDArray[np.int64],
    shapes: NDArray[np.uint32],
    initials: NDArray[np.int64],
    keys: Keys,
) -> Ids:
    """Write the keys that come from the spelling and the lexicon of `Words`. Return what `Lexicon.look_up` does."""
    (
        slots,
        frequent,
        first_lexical,
        (exact_slots, exact, caseless_slots, caseless),
        (counts, similar, clusters),
        classes,
    ) = tables
    write_spelling(codes, starts, shapes, keys, np.int64(LOWER_PLACE))
    for word in range(len(keys)):
        keys[word, _INFREQUENT_PLACE] = ZERO + (slots[slot_of(slots, frequent, keys[word, LOWER_PLACE + 1])] < 0)
    ids = look_up_words(exact_slots, exact, caseless_slots, caseless, codes, starts, len(keys) if first_lexical else 0)
    write_lexical(ids, counts, similar, clusters, keys, first_lexical)
    if len(classes[0]):
        write_candidates(codes, starts, initials, ids, classes, keys)
    return ids


@kernel
def token_keys(word_keys: Keys, words: Ids, bounds: NDArray[np.int64], given: Keys, transitions: Any) -> Keys:
    """A row of keys for each token: `first`, `last`, `class`, then `given`. Token t is the word `words[t]`."""
    keys = np.full((len(words), 3 + given.shape[1]), np.uint64(ZERO))
    for sentence in range(len(bounds) - 1):
        keys[bounds[sentence], 0] = keys[bounds[sentence + 1] - 1, 1] = ZERO + 1
    classes = best_classes(word_keys, words, bounds, *transitions)
    for token in range(len(words)):
        keys[token, 2] = ZERO + classes[token]
        for place in range(given.shape[1]):
            keys[token, 3 + place] = given[token, place]
    return keys
