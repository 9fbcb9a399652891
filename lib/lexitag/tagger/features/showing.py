"""Feature columns as text, for people and for CRF++."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from lexitag.data.text.sentence import Sentence
from lexitag.lexicon.hashing import ZERO, Keys
from lexitag.lexicon.words import LOWER, UNACCENTED, Words
from lexitag.tagger.features.columns import Columns, token_keys
from lexitag.tagger.features.spelling import LONGEST_NUMBER, MOST_NGRAMS, NGRAMS, NUMBERS, SPELLING_COLUMNS
from lexitag.tagger.features.templates import Template
from lexitag.tagger.features.tokens import Tokens

UNDEFINED = "ND"


def shown_columns(
    columns: Columns, templates: Iterable[Template], sentences: Sequence[Sentence]
) -> dict[str, list[str]]:
    """Every token's value in each column that the templates name."""
    tokens, shown = Tokens(sentences), {}
    words, (by_word, _) = Words.of(tokens.words), columns.of_words(tokens.words)
    given = columns.given_keys(sentences, 0)
    by_token = token_keys(by_word, tokens.types, tokens.starts, given, columns.class_transitions)
    for name in dict.fromkeys(cell.column for template in templates for cell in template.cells):
        (per_token, first, width), places = columns.place(name), tokens.types
        if name in SPELLING_COLUMNS and name not in NUMBERS:
            texts = _spelling(name, words)
        elif not per_token:
            texts = _numbers(name, by_word[:, first : first + width], columns)
        elif name.isdecimal() or name in columns.phrase_columns:
            texts, places = columns.given_values(name, sentences)
        else:
            shown[name] = _numbers(name, by_token[:, [first]], columns)
            continue
        shown[name] = [texts[place] for place in places.tolist()]
    return shown


def _numbers(name: str, keys: Keys, columns: Columns) -> list[str]:
    """Return each row of keys as text: its numbers, or the lexicon words whose ids they are."""
    are_ids = name in columns.lexical and (name in ("stem", "head", "neighbours") or name.startswith("similar"))
    text = columns.lexicon.words.__getitem__ if columns.lexicon and are_ids else str
    return ["|".join(text(key - ZERO) for key in row if key >= ZERO) or UNDEFINED for row in keys.tolist()]


def _spelling(name: str, words: Words) -> list[str]:
    def form(number: int) -> list[str]:
        codes, starts = words.form(number)
        return codes[starts[0] : starts[-1]].tobytes().decode("utf-32-le").split("\n")[:-1]

    lower, shapes = form(LOWER), words.shapes.tobytes().decode("utf-32-le").split("\n")[:-1]
    if name in NGRAMS:
        n = NGRAMS[name]
        grams = ([word[at : at + n] for at in range(1, len(word) - n + 1)][:MOST_NGRAMS] for word in lower)
        return ["|".join(each) or UNDEFINED for each in grams]
    if name.startswith(("prefix", "suffix")):
        n = int(name[6:])
        return [UNDEFINED if len(word) < n else word[:n] if name[0] == "p" else word[-n:] for word in lower]
    if name == "shape":
        runs = map(groupby, shapes)
        return ["".join("".join(run)[: LONGEST_NUMBER if kind == "d" else 1] for kind, run in each) for each in runs]
    if name == "from_capital":
        return [word[max(shape.find("X"), 0) :] for word, shape in zip(lower, shapes, strict=True)]
    return list(words.strings) if name == "0" else lower if name == "lower" else form(UNACCENTED)
