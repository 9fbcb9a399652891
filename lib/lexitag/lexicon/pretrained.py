"""Pretrained vectors as a model holds them: a table of subword pieces or of whole words, and its clusters."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from lexitag.kernels.compiled import kernel
from lexitag.lexicon.hashing import ZERO, Ids, Keys
from lexitag.lexicon.lexicon import HEAD, OWN, STEM, Lexicon
from lexitag.lexicon.vectors import Bytes, Floats, as_half_bytes, put_vectors, stored_vectors
from lexitag.lexicon.words import Words
from lexitag.storage.state_dict import StateDict

RECOMMENDED = "FacebookAI/xlm-roberta-base"
CLUSTER_SIZES = (128, 1024)
_LONGEST_WORD = 100


def piece_columns(partitions: Iterable[object]) -> dict[str, tuple[int, str]]:
    """Map each piece column's name to the piece that it reads, first (0) or last (1), and to its partition."""
    names = list(map(str, partitions))
    return {f"{end}_piece{name}": (at, name) for at, end in enumerate(("first", "last")) for name in names}


def subword_tokenizer(description: str) -> Any:
    """Load a tokenizer from the text of a tokenizer.json. From version 1 on, the library must compile it first."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(description)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def piece_ids(tokenizer: Any, words: Sequence[str]) -> tuple[Ids, NDArray[np.int64]]:
    """Return all the words' piece ids, concatenated, and each word's bounds. A word is split as if after a space."""
    pieces = [tokenizer.encode(f" {word[:_LONGEST_WORD]}", add_special_tokens=False).ids for word in words]
    return np.fromiter(chain.from_iterable(pieces), np.int32), np.cumsum([0, *map(len, pieces)])


@dataclass(frozen=True)
class Pieces:
    """Subword vectors. A word's vector is that of its first piece, concatenated with the mean of all its pieces."""

    tokenizer_json: bytes
    """The text of the tokenizer.json, compressed with zlib."""
    rows: Ids
    """Each piece's row of `vectors`, or -1 for one that was left out."""
    vectors: Bytes

    @cached_property
    def tokenizer(self) -> Any:
        return subword_tokenizer(zlib.decompress(self.tokenizer_json).decode())

    def look_up(self, words: Words) -> tuple[Floats, Ids]:
        ids, bounds = piece_ids(self.tokenizer, words.strings)
        return pool_pieces(self.rows.take(ids, mode="clip"), bounds, self.vectors)


@kernel
def pool_pieces(rows: Ids, bounds: NDArray[np.int64], vectors: Bytes) -> tuple[Floats, Ids]:
    width = vectors.shape[1]
    pooled, ends = np.zeros((len(bounds) - 1, 2 * width), np.float32), np.full((len(bounds) - 1, 2), -1, np.int32)
    for word in range(len(pooled)):
        count = 0
        for row in rows[bounds[word] : bounds[word + 1]]:
            if row < 0:
                continue
            square = np.int64(1)
            for place in range(width):
                square += np.int64(vectors[row, place]) ** 2
            factor = np.float32(1 / np.sqrt(square))
            for place in range(width):
                pooled[word, width + place] += vectors[row, place] * factor
            if not count:
                pooled[word, :width], ends[word, 0] = pooled[word, width:], row
            count, ends[word, 1] = count + 1, row
        pooled[word, width:] *= np.float32(1 / np.sqrt(max(count, 1)))
    return pooled, ends


@dataclass(frozen=True)
class Pretrained:
    origin: Mapping[str, str | None]
    """The vectors' `source`, `revision` and `licence`, where they are known."""
    table: Pieces | Lexicon
    clusters: Mapping[str, NDArray[np.int16]]
    """The cluster of each row of the table, in several partitions."""

    @property
    def width(self) -> int:
        assert self.table.vectors is not None
        return self.table.vectors.shape[1] * (2 if isinstance(self.table, Pieces) else 1)

    def look_up(self, words: Words) -> tuple[Floats, Ids]:
        """Each distinct word's vector, and the rows of its first and last pieces. -1 is no row."""
        if isinstance(self.table, Pieces):
            return self.table.look_up(words)
        ids = self.table.look_up(words)
        return self.table.word_vectors(words, ids), np.where(ids[:, [OWN]] >= 0, ids[:, [OWN]], ids[:, [STEM, HEAD]])

    @cached_property
    def cluster_keys(self) -> Keys:
        """The cluster keys as [row, partition]. An extra last row serves the row number -1."""
        clusters = np.array(list(self.clusters.values()), np.int64).T
        return (np.vstack([clusters, np.full(len(self.clusters), -1)]) + ZERO).astype(np.uint64)

    def coarse(self) -> Self:
        """Return a copy whose vectors are quantised to four bits a number."""
        if isinstance(self.table, Pieces):
            return replace(self, table=replace(self.table, vectors=as_half_bytes(self.table.vectors)))
        return replace(self, table=self.table.pruned(len(self.table), len(self.table)))

    def without_vectors(self) -> Self:
        """Return a copy whose vectors have no dimensions, for a model that reads only the clusters."""
        if isinstance(self.table, Pieces):
            return replace(self, table=replace(self.table, vectors=self.table.vectors[:, :0].copy()))
        nothing = np.zeros((len(self.table), 0), np.int8)
        return replace(self, table=Lexicon(self.table.words, self.table.counts, vectors=nothing))

    def to_state_dict(self) -> StateDict:
        stored = StateDict({"origin": dict(self.origin), "clusters": list(self.clusters)})
        stored.arrays |= {f"clusters.{name}": clusters for name, clusters in self.clusters.items()}
        if isinstance(self.table, Lexicon):
            stored.put_nested("words", self.table.to_state_dict())
        else:
            stored.arrays["tokenizer"] = np.frombuffer(self.table.tokenizer_json, np.uint8)
            stored.arrays["rows"] = self.table.rows
            put_vectors(stored, self.table.vectors)
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        words = Lexicon.from_state_dict(stored.nested("words")) if "words" in stored.values else None
        vectors = stored_vectors(stored) if words is None else words.vectors
        if vectors is None or (words is not None and len(words) != len(vectors)):
            raise ValueError("pretrained vectors are missing")
        size, table = len(vectors), cast(Any, words)
        if words is None:
            rows = stored.array("rows", np.int32, (None,), (-1, size))
            table = Pieces(stored.array("tokenizer", np.uint8, (None,)).tobytes(), rows, vectors)
        clusters = {name: stored.array(f"clusters.{name}", np.int16, (size,)) for name in stored.values["clusters"]}
        return cls(dict(stored.values["origin"]), table, clusters)
