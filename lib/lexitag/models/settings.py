"""The [model] section of a project file."""

from pydantic import Field

from lexitag.settings import Settings


class ModelSettings(Settings):
    kind: str = Field("crf", description="The kind of model.")
