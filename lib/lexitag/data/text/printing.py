"""Joins tokens into running text."""

import re
from unicodedata import category

from lexitag.data.text.sentence import Sentence
from lexitag.data.text.tokeniser import locate
from lexitag.data.text.units import is_unspaced

_CLOSING = frozenset(".,;:!?%।॥…،؟")
_WIDE = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff01-\uff5e]")
_CLITICS = frozenset(["'s", "n't", "'re", "'ve", "'ll", "'d", "'m"])


def printed(sentence: Sentence, spaced: bool = False) -> tuple[str, list[tuple[int, int]]]:
    """The text and each token's offsets in it.

    It is the file's own text if that holds the tokens. Otherwise they are joined by spaces; unless `spaced`, there
    is none before closing or after opening punctuation, or between words of a script that has no spaces.
    """
    text = sentence.text
    if text is None or "".join(text.split()) != "".join("".join(sentence.tokens).split()) or not _holds(sentence, text):
        text = " ".join(sentence.tokens) if spaced else _join_tokens(sentence)
    return text, locate([sentence.tokens], text)[0]


def _holds(sentence: Sentence, text: str) -> bool:
    try:
        locate([sentence.tokens], text)
    except ValueError:
        return False
    return True


def _join_tokens(sentence: Sentence) -> str:
    pieces: list[str] = []
    opened, in_quotes, in_low_quotes = True, False, False
    for token in sentence.tokens:
        kind = category(token[0]) if len(token) == 1 else ""
        if token == '"':
            kind, in_quotes = "Pe" if in_quotes else "Ps", not in_quotes
        elif token == "“" and in_low_quotes:
            kind = "Pe"
        in_low_quotes = token == "„" or (in_low_quotes and token != "“")
        closes = kind in ("Pe", "Pf") or token in _CLOSING or token.lower().replace("’", "'") in _CLITICS
        closes |= bool(pieces) and _needs_no_space(pieces[-1], token)
        pieces.append(token if opened or closes else f" {token}")
        opened = kind in ("Ps", "Pi")
    return "".join(pieces)


def _needs_no_space(before: str, token: str) -> bool:
    """Chinese and Japanese have none even beside numbers and marks. Thai and others have none between words."""
    return bool(_WIDE.search(before[-1] + token[0]) or (is_unspaced(before[-1]) and is_unspaced(token)))
