"""What the raw text says about each word, in memory."""

import hashlib
import zlib
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from lexitag.data.text.normalise import normalise
from lexitag.kernels.compiled import kernel
from lexitag.lexicon.classes import WordClasses
from lexitag.lexicon.hashing import (
    SEED,
    Ids,
    Keys,
    find_all,
    indexed,
    key_between,
    keys_of,
    lines_of,
    mixed,
    slot_of,
    spelt,
)
from lexitag.lexicon.vectors import (
    Bytes,
    Floats,
    as_bytes,
    as_half_bytes,
    ngram_table,
    put_vectors,
    stored_vectors,
    write_vectors,
)
from lexitag.lexicon.words import AS_IT_IS, LOWER, TITLE, Words
from lexitag.storage.state_dict import StateDict

SHORTEST_PART, _LONGEST_PART = 3, 40
SIMILAR_WORDS = 3
OWN, STEM, HEAD, COMMON, TITLE_CASE, LOWER_CASE = range(6)
"""The places in a row of `Lexicon.look_up`."""
_NGRAM_WORDS = 60_000
_EDGE_MARKS = tuple(map(ord, "\"'“”‘’„«»()[]{}.,;:!?।-–—"))

_ngram_tables = WeakValueDictionary[tuple[Any, ...], Bytes]()
"""The tables that are in use. The models that a run compares mostly have one lexicon, and so share one."""
_last_ngram_table = deque[Bytes](maxlen=1)
"""This keeps a table in use from one stage of a run to the next, which loads the model again."""


class _Spellings:
    """A lexicon's words, one a line, and the hash tables that find them. Copies of a lexicon share one."""

    def __init__(self, lines: str) -> None:
        self.lines = lines

    @cached_property
    def words(self) -> list[str]:
        return self.lines.split("\n")[:-1]

    @cached_property
    def compressed(self) -> bytes:
        return zlib.compress(self.lines.encode(), 3)

    @cached_property
    def exact(self) -> tuple[Ids, Keys]:
        keys = keys_of(self.lines)
        return indexed(keys), keys

    @cached_property
    def caseless(self) -> tuple[Ids, Keys]:
        keys = keys_of(self.lines.lower())
        return indexed(keys), keys


class Lexicon:
    """The lexicon's words are normalised and sorted by falling count. A word's id is its position; -1 means none.

    `similar[id]` holds the ids of the most similar words, and `clusters[name][id]` the word's cluster in one partition.
    `vectors[id]` is the word's dense vector; only the commonest words have one.
    """

    def __init__(
        self,
        words: Sequence[str],
        counts: NDArray[Any],
        similar: NDArray[Any] | None = None,
        classes: WordClasses | None = None,
        clusters: Mapping[str, NDArray[Any]] | None = None,
        vectors: Bytes | None = None,
    ) -> None:
        self.vectors = vectors
        self._spellings = _Spellings(lines_of(words))
        self.counts = np.asarray(counts, np.int64)
        self.similar = None if similar is None else np.asarray(similar, np.int32)
        self.classes = classes
        self.clusters = {name: np.asarray(cluster, np.int16) for name, cluster in (clusters or {}).items()}

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def words(self) -> list[str]:
        return self._spellings.words

    @cached_property
    def ngrams(self) -> Bytes:
        """The vectors of character n-grams. They follow from `vectors`, and so are not stored."""
        assert self.vectors is not None
        vectors = np.ascontiguousarray(self.vectors[:_NGRAM_WORDS])
        key = hash(self._spellings.lines), vectors.shape, hashlib.sha256(vectors.data).digest()
        if (table := _ngram_tables.get(key)) is None:
            table = _ngram_tables[key] = ngram_table(spelt(self._spellings.lines.lower()), vectors)
        _last_ngram_table.append(table)
        return table

    @cached_property
    def tables(self) -> tuple[NDArray[np.int64], Ids, NDArray[np.int16]]:
        """Counts, similar words and clusters, each with a row for every word."""
        clusters = np.array(list(self.clusters.values()), np.int16).reshape(len(self.clusters), len(self))
        return self.counts, np.zeros((0, 0), np.int32) if self.similar is None else self.similar, clusters.T.copy()

    def only(self, similar: bool, classes: bool, clusters: Collection[str], vectors: bool) -> "Lexicon":
        """A copy with only the parts that are asked for. It shares their arrays, and the tables that find a word."""
        light = copy(self)
        vars(light).pop("tables", None)
        light.similar, light.classes = self.similar if similar else None, self.classes if classes else None
        light.clusters = {name: cluster for name, cluster in self.clusters.items() if name in clusters}
        light.vectors = self.vectors if vectors else None
        return light

    def pruned(self, word_count: int, vector_count: int, dimensions: int | None = None) -> "Lexicon":
        """A copy with the `word_count` commonest words, and 4-bit vectors for the first `vector_count` of them.

        With `dimensions`, the vectors keep so many of their first numbers, which are the most telling.
        """
        vectors = None if self.vectors is None else self.vectors[: min(word_count, vector_count)]
        if vectors is not None and dimensions:
            vectors = as_bytes(vectors[:, :dimensions].astype(np.float32))
        pruned = Lexicon(
            self.words[:word_count],
            self.counts[:word_count],
            None if self.similar is None else np.where(self.similar < word_count, self.similar, -1)[:word_count],
            self.classes and self.classes.pruned(word_count),
            {name: cluster[:word_count] for name, cluster in self.clusters.items()},
            None if vectors is None else as_half_bytes(vectors),
        )
        if word_count >= len(self):
            pruned._spellings = self._spellings
        return pruned

    def ids(self, words: Sequence[str]) -> Ids:
        """The id of each normalised word, matched exactly as it is spelt, or -1."""
        find_all(*self._spellings.exact, keys_of(lines_of(words)), found := np.empty(len(words), np.int32))
        return found

    def look_up(self, words: Words) -> Ids:
        """For each word, a row with the ids of six related entries.

        `OWN` is the word as it is spelt; failing that, without marks at its edges and in any letter case. `STEM` and
        `HEAD` are the longest shorter words that it starts and ends with. `COMMON` is its commonest spelling in any
        letter case, and the last two are its spellings with and without a capital.
        """
        return look_up_words(*self.hash_tables, words.codes, words.starts, len(words.strings))

    @property
    def hash_tables(self) -> tuple[Ids, Keys, Ids, Keys]:
        """The slots and keys of two hash tables. One finds a word as it is spelt, and one in any letter case."""
        return *self._spellings.exact, *self._spellings.caseless

    def word_vectors(self, words: Words, ids: Ids) -> Floats:
        """Return a unit vector for each word: its own mixed with its n-grams' vector, or that alone if it has none."""
        assert self.vectors is not None
        vectors = np.empty((len(ids), self.vectors.shape[1]), np.float32)
        write_vectors(*words.form(LOWER), ids, self.vectors, self.ngrams, vectors)
        return vectors

    def similar_to(self, word: str) -> list[str]:
        found = self.ids([normalise(word)])[0]
        return (
            []
            if found < 0 or self.similar is None
            else [self.words[other] for other in self.similar[found] if other >= 0]
        )

    def entry(self, word: str) -> dict[str, Any]:
        """All that is known of a word, as JSON values."""
        found = self.ids([normalise(word)])[0]
        classes = self.classes.best if self.classes else np.full(len(self), -1)
        own = int(classes[found]) if found >= 0 else -1
        return {
            "word": word,
            "count": int(self.counts[found]) if found >= 0 else 0,
            "similar": self.similar_to(word),
            "class": own if own >= 0 else None,
            "class_words": [self.words[other] for other in np.flatnonzero(classes == own)[:10] if own >= 0],
        }

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"clusters": list(self.clusters)})
        stored.arrays["compressed_words"] = np.frombuffer(self._spellings.compressed, np.uint8)
        stored.arrays["counts"] = np.minimum(self.counts, 2**32 - 1).astype(np.uint32)
        if self.similar is not None:
            stored.arrays["similar"] = self.similar
        if self.classes is not None:
            stored.put_nested("classes", self.classes.to_state_dict())
        if self.vectors is not None:
            put_vectors(stored, self.vectors)
        stored.arrays.update({f"clusters.{name}": cluster for name, cluster in self.clusters.items()})
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        is_plain = "words" in stored.arrays  # stored models of format 1 have them uncompressed
        content = stored.array("words" if is_plain else "compressed_words", np.uint8, (None,)).tobytes()
        lines = (content if is_plain else zlib.decompress(content)).decode()
        size = lines.count("\n")
        lexicon = cls(
            (),
            stored.array("counts", np.uint32, (size,)),
            stored.array("similar", np.int32, (size, SIMILAR_WORDS), (-1, size))
            if "similar" in stored.arrays
            else None,
            WordClasses.from_state_dict(stored.nested("classes"), size) if "classes" in stored.values else None,
            {name: stored.array(f"clusters.{name}", np.int16, (size,)) for name in stored.values["clusters"]},
            stored_vectors(stored),
        )
        if lexicon.vectors is not None and len(lexicon.vectors) > size:
            raise ValueError("there are more vectors than words")
        lexicon._spellings.lines = lines
        if not is_plain:
            lexicon._spellings.compressed = content
        return lexicon


@kernel
def look_up_words(
    exact_slots: Ids,
    exact_keys: Keys,
    slots: Ids,
    keys: Keys,
    codes: NDArray[np.uint32],
    starts: NDArray[np.int64],
    count: int,
) -> Ids:
    """The kernel of `Lexicon.look_up`. `slots` and `keys` are the hash table that ignores letter case."""
    ids, lower, total = np.full((count, 6), -1, np.int32), starts[LOWER * count :], 0
    asked = np.empty(3 * count + 2 * (lower[count] - lower[0]), np.uint64)
    found = np.empty(len(asked), np.int32)
    for at in range(3 * count):
        asked[at] = key_between(codes, starts[at], starts[at + 1] - 1)
    find_all(exact_slots, exact_keys, asked[: 3 * count], found)
    for word in range(count):
        for place, form in ((OWN, AS_IT_IS), (TITLE_CASE, TITLE), (LOWER_CASE, LOWER)):
            ids[word, place] = found[form * count + word]
    for word in range(count):
        start, end, prefix = lower[word], lower[word + 1] - 1, SEED
        for length in range(1, min(end - start - 1, _LONGEST_PART) + 1):
            prefix = mixed(prefix, codes[start + length - 1])
            if length >= SHORTEST_PART:
                asked[total], asked[total + 1], total = prefix, key_between(codes, end - length, end), total + 2
        asked[total], total = key_between(codes, start, end), total + 1
    find_all(slots, keys, asked[:total], found)
    total = 0
    for word in range(count):
        start, end, stem, head = lower[word], lower[word + 1] - 1, np.int32(-1), np.int32(-1)
        for _ in range(SHORTEST_PART, min(end - start - 1, _LONGEST_PART) + 1):
            stem = found[total] if found[total] >= 0 else stem
            head = found[total + 1] if found[total + 1] >= 0 else head
            total += 2
        ids[word, STEM], ids[word, HEAD], ids[word, COMMON], total = stem, head, found[total], total + 1
        if ids[word, OWN] < 0:
            while start < end and codes[start] in _EDGE_MARKS:
                start += 1
            while start < end and codes[end - 1] in _EDGE_MARKS:
                end -= 1
            ids[word, OWN] = slots[slot_of(slots, keys, key_between(codes, start, end))]
    return ids
