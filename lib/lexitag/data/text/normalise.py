"""The one normaliser: raw, labelled and to-be-tagged words all pass through it before a look-up."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

# Control characters, soft hyphen, zero-width space, direction marks, word joiner and byte-order mark.
# The zero-width joiner and non-joiner stay: they are part of a word's spelling in Indic scripts and Persian.
_INVISIBLE = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), 0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF]
)
_TYPED_DANDAS = {"|": "।", "||": "॥", "।।": "॥"}
_LONG_TOKEN = 1000
HYPHENATION = re.compile(r"[-‐\xad](?<=[^\s\d-].)[ \t]*(?:(?:\r\n?|\n)[ \t]*){1,2}(?=[^\W\d_])")
"""A hyphen that ends a line in the middle of a word, with the line end, any blank line and any indentation."""


def normalise(token: str) -> str:
    """NFC without invisible characters. The result is never empty and holds no tab or line end."""
    if not token.isprintable():
        token = dehyphenated(token).translate(_INVISIBLE).encode(errors="replace").decode()
    return _TYPED_DANDAS.get(token) or nfc(token) or "\ufffd"


def all_normalised(tokens: Iterable[str]) -> list[str]:
    """`normalise` for each token, by a shorter way for the usual ones."""
    composed = unicodedata.normalize
    return [
        composed("NFC", each) if 2 < len(each) <= _LONG_TOKEN and each.isprintable() else normalise(each)
        for each in tokens
    ]


def nfc(text: str) -> str:
    """Return the text in NFC. Long text has its combining marks sorted first: `unicodedata` takes quadratic time."""
    if len(text) > _LONG_TOKEN and not text.isascii():
        decomposed = text.translate({ord(each): unicodedata.normalize("NFD", each) for each in set(text)})
        runs = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
        text = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize("NFC", text)


def dehyphenated(text: str) -> str:
    """Join the words that were hyphenated across a line break."""
    return HYPHENATION.sub(kept_hyphen, text)


def kept_hyphen(hyphenation: re.Match[str]) -> str:
    """What is left of a `HYPHENATION`: nothing in `Oko-ro`, and the hyphen where a capital follows: `Port-Harcourt`."""
    text, (start, end) = hyphenation.string, hyphenation.span()
    return text[start] if text[end].isupper() and not text[start - 1].isupper() else ""
