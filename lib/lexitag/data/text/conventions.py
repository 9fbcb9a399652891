"""The points on which corpora disagree about tokens and sentences. `TokeniserSettings` describes each."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Self

WORD_CHARACTER = r"[\p{L}\p{M}\p{N}]"
SENTENCE_MARK = r"(?:[\p{Sentence_Terminal}|…།]|፡፡)"
IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
ORDINAL = r"\d{1,2}(?:\.\d{1,2})?|[IVX]{2,5}"
SHORT_CASELESS_WORD = r"[\p{Lo}\p{M}]{1,3}"
# An initial, a title without vowels such as Dr or Mrs, or one of the few others that many languages share.
COMMON_ABBREVIATION = r"\p{LC}\p{M}*|(?![AEIOUY])[A-Z][b-df-hj-np-tv-xz]{1,3}|Prof|bzw|ca|cf|vgl|vs"
OPENER_CHARACTERS = 4
_NEWER = ("narrow_letters", "any_case", "units", "openers", "common_words")


@dataclass(frozen=True)
class Conventions:
    word_joiners: str = "&'-./@_’"
    number_joiners: str = ",-./:"
    leading_marks: str = ""
    trailing_marks: str = ""
    clitics: tuple[str, ...] = ()
    abbreviations: tuple[str, ...] = ()
    non_abbreviations: tuple[str, ...] = ()
    short_abbreviations: bool = False
    split_abbreviations: bool = False
    ordinals: bool = True
    split_ordinals: bool = False
    split_ideographs: bool = False
    lower_case_sentences: bool = False
    sentence_per_line: bool = False
    tokenised: bool = False
    narrow_letters: bool = False
    any_case: bool = False
    """Whether a paragraph all in lower case, or all in capitals, is split as it would be in its usual case."""
    units: str = ""
    """What scripts without spaces are cut into, as in `units.CUTTERS`. Empty leaves them whole."""
    openers: tuple[str, ...] = ()
    """The first characters of many Thai or Lao sentences, where no mark shows that one starts."""
    common_words: tuple[str, ...] = ()
    """The training text's commonest words in lower case. They tell `Nord- und` from a broken word, `Nige- ria`."""

    def to_values(self) -> dict[str, Any]:
        """Return the conventions as JSON values. Those that older models lack are there only if true."""
        values = {name: value for name, value in asdict(self).items() if value or name not in _NEWER}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Raises TypeError at a name or a type that does not belong."""
        given: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in dict(values).items()}
        conventions = cls(**given)
        for field in fields(cls):
            value = getattr(conventions, field.name)
            parts = value if isinstance(value, tuple) else ()
            if type(value) is not type(field.default) or not all(isinstance(part, str) for part in parts):
                raise TypeError(f"the tokeniser's {field.name} has the wrong type")
        if conventions.units not in ("", "characters", "clusters", "words", "learned"):
            raise TypeError("the tokeniser's units are of an unknown kind")
        return conventions
