"""The [search] and [ensemble] sections of a project file."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from lexitag.models.crf.settings import CrfSettings
from lexitag.settings import Settings

Objective = Literal["f1", "precision", "recall", "templates"]


class SearchSettings(Settings):
    CHOICE: ClassVar[set[str]] = {"choose", "within", "member"}
    """The settings that pick from a finished search, and so never repeat it."""

    population: int = Field(32, ge=2, le=2000, description="Candidates in each generation.")
    generations: int = Field(
        50, ge=0, description="Generations, the first included. With 0 there is no search, and every template is used."
    )
    crossover: float = Field(0.8, ge=0, le=1, description="The probability that two parents exchange templates.")
    mutation: float | None = Field(
        None, ge=0, le=1, description="The probability that each bit flips. By default, one bit a candidate."
    )
    objectives: list[Objective] = Field(
        ["f1", "templates"],
        min_length=1,
        max_length=2,
        description="One or two of f1, precision and recall (higher is better) and templates (fewer is better).",
    )
    start: Literal["seeded", "random"] = Field(
        "seeded", description="Whether the first generation holds the full set and a small core set, or is random."
    )
    patience: int | None = Field(
        None, ge=1, description="Stop after this many generations in which the front's hypervolume has not grown."
    )
    sample: int = Field(
        100_000, ge=1, description="Candidates train on about this many tokens at most, and are scored on as many."
    )
    epochs: int = Field(3, ge=1, description="Passes that each candidate makes. Finalists make crf.epochs.")
    tune: dict[str, list[Any]] = Field(
        {}, description="Settings of [crf] for the search to choose too, each with its values: { rate = [0.1, 0.2] }."
    )
    finalists: int = Field(
        6,
        ge=0,
        description="Candidates to score again by cross-validation on the whole training file, beside the one with "
        "every template. With 0, the choice goes by the search's own dev scores.",
    )
    folds: int = Field(3, ge=2, le=100, description="Folds of that cross-validation.")
    choose: Literal["best", "knee", "smallest"] = Field(
        "best", description="The best finalist, the knee of the front, or the smallest finalist that is near the best."
    )
    within: float = Field(0.5, ge=0, le=100, description='How many points below the best "smallest" may score.')
    member: int | None = Field(None, ge=1, description="Take this member of the front instead, counted from 1.")
    reuse: bool = Field(False, description="Skip the search if the workspace has one, and keep its templates.")

    @field_validator("objectives", mode="before")
    @classmethod
    def _as_list(cls, objectives: Any) -> Any:
        names = objectives.split(",") if isinstance(objectives, str) else objectives
        return [str(name).strip().lower() for name in names] if isinstance(names, list) else names

    @field_validator("objectives")
    @classmethod
    def _distinct(cls, objectives: list[Objective]) -> list[Objective]:
        if len(set(objectives)) < len(objectives):
            raise ValueError("the two objectives must differ")
        return objectives

    @field_validator("tune")
    @classmethod
    def _trainer_takes(cls, tune: dict[str, list[Any]]) -> dict[str, list[Any]]:
        checked = {}
        for name, values in sorted(tune.items()):
            if not values:
                raise ValueError(f"{name} needs at least one value")
            parsed = [CrfSettings.parse({name: value}, "search.tune") for value in values]
            checked[name] = list(dict.fromkeys(getattr(settings, name) for settings in parsed))
        return checked

    @model_validator(mode="after")
    def _one_choice(self) -> Self:
        if self.member is not None and self.choose != "best":
            raise ValueError("give choose or member, not both")
        return self

    @property
    def measure(self) -> Objective:
        """The score that "best" refers to: the one score among the objectives, or else F1."""
        scores = [name for name in self.objectives if name != "templates"]
        return scores[0] if len(scores) == 1 else "f1"


class EnsembleSettings(Settings):
    crfs: int = Field(
        0, ge=0, le=50, description="How many of the search's best CRFs may vote. With 0, no ensemble is tried."
    )
    linear: list[Literal["maxent", "svm"]] = Field(["maxent", "svm"], description="The other kinds that may vote.")
    vote: Literal["weights", "members"] = Field(
        "weights", description="What NSGA-II chooses: a weight for each member and type, or just the members."
    )
    folds: int = Field(
        3, ge=2, le=100, description="Folds of the training file, whose held-out predictions it chooses on."
    )
    population: int = Field(60, ge=2, le=2000, description="Votes in each generation.")
    generations: int = Field(50, ge=1, description="Generations of that search.")
