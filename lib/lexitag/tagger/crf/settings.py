"""The [crf] section of a project file."""

from typing import Literal

from pydantic import Field

from lexitag.settings import Settings

Engine = Literal["compiled", "lbfgs"]


class CrfSettings(Settings):
    engine: Engine = Field(
        "compiled",
        description="compiled is AdaGrad with dropout. lbfgs trains to convergence on CRF++'s objective, and takes far "
        "longer.",
    )
    epochs: int = Field(12, ge=1, description="Passes of the compiled engine over the training file.")
    rate: float | None = Field(
        None,
        gt=0,
        le=10,
        description="AdaGrad's first step size, which falls linearly to 0. By default 0.2, and more with fewer than "
        "12 epochs or 90 templates.",
    )
    dropout: float | None = Field(
        None,
        ge=0,
        le=0.9,
        description="The share of a token's attributes hidden at each step. By default 0.35, and less with fewer than "
        "90 templates.",
    )
    margin: float = Field(3.0, ge=0, le=10, description="By how much the right label should outscore a wrong one.")
    recall_margin: float = Field(
        4.0, ge=-10, le=10, description="Further margin over O inside an entity. More trades precision for recall."
    )
    sharing: float = Field(1.0, ge=0, le=10, description="How much a label learns from the others of its type.")
    l1: float = Field(0.0, ge=0, description="For lbfgs: the penalty on the weights' absolute values.")
    l2: float = Field(0.5, ge=0, description="For lbfgs: the penalty on their squares; CRF++'s 1 / 2C.")
    iterations: int = Field(300, ge=1, description="For lbfgs: the most iterations.")
