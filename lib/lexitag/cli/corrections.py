"""The options that correct a model's entities, which `tag` and `evaluate` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lexitag.tagger.corrections import Corrections
from lexitag.tagger.model import Model

MinConfidence = Annotated[
    float | None, Option(help="Leave out entities that are less sure, from 0 to 1. It replaces the model's thresholds.")
]
Always = Annotated[
    Path | None, Option(help="Phrases that are always entities: phrase, tab, label, and perhaps tab, id.")
]
Never = Annotated[Path | None, Option(help="Phrases that are never entities, one a line.")]
Alternatives = Annotated[
    bool, Option("--alternatives", help="Add the likely spans that the best path leaves out, down to --min-confidence.")
]


def corrected_model(
    folder: Path, min_confidence: float | None, always: Path | None, never: Path | None, alternatives: bool
) -> Model:
    return Model.load(folder).corrected(Corrections.read(always, never), min_confidence, alternatives)
