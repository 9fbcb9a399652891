"""The [rebuild], [publish] and [mlflow] sections of a project file."""

from typing import Self

from pydantic import Field, model_validator

from lexitag.settings import Settings


class RebuildSettings(Settings):
    corpus: float = Field(
        0.1,
        ge=0,
        description="The lexicon is learned again once this share of the corpus's tokens has been added or removed.",
    )
    labels: float = Field(
        0.25, ge=0, description="The search is run again once this share of the labelled sentences is new or changed."
    )
    purge: bool = Field(
        False,
        description="Take deleted text out of everything now: rebuild what has seen it, and delete all other models.",
    )


class PublishSettings(Settings):
    margin: float = Field(
        1.0,
        ge=0,
        le=100,
        description="A new model is refused if its dev score is more points than this below the current or best one's.",
    )
    force: bool = Field(False, description="Publish the new model whatever it scores, and count it as the best so far.")
    keep: int = Field(
        5, ge=1, description="How many of the newest models are kept, besides the current and the best one."
    )


class MlflowSettings(Settings):
    experiment: str | None = Field(None, min_length=1, description="Log each new model to this MLflow experiment.")
    tracking_uri: str | None = Field(None, description="MLflow's server. By default, MLFLOW_TRACKING_URI names it.")
    registered_model: str | None = Field(
        None, min_length=1, description="Also register each published model as a new version of this name."
    )

    @model_validator(mode="after")
    def _check_experiment(self) -> Self:
        if (self.tracking_uri or self.registered_model) and not self.experiment:
            raise ValueError("name the experiment to log to, as mlflow.experiment")
        return self
