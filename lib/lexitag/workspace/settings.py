"""The settings of what enters a workspace, and of what it serves."""

from typing import Any

from pydantic import Field, field_validator

from lexitag.settings import Settings


class CorpusSettings(Settings):
    paths: list[str] = Field([], description="Raw text: files, folders, globs or URIs. With none, there is no lexicon.")

    @field_validator("paths", mode="before")
    @classmethod
    def _one_or_many(cls, paths: Any) -> Any:
        return [paths] if isinstance(paths, str) else paths


class PublishSettings(Settings):
    margin: float = Field(
        1.0,
        ge=0,
        le=100,
        description="A new model is refused if its dev score is more points than this below the current one's.",
    )
    keep: int = Field(
        5, ge=1, description="How many of the newest models `lexitag clean` keeps, besides the current one."
    )
