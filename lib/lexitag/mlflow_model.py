"""A model in MLflow's `python_function` flavour. MLflow loads it by this module's name, with no pickle."""

from typing import Any

import pandas as pd

from lexitag.errors import LexitagError
from lexitag.tagger.model import Model

ENTITY_FIELDS = {"start": "long", "end": "long", "label": "string", "text": "string", "confidence": "double"}


class EntityPredictor:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, texts: Any, params: Any = None) -> pd.DataFrame:
        """Return the columns `entities`, with a list for each text, and `model_version`. A null text has no entities.

        MLflow's Spark function can give a list of records only as one of several columns.
        """
        column = _text_column(texts)
        found = self.model.iter_entities("" if pd.isna(text) else text for text in column)
        rows = [[{name: getattr(each, name) for name in ENTITY_FIELDS} for each in own] for own in found]
        return pd.DataFrame({"entities": pd.Series(rows, column.index, object), "model_version": self.model.version})


def _text_column(texts: Any) -> pd.Series:
    """Return the input's only column, or else the one that is named `text`."""
    if isinstance(texts, dict):  # one record, or columns by name
        texts = {name: pd.Series(values) for name, values in texts.items()}
    frame = pd.DataFrame([texts] if pd.api.types.is_scalar(texts) else texts)
    names = [name for name in frame.columns if len(frame.columns) == 1 or str(name).lower() == "text"]
    if len(names) != 1:
        given = ", ".join(map(str, frame.columns))
        raise LexitagError(f"this model takes one column of texts, or one named text among others. It got: {given}.")
    return frame[names[0]]


def _load_pyfunc(folder: str) -> EntityPredictor:
    return EntityPredictor(Model.load(folder))
