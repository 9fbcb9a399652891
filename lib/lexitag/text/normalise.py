"""The one normaliser: raw, labelled and to-be-tagged words all pass through it before a look-up."""

import unicodedata

# Control characters, soft hyphen, zero-width space, direction marks, word joiner and byte-order mark.
# The zero-width joiner and non-joiner stay: they are part of a word's spelling in Indic scripts and Persian.
_INVISIBLE = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), 0xAD, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0x2060, 0xFEFF]
)
_TYPED_DANDAS = {"|": "।", "||": "॥", "।।": "॥"}


def normalise(token: str) -> str:
    """NFC without invisible characters. The result is never empty and holds no tab or line end."""
    if not token.isprintable():
        token = token.translate(_INVISIBLE).encode(errors="replace").decode()
    return _TYPED_DANDAS.get(token) or unicodedata.normalize("NFC", token) or "\ufffd"
