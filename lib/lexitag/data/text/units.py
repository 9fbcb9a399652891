"""What a script without spaces can be cut into: characters, clusters, or the words of ICU's dictionaries."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import regex

_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}\p{Tibetan}\p{Javanese}\p{Balinese}\p{Yi}\p{Bopomofo}"
"""Line_Break=SA is Thai, Lao, Khmer, Burmese and the Tai scripts."""
_JOINS_BACK = r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}]"
_LETTER = rf"[[{_SCRIPTS}]&&[\p{{L}}\p{{Nl}}]--{_JOINS_BACK}]"
_LINKED = r"[\p{InCB=Linker}\u1039\u17d2\u1a60]\p{InCB=Extend}{0,4}"
"""A sign that stacks the next consonant below the last."""
_CHARACTER = rf"{_LETTER}(?:{_JOINS_BACK}(?:(?<={_LINKED}){_LETTER})?)*"
"""A grapheme cluster with all its marks, and with any consonants that are stacked below it."""
_CLUSTER = (
    rf"(?:(?=\p{{Tibetan}}){_CHARACTER})+"  # a syllable
    rf"|(?:[เ-ไເ-ໄ](?={_LETTER}))?{_CHARACTER}"  # these vowels are written before their consonant
    rf"(?:(?:(?=[ะาๅະາຽぁぃぅぇぉゃゅょァィゥェォャュョー])"  # these letters never start a word
    rf"|(?<=[ัັົ][่-๋່-໋]?)(?=[ก-ฮກ-ຮ])"  # these vowels need a final consonant
    rf"|(?={_LETTER}[ิ့ุ]?[์໌်់៍])){_CHARACTER})*"  # a consonant that is silent, or ends the syllable
)

RUN = regex.compile(rf"(?V1)(?<!{_LINKED})({_LETTER}[{_LETTER}{_JOINS_BACK}]*)")
"""Matches a stretch of letters of scripts without spaces."""
is_unspaced = regex.compile(rf"(?V1)[[{_SCRIPTS}]&&[\p{{L}}\p{{M}}]]").match
characters: Callable[[str], list[str]] = regex.compile(f"(?V1){_CHARACTER}").findall
clusters: Callable[[str], list[str]] = regex.compile(f"(?V1){_CLUSTER}").findall
"""The pieces of a `RUN` that the spelling rules never let a word end inside: about a syllable each, or less."""


def dictionary_ends(text: str) -> list[int]:
    """The offsets at which ICU ends a word, in order."""
    from icu4py.breakers import WordBreaker

    return list(accumulate(map(len, WordBreaker(text.encode(errors="replace").decode(), ""))))


def dictionary_words(run: str) -> list[str]:
    """ICU's words of a `RUN`, joined wherever ICU would cut inside a character."""
    pieces, cuts = characters(run), set(dictionary_ends(run))
    ends = [end for end in accumulate(map(len, pieces)) if end in cuts]
    return [run[start:end] for start, end in zip([0, *ends], ends, strict=False)]


CUTTERS = {"characters": characters, "clusters": clusters, "words": dictionary_words, "learned": clusters}
"""How a `RUN` is cut for each kind of units. A learned segmenter then joins its clusters into words."""


def units_of_tokens(counts: Mapping[str, int]) -> tuple[str, float]:
    """What a corpus's tokens in such scripts are, and their share of its words.

    They are `characters`, `clusters`, or else words that a segmenter must have `learned`.
    """
    words = sum(count for token, count in counts.items() if token[:1].isalpha())
    own = {token: count for token, count in counts.items() if not token.isascii() and RUN.fullmatch(token)}
    total = sum(own.values())
    for name in ("characters", "clusters"):
        if sum(count for token, count in own.items() if len(CUTTERS[name](token)) == 1) >= 0.98 * total:
            return name, total / max(words, 1)
    return "learned", total / words


def lacks_spaces(text: str) -> bool:
    """Whether the text has such a script, and nobody has put spaces between its words."""
    phrases = [phrase for phrase in text.split()[:5000] if RUN.search(phrase)]
    return sum(len(dictionary_words(run)) for phrase in phrases for run in RUN.findall(phrase)) > 1.6 * len(phrases)


def run_together(tokens: Sequence[str]) -> str:
    """Join tokens with spaces, but with none between two letters of a script that has no spaces."""
    return "".join(
        token if not before or (is_unspaced(before[-1]) and is_unspaced(token)) else f" {token}"
        for before, token in zip(["", *tokens], tokens, strict=False)
    )
