"""The [features] section of a project file."""

import re
from pathlib import Path
from typing import Self

import regex
from pydantic import Field, model_validator

from lexitag.settings import Settings


class FeatureSettings(Settings):
    template: Path | None = Field(None, description="A file of templates to choose from, instead of the default pool.")
    min_count: int | None = Field(
        None,
        ge=1,
        description="Values that the training file has fewer times count as unknown, which teaches the model what "
        "to do with unknown ones. By default 2, or 1 under 1,000 tokens.",
    )
    infrequent_below: int = Field(10, ge=1, description="The count in the training file that `infrequent` tests.")
    restore_case: bool = Field(
        True, description="Restore the usual letter case of sentences in lower case, in capitals or in title case."
    )
    surroundings: bool = Field(
        True, description="Also train on the file's own names as tables, forms, mail and transcripts would have them."
    )
    lists: dict[str, Path] = Field({}, description='Further columns from files of phrases: { cities = "cities.txt" }.')
    patterns: dict[str, str] = Field(
        {},
        description="Further columns from regular expressions that match whole tokens: { year = '(19|20)\\d\\d' }. "
        "One with a space matches a run of tokens.",
    )

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        for name in [*self.lists, *self.patterns]:
            if not re.fullmatch(r"[^\W\d]\w*", name) or name != name.lower():
                raise ValueError(f"name a column in lower-case letters, digits and _, not {name}")
        for name, pattern in self.patterns.items():
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"the pattern {name} is not a regular expression: {error}") from error
        return self
