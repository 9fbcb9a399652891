"""How well a model bears text that is not clean: other letter cases, odd typography, markup and damaged layout."""

import html
import re
import string
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple

import regex

from lexitag.data.text.markup import Markup
from lexitag.data.text.rewriting import Piece, Rewritten, replaced
from lexitag.data.text.sentence import Dataset
from lexitag.evaluation.predicting import evaluate_from_text
from lexitag.tagger.model import Model
from lexitag.tagger.running_text import Entity

_WORD = re.compile(r"\S+")
_FROM_FIRST_LETTER = re.compile(r"[^\W\d_][^\s/-]*")
_ACCENTS = re.compile("[\u0300-\u036f]")
_MAY_HAVE_ACCENT = re.compile(".[\u0300-\u036f]+|[^\0-\x7f]")
_AFTER_FIRST_LETTER = re.compile(r"(?<=[^\W\d_])[^.!?]+|(?<=[\w,;:] )[^.!?]+")
_CAPITALISED_RUN = regex.compile(r"\p{Lu}[\p{L}\p{M}]+(?: \p{Lu}[\p{L}\p{M}]+)*")
_SPACE_AFTER_STOP = regex.compile(r"(?<=\p{Ll}{2}\.) (?=\p{Lu})")
_LONG_WORD = regex.compile(r"\p{L}{3}\p{Ll}{4,}")
_PUNCTUATION = regex.compile(r"(?<!\w)[^\P{P}%&]|(?<!\b\p{Lu})[^\P{P}%&](?!\w)")
"""Matches a mark at a word's edge, except the dot of an initial, which belongs to its name."""
_LINE_WIDTH = 60
_FULL_WIDTH_SHIFT = ord("Ａ") - ord("A")
_WORDS_PER_MARK = 4


class TextKind(NamedTuple):
    """A way in which text may come."""

    changes: Callable[[str], Iterable[Piece]]
    """Gives the changes that turn a clean paragraph into this kind, in order."""
    markup: Markup | None = None

    def rewrite(self, text: str) -> Rewritten:
        """Return a clean paragraph as this kind of text, with the way back to its offsets."""
        return Rewritten(replaced(text, self.changes(text)))


class Robustness(NamedTuple):
    """A model's score on one kind of text."""

    kind: str
    f1: float
    share: float | None
    """This F1 divided by the F1 on clean text, or None if that is 0."""


def robustness(model: Model, data: Dataset) -> list[Robustness]:
    """Score a model on labelled sentences as clean running text, and then as each of `TEXT_KINDS`.

    Args:
        model: One that takes text, and so needs no further columns.
        data: Sentences that did not train it. They are tagged once for each kind, so pass a part of a large set.

    Example:
        >>> [(row.kind, round(row.share, 2)) for row in robustness(model, dev)][:2]
        [('clean', 1.0), ('lower case', 0.35)]
    """
    own = {each.name: getattr(model, each.name) for each in fields(model)}
    scores = {"clean": evaluate_from_text(model, data).f1}
    for name, kind in TEXT_KINDS.items():
        scores[name] = evaluate_from_text(_RewritingModel(**own, text_kind=kind), data).f1
    return [Robustness(name, f1, f1 / scores["clean"] if scores["clean"] else None) for name, f1 in scores.items()]


@dataclass(frozen=True, eq=False, repr=False)
class _RewritingModel(Model):
    """Tags each clean text as another kind of text, and gives the entities' offsets in the clean one."""

    text_kind: TextKind = field(kw_only=True)

    def iter_entities(self, texts: Iterable[str], markup: Markup | None = None) -> Iterator[list[Entity]]:
        rewritten = list(map(self.text_kind.rewrite, texts))
        found = super().iter_entities((each.text for each in rewritten), self.text_kind.markup)
        for text, entities in zip(rewritten, found, strict=True):
            spans = (text.original_span(each.start, each.end) for each in entities)
            yield [replace(each, start=start, end=end) for each, (start, end) in zip(entities, spans, strict=True)]


def _change_case(words: re.Pattern[str], change: Callable[[str], str], text: str) -> Iterator[Piece]:
    for word in words.finditer(text):
        if len(changed := change(word[0])) == len(word[0]):
            yield Piece(changed, *word.span())
        else:  # as when ß becomes SS
            ends = [len(change(word[0][:length])) for length in range(len(word[0]) + 1)]
            for place, at in enumerate(range(*word.span())):
                yield Piece(changed[ends[place] : ends[place + 1]], at, at + 1)


def _drop_accents(text: str) -> Iterator[Piece]:
    for letter in _MAY_HAVE_ACCENT.finditer(text):
        bare = _ACCENTS.sub("", unicodedata.normalize("NFD", letter[0]))
        yield Piece(unicodedata.normalize("NFC", bare), *letter.span())


def _add_typography(text: str) -> Iterator[Piece]:
    """Give words in turn character references, a zero-width space and full-width letters."""
    for number, word in enumerate(_WORD.finditer(text)):
        for at, character in enumerate(word[0], word.start()):
            is_plain = character.isascii() and character.isalnum()
            if number % 3 == 0 and not is_plain:
                yield Piece(f"&#{ord(character)};", at, at + 1)
            elif number % 3 == 1 and is_plain and at == word.start() + 1:
                yield Piece(f"\u200b{character}", at, at + 1)
            elif number % 3 == 2 and is_plain:
                yield Piece(chr(ord(character) + _FULL_WIDTH_SHIFT), at, at + 1)


def _add_markup(
    opening: str, line_end: str, marks: list[tuple[str, str]], escape: Callable[[str], str], text: str
) -> Iterator[Piece]:
    """Escape the text, and put each of the inline marks in turn around some of its words."""
    yield Piece(opening, 0, 0)
    for number, word in enumerate(_WORD.finditer(text)):
        turn, rest = divmod(number, _WORDS_PER_MARK)
        before, after = ("", "") if rest else marks[turn % len(marks)]
        yield Piece(before, word.start(), word.start())
        yield from (Piece(escape(character), at, at + 1) for at, character in enumerate(word[0], word.start()))
        yield Piece(after + line_end * text.startswith("\n", word.end()), word.end(), word.end())


def _escape_markdown(character: str) -> str:
    return f"\\{character}" if character in string.punctuation else character


def _replace_all(pattern: regex.Pattern[str], new: str, text: str) -> Iterator[Piece]:
    return (Piece(new, *found.span()) for found in pattern.finditer(text))


def _add_footnote_marks(text: str) -> Iterator[Piece]:
    """Put a raised digit after three in ten runs of capitalised words."""
    for number, run in enumerate(_CAPITALISED_RUN.finditer(text)):
        if number % 10 in (1, 4, 7):
            yield Piece("¹²³"[number % 3], run.end(), run.end())


def _break_words(text: str) -> Iterator[Piece]:
    """Put a hyphen and a space into every fifth long word."""
    for word in list(_LONG_WORD.finditer(text))[::5]:
        middle = (word.start() + word.end() + 1) // 2
        yield Piece("- ", middle, middle)


def _wrap_lines(line_end: str, text: str) -> Iterator[Piece]:
    line_start = 0
    for word in _WORD.finditer(text):
        if word.end() - line_start > _LINE_WIDTH and word.start() > line_start:
            line_start = word.start()
            yield Piece(line_end, line_start - 1, line_start)


_HTML_OPENING = '<script>var author = "Ada Okoro";</script><p class="story">'
_HTML_MARKS = [("<b>", "</b>"), ('<a href="/News" title="More News">', "</a>")]
_MARKDOWN_MARKS = [("**", "**"), ("[", '](/News "More News")')]

TEXT_KINDS = {
    "lower case": TextKind(partial(_change_case, _WORD, str.lower)),
    "capitals": TextKind(partial(_change_case, _WORD, str.upper)),
    "each word capitalised": TextKind(partial(_change_case, _FROM_FIRST_LETTER, str.capitalize)),
    "only the first capital": TextKind(partial(_change_case, _AFTER_FIRST_LETTER, str.lower)),
    "typography": TextKind(_add_typography),
    "HTML": TextKind(partial(_add_markup, _HTML_OPENING, "<p>", _HTML_MARKS, html.escape), "html"),
    "Markdown": TextKind(partial(_add_markup, "> ", "\n", _MARKDOWN_MARKS, _escape_markdown), "markdown"),
    "no accents": TextKind(_drop_accents),
    "footnote marks": TextKind(_add_footnote_marks),
    "no space after a stop": TextKind(partial(_replace_all, _SPACE_AFTER_STOP, "")),
    "double-spaced": TextKind(partial(_wrap_lines, "\n\n")),
    "escaped line ends": TextKind(partial(_wrap_lines, "\\n")),
    "broken words": TextKind(_break_words),
    "no punctuation": TextKind(partial(_replace_all, _PUNCTUATION, "")),
}
"""The kinds of text that `robustness` tries, by the names that tables show."""
