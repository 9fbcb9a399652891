import numpy as np
import pandas as pd
import pytest

import lexitag
from lexitag.mlflow_model import EntityPredictor

TEXT = "yesterday anna met bo in paris ."


@pytest.mark.parametrize(
    "given",
    [
        pd.DataFrame({"id": ["a"], "Text": [TEXT]}),
        pd.DataFrame({"body": [TEXT]}),
        [{"id": 1, "text": TEXT}],
        {"id": 1, "text": TEXT},
        {"text": np.array([TEXT])},
        np.array([TEXT]),
        [TEXT],
        TEXT,
    ],
)
def test_the_texts_are_found_in_each_form_that_mlflow_passes_on(model, given):
    (entities,) = EntityPredictor(lexitag.load(model)).predict(given)["entities"]
    assert [each["text"] for each in entities] == ["anna", "bo", "paris"]


def test_no_column_is_guessed(model):
    with pytest.raises(lexitag.LexitagError, match="It got: id, body"):
        EntityPredictor(lexitag.load(model)).predict(pd.DataFrame({"id": ["a"], "body": [TEXT]}))
