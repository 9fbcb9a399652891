"""The [tokeniser] section. Whatever it leaves unset is learned from the training file."""

from typing import Annotated, Literal

import regex
from pydantic import AfterValidator, Field

from lexitag.settings import Settings


def _must_fit(pattern: str, advice: str) -> AfterValidator:
    def check(value: str) -> str:
        if not regex.fullmatch(pattern, value):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


Marks = Annotated[str, _must_fit(r"[\p{P}\p{S}]*", 'write punctuation marks side by side, as in "-/"')]
Clitic = Annotated[str, _must_fit(r"[\p{L}\p{M}'’-]+", 'write a clitic as its token, as in "\'s" or "l\'"')]
Abbreviation = Annotated[str, _must_fit(r"\S*[^\s.] ?\.", 'write an abbreviation with its dot, as "Dr." or "Dr ."')]


class TokeniserSettings(Settings):
    word_joiners: Marks | None = Field(None, description='Marks that stay inside a word. "-" keeps `well-known` whole.')
    number_joiners: Marks | None = Field(None, description='Marks that stay between digits. ",." keeps `1,200.5`.')
    leading_marks: Marks | None = Field(None, description='Marks that stay on the start of a word. "#" keeps `#tag`.')
    trailing_marks: Marks | None = Field(None, description='Marks that stay on the end of a word. "%" keeps `5%`.')
    clitics: list[Clitic] | None = Field(
        None, description="Endings to split off, such as `'s` and `n't`, and beginnings, which end in a mark: `l'`."
    )
    abbreviations: list[Abbreviation] | None = Field(
        None, description='Words whose dot ends no sentence, besides the learned ones: "Abb.", or "Abb ." to split it.'
    )
    non_abbreviations: list[str] | None = Field(
        None, description="Words that look like abbreviations, but whose dot ends a sentence, such as Danish `i`."
    )
    short_abbreviations: bool | None = Field(
        None, description="In a script without capitals, up to three characters before a dot are an abbreviation."
    )
    split_abbreviations: bool | None = Field(
        None, description="The dot of an initial, or of an abbreviation that is not listed, is a token of its own."
    )
    ordinals: bool | None = Field(None, description="The dot after a small number ends no sentence: `am 3. Oktober`.")
    split_ordinals: bool | None = Field(None, description="An ordinal's dot is a token of its own.")
    split_ideographs: bool | None = Field(None, description="Each Chinese or Japanese character is a token.")
    units: Literal["characters", "clusters", "words", "learned"] | None = Field(
        None,
        description="What a script without spaces is cut into: characters, clusters, ICU's dictionary words, or words "
        "as learned from a training file of them.",
    )
    lower_case_sentences: bool | None = Field(None, description="A sentence may begin with a lower-case letter.")
    sentence_per_line: bool | None = Field(None, description="Each line is one sentence, whatever marks it holds.")
    tokenised: bool | None = Field(None, description="Text comes with white space between its tokens; split no other.")
    narrow_letters: bool | None = Field(
        None, description="Read full-width letters and digits as ordinary ones even in Chinese, Japanese or Korean."
    )
