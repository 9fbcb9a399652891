"""The [model] section of a project file."""

from pydantic import Field, field_validator

from lexitag.errors import suggest
from lexitag.models.kinds import CHAIN_KINDS, HMM_KINDS
from lexitag.settings import Settings

_KINDS = (*CHAIN_KINDS, *HMM_KINDS)


class ModelSettings(Settings):
    kind: str = Field("crf", description=f"One of {', '.join(_KINDS)}.")

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        if kind.lower() not in _KINDS:
            raise ValueError(f"there is no such kind. {suggest(kind, _KINDS)}")
        return kind.lower()
