"""The one tokeniser, for the raw corpus and for text to be tagged."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Self
from unicodedata import category, name

from lexitag.data.text.conventions import Conventions
from lexitag.data.text.lines import paragraphs
from lexitag.data.text.markup import Markup, without_markup
from lexitag.data.text.normalise import HYPHENATION, dehyphenated, kept_hyphen
from lexitag.data.text.rewriting import Rewritten
from lexitag.data.text.scripts import MAY_BE_UNSPACED
from lexitag.data.text.sentence import Sentence, TextSentence
from lexitag.data.text.typography import plain_typography

if TYPE_CHECKING:
    from lexitag.data.text.settings import TokeniserSettings
    from lexitag.data.text.unspaced import Segmenter, UnspacedSplitter
    from lexitag.data.text.words import WordSplitter

LONGEST_SENTENCE = 500
"""Running text without sentence marks is cut after this many tokens."""
_OWN_MARKS = {";": "GREEK", "\u037e": "GREEK", ":": "ARMENIAN", "::": "ETHIOPIC"}
"""The Greek question mark, and the Armenian and Ethiopic full stops, as keyboards type them."""
_SCRIPTS_WITH_OWN_MARKS = re.compile("[\u0370-\u03ff\u0530-\u058f\u1200-\u137f]")
_NEVER_FIRST = frozenset(",;:.!?،、，")
_QUOTES = frozenset(['"', "''", "”", "’"])


class Tokeniser:
    """Splits text into sentences and tokens. Tokens are substrings of the text: nothing is normalised here."""

    def __init__(self, conventions: Conventions | None = None, segmenter: "Segmenter | None" = None) -> None:
        """Without a `segmenter`, units that are to be learned are clusters."""
        self.conventions, self.segmenter = conventions or Conventions(), segmenter

    @classmethod
    def learn(cls, sentences: Iterable[Sentence], settings: "TokeniserSettings | None" = None) -> Self:
        """Follow the conventions of tokenised sentences, except where the settings overrule them."""
        from lexitag.data.text.learning import learn_conventions

        sentences = list(sentences)
        values = learn_conventions([sentence.tokens for sentence in sentences]).to_values()
        if units := next((each.units for each in sentences if isinstance(each, TextSentence) and each.units), None):
            values |= {"units": units, "split_ideographs": False}
        given = settings.model_dump(exclude_none=True) if settings else {}
        given["abbreviations"] = values["abbreviations"] + given.get("abbreviations", [])
        return cls.from_values(values | given | {"any_case": True})

    def declared(self, tokenised: bool | None = None, sentence_per_line: bool | None = None) -> Self:
        """Return a copy with `tokenised` and `sentence_per_line` set as given. None leaves a convention as it is."""
        conventions = self.conventions
        if tokenised is not None:
            conventions = replace(conventions, tokenised=tokenised)
        if sentence_per_line is not None:
            conventions = replace(conventions, sentence_per_line=sentence_per_line)
        return self if conventions == self.conventions else type(self)(conventions, self.segmenter)

    def to_values(self) -> dict[str, Any]:
        return self.conventions.to_values()

    @classmethod
    def from_values(cls, values: dict[str, Any], segmenter: "Segmenter | None" = None) -> Self:
        return cls(Conventions.from_values(values), segmenter)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.conventions, self.segmenter)

    def plain(self, text: str, markup: Markup | None = None) -> Rewritten:
        """Return the text without markup and odd typography, ready for `split`, with the way back to its offsets."""
        shown = without_markup(text, markup) if markup else None
        return plain_typography(shown.text if shown else text, self.conventions, shown)

    def split(self, text: str) -> list[list[str]]:
        """The text's sentences, none of them empty."""
        if self.conventions.sentence_per_line:
            by_line = (list(filter(None, self._tokens(line))) for line in text.splitlines())
            return list(filter(None, by_line))
        lines = text.splitlines(keepends=True)
        sentences: list[list[str]] = []
        for paragraph in paragraphs(lines):
            is_hyphenated = len(lines) > 1 and not self.conventions.tokenised and HYPHENATION.search(paragraph)
            for sentence in self._hyphenated_sentences(paragraph) if is_hyphenated else self._sentences(paragraph):
                if len(sentence) > LONGEST_SENTENCE:
                    starts = range(0, len(sentence), LONGEST_SENTENCE)
                    sentences += (sentence[start : start + LONGEST_SENTENCE] for start in starts)
                elif sentence:
                    sentences.append(sentence)
        return sentences

    def offsets(self, text: str) -> list[list[tuple[int, int]]]:
        """The start and end of each token of `split(text)`, in code points."""
        return locate(self.split(text), text)

    @cached_property
    def _words(self) -> "WordSplitter":
        from lexitag.data.text.words import WordSplitter

        return WordSplitter(self.conventions)

    @cached_property
    def _words_in_one_case(self) -> "WordSplitter":
        from lexitag.data.text.words import WordSplitter

        return WordSplitter(self.conventions, ignores_case=True)

    @cached_property
    def _unspaced(self) -> "UnspacedSplitter":
        from lexitag.data.text.unspaced import UnspacedSplitter

        return UnspacedSplitter(self.conventions, self.segmenter)

    def pieces(self, word: str) -> list[str]:
        """What a segmenter would have to join in order to make this word."""
        return [piece for part in word.split() for piece in self._unspaced.pieces(part, self._words) if piece]

    def _tokens(self, text: str) -> list[str]:
        """Return the text's tokens, with an empty token wherever a sentence may end."""
        is_one_case = self.conventions.any_case and (text.islower() or text.isupper())
        words = self._words_in_one_case if is_one_case else self._words
        if self.conventions.units and not self.conventions.tokenised and MAY_BE_UNSPACED.search(text):
            return self._unspaced.tokens(text, words)
        return list(chain.from_iterable(map(words.__getitem__, text.split())))

    def _sentences(self, paragraph: str) -> list[list[str]]:
        """Cut at each possible break (an empty token) that is followed by something that can begin a sentence."""
        tokens = self._tokens(paragraph)
        if not paragraph.isascii() and _SCRIPTS_WITH_OWN_MARKS.search(paragraph):
            tokens = _with_breaks_after_own_marks(tokens)
        sentences: list[list[str]] = [[]]
        start, may_start_small = 0, self.conventions.lower_case_sentences
        may_start_small = may_start_small or (self.conventions.any_case and paragraph.islower())
        tokens.append("")
        while start < len(tokens):
            end = tokens.index("", start)
            current = sentences[-1]
            while current and start < end and _closes(tokens[start], current):
                current.append(tokens[start])
                start += 1
            if start < end and current and _can_begin(tokens[start], may_start_small):
                sentences.append(tokens[start:end])
            else:
                current += tokens[start:end]
            start = end + 1
        return sentences

    def _hyphenated_sentences(self, paragraph: str) -> list[list[str]]:
        """Split as if no word were hyphenated at a line's end; such a word's token then holds that line end."""
        cuts, shifts = [], [0]
        for hyphenation in HYPHENATION.finditer(paragraph):
            shifts.append(shifts[-1] + len(hyphenation[0]) - len(kept_hyphen(hyphenation)))
            cuts.append(hyphenation.end() - shifts[-1])
        joined = dehyphenated(paragraph)
        return [
            [
                paragraph[start + shifts[bisect_right(cuts, start)] : end + shifts[bisect_left(cuts, end)]]
                for start, end in places
            ]
            for places in locate(self._sentences(joined), joined)
        ]


def _can_begin(token: str, may_start_small: bool) -> bool:
    return token[0] not in _NEVER_FIRST and (may_start_small or not token[0].islower())


def locate(sentences: Iterable[Iterable[str]], text: str) -> list[list[tuple[int, int]]]:
    """Where each token stands in a text that holds them all, in order."""
    find = text.index
    end = 0
    return [[(start := find(token, end), end := start + len(token)) for token in tokens] for tokens in sentences]


def _closes(token: str, sentence: list[str]) -> bool:
    """Whether a bracket or quotation mark after the full stop and a space still belongs to the sentence."""
    if token not in _QUOTES:
        return category(token[0]) == "Pe"
    recent = sentence[-LONGEST_SENTENCE:]
    opener = {"''": "``", "”": "“", "’": "‘"}.get(token)
    return recent.count(opener) > recent.count(token) if opener else recent.count(token) % 2 == 1


def _with_breaks_after_own_marks(tokens: list[str]) -> list[str]:
    """Add a possible break after each mark that ends a sentence in the script of the words before it."""
    result: list[str] = []
    ending = False
    for place, token in enumerate(tokens):
        if ending and token and category(token[0]) not in ("Pe", "Pf"):
            result.append("")
            ending = False
        result.append(token)
        if script := _OWN_MARKS.get(token):
            scripts = [name(word[0], "") for word in tokens[max(place - 5, 0) : place] if word[:1].isalpha()]
            ending = 2 * sum(each.startswith(script) for each in scripts) >= max(len(scripts), 1)
    return result
