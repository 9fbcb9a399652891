"""From sentences of words to a transformer's inputs: subword pieces, in windows that fit it, in batches."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

_MOST_PIECES = 12
"""Of one word. The middle of a longer one, such as a web address, is left out."""
_MOST_CACHED_WORDS = 500_000
_BARE_SPACES = ("\u2581", "\u0120")
"""How SentencePiece and byte-level tokenizers write a piece that holds only the space before a word."""


class Window(NamedTuple):
    """A sentence, or a stretch of one that is too long for the encoder."""

    sentence: int
    pieces: list[int]
    """With the tokenizer's own marks at both ends."""
    words: range
    """The words that this window labels. It may hold further words on both sides, as their context."""
    firsts: list[int]
    """For each of `words`, the position of its first piece."""


class Splitter:
    """Splits words into a Hugging Face tokenizer's pieces. Every word gets at least one piece."""

    def __init__(self, tokenizer: Any, longest: int, drop_spaces: bool) -> None:
        """`longest` is the most pieces in a window. `drop_spaces` leaves out pieces that hold only a space."""
        self._tokenizer = tokenizer
        self._known: dict[str, list[int]] = {}
        marked = tokenizer("a", return_special_tokens_mask=True)
        inside = [place for place, is_mark in enumerate(marked["special_tokens_mask"]) if not is_mark]
        self.opening = marked["input_ids"][: inside[0]]
        self.closing = marked["input_ids"][inside[-1] + 1 :]
        self._room = longest - len(self.opening) - len(self.closing)
        self._unknown = tokenizer.unk_token_id if tokenizer.unk_token_id is not None else marked["input_ids"][inside[0]]
        # Some byte-level tokenizers ignore add_prefix_space, and would give each word as if it continued the last.
        alone, spaced, running = tokenizer(["a", " a", "a a"], add_special_tokens=False)["input_ids"]
        self._space = " " if running[len(alone) :] == spaced != alone else ""
        vocabulary = tokenizer.get_vocab() if drop_spaces else {}
        self._dropped = {vocabulary[piece] for piece in _BARE_SPACES if piece in vocabulary}

    def windows(self, sentences: Sequence[Sequence[str]]) -> list[Window]:
        """Windows that between them label each word once."""
        self._learn(set(chain.from_iterable(sentences)))
        pieces = ([self._known[word] for word in words] for words in sentences)
        return [window for number, words in enumerate(pieces) for window in self._windows_of(number, words)]

    def _learn(self, words: set[str]) -> None:
        if len(self._known) > _MOST_CACHED_WORDS:
            self._known.clear()
        if not (new := sorted(words.difference(self._known))):
            return
        # A word that spells one of the tokenizer's marks, such as <s>, is ordinary text.
        texts = [self._space + word.encode(errors="replace").decode() for word in new]
        found = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        most = min(_MOST_PIECES, max(self._room // 4, 1))
        for word, pieces in zip(new, found["input_ids"], strict=True):
            pieces = [piece for piece in pieces if piece not in self._dropped] or [self._unknown]
            del pieces[(most + 1) // 2 : max(len(pieces) - most // 2, 0)]
            self._known[word] = pieces

    def _windows_of(self, sentence: int, words: list[list[int]]) -> Iterator[Window]:
        """Where there are several, a quarter of the room on each side is context."""
        starts, first, margin = np.cumsum([0, *map(len, words)]), 0, self._room // 4
        while first < len(words):
            left = int(np.searchsorted(starts, starts[first] - margin))
            right = int(np.searchsorted(starts, starts[left] + self._room, "right")) - 1
            last = right if right == len(words) else int(np.searchsorted(starts, starts[right] - margin))
            last = max(last, first + 1)
            pieces = [*self.opening, *chain.from_iterable(words[left:right]), *self.closing]
            firsts = starts[first:last] - starts[left] + len(self.opening)
            yield Window(sentence, pieces, range(first, last), firsts.tolist())
            first = last


def like_lengths(windows: Sequence[Window], size: int, random: np.random.Generator | None = None) -> list[list[Window]]:
    """Batches of about `size` pieces with padding, in windows of like length. With `random`, they are shuffled."""
    lengths = np.array([len(window.pieces) for window in windows])
    batches: list[list[Window]] = [[]]
    for place in np.argsort(lengths * (random.uniform(1, 1.15, len(lengths)) if random else 1), kind="stable"):
        if batches[-1] and (len(batches[-1]) + 0.5) * lengths[place] > size:
            batches.append([])
        batches[-1].append(windows[place])
    return [batches[place] for place in random.permutation(len(batches))] if random else list(filter(None, batches))
