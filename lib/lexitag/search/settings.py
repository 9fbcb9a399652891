"""The [search] and [ensemble] sections of a project file."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from lexitag.settings import Settings
from lexitag.tagger.crf.settings import CrfSettings, Engine
from lexitag.training.settings import BudgetSettings

Objective = Literal["f1", "precision", "recall", "templates", "speed", "size"]
COSTS = ("templates", "speed", "size")
_USUAL_TUNE = {"margin": [2.0, 3.0, 4.5], "recall_margin": [2.0, 4.0, 6.0], "sharing": [0.3, 1.0, 3.0]}


class SearchSettings(BudgetSettings):
    CHOICE: ClassVar[set[str]] = {"choose", "within", "member", "max_size_mb", "min_speed", "prune"}
    """The settings that pick from a finished search, and so never repeat it."""

    population: int = Field(16, ge=2, le=2000, description="Candidates in each generation.")
    crossover: float = Field(0.8, ge=0, le=1, description="The probability that two parents exchange templates.")
    mutation: float | None = Field(
        None, ge=0, le=1, description="The probability that each bit flips. By default, one bit a candidate."
    )
    objectives: list[Objective] = Field(
        ["f1", "speed", "size"],
        min_length=1,
        max_length=3,
        description="Up to three of f1, precision, recall and speed (higher is better), and size and templates.",
    )
    start: Literal["seeded", "random"] = Field(
        "seeded", description="Whether the first generation holds variants of the default templates, or is random."
    )
    patience: int | None = Field(
        1, ge=1, description="Stop after this many generations in which the front's hypervolume has hardly grown."
    )
    score_on: Literal["folds", "dev"] = Field(
        "folds", description="Score candidates on folds of the training file, where poor ones stop early, or on dev."
    )
    sample: int = Field(
        40_000, ge=1, description="Candidates are trained and scored on about this many tokens at most."
    )
    epochs: int = Field(3, ge=1, description="Passes that each candidate makes. Finalists make crf.epochs.")
    engine: Engine | None = Field(
        None, description="The engine that trains candidates and finalists. By default crf.engine, as for the model."
    )
    tune: dict[str, list[Any]] | None = Field(
        None,
        description="Settings of [crf] for the search to choose too, each with its values: { rate = [0.1, 0.2] }. By "
        "default margin, recall_margin and sharing, unless the project sets them. With {}, none.",
    )
    finalists: int = Field(
        2,
        ge=0,
        description="Candidates to score again by cross-validation on up to 200,000 tokens, beside the one with "
        "the default templates. With 0, the choice goes by the search's own scores.",
    )
    folds: int = Field(3, ge=2, le=100, description="Folds for the candidates, and for that cross-validation.")
    choose: Literal["cheapest", "best", "knee", "smallest"] = Field(
        "cheapest",
        description="The cheapest finalist that cross-validation cannot tell from the best, the best finalist, the "
        "knee of the front, or the finalist with the fewest templates that is near the best.",
    )
    within: float = Field(
        0.5, ge=0, le=100, description='The most points that "cheapest" and "smallest" may score below the best.'
    )
    member: int | None = Field(None, ge=1, description="Take this member of the front instead, counted from 1.")
    reuse: bool = Field(False, description="Skip the search if the workspace has one, and keep its templates.")

    @field_validator("objectives", mode="before")
    @classmethod
    def _as_list(cls, objectives: Any) -> Any:
        names = objectives.split(",") if isinstance(objectives, str) else objectives
        return [str(name).strip().lower() for name in names] if isinstance(names, list) else names

    @field_validator("objectives")
    @classmethod
    def _check_distinct(cls, objectives: list[Objective]) -> list[Objective]:
        if len(set(objectives)) < len(objectives):
            raise ValueError("the objectives must differ")
        return objectives

    @field_validator("tune")
    @classmethod
    def _check_tune(cls, tune: dict[str, list[Any]] | None) -> dict[str, list[Any]] | None:
        if tune is None:
            return None
        checked = {}
        for name, values in sorted(tune.items()):
            if not values:
                raise ValueError(f"{name} needs at least one value")
            parsed = [CrfSettings.parse({name: value}, "search.tune") for value in values]
            checked[name] = list(dict.fromkeys(getattr(settings, name) for settings in parsed))
        return checked

    @model_validator(mode="after")
    def _check_one_choice(self) -> Self:
        if self.member is not None and self.choose not in ("best", "cheapest"):
            raise ValueError("give choose or member, not both")
        return self

    @property
    def measure(self) -> Objective:
        """The score that "best" refers to: the one score among the objectives, or else F1."""
        scores = [name for name in self.objectives if name not in COSTS]
        return scores[0] if len(scores) == 1 else "f1"

    def trainer(self, crf: CrfSettings) -> CrfSettings:
        """The settings that finalists are trained with."""
        return crf.model_copy(update={"engine": self.engine or crf.engine})

    def tuned(self, kind: str, crf: CrfSettings) -> dict[str, list[Any]]:
        """Return the trainer settings that the search chooses, each with its possible values."""
        if self.tune is not None or kind != "crf" or crf.engine != "compiled":
            return self.tune or {}
        return {name: values for name, values in _USUAL_TUNE.items() if name not in crf.model_fields_set}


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
