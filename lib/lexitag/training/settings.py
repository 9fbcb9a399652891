"""The [model] section of a project file, and all the sections that training reads."""

from pydantic import Field, field_validator

from lexitag.classic.hmm.settings import HmmSettings
from lexitag.data.text.settings import TokeniserSettings
from lexitag.errors import suggest
from lexitag.settings import Settings
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.features.settings import FeatureSettings
from lexitag.tagger.kinds import KINDS, Kind, trainable_kinds
from lexitag.training.output_settings import OutputSettings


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
