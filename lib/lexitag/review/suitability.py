"""Whether the raw text behind a lexicon suits the labelled text."""

import logging
import unicodedata
from collections import Counter
from os import PathLike
from pathlib import Path

import numpy as np

from lexitag.data.text.sentence import Dataset
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.storage import load_lexicon
from lexitag.tagger.features.tokens import Tokens

log = logging.getLogger(__name__)

_LEAST_COVERAGE = 0.75
_COMMON_WORDS = 20_000
_PUNCTUATION_RATIO = 8
_USUAL_PUNCTUATION = 0.03


def checked_lexicon(folder: str | PathLike[str] | None, data: Dataset) -> Lexicon | None:
    """Load the lexicon of a workspace or model, if one is named, and warn of each way it does not suit the data."""
    lexicon = load_lexicon(Path(folder)) if folder else None
    for warning in mismatches(lexicon, data) if lexicon and data.sentences else []:
        log.warning(warning)
    return lexicon


def mismatches(lexicon: Lexicon, train: Dataset, dev: Dataset | None = None) -> list[str]:
    """Return warnings about the raw text. With `dev`, the lexicon is taken to include `train`, which is subtracted."""
    held_out = bool(dev and dev.sentences)
    labelled, found = _counts(train), []
    raw = Counter(dict(zip(lexicon.words[:_COMMON_WORDS], lexicon.counts.tolist(), strict=False)))
    raw = raw - labelled if held_out else raw
    probe = _counts(dev) if dev and held_out else labelled
    known = lexicon.ids(words := list(probe))
    in_raw = (known >= 0) & (lexicon.counts[known] > np.array([held_out * labelled[word] for word in words]))
    if (coverage := np.average(in_raw, weights=list(probe.values()))) < _LEAST_COVERAGE:
        found.append(f"The raw text holds only {coverage:.0%} of the labelled tokens. Add more, of the same kind.")
    if raw and (ours := _script(labelled)) != (theirs := _script(raw)):
        found.append(f"The labelled text is mostly in {ours} script, but the raw text in {theirs}.")
    shares = {"labelled": _punctuation(labelled), "raw": _punctuation(raw)}
    less, more = sorted(shares, key=shares.__getitem__)
    if raw and shares[more] > max(_USUAL_PUNCTUATION, _PUNCTUATION_RATIO * shares[less]):
        found.append(
            f"Punctuation is {shares[more]:.1%} of the {more} tokens but {shares[less]:.1%} of the {less} ones, "
            "so words stand in different contexts in the two."
        )
    return found


def _counts(data: Dataset) -> Counter[str]:
    tokens, counts = Tokens(data.sentences), Counter[str]()
    for word, count in zip(tokens.words, np.bincount(tokens.types).tolist(), strict=True):
        counts[word] += count
    return counts


def _script(words: Counter[str]) -> str:
    scripts: Counter[str] = Counter({"No": 0})
    for word, count in words.items():
        if word[0].isalpha():
            scripts[unicodedata.name(word[0], "unnamed").split()[0].title()] += count
    return scripts.most_common(1)[0][0]


def _punctuation(words: Counter[str]) -> float:
    marks = sum(count for word, count in words.items() if unicodedata.category(word[-1])[0] == "P" and len(word) == 1)
    return marks / max(words.total(), 1)
