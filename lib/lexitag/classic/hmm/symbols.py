"""What a tagger emits: a known word, or else a signature, which is a word's shape and its longest known suffix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lexitag.classic.hmm.dictionary import Dictionary
from lexitag.classic.hmm.tables import normalised
from lexitag.classic.trellis import Doubles
from lexitag.storage.state_dict import StateDict

_LONGEST_SUFFIX = 5
_LEAST_WORDS = 3
_RARE = 10
_SUFFIX_PRIOR = 6.0
"""The weight, in words, of the estimate from the next shorter suffix."""
_MOST_GUESSES = 8


@dataclass(frozen=True)
class Symbols:
    names: list[str]
    """Words and signatures. A signature starts with a tab, and the tab alone is the signature of any word."""
    numbers: NDArray[np.int32]
    """Each name's symbol. Names may share one."""
    hints: NDArray[np.int32]
    """Each name's commonest tag. An unknown word's signature includes this tag of its spelling in another case."""

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.names, count()))

    def __call__(self, word: str) -> int:
        place = self._places.get(word)
        return self.guess(word) if place is None else int(self.numbers[place])

    def guess(self, word: str) -> int:
        """The symbol that the word would have if it were unknown."""
        return int(
            self.numbers[
                next(self._places[name] for name in reversed([*self.signatures(word)]) if name in self._places)
            ]
        )

    def signatures(self, word: str) -> Iterator[str]:
        """Yield a word's signatures, from the most general to the most specific."""
        letters = "".join(filter(str.isalpha, word))
        case = (
            "-" if not letters else "X" if letters[1:] != letters[1:].lower() else "C" if letters[0].isupper() else "x"
        )
        shape = (
            case + "d" * any(map(str.isdigit, word)) + "h" * ("-" in word[1:]) + "w" * ("@" in word or "://" in word)
        )
        others = (self._places.get(other) for other in (word.lower(), word.title()) if other != word)
        hint = next((self.hints[place] for place in others if place is not None), "")
        yield from ("\t", f"\t\t{case}", f"\t{shape}")
        for length in range(min(len(word), _LONGEST_SUFFIX) + 1):
            yield f"\t{shape}\t{hint}\t{word[len(word) - length :].lower()}"

    def to_state_dict(self) -> StateDict:
        stored = StateDict(arrays={"numbers": self.numbers, "hints": self.hints})
        stored.put_strings("names", self.names)
        return stored

    @classmethod
    def from_state_dict(cls, stored: StateDict) -> Self:
        names = stored.strings("names")
        if "\t" not in names:
            raise ValueError("there is no symbol for unknown words")
        shape = (len(names),)
        return cls(
            names, stored.array("numbers", np.int32, shape, (0, len(names))), stored.array("hints", np.int32, shape)
        )

    def __len__(self) -> int:
        return int(self.numbers.max()) + 1


def with_signatures(dictionary: Dictionary) -> tuple[Symbols, Doubles]:
    """A symbol for each word, and then one for each signature of the rare words; and the signatures' counts by tag.

    Those estimate how often unknown words occur: as often, in all, as the words that were seen once.
    """
    words, tags, counts = dictionary
    totals, shares = counts.sum(axis=1), normalised(counts)
    known = Symbols(words, np.arange(len(words), dtype=np.int32), counts.argmax(axis=1).astype(np.int32))
    rare = np.flatnonzero(totals <= max(_RARE, totals.min())).tolist()
    chains = {word: list(known.signatures(words[word])) for word in rare}
    members, parents = defaultdict(list), dict[str, str]()
    for word, chain in chains.items():
        parents.update(zip(chain[1:], chain, strict=False))
        for name in chain:
            members[name].append(word)
    guesses: dict[str, Doubles] = {}
    for name, group in members.items():
        if name == "\t" or len(group) >= _LEAST_WORDS:
            # P(tag | signature) = (the sum of its words' P(tag | word) + s P(tag | shorter signature)) / (n + s)
            prior = _SUFFIX_PRIOR * guesses[parents[name]] if name in parents else np.zeros(len(tags))
            guesses[name] = normalised(shares[group].sum(axis=0) + prior)
    masses = dict.fromkeys(guesses, 0.1)
    for word, chain in chains.items():
        masses[next(name for name in reversed(chain) if name in guesses)] += float(totals[word] == 1)
    names = [*words, *guesses]
    hints = np.r_[known.hints, np.zeros(len(guesses), np.int32)]
    table = (
        likeliest_tags(np.array(list(guesses.values())), 0.002, _MOST_GUESSES)
        * np.array(list(masses.values()))[:, None]
    )
    return Symbols(names, np.arange(len(names), dtype=np.int32), hints), table


def likeliest_tags(weights: Doubles, least: float, most: int | None = None) -> Doubles:
    """Normalise each row over its `most` likeliest tags. Drop tags below `least`, but always keep the likeliest."""
    shares = normalised(weights)
    ranks = np.argsort(-shares, axis=1, kind="stable").argsort(axis=1)
    return normalised(shares * ((ranks == 0) | (shares >= least) & (ranks < (most or shares.shape[1]))))


def guessed_tags(words: Sequence[str], symbols: Symbols, table: Doubles) -> Doubles:
    """Return each word's tag probabilities as if it were unknown. `with_signatures` gives the last two arguments."""
    return normalised(table[np.array(list(map(symbols.guess, words)), np.int64) - (len(symbols) - len(table))])
