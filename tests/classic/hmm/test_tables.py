import numpy as np
import pytest
from scipy.sparse import csr_array

from lexitag.classic.hmm.tables import normalised, sparse_from, sparse_parts


def test_a_row_without_counts_is_uniform():
    assert normalised(np.array([[0.125, 0.375], [0, 0]])).tolist() == [[0.25, 0.75], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("name", "values", "filled"),
    [
        ("starts", [1, 1, 2], False),
        ("starts", [0, 1, 1], False),
        ("starts", [0, 3, 2], False),
        ("starts", [0, 0, 2], True),
        ("columns", [0, 3], False),
        ("columns", [-1, 0], False),
    ],
)
def test_a_stored_table_that_points_outside_itself_is_refused(name, values, filled):
    stored = sparse_parts(csr_array([[0, 0, 0], [2, 0, 4]]))
    assert sparse_from(stored, (2, 3)).toarray().tolist() == [[0, 0, 0], [2, 0, 4]]
    stored.arrays[name][:] = values
    with pytest.raises(ValueError, match="out of"):
        sparse_from(stored, (2, 3), filled)
