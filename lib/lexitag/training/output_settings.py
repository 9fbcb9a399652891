"""The [output] section of a project file."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from lexitag.settings import Settings
from lexitag.tagger.patterns import READY, checked_rule

Share = Annotated[float, Field(ge=0, le=1)]
Target = tuple[Literal["precision", "recall", "hidden"], str | None, float]


class OutputSettings(Settings):
    always: Path | None = Field(
        None, description="A file of phrases that are always entities: phrase, tab, label, and perhaps tab, id."
    )
    never: Path | None = Field(None, description="A file of phrases that are never entities, one a line.")
    ids: Path | None = Field(
        None,
        description="A file of phrases, each with an id in its last column. Variants of a phrase get its id too.",
    )
    min_confidence: Share | dict[str, Share] = Field(
        0.0, description="Leave out entities that are less sure. One number, or one for each type: { PER = 0.6 }."
    )
    precision: Share | dict[str, Share] | None = Field(
        None, description="Fit the threshold that gives this precision on dev. One number, or one for each type."
    )
    recall: Share | dict[str, Share] | None = Field(
        None, description="The same for recall. Where the best path falls short, alternatives are added."
    )
    alternatives: bool = Field(False, description="Add the likely spans that the best path leaves out.")
    patterns: dict[str, str | dict[str, str]] = Field(
        {},
        description=f"For each label, a ready pattern ({', '.join(READY)}) or your own: {{ regex = 'RX-[0-9]+' }}.",
    )
    hidden: Share | dict[str, Share] | None = Field(
        None,
        description="Fit the threshold at which redaction wholly hides this share of entities. One number, or one for "
        "each type.",
    )

    @field_validator("patterns", mode="before")
    @classmethod
    def _check_patterns(cls, given: Any) -> Any:
        return {label: checked_rule(label, rule) for label, rule in given.items()} if isinstance(given, dict) else given

    @field_validator("min_confidence", "precision", "recall", "hidden", mode="wrap")
    @classmethod
    def _check_shares(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(given)
        except ValueError:
            raise ValueError("give a number from 0 to 1, or one for each type, as in { PER = 0.9 }") from None

    @model_validator(mode="after")
    def _one_rule_a_type(self) -> Self:
        rules = [rule for rule in (self.min_confidence, self.precision, self.recall) if rule]
        types = [name for rule in rules if isinstance(rule, dict) for name in rule]
        for_all = [rule for rule in rules if not isinstance(rule, dict)]
        is_fitted_for_all = any(rule and not isinstance(rule, dict) for rule in (self.precision, self.recall))
        if len(types) > len(set(types)) or len(for_all) > 1 or (is_fitted_for_all and types):
            raise ValueError("give each type only one of min_confidence, precision and recall")
        return self

    @property
    def is_set(self) -> bool:
        return any(self.model_dump().values())

    @property
    def types(self) -> set[str]:
        """The entity types that have a threshold or a target of their own."""
        rules = self.min_confidence, self.precision, self.recall, self.hidden
        return {name for rule in rules if isinstance(rule, dict) for name in rule}

    @property
    def targets(self) -> list[Target]:
        """Each target as (measure, entity type or None for all types, value to reach)."""
        found: list[Target] = []
        for measure in ("precision", "recall", "hidden"):
            rule = getattr(self, measure)
            by_type = rule if isinstance(rule, dict) else {None: rule}
            found += [(measure, label, wanted) for label, wanted in by_type.items() if wanted]
        return found
