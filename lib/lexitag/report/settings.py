"""The [report] section of a project file."""

from pydantic import Field

from lexitag.settings import Settings


class ReportSettings(Settings):
    curves: bool = Field(True, description="Train a dozen more models, for learning curves and what raw text added.")
    examples: bool = Field(
        False, description="Quote the commonest mistakes and words of the lexicon, which may be private."
    )
    epochs: int = Field(5, ge=1, description="Passes over the training file for each of those.")
