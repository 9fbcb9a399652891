"""Distant supervision: raw sentences labelled by a list of names, for a first model when there are no labels."""

import heapq
import logging
from collections.abc import Sequence
from pathlib import Path

from lexitag.data.formats.files import text_lines
from lexitag.data.formats.untagged import text_sentences
from lexitag.data.text.documents import sentence_hash
from lexitag.data.text.labels import OUTSIDE, Scheme, Span, labels_of
from lexitag.data.text.sentence import Dataset, Sentence
from lexitag.data.text.tokeniser import Tokeniser
from lexitag.errors import LexitagError
from lexitag.tagger.features.phrases import Entry, Phrases, read_gazetteer

log = logging.getLogger(__name__)

UNNAMED_TYPE = "NAME"
_MOST_SENTENCES = 3000
_MOST_MENTIONS = 5
"""Of one name, so that the model learns from many names and not the few common ones."""
_LONGEST_SENTENCE = 80


class Names:
    """A file of names, one a line, each with a tab and its type after it or else of the type NAME."""

    def __init__(self, path: Path) -> None:
        self._entries = [(phrase, label or UNNAMED_TYPE) for phrase, label in read_gazetteer(path)]
        self._phrases = Phrases((phrase, str(place)) for place, (phrase, _) in enumerate(self._entries))
        self._lower = {"".join(phrase.split()) for phrase, _ in self._entries if phrase.islower()}

    def find(self, tokens: Sequence[str]) -> list[Span]:
        """The matches, but for those that lack the listed capitals, as `as` does for `AS` and `will` for `Will`."""
        found = []
        for start, end, place in self._phrases.find(tokens):
            (phrase, label), text = self._entries[int(place)], "".join(tokens[start:end])
            lacks_capitals = text.islower() or (phrase.isupper() and not text.isupper())
            if not lacks_capitals or end - start > 1 or text.lower() in self._lower:
                found.append(Span(start, end, label))
        return found

    def unambiguous(self, data: Dataset) -> list[Entry]:
        """The names and their types, without those that are ordinary words too in these sentences."""
        pairs = (pair for each in data.sentences for pair in zip(each.tokens, each.labels, strict=True))
        ordinary = {token.lower() for token, label in pairs if label == OUTSIDE}
        return [(phrase, label) for phrase, label in self._entries if phrase.lower() not in ordinary]


def labelled_by_list(names: Path, raw: Sequence[Path], tokeniser: Tokeniser, encoding: str) -> Dataset:
    """Raw sentences that hold listed names, with those labelled. Each line of the text is split by itself.

    A name that the list lacks is labelled O, so of a name's sentences those most covered by the list are kept.
    """
    listed, best = Names(names), dict[str, dict[float, tuple[float, Sentence]]]()
    for path in raw:
        for sentence in text_sentences(text_lines(path, encoding), tokeniser, by_line=True):
            spans = listed.find(sentence.tokens) if len(sentence) <= _LONGEST_SENTENCE else []
            if not spans:
                continue
            sentence.labels, key = labels_of(spans, len(sentence)), sentence_hash(sentence)
            for start, end, _ in spans:
                own = best.setdefault(" ".join(sentence.tokens[start:end]).casefold(), {})
                own[key] = len(spans) / (len(sentence) + 10), sentence
                if len(own) > _MOST_MENTIONS:
                    del own[min((share, each) for each, (share, _) in own.items())[1]]
    kept = {key: sentence for own in best.values() for key, (_, sentence) in own.items()}
    if not kept:
        raise LexitagError("none of these names is in the raw text, so there is nothing to learn from.", names)
    sentences = [kept[key] for key in heapq.nsmallest(_MOST_SENTENCES, kept)]
    log.info("%s: %s names were found, and label %s sentences", names, f"{len(best):,}", f"{len(sentences):,}")
    return Dataset(sentences, Scheme.IOB2, str(names))
