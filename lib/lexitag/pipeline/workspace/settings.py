"""The [publish] section of a project file."""

from pydantic import Field

from lexitag.settings import Settings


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
