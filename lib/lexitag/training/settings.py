"""The [model] section of a project file, and all the sections that training reads."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from lexitag.classic.hmm.settings import HmmSettings
from lexitag.data.text.settings import TokeniserSettings
from lexitag.errors import suggest
from lexitag.settings import Settings
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.features.settings import FeatureSettings
from lexitag.tagger.kinds import KINDS, Kind, trainable_kinds


class ModelSettings(Settings):
    kind: str = Field("crf", description=f"One of {', '.join(trainable_kinds())}.")

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        if kind.lower() not in trainable_kinds():
            raise ValueError(f"there is no such kind. {suggest(kind, trainable_kinds())}")
        return kind.lower()


class NetworkSettings(Settings):
    enabled: bool = Field(True, description="Add a small BiLSTM's scores to those of the kind crf.")
    epochs: int | None = Field(
        None, ge=1, description="Passes over the training file. By default 12, and fewer past 100,000 tokens."
    )
    weight: float | None = Field(
        None, ge=0, le=100, description="How much its scores count. By default this is fitted on held-out sentences."
    )
    always: bool = Field(
        False, description="Run it on every sentence. By default it is skipped where the CRF alone leaves no doubt."
    )


class ContextSettings(Settings):
    weight: float | None = Field(
        None,
        ge=0,
        le=100,
        description="How much a word's labels nearby in its document count, for the kind crf. By default this is "
        "fitted on held-out sentences. With 0, each sentence is tagged alone.",
    )


class VectorSettings(Settings):
    pretrained: str | None = Field(
        None,
        min_length=1,
        description="Pretrained vectors: a Hugging Face name such as FacebookAI/xlm-roberta-base, a folder of a "
        "transformer or of model2vec, or a fastText or word2vec text file. "
        "NAME@REVISION pins a revision. Nothing is downloaded without it.",
    )
    max_words: int = Field(
        200_000,
        ge=1,
        description="How many words of the raw text, or of a file of vectors, keep their vectors in the model.",
    )


class BudgetSettings(Settings):
    """The keys of [search] that training reads, with or without a search."""

    max_size_mb: float | None = Field(
        None, gt=0, description="Take the best model whose folder is at most this many million bytes."
    )
    min_speed: float | None = Field(
        None, gt=0, description="Take the best model that tags at least this many times as fast as the fullest one."
    )

    prune: bool = Field(True, description="Without a budget, prune the model as far as that hardly changes its labels.")
    generations: int = Field(
        50, ge=0, description="The most generations. With 0 there is no search, and the default templates are used."
    )

    @property
    def has_budget(self) -> bool:
        return bool(self.max_size_mb or self.min_speed)


Share = Annotated[float, Field(ge=0, le=1)]


class OutputSettings(Settings):
    always: Path | None = Field(
        None, description="A file of phrases that are always entities: phrase, tab, label, and perhaps tab, id."
    )
    never: Path | None = Field(None, description="A file of phrases that are never entities, one a line.")
    ids: Path | None = Field(
        None,
        description="A file of phrases, each with an id in its last column. An entity that spells one gets that id.",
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

    @field_validator("min_confidence", "precision", "recall", mode="wrap")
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
        rules = self.min_confidence, self.precision, self.recall
        return {name for rule in rules if isinstance(rule, dict) for name in rule}

    @property
    def targets(self) -> list[tuple[Literal["precision", "recall"], str | None, float]]:
        """Each target as (measure, entity type or None for all types, value to reach)."""
        found: list[tuple[Literal["precision", "recall"], str | None, float]] = []
        for measure in ("precision", "recall"):
            rule = getattr(self, measure)
            by_type = rule if isinstance(rule, dict) else {None: rule}
            found += [(measure, label, wanted) for label, wanted in by_type.items() if wanted]
        return found


class Training(Settings):
    """The sections of settings that training reads. Commands without a project file take them through --set."""

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed gives the same model.")
    model: ModelSettings = ModelSettings()
    tokeniser: TokeniserSettings = TokeniserSettings()
    features: FeatureSettings = FeatureSettings()
    crf: CrfSettings = CrfSettings()
    network: NetworkSettings = NetworkSettings()
    context: ContextSettings = ContextSettings()
    vectors: VectorSettings = VectorSettings()
    hmm: HmmSettings = HmmSettings()
    output: OutputSettings = OutputSettings()
    search: BudgetSettings = BudgetSettings()

    @property
    def kind(self) -> Kind:
        return KINDS[self.model.kind]

    @property
    def has_network(self) -> bool:
        return self.model.kind == "crf" and self.network.enabled and self.network.weight != 0
